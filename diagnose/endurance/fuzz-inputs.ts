// The texts that parsers are fed. SEED=<number> chooses other cases, and RUNS=<number> how many.
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { SEED } from "../harness/test.ts";

export interface Grammar {
  /** The pieces that mean something to the parser. */
  tokens: string[];
  /** Valid texts. */
  samples: string[];
}

const USUAL_RUNS = 300;
const RUNS = Number(process.env.RUNS ?? USUAL_RUNS);
export const HANG_MS = 120_000;

/** A long form has the longer time that it needs. */
export const PATIENT = { timeout: 600_000 * Math.max(1, RUNS / USUAL_RUNS) };

/** Work that grows with the square of this takes minutes, where linear work takes milliseconds. */
export const LONG = 500_000;

const ODD_CHARACTERS = "\0,\r,\n,\r\n,\t, ,\u00a0,\u2028,\ufeff,\ud800,é,😀".split(",");

/** `share` is of RUNS, for cases that cost more or less than most. A hang must not be shrunk. */
export function cases(share = 1) {
  return { seed: SEED, numRuns: Math.ceil(RUNS * share), endOnFailure: true };
}

/** A test's own time-out cannot interrupt a loop that never yields, and this one can. */
export function unlessHung<Result>(work: () => Result, timeout = HANG_MS): Result {
  return runInNewContext("work()", { work }, { timeout });
}

export function filled(unit: string, length = LONG) {
  return unit.repeat(Math.floor(length / unit.length));
}

export function nested(depth: number, inner = "") {
  return "[".repeat(depth) + inner + "]".repeat(depth);
}

export function pick<Choice>(choices: readonly Choice[]) {
  return fc.nat(choices.length - 1).map((index) => choices[index]!);
}

const tokenOf = ({ tokens }: Grammar) =>
  fc.oneof({ arbitrary: pick(tokens), weight: 5 }, pick(ODD_CHARACTERS));

export function randomText(grammar: Grammar) {
  return fc.oneof(
    { arbitrary: fc.string({ unit: tokenOf(grammar), maxLength: 60, size: "max" }), weight: 4 },
    fc.string({ unit: "binary" }),
  );
}

/** A valid text, with pieces cut out, put in and repeated. */
export function mutatedText(grammar: Grammar) {
  const change = fc.record({
    at: fc.noBias(fc.nat()),
    length: fc.oneof(fc.nat(2), fc.nat(40)),
    copies: fc.nat(2),
    added: fc.string({ unit: tokenOf(grammar), maxLength: 2 }),
  });
  const changes = fc.array(change, { minLength: 1, maxLength: 4 });
  return fc.tuple(pick(grammar.samples), changes).map(([sample, all]) =>
    all.reduce((text, { at, length, copies, added }) => {
      const start = at % (text.length + 1);
      const piece = text.slice(start, start + length);
      return text.slice(0, start) + piece.repeat(copies) + added + text.slice(start + length);
    }, sample),
  );
}

/** A long run of a few tokens inside a valid text. Small parts, so that a failure can be printed. */
export function longRun(grammar: Grammar) {
  const unit = fc.string({ unit: tokenOf(grammar), minLength: 1, maxLength: 3 });
  return fc
    .tuple(pick(grammar.samples), fc.noBias(fc.nat()), unit, fc.boolean())
    .map(([sample, at, repeated, isCut]) => {
      const start = at % (sample.length + 1);
      return { before: sample.slice(0, start), repeated, after: isCut ? "" : sample.slice(start) };
    });
}

function placesIn(value: unknown, path: string[] = []): string[][] {
  const parts = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return parts.flatMap(([key, part]) => [[...path, key], ...placesIn(part, [...path, key])]);
}

/** A copy of some JSON, in which a few values are replaced or missing. */
export function mutatedJson(original: object, replacement: fc.Arbitrary<unknown>) {
  const change = fc.tuple(fc.noBias(pick(placesIn(original))), replacement);
  return fc.array(change, { minLength: 1, maxLength: 3 }).map((changes) => {
    const copy = structuredClone(original);
    for (const [path, value] of changes) {
      const holder = path.slice(0, -1).reduce((outer, key) => outer?.[key], copy);
      if (typeof holder === "object" && holder !== null) {
        holder[path.at(-1)!] = structuredClone(value);
      }
    }
    return copy;
  });
}
