// Runs a benchmark with the tests' harness, and prints its figures.
import { sleep } from "../../src/platform/async.ts";
import { cleanUpShared, type Scope } from "../harness/test.ts";

export async function timeMs(work: () => Promise<unknown>) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

export function report(label: string, samples: number[], unit = "ms") {
  const sorted = [...samples].sort((first, second) => first - second);
  const [median, worst] = [sorted[sorted.length >> 1]!, sorted.at(-1)!].map((value) =>
    value.toFixed(1),
  );
  const spread = sorted.length > 1 ? `  (median of ${sorted.length}; worst ${worst})` : "";
  console.log(`${label.padEnd(60)}${median!.padStart(9)} ${unit}${spread}`);
}

export async function repeat(count: number, sample: () => Promise<number>) {
  const samples: number[] = [];
  while (samples.length < count) samples.push(await sample());
  return samples;
}

/** Asks for the server's health all the while. */
export async function watchingHealth(app, what: string, work: () => Promise<unknown>) {
  const delays: number[] = [];
  const ended = new AbortController();
  const working = work().finally(() => ended.abort());
  while (!ended.signal.aborted) {
    delays.push(await timeMs(() => app.ok("GET", "/api/health")));
    await sleep(20);
  }
  await working;
  report(`health during ${what}`, delays);
}

export async function inScope(body: (scope: Scope) => Promise<void>) {
  const cleanUps: (() => unknown)[] = [];
  try {
    await body({ defer: (cleanUp) => cleanUps.push(cleanUp), note: console.log });
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
    await cleanUpShared();
  }
}
