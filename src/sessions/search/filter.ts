// A Bloom filter of a text's short runs of bytes. It can tell that a word is not there.
// A change here must raise the index's version.

const BITS_PER_RUN = 6;
const PROBES = 3;
const MEMORY_BITS = 16;
const SPACE = 0x20;
const LONG_RUN_BYTES = 6;

/** The runs met lately. One that is forgotten is only counted twice. */
const met = new Int32Array(2 ** MEMORY_BITS);

function scramble(value: number): number {
  const mixed = Math.imul(value ^ (value >>> 15), 0x2c1b3c6d);
  return Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39);
}

function isNew(run: number): boolean {
  const slot = Math.imul(run, 0x9e3779b1) >>> (32 - MEMORY_BITS);
  if (met[slot] === run) return false;
  met[slot] = run;
  return true;
}

/** Each run of one to four bytes, as one number. The text has no zero byte, so no two share one. */
function shortRuns(text: Uint8Array): number[] {
  const runs: number[] = [];
  // Full from the start, or the first runs would be taken for their own endings.
  let window = -1;
  met.fill(0);
  for (let index = 0; index < text.length; index++) {
    window = (window << 8) | (text[index] ?? 0);
    // A run that is not new had its shorter endings taken when it was.
    for (let mask = -1; mask !== 0 && isNew(window & mask); mask >>>= 8) runs.push(window & mask);
  }
  return runs;
}

/** A hash of each run of six bytes within a word. Many an absent word is made of common short runs. */
function longRuns(text: Uint8Array): number[] {
  const runs: number[] = [];
  let [older, window, wordLength] = [0, 0, 0];
  met.fill(0);
  for (let index = 0; index < text.length; index++) {
    const byte = text[index] ?? 0;
    older = ((older << 8) | (window >>> 24)) & 0xffff;
    window = (window << 8) | byte;
    wordLength = byte > SPACE ? wordLength + 1 : 0;
    if (wordLength < LONG_RUN_BYTES) continue;
    const run = scramble(window) ^ older || 1;
    if (isNew(run)) runs.push(run);
  }
  return runs;
}

/** How far along a filter of any length one of a run's bits lies, from 0 to 1. */
function probeOf(run: number, index: number): number {
  return (scramble(run ^ Math.imul(index, 0x61c88647)) >>> 0) / 2 ** 32;
}

function bitOf(probe: number, filter: Uint8Array): number {
  return (probe * filter.length * 8) | 0;
}

export function filterOf(text: Uint8Array): Uint8Array {
  const runs = shortRuns(text).concat(longRuns(text));
  const filter = new Uint8Array(Math.ceil((runs.length * BITS_PER_RUN) / 8));
  for (const run of runs) {
    for (let index = 0; index < PROBES; index++) {
      const bit = bitOf(probeOf(run, index), filter);
      filter[bit >>> 3] = (filter[bit >>> 3] ?? 0) | (1 << (bit & 7));
    }
  }
  return filter;
}

/** What a text must have to hold this word, the most telling first. */
function probesOf(word: string): number[] {
  const bytes = Buffer.from(word);
  let window = 0;
  const short = Array.from(bytes, (byte) => (window = (window << 8) | byte));
  const runs = longRuns(bytes).concat(short.reverse());
  return runs.flatMap((run) => Array.from({ length: PROBES }, (_, index) => probeOf(run, index)));
}

/** The words take turns, since any may be the one that rules a text out. */
export function probesOfAll(words: readonly string[]): number[] {
  const ranked = words.flatMap((word) => probesOf(word).map((probe, rank) => ({ probe, rank })));
  ranked.sort((first, second) => first.rank - second.rank);
  return [...new Set(ranked.map(({ probe }) => probe))];
}

export function mayHold(filter: Uint8Array, probes: readonly number[]): boolean {
  for (const probe of probes) {
    const bit = bitOf(probe, filter);
    if (((filter[bit >>> 3] ?? 0) & (1 << (bit & 7))) === 0) return false;
  }
  return true;
}
