// What snapshots cost as a project grows, and what sessions cost as they pile up.
import assert from "node:assert/strict";
import { join } from "node:path";
import { ofType } from "../harness/client.ts";
import { startLargeStore } from "../harness/large-store.ts";
import { bytesUnder, startSession } from "../harness/undo.ts";
import { edit, say, shell, type ScriptedCall } from "../model/replies.ts";
import { inScope, repeat, report, timeMs, watchingHealth } from "./measure.ts";

const ROUNDS = 60;

async function measureProject(fileCount: number, hasGit: boolean) {
  await inScope(async (scope) => {
    const { app, sandbox, session } = await startSession(scope);
    for (let index = 0; index < fileCount; index++) {
      const text = `file ${index}; revision 0;\n${`a line of file ${index}\n`.repeat(50)}`;
      sandbox.write({ [`d${Math.floor(index / 100)}/f${index}`]: text });
    }
    for (const args of hasGit ? ["init -q", "add .", "-c gc.auto=0 commit -qm start"] : []) {
      sandbox.git(...args.split(" "));
    }
    const label = (what) => `${fileCount} files, ${hasGit ? "git" : "no git"}: ${what}`;

    async function rounds(make: (round: number) => ScriptedCall) {
      const times: number[] = [];
      const step = (reply) => () => (times.push(performance.now()), reply);
      for (let round = 0; round < ROUNDS; round++) {
        app.model.script.push(step({ calls: [make(round)] }));
      }
      app.model.script.push(step(say("Done.")));
      const { results } = await app.chat();
      assert.equal(results.filter(({ ok }) => ok).length, ROUNDS);
      return times.slice(2).map((time, index) => time - times[index + 1]!);
    }
    async function firstCommand() {
      const { events } = await session.turn("Run", [shell("true")]);
      return [
        ofType(events, "tool_result")[0].durationMs,
        events.at(-1).at - ofType(events, "usage").at(-1).at,
      ];
    }

    await watchingHealth(app, label("first baseline"), async () => {
      report(label("first baseline"), [(await firstCommand())[0]]);
    });
    const [baseline, turnEnd] = await firstCommand();
    report(label("a later turn's baseline"), [baseline]);
    report(label("comparison at the turn's end"), [turnEnd]);
    report(label("store"), [bytesUnder(join(sandbox.data, "snapshots")) / 1e6], "MB");
    report(
      label("edit round"),
      await rounds((round) => edit("d0/f0", `revision ${round};`, `revision ${round + 1};`)),
    );
    report(label("shell round"), await rounds((round) => shell(`echo ${round}`)));
  });
}

async function main() {
  for (const fileCount of [5000, 50_000]) {
    for (const hasGit of [false, true]) await measureProject(fileCount, hasGit);
  }
  await inScope(async (scope) => {
    const app = await startLargeStore(scope);
    const get = (path) => repeat(5, () => timeMs(() => app.ok("GET", path)));
    await watchingHealth(app, "the listing", async () => {
      report("list 2,000 sessions", await get("/api/sessions"));
    });
    report("last page of a 200 MB session", await get("/api/sessions/large/messages"));
  });
}

void main();
