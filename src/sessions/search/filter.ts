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

function bitOf(run: number, probe: number, filter: Uint8Array): number {
  const share = (scramble(run ^ Math.imul(probe, 0x61c88647)) >>> 0) / 2 ** 32;
  return (share * filter.length * 8) | 0;
}

export function filterOf(text: Uint8Array): Uint8Array {
  const runs = shortRuns(text).concat(longRuns(text));
  const filter = new Uint8Array(Math.ceil((runs.length * BITS_PER_RUN) / 8));
  for (const run of runs) {
    for (let probe = 0; probe < PROBES; probe++) {
      const bit = bitOf(run, probe, filter);
      filter[bit >>> 3] = (filter[bit >>> 3] ?? 0) | (1 << (bit & 7));
    }
  }
  return filter;
}

/** What a text must have to hold this word, the most telling first. */
export function runsOf(word: string): number[] {
  const bytes = Buffer.from(word);
  let window = 0;
  const short = Array.from(bytes, (byte) => (window = (window << 8) | byte));
  return longRuns(bytes).concat(short.reverse());
}

export function mayHold(filter: Uint8Array, runs: readonly number[]): boolean {
  for (const run of runs) {
    for (let probe = 0; probe < PROBES; probe++) {
      const bit = bitOf(run, probe, filter);
      if (((filter[bit >>> 3] ?? 0) & (1 << (bit & 7))) === 0) return false;
    }
  }
  return true;
}
