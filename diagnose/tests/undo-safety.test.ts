// Ways in which going back could lose work, or claim more than it did.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { sleep } from "../../src/platform/async.ts";
import { assertRefused } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { LINUX_ONLY, ROOT, test as anyTest, until } from "../harness/test.ts";
import { FILLER, sessionOf, startSession, summary, TICK_MS } from "../harness/undo.ts";
import { say, shell, write } from "../model/replies.ts";

const test: typeof anyTest = (name, body) => anyTest(name, body, LINUX_ONLY);
const conflictsOf = async (session, turn = 1) =>
  summary((await session.get(`/snapshots/${turn}/plan`)).conflicts);

test("a file that a command linked to another goes back alone", async (t) => {
  const { sandbox, session } = await startSession(t, { files: { a: "old", other: "precious" } });
  await session.turn("Link", [shell("ln -f other a")]);
  await session.post("/snapshots/1/restore");
  assert.deepEqual([sandbox.read("a"), sandbox.read("other")], ["old", "precious"]);
});

test("a folder swapped for one that a file tool made goes back", async (t) => {
  const files = { ...FILLER, "conf/a": "old", "conf/deep/gone": "old" };
  const { sandbox, session } = await startSession(t, { files });
  const before = sandbox.tree();
  await session.turn("Swap", [
    shell("true"),
    write("new/a", "new"),
    write("new/deep/b", "new"),
    shell("sleep 0.02; rm -rf conf && mv new conf"),
  ]);
  await session.post("/snapshots/1/restore");
  assert.deepEqual(sandbox.tree(), before);
});

test("a conflict is still one after an overwrite and its redo", async (t) => {
  const { sandbox, session } = await startSession(t, { files: { a: "old" } });
  const { seq } = await session.turn("Change", [write("a", "agent")]);
  sandbox.write({ a: "mine" });
  await session.post("/snapshots/1/restore", { conflicts: "overwrite" });
  await session.post("/redo");
  assert.deepEqual(await conflictsOf(session), ["a edited_between"]);
  assertRefused(await session.attempt("POST", `/prompts/${seq}/rewind`, {}), 409, "conflict");
  assert.equal((await session.get("/diff")).files[0].uncertain, true);
});

test("what may be the only copy of the user's data is removed only by choice", async (t) => {
  const files = { ".gitignore": "data/", "data/mine": "1", big: "x".repeat(150), plain: "" };
  const config = { snapshot: { maxFileBytes: 100 } };
  const { sandbox, session } = await startSession(t, { files, config });
  writeFiles(sandbox.root, { outside: "2" });
  await sleep(TICK_MS);
  await session.turn("Move", [shell("mv data data2; mv ../outside .; mv plain renamed")]);
  assert.deepEqual(await conflictsOf(session), ["data2/mine only_copy", "outside only_copy"]);
  await session.turn("Split", [shell("split -b 80 big part; rm big")]);
  assert.deepEqual(await conflictsOf(session, 2), ["partaa only_copy", "partab only_copy"]);
});

test("one session's restore is not taken for the work of another's command", async (t) => {
  const { app, sandbox, session } = await startSession(t);
  await session.turn("Create", [write("unwanted", "")]);
  const other = sessionOf(app, await app.newSession());
  const waiting = other.turn("Wait", [
    shell("touch ../begun; until [ -e ../go ]; do sleep 0.02; done"),
  ]);
  await until(() => sandbox.has("../begun"));
  await session.post("/snapshots/1/restore");
  writeFiles(sandbox.root, { go: "" });
  await waiting;
  assert.deepEqual((await other.get("/snapshots/1")).changes, []);
});

test("a job left running, and changes to git's own data, are gaps that a rewritten prompt reports", async (t) => {
  const { app, sandbox, session } = await startSession(t, { files: { a: "" } });
  for (const args of ["init -q", "add .", "commit -qm one", "branch kept"]) {
    sandbox.git(...args.split(" "));
  }
  const { seq } = await session.turn("Tidy", [shell("git branch -D kept; sleep 60 &")]);
  app.model.script.push(say("Done."));
  const { rewind } = await app.ok("POST", "/api/chat", {
    sessionId: session.id,
    message: "No",
    editSeq: seq,
  });
  assert.deepEqual(
    [rewind.complete, summary(rewind.gaps)],
    [false, [". background_job", ".git git_folder"]],
  );
  assert.match(
    ofType(await session.records(), "rewind")[0].gaps.join(),
    /^The project folder may .*left running.*own data/,
  );
});

test("folders that a command made read-only go back, for an account that must obey modes", async (t) => {
  const server = [process.execPath, join(ROOT, "server.js")];
  const withoutRootsPower = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"];
  const command = process.getuid!() === 0 ? [...withoutRootsPower, ...server] : server;
  const { sandbox, session } = await startSession(t, { files: { "locked/a": "old" }, command });
  t.defer(() => execFileSync("chmod", ["-R", "u+w", sandbox.project]));
  const before = sandbox.tree();
  await session.turn("Lock", [
    shell("echo new > locked/a; mkdir -p new/deep; touch new/deep/a; chmod -R a-w locked new"),
  ]);
  const after = sandbox.tree();
  await session.post("/snapshots/1/restore");
  assert.deepEqual(sandbox.tree(), before);
  await session.post("/redo");
  assert.deepEqual(sandbox.tree(), after);
});

test("a restore that can go neither on nor back says so, and is finished before the next turn", async (t) => {
  const files = { a: "small", b: "b".repeat(300_000) };
  const { app, sandbox, session } = await startSession(t, { files });
  const before = sandbox.tree();
  const { seq } = await session.turn("One", [
    shell("head -c 300000 /dev/zero > a; echo small > b"),
  ]);
  const limitFiles = (bytes) =>
    execFileSync("prlimit", [`--pid=${app.server.child.pid}`, `--fsize=${bytes}:unlimited`]);
  limitFiles(200_000);
  const failed = await session.attempt("POST", `/prompts/${seq}/rewind`, {});
  assertRefused(failed, 507, "disk_full", /Only some files have gone back/);
  limitFiles("unlimited");
  await session.turn("Two");
  await app.restart();
  assert.deepEqual([sandbox.tree(), await session.prompts()], [before, ["Two"]]);
});

test("a prune leaves a restore's redo alone, and a redo keeps to its scope", async (t) => {
  const { sandbox, session } = await startSession(t);
  const first = await session.turn("One");
  const { seq } = await session.turn("Two", [write("a", "agent")], { editSeq: first.seq });
  sandbox.write({ a: "mine" });
  await session.post("/snapshots/2/restore", { conflicts: "overwrite" });
  await session.post("/prune", { confirm: true });
  await session.post("/redo");
  await session.post(`/prompts/${seq}/rewind`, { conflicts: "overwrite" });
  await session.post("/redo", { scope: "files" });
  assert.deepEqual([sandbox.read("a"), await session.prompts()], ["mine", []]);
});

test("a hunk at the end of a file does not swallow a line added since", async (t) => {
  const { sandbox, session } = await startSession(t, { files: { a: "old" } });
  await session.turn("Change", [write("a", "new\n")]);
  fs.appendFileSync(sandbox.path("a"), "mine\n");
  await session.post("/snapshots/1/restore", {
    hunk: { path: "a", index: 0 },
    conflicts: "overwrite",
  });
  assert.equal(sandbox.read("a"), "old\nmine\n");
});
