// Short activities, killed at each of their steps in turn.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LINUX_ONLY, test } from "../harness/test.ts";
import { filesUnder, sessionOf } from "../harness/undo.ts";
import { isTemporary } from "./checks.ts";
import { startVictim, type Victim } from "./kills/victim.ts";
import { seeded } from "./seeded.ts";

/** Gives whether the activity had that many steps. If so, the server is dead. */
async function diesAt(victim: Victim, step: number, perform: () => Promise<unknown>) {
  await victim.lightFuse({ step });
  try {
    await perform();
    return false;
  } catch (error) {
    await victim.assertKilledBy(error);
    await victim.kill();
    return true;
  }
}

test(
  "an import that is killed while it adds to a session leaves the session's own mode",
  async (t) => {
    const victim = await startVictim(t, seeded("steps"));
    const { app, session } = victim;
    await session.turn("One", [], { mode: "plan" });
    const early = JSON.stringify(await session.get("/export"));
    await session.turn("Two", [], { mode: "work" });
    const late = JSON.stringify(await session.get("/export"));
    const send = (archive: string, id: string) =>
      app.ok("POST", "/api/sessions/import", archive.replace(session.id, id));

    let lateCount = 0;
    for (let step = 1; ; step++) {
      const id = `copy-${step}`;
      await send(early, id);
      if (!(await diesAt(victim, step, () => send(late, id)))) break;
      const log = readFileSync(app.sessionFile(id, "messages.jsonl"), "utf8");
      await victim.goOnWith(await victim.serve());
      assert.equal((await app.session(id)).mode, "plan", `at step ${step}`);
      if (log.includes("Did: Two")) lateCount++;
    }
    assert.ok(lateCount > 0, "no kill came after the records");
  },
  LINUX_ONLY,
);

test(
  "a fork that is killed is whole or absent, and leaves no part of the transcript",
  async (t) => {
    const victim = await startVictim(t, seeded("steps"));
    const { app, sandbox, session } = victim;
    await session.turn("One");
    await session.turn("Two");
    const halfLogs = () =>
      filesUnder(join(sandbox.data, "sessions"))
        .filter(isTemporary)
        .filter((file) => readFileSync(file, "utf8").includes('"type":"session"'));

    let halfLogCount = 0;
    for (let step = 1; await diesAt(victim, step, () => session.post("/fork")); step++) {
      halfLogCount += halfLogs().length;
      await victim.goOnWith(await victim.serve());
      const { sessions, warning } = await app.ok("GET", "/api/sessions");
      assert.deepEqual([warning, halfLogs()], [undefined, []], `at step ${step}`);
      for (const { id } of sessions) {
        assert.deepEqual(await sessionOf(app, id).prompts(), ["One", "Two"]);
      }
    }
    assert.ok(halfLogCount > 0, "no kill came while the log was written");
  },
  LINUX_ONLY,
);
