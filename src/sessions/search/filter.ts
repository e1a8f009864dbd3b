// A Bloom filter of every run of one to four bytes in a text. It can tell that a word is not there.

const BITS_PER_RUN = 6;
const PROBES = 4;
const MEMORY_BITS = 16;

/** The runs met lately. One that is forgotten is only counted twice. */
const met = new Int32Array(2 ** MEMORY_BITS);

function scramble(value: number): number {
  const mixed = Math.imul(value ^ (value >>> 15), 0x2c1b3c6d);
  return Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39);
}

/** A run is its bytes as one number. The text has no zero byte, so no two runs share a number. */
function distinctRuns(text: Uint8Array): number[] {
  const runs: number[] = [];
  // Full from the start, or the first runs would be taken for their own endings.
  let window = -1;
  met.fill(0);
  for (let index = 0; index < text.length; index++) {
    window = (window << 8) | (text[index] ?? 0);
    for (let mask = -1; mask !== 0; mask >>>= 8) {
      const run = window & mask;
      const slot = Math.imul(run, 0x9e3779b1) >>> (32 - MEMORY_BITS);
      // Its shorter endings were taken when it was.
      if (met[slot] === run) break;
      met[slot] = run;
      runs.push(run);
    }
  }
  return runs;
}

function bitOf(run: number, probe: number, filter: Uint8Array): number {
  const share = (scramble(run ^ Math.imul(probe, 0x61c88647)) >>> 0) / 2 ** 32;
  return Math.floor(share * filter.length * 8);
}

export function filterOf(text: Uint8Array): Uint8Array {
  const runs = distinctRuns(text);
  const filter = new Uint8Array(Math.ceil((runs.length * BITS_PER_RUN) / 8));
  for (const run of runs) {
    for (let probe = 0; probe < PROBES; probe++) {
      const bit = bitOf(run, probe, filter);
      filter[bit >>> 3] = (filter[bit >>> 3] ?? 0) | (1 << (bit & 7));
    }
  }
  return filter;
}

/** What a text must have to hold this word. */
export function runsOf(word: string): number[] {
  let window = 0;
  return Array.from(Buffer.from(word), (byte) => (window = (window << 8) | byte));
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
