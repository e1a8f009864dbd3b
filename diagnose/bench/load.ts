// Long runs and many at once: whether time and memory keep in step with the work.
import assert from "node:assert/strict";
import { sleep } from "../../src/platform/async.ts";
import { startApp } from "../harness/app.ts";
import { heapOf, PROBED_SERVER } from "../harness/heap.ts";
import { say } from "../model/replies.ts";
import { inScope, report, timeMs, watchingHealth } from "./measure.ts";

const FILES = 100;
const ROUNDS_PER_TURN = 100;
const SOAK_TURNS = 100;
const UNTIL_RELEASED_MS = 61_000;

/** Its model reads a 1 KB file in each round, for as many rounds as `roundsLeft` says. */
async function startReader(scope) {
  const files = Array.from({ length: FILES }, (_, index) => [
    `f${index}`,
    `a line of the file numbered ${index}\n`.repeat(32),
  ]);
  const app = await startApp(scope, {
    command: PROBED_SERVER,
    files: Object.fromEntries(files),
    otherwise(request) {
      app.model.requests.length = app.model.summaryRequests.length = 0;
      const task = request.text.match(/task \d+\./g)!.at(-1)!;
      const left = roundsLeft.get(task)!;
      roundsLeft.set(task, left - 1);
      if (left === 0) return say("Done.");
      return { calls: [{ name: "read_file", args: { path: `f${left % FILES}` } }] };
    },
  });
  const roundsLeft = new Map<string, number>();
  async function read(rounds: number, sessionId?: string) {
    const task = `task ${roundsLeft.size}.`;
    roundsLeft.set(task, rounds);
    const { results, reason } = await app.chat(task, { sessionId });
    assert.deepEqual([reason, results.filter(({ ok }) => ok).length], ["normal", rounds]);
  }
  const reportHeap = async (when: string) =>
    report(`  in use ${when}`, [(await heapOf(app.server)) / 1e6], "MB");
  return { app, read, reportHeap };
}

async function measureRuns(runs: number, rounds: number) {
  await inScope(async (scope) => {
    const { app, read, reportHeap } = await startReader(scope);
    await read(ROUNDS_PER_TURN);
    await watchingHealth(app, `${runs} at once, of ${rounds} rounds`, async () => {
      const all = () => Promise.all(Array.from({ length: runs }, () => read(rounds)));
      report(`${runs} at once, of ${rounds} rounds: a round`, [
        (await timeMs(all)) / runs / rounds,
      ]);
    });
    await reportHeap("afterwards");
  });
}

async function soak() {
  await inScope(async (scope) => {
    const { app, read, reportHeap } = await startReader(scope);
    const sessionId = await app.newSession();
    for (let turn = 1; turn <= SOAK_TURNS; turn++) {
      const tookMs = await timeMs(() => read(ROUNDS_PER_TURN, sessionId));
      if (turn % 25 !== 0 && turn !== 5) continue;
      const label = `one long session: round ${turn * ROUNDS_PER_TURN}`;
      report(label, [tookMs / ROUNDS_PER_TURN]);
      await reportHeap("then");
    }
    await sleep(UNTIL_RELEASED_MS);
    await reportHeap("once idle");
  });
}

async function main() {
  await measureRuns(1, 100);
  await measureRuns(1, 1000);
  await measureRuns(5, 20);
  await measureRuns(50, 20);
  await soak();
}

void main();
