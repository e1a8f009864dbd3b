import assert from "node:assert/strict";
import fc from "fast-check";
import { withValue } from "../../src/protocol/jsonc-edit.ts";
import { parseJsonc } from "../../src/protocol/jsonc.ts";
import { SEED, test } from "../harness/test.ts";

test("an edit of any JSON text sets that value and keeps every comment", () => {
  const gap = fc.constantFrom("", " ", "\n", "\r\n\t", "/* a, ] */", "// b, }\n");
  const value = fc.oneof(fc.integer(), fc.constantFrom("//", "/*,", "]", [], { a: [1] }));
  const check = (items, gaps: string[], hasComma: boolean, index: number, added, key: string) => {
    const inner = items.map((item, at) => gaps[at] + JSON.stringify(item) + gaps[at + 4]).join(",");
    const text = `${gaps[8]}{"list": [${inner}${hasComma && items.length > 0 ? "," : ""}${gaps[9]}]${gaps[10]}}`;
    const at = Math.min(index, items.length);
    const edited = withValue(withValue(text, ["list", at], added), [key], added);
    const list = Object.assign([...items], { [at]: added });
    assert.equal(JSON.stringify(parseJsonc(edited)), JSON.stringify({ list, [key]: added }));
    assert.deepEqual(edited.match(/a, \]|b, \}/g), text.match(/a, \]|b, \}/g));
  };
  const gaps = fc.array(gap, { minLength: 11, maxLength: 11 });
  fc.assert(
    fc.property(
      fc.array(value, { maxLength: 4 }),
      gaps,
      fc.boolean(),
      fc.nat(5),
      value,
      fc.constantFrom("key", '"'),
      check,
    ),
    { seed: SEED, numRuns: 1000 },
  );
});
