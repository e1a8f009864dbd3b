import fc from "fast-check";
import { Sandbox } from "../harness/sandbox.ts";
import { test } from "../harness/test.ts";
import { cases, filled, longRun, mutatedText, PATIENT, randomText } from "./fuzz-inputs.ts";
import { unlessHung } from "./fuzz-inputs.ts";
import { PARSERS } from "./fuzz-parsers.ts";

for (const [name, parser] of Object.entries(PARSERS)) {
  test(
    `${name}: random, mutated and worst input gives a result or a refusal`,
    (t) => {
      const { project } = new Sandbox(t);
      const check = (text: string) => parser.check(text, project);
      for (const texts of [randomText(parser), mutatedText(parser)]) {
        unlessHung(() => fc.assert(fc.property(texts, check), cases()), PATIENT.timeout);
      }
      const runs = fc.property(longRun(parser), ({ before, repeated, after }) =>
        unlessHung(() => check(before + filled(repeated) + after)),
      );
      fc.assert(runs, cases(1 / 50));
      for (const [label, make] of Object.entries(parser.worstCases)) {
        try {
          unlessHung(() => check(make()));
        } catch (cause) {
          throw new Error(`with ${label}`, { cause });
        }
      }
    },
    PATIENT,
  );
}
