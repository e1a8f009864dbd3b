// The search's shortcuts, against the plain way of doing the same.
import assert from "node:assert/strict";
import fc from "fast-check";
import { asBytes, BlockMaker, matchesIn } from "../../src/sessions/search/blocks.ts";
import { fold, originsIn, unfoldSpan } from "../../src/sessions/search/folding.ts";
import { SEED, test } from "../harness/test.ts";

const CASES = { seed: SEED, numRuns: 2000 };
/** With signs of a block's first line, in which nothing may be found. */
const letters = fc.constantFrom("a", "b", "e", "的", '"', "]");

test("a block gives just the messages that hold every word", () => {
  const texts = fc.array(fc.string({ unit: letters }), { minLength: 1 });
  const word = fc.string({ unit: letters, minLength: 1, maxLength: 2 });
  const words = fc.array(word, { minLength: 1, maxLength: 3 });
  const property = fc.property(texts, words, (messages, wanted) => {
    const maker = new BlockMaker();
    messages.forEach((text, seq) => maker.add({ seq, kind: "answer", start: 0, end: 0 }, text));
    const terms = wanted.map((one) => Buffer.from(one));
    const found = matchesIn(maker.finish()[0]!.content as Buffer, terms);
    const expected = messages.flatMap((text, seq) =>
      wanted.every((one) => text.includes(one)) ? [[seq, asBytes(text)]] : [],
    );
    assert.deepEqual(
      found.map(([{ seq }, line]) => [seq, line]),
      expected,
    );
  });
  fc.assert(property, CASES);
});

test("a snippet's table of origins agrees with looking for each", () => {
  const unit = fc.constantFrom("a", " ", "ß", "e\u0301", "\u200b", "…", "ﬃ", "的", "😀");
  const property = fc.property(fc.string({ unit }), (text) => {
    const offsets = [...Array(fold(text).length).keys()];
    const expected = offsets.map((start) => unfoldSpan(text, { start, end: start + 1 }));
    assert.deepEqual(originsIn(text), expected);
  });
  fc.assert(property, CASES);
});
