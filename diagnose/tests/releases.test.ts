// Each release has left a data folder in diagnose/releases, and every later one must open it.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { startApp } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { sent } from "../harness/context.ts";
import { loadSkill } from "../harness/knowledge.ts";
import { calling, spawn, use } from "../harness/team.ts";
import { POSIX_ONLY, test, until } from "../harness/test.ts";
import { sessionOf } from "../harness/undo.ts";
import { say } from "../model/replies.ts";
import { RELEASES, unpack, useUsualModes } from "../releases/portable.ts";

const VERSIONS = fs.readdirSync(RELEASES).filter((name) => /^\d/.test(name));

/** A later release may add fields to an answer, and may not drop or change one. */
function assertIncludes(actual, expected, place: string) {
  if (typeof expected !== "object" || expected === null) {
    return assert.equal(actual, expected, `${place} was ${expected}, and is ${actual}`);
  }
  if (Array.isArray(expected)) assert.equal(actual?.length, expected.length, `${place}: length`);
  for (const [key, value] of Object.entries(expected)) {
    assertIncludes(actual?.[key], value, `${place} ${key}`);
  }
}

async function openRelease(t, version: string) {
  useUsualModes();
  const app = await startApp(t, { otherwise: say("Going on.") });
  const { sandbox } = app;
  app.server.child.kill();
  await app.server.ended;
  fs.rmSync(sandbox.data, { recursive: true });
  unpack(app, join(RELEASES, version));
  await app.restart();
  const read = (name: string) => JSON.parse(fs.readFileSync(join(sandbox.root, name), "utf8"));
  return { app, sandbox, archive: read("archive.json"), ...read("expected.json") };
}

async function assertAllIsShown({ app, sessions, answers }) {
  for (const [route, expected] of Object.entries(answers)) {
    assertIncludes(await app.ok("GET", route), expected, route);
  }
  const listed = await app.ok("GET", "/api/sessions");
  const chats = Object.values(sessions).filter((id) => id !== sessions.child);
  assert.deepEqual(new Set(listed.sessions.map(({ id }) => id)), new Set(chats));
  const { hits } = await app.ok("GET", "/api/search?q=ponds");
  assert.equal(hits[0].sessionId, sessions.compacted);
  const image = await app.call("GET", `/api/sessions/${sessions.main}/attachments/img1`);
  assert.equal(image.headers["content-type"], "image/png");
  assert.equal(app.server.output.stderr, "");
  assert.match((await app.sandbox.run(["doctor"])).stdout, /By tool: read_file 1/);
}

async function assertFilesGoBack({ app, sandbox, sessions }) {
  const main = sessionOf(app, sessions.main);
  await main.post("/redo");
  assert.equal(sandbox.read("mistake.txt"), "rewound\n");
  assert.equal((await main.post("/snapshots/1/restore")).complete, true);
  assert.deepEqual(
    [sandbox.read("notes.txt"), sandbox.read("doomed.txt"), sandbox.has("made")],
    ["first\n", "doomed\n", false],
  );
  for (const [name, file] of [
    ["delegating", "scribed.txt"],
    ["crashed", "crashed.txt"],
  ]) {
    assert.ok(sandbox.has(file));
    await sessionOf(app, sessions[name]).post("/snapshots/1/restore");
    assert.ok(!sandbox.has(file), file);
  }
}

async function answerAndResume({ app, sessions }) {
  const { askId } = (await app.session(sessions.asking)).pendingAsk;
  await app.ok("POST", "/api/chat/answer", { sessionId: sessions.asking, askId, answer: "Blue" });
  assert.equal((await app.session(sessions.crashed)).state, "interrupted");
  await app.ok("POST", `/api/sessions/${sessions.crashed}/resume`);
  for (const id of [sessions.asking, sessions.crashed]) {
    await until(async () => (await app.session(id)).lastReason === "normal");
  }
}

/** What the model must still be told of each session's past. */
const REMEMBERED = {
  main: /Answer briefly\.[^]*Edit the notes[^]*A mistake/,
  compacted: /A scripted summary\./,
  delegating: /It is written\./,
  child: /Write it down/,
  asking: /Blue/,
  crashed: /crashed\.txt/,
  imported: /Always use pnpm/,
};

async function assertEachGoesOn({ app, sessions, archive }) {
  const [{ id: imported }] = (await app.ok("POST", "/api/sessions/import", archive)).sessions;
  const { text } = await sessionOf(app, imported).get("/artifacts/text?name=travels.txt");
  assert.equal(text, "It travelled.");
  for (const [name, sessionId] of Object.entries({ ...sessions, imported })) {
    const { answer, error } = await app.chat(`Go on, ${name}`, { sessionId });
    assert.equal(answer, "Going on.", error?.message);
    const request = app.model.requests.find((one) => sent(one).includes(`Go on, ${name}`));
    assert.match(sent(request), REMEMBERED[name]);
    await until(async () => (await app.session(sessions.delegating)).state === "idle");
  }
}

async function assertKnowledgeIsUsed({ app, sessions }) {
  const calls = [loadSkill("greet"), loadSkill("release"), use("tasklist")];
  const results = await app.runCalls(calls, { sessionId: sessions.main });
  const outputs = results.map(({ output }) => output).join("\n");
  assert.match(outputs, /Steps of greet[^]*Tag it\.[^]*Edit the notes/);
  app.model.script.push(calling(spawn("Write more", "scribe")));
  const { events } = await app.chat("What are releases named after?");
  assert.match(ofType(events, "note")[0].text, /named after rivers/);
  assert.equal(ofType(events, "agent")[0].origin.agentType, "scribe");
}

test("there is a data folder to open", () => assert.notDeepEqual(VERSIONS, []));

for (const version of VERSIONS) {
  test(
    `the data folder of ${version} shows what it did, its files go back and its sessions go on`,
    async (t) => {
      const release = await openRelease(t, version);
      await assertAllIsShown(release);
      await assertFilesGoBack(release);
      await answerAndResume(release);
      await assertEachGoesOn(release);
      await assertKnowledgeIsUsed(release);
    },
    POSIX_ONLY,
  );
}
