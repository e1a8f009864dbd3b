// What a kill leaves at moments too rare for the short form of kills.test.ts to meet.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { ownIdentity } from "../../src/platform/process-identity.ts";
import { ofType } from "../harness/client.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { LINUX_ONLY, test, until } from "../harness/test.ts";
import { startSession } from "../harness/undo.ts";
import { silence, write } from "../model/replies.ts";

const base64 = (text: string) => Buffer.from(text).toString("base64");

test("a prompt that was cut off before its run began does not stand in a rewind's way", async (t) => {
  const { app, sandbox, session } = await startSession(t);
  const { seq } = await session.turn("One", [write("a", "made")]);
  const records = await session.records();
  app.server.child.kill();
  await app.server.ended;
  const prompt = { ...ofType(records, "prompt")[0], seq: records.at(-1).seq + 1, text: "Two" };
  fs.appendFileSync(app.sessionFile(session.id, "messages.jsonl"), `${JSON.stringify(prompt)}\n`);
  await app.restart();
  assert.equal((await app.session(session.id)).state, "interrupted");
  await session.post(`/prompts/${seq}/rewind`);
  assert.deepEqual(sandbox.tree(), {});
});

test(
  "a server that outlives another mends the file that it tore",
  async (t) => {
    const { app, sandbox, session } = await startSession(t, { script: [silence] });
    const survivor = await sandbox.serve();
    await app.begin("One", { sessionId: session.id });
    await until(() => app.model.requests[0]);
    app.server.child.kill("SIGKILL");
    await app.server.ended;
    const versions = { before: base64("old old"), after: base64("new new") };
    const entry = JSON.stringify({ version: 1, file: sandbox.path("a"), ...versions });
    writeFiles(join(sandbox.data, "journal"), { [`${app.server.child.pid}-1.a.json`]: entry });
    sandbox.write({ a: "new old" });
    app.server = survivor;
    await session.turn("Two");
    assert.equal(sandbox.read("a"), "new new");
  },
  LINUX_ONLY,
);

test("an upload clears the half of one that a dead process left, and not a living one's", async (t) => {
  const { app, sandbox, session } = await startSession(t);
  const [dead, living] = [`${app.server.child.pid}-1`, ownIdentity()].map(
    (owner) => `.br0agent/uploads/.br0agent-${owner}.half.tmp`,
  );
  sandbox.write({ [dead]: "", [living]: "" });
  const headers = { "content-type": "application/octet-stream", "x-session-id": session.id };
  await app.call("POST", "/api/attachment", "text", { ...headers, "x-filename": "a.txt" });
  assert.deepEqual([sandbox.has(dead), sandbox.has(living)], [false, true]);
});
