// Each job is tried with no room, then with a little more each time, so that it fails at every step.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { assertRefused } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { use } from "../harness/team.ts";
import { test, until } from "../harness/test.ts";
import { sessionOf } from "../harness/undo.ts";
import { edit, say, shell, write } from "../model/replies.ts";
import { assertNoLitter, assertWellFormed, assertWhole, differences } from "./checks.ts";
import { NEEDS_MOUNTS, SHORTAGES, startOnSmallDisk } from "./small-disk.ts";

type Disk = Awaited<ReturnType<typeof startOnSmallDisk>>;
/** Runs the work on the full disk, and makes room again. */
type Squeeze = <Result>(work: () => Promise<Result>) => Promise<Result>;

const MOST_LEFT = 100;
const TEXT = "x".repeat(5000);

function succeeded(answer) {
  if (answer.status !== 200) assertRefused(answer, 507, "disk_full", /disk is full/);
  return answer.status === 200;
}

function putFiles({ reach, sandbox }: Disk, folder: string, word: string) {
  const root = reach(sandbox.path(folder));
  writeFiles(root, { plain: `${word} ${folder} ${TEXT}`, linked: `${word} ${folder} ${TEXT}` });
  fs.linkSync(join(root, "linked"), join(root, "linked-too"));
}

async function tryRun(disk: Disk, folder: string, squeeze: Squeeze) {
  const { app } = disk;
  const session = sessionOf(app, await app.newSession());
  putFiles(disk, folder, "old");
  const before = disk.tree(folder);
  const changed = (text: string) => text.replace("old", TEXT);
  const after = Object.fromEntries(
    Object.entries(before).map(([key, text]) => [key, changed(text)]),
  );
  const paths = ["plain", "linked"];
  const calls = paths.map((path) => ({ ...edit(`${folder}/${path}`, "old", TEXT), id: path }));
  app.model.script.push({ calls }, say(TEXT));
  const stream = await app.listen(session.id);
  const seq = await squeeze(async () => {
    const answer = await app.call("POST", "/api/chat", { sessionId: session.id, message: TEXT });
    if (succeeded(answer)) await stream.next("done");
    return answer.body.seq;
  });
  app.model.script.length = 0;
  const results = ofType(stream.events, "tool_result");
  const errors = ofType(stream.events, "error");
  assertWhole(disk.tree(folder), before, after);
  for (const { id } of results.filter(({ ok }) => ok)) {
    assert.ok(disk.tree(folder)[id] === after[id]);
  }
  for (const { code } of errors) assert.equal(code, "disk_full");

  await until(async () => (await app.session(session.id)).state !== "running");
  await session.turn("Go on");
  const records = await session.records();
  assertWellFormed(records);
  assert.deepEqual(await session.prompts(), seq ? [TEXT, "Go on"] : ["Go on"]);
  assert.deepEqual(ofType(records, "tool_result").slice(0, results.length), results);
  assert.ok(ofType(stream.events, "done").filter(({ promptSeq }) => promptSeq === seq).length <= 1);
  const hasSnapshot = (await session.turns()).some(({ promptSeq }) => promptSeq === seq);
  if (hasSnapshot) {
    await session.post(`/prompts/${seq}/rewind`);
    assert.deepEqual(differences(disk.tree(folder), before), []);
  }
  await app.ok("DELETE", `/api/sessions/${session.id}`);
  return hasSnapshot && errors.length === 0 && results.every(({ ok }) => ok);
}

async function tryRestore(disk: Disk, folder: string, squeeze: Squeeze) {
  const { session } = disk;
  putFiles(disk, folder, "old");
  const before = disk.tree(folder);
  const changes = [write(`${folder}/made`, TEXT), shell(`cd ${folder}; rm plain; echo > linked`)];
  const { seq } = await session.turn(folder, changes);
  const after = disk.tree(folder);
  const answer = await squeeze(() => session.attempt("POST", `/prompts/${seq}/rewind`, {}));
  assertWhole(disk.tree(folder), before, after);
  await session.turn("Go on");
  const isBack = !(await session.prompts()).includes(folder);
  assert.equal(isBack, succeeded(answer) || /the rest will/.test(answer.body.error));
  assert.deepEqual(differences(disk.tree(folder), isBack ? before : after), []);
  return succeeded(answer);
}

async function tryImport({ app, session }: Disk, id: string, squeeze: Squeeze) {
  if ((await session.prompts()).length === 0) {
    await session.turn("One", [use("artifact", { op: "save", name: "a.txt", content: TEXT })]);
  }
  const exported = await session.get("/export");
  const archive = { ...exported, sessions: [{ ...exported.sessions[0], id }] };
  const answer = await squeeze(() => app.call("POST", "/api/sessions/import", archive));
  if (!succeeded(answer)) await app.ok("POST", "/api/sessions/import", archive);
  const copy = sessionOf(app, id);
  await copy.turn("Go on");
  assert.deepEqual(await copy.prompts(), ["One", "Go on"]);
  assert.ok((await copy.get("/artifacts/text?name=a.txt")).text === TEXT);
  return succeeded(answer);
}

async function tryAttachment({ app, sandbox, reach }: Disk, folder: string, squeeze: Squeeze) {
  const projectRoot = sandbox.path(folder);
  fs.mkdirSync(reach(projectRoot));
  const headers = {
    "content-type": "application/octet-stream",
    "x-session-id": await app.newSession({ projectRoot }),
    "x-filename": "notes.txt",
  };
  const attach = () => app.call("POST", "/api/attachment", TEXT, headers);
  const first = await squeeze(attach);
  const { id, path } = (succeeded(first) ? first : await attach()).body;
  const read = (name: string) => fs.readFileSync(reach(join(projectRoot, name)), "utf8");
  assert.deepEqual([id, read(".br0agent/uploads/.gitignore")], ["file1", "*\n"]);
  assert.ok(read(path) === TEXT);
  return succeeded(first);
}

const JOBS = {
  "a run": tryRun,
  "a rewind": tryRestore,
  "an import": tryImport,
  "an attachment": tryAttachment,
};

for (const [name, job] of Object.entries(JOBS)) {
  test(
    `${name} on a full disk is whole or says why not, and all goes on once there is room`,
    async (t) => {
      const disk = await startOnSmallDisk(t);
      for (const shortage of Object.keys(SHORTAGES)) {
        let left = 0;
        const squeeze: Squeeze = (work) => disk.whileShort(shortage, left, work);
        while (!(await job(disk, `${shortage}-${left}`, squeeze))) assert.ok(++left < MOST_LEFT);
        assert.ok(left > 0, "it never failed");
        await assertNoLitter(disk.reach(disk.sandbox.project));
        t.note(`It took ${left} free ${shortage}.`);
      }
    },
    NEEDS_MOUNTS,
  );
}

test(
  "on a full disk the server starts, and a session can be read, exported and deleted",
  async (t) => {
    const disk = await startOnSmallDisk(t);
    for (const shortage of Object.keys(SHORTAGES)) {
      const session = sessionOf(disk.app, await disk.app.newSession());
      await session.turn("One", [write(shortage, TEXT)]);
      await disk.whileShort(shortage, 0, async () => {
        await disk.restart();
        assert.deepEqual(await session.prompts(), ["One"]);
        assert.equal((await session.get("/export")).sessions[0].id, session.id);
        await disk.app.ok("DELETE", `/api/sessions/${session.id}`);
        assertRefused(await session.attempt("GET", ""), 404, "not_found");
      });
    }
  },
  NEEDS_MOUNTS,
);
