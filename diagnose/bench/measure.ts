// Runs a benchmark with the tests' harness, and prints its figures.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { cleanUpShared, ROOT, type Scope } from "../harness/test.ts";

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

/** Asks for the server's health all the while, from a process that the scripted model cannot hold up. */
export async function watchingHealth(app, what: string, work: () => Promise<unknown>) {
  const watcher = fork(join(ROOT, "diagnose", "bench", "health.mjs"), [app.server.url]);
  await once(watcher, "message");
  await work().finally(() => watcher.send("stop"));
  const [delays] = await once(watcher, "message");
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
