// Auto-commit in each state that a repository or a turn can be in.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../src/platform/paths.ts";
import { ofType } from "../harness/client.ts";
import * as repository from "../harness/repository.ts";
import { commitNotices, numbered, startRepository, usersWork } from "../harness/repository.ts";
import { Sandbox, writeFiles } from "../harness/sandbox.ts";
import { calling, spawn, startTeam, use } from "../harness/team.ts";
import { gate, LINUX_ONLY, test as anyTest, until, type Scope } from "../harness/test.ts";
import { sessionOf } from "../harness/undo.ts";
import { edit, httpFault, operate, say, shell, write } from "../model/replies.ts";

const test = (name: string, body: (scope: Scope) => unknown) => anyTest(name, body, LINUX_ONLY);
const ONE = "Committed 1 file on main.";
const IN_THE_WAY = "Left out, because other uncommitted changes are in the way";

test("odd names, links, modes, and a file that becomes a folder", async (t) => {
  const files = { run: "x\n", place: "file\n", "dir/in": "in\n", ".gitignore": "*.log\n" };
  const { sandbox, git, turn } = await startRepository(t, { files }, "--object-format=sha256");
  sandbox.write({ "users.txt": "mine\n" });
  const names = [":(top)x", ":!y", "*.txt", "-n", "a\nb", 'q"\\', "名 字", " "];
  const notice = await turn(
    ...names.map((name) => shell(`echo 1 > './${name}'`)),
    shell(`echo 1 > "$(printf 'caf\\351')"; ln -s run link; chmod +x run; echo 1 > :out.log`),
    shell("rm -r place dir; mkdir place; echo 2 > place/in; echo 3 > dir; echo 4 > GIT~1"),
  );
  assert.equal(
    notice,
    "Committed 15 files on main. Left out, because git ignores it: :out.log. " +
      "Left out, because git does not allow its name: GIT~1.",
  );
  assert.equal(git("status", "--porcelain"), "?? GIT~1\n?? users.txt");
  assert.match(git("ls-tree", "HEAD", "link", "run"), /^120000 .*\n100755 /);
  git("fsck", "--strict");
});

test("line endings and modes are stored as git stores them", async (t) => {
  const files = { "was-crlf": "a\r\nb\r\n", "was-lf": "a\nb\n", tool: "1\n" };
  const { sandbox, git, turn } = await startRepository(t, { files });
  const rules = "*.t text\n*.b -text\n*.a text=auto\n*.e eol=crlf\n*.ae text=auto eol=lf\n";
  sandbox.write({ ".git/info/attributes": rules, "was-lf": "a\r\nb\r\n" });
  const contents = [
    "x\\r\\ny\\r\\n",
    "x\\r\\ny\\n",
    "x\\ry\\r\\n",
    "\\0\\r\\n",
    "\\1\\r\\n",
    "x\\r\\n\\32",
  ];
  for (const autocrlf of ["true", "input", "false"]) {
    git("config", "core.autocrlf", autocrlf);
    const writes = ["t", "b", "a", "e", "ae", "none"].flatMap((kind) =>
      contents.map((content, index) => `printf '${content}' > ${autocrlf}${index}.${kind}`),
    );
    const extra = autocrlf === "true" ? ["printf 'c\\r\\n' | tee -a was-crlf >> was-lf"] : [];
    assert.match(
      await turn(shell([...writes, ...extra].join(";"))),
      /^Committed 3[68] files on main.$/,
    );
    git("add", "--", `${autocrlf}*`, ...(extra.length > 0 ? ["was-*"] : []));
    assert.equal(git("diff", "--cached", "--name-only"), "");
  }
  assert.equal(sandbox.git("show", "HEAD:was-crlf", "HEAD:was-lf"), "a\r\nb\r\nc\r\na\nb\nc\n");
  git("config", "core.fileMode", "false");
  assert.equal(await turn(shell("chmod +x tool; echo 2 >> tool")), ONE);
  assert.match(git("ls-tree", "HEAD", "tool"), /^100644/);
});

test("the user's work is not committed by a move, nor unstaged by a revert", async (t) => {
  const files = { a: numbered(9), b: numbered(9), hidden: "1\n", ".gitignore": ".env\n" };
  const { sandbox, git, turn } = await startRepository(t, { files });
  sandbox.write({ b: numbered(9, { 0: "staged" }), "spot/staged": "staged only\n" });
  git("add", "-A");
  git("update-index", "--assume-unchanged", "hidden");
  fs.rmSync(sandbox.path("spot"), { recursive: true });
  sandbox.write({ a: numbered(9, { 0: "unstaged" }), ".env": "KEY=1\n" });
  const index = git("ls-files", "-s", "-v");
  const notice = await turn(
    operate("move", "a", { to: "a2" }),
    edit("a2", "line 5", "turn"),
    shell("mv .env settings; echo file > spot; echo 2 > hidden"),
    edit("b", "staged", "line 0"),
    edit("b", "line 7", "turn"),
  );
  assert.equal(
    notice,
    `Nothing was committed. ${IN_THE_WAY}: hidden, a, b, spot. ` +
      "Left out, because it holds uncommitted work from a file that is gone: a2, settings.",
  );
  assert.equal(git("ls-files", "-s", "-v"), index);
});

test("a change that is as new as the index is still seen after a commit", async (t) => {
  const { sandbox, git, turn } = await startRepository(t, { files: { racy: "1\n" } });
  git("config", "core.trustCtime", "false");
  const stamp = (name: string) => fs.utimesSync(sandbox.path(name), 1000, 1000);
  stamp("racy");
  git("add", "racy");
  sandbox.write({ racy: "2\n" });
  stamp("racy");
  stamp(".git/index");
  assert.equal(await turn(write("new", "new\n")), ONE);
  assert.equal(git("status", "--porcelain"), " M racy");
});

test("the model stages, moves, commits and switches by itself", async (t) => {
  const { git, turn } = await startRepository(t, { files: { a: numbered(9), b: "b\n" } });
  assert.equal(
    await turn(shell("git mv a c; echo more >> c; echo bb > b; git add b")),
    "Committed 3 files on main.",
  );
  assert.match(await turn(shell("echo 1 > d; git add d; git commit -m Own")), /no difference/);
  assert.equal(
    await turn(shell("git switch -c side; echo 2 > d; git commit -am Own; echo 1 > e")),
    "Committed 1 file on side.",
  );
  assert.match(await turn(shell("git switch main")), /no difference/);
  assert.equal(git("status", "--porcelain"), "");

  const commit = shell("git commit -am Own");
  assert.equal(await turn(edit("c", "line 1", "own"), commit, edit("c", "line 6", "late")), ONE);
  assert.match(git("show", "--format=", "-U0"), /@@.*\n-line 6\n\+late$/);
  assert.equal(git("status", "--porcelain"), "");
  assert.match(
    await turn(edit("c", "own", "once"), commit, edit("c", "once", "twice")),
    /^Nothing was committed\. Left out, because the turn moved HEAD, .*: c\.$/,
  );
});

test("a repository that is not ready is left alone, and the run ends normally", async (t) => {
  const { sandbox, git, turn } = await startRepository(t, { files: { a: "1\n" } });
  let count = 0;
  async function assertRefused(why: RegExp) {
    const state = () => [
      git("rev-parse", "HEAD"),
      sandbox.bytes(".git/index"),
      fs.readdirSync(sandbox.path(".git")),
    ];
    const before = state();
    const notice = await turn(write(`new-${count++}`, "new\n"));
    assert.match(notice, /^Nothing was committed\. /);
    assert.match(notice, why);
    assert.deepEqual(state(), before);
  }
  for (const lock of [".git/index.lock", ".git/refs/heads/main.lock"]) {
    sandbox.write({ [lock]: "" });
    await assertRefused(/\.lock/);
    fs.rmSync(sandbox.path(lock));
  }
  git("switch", "--detach");
  await assertRefused(/HEAD is detached/);
  for (const branch of ["side", "main"]) {
    git("switch", "-C", branch, "main");
    sandbox.write({ a: `${branch}\n` });
    git("commit", "-am", branch);
  }
  for (const operation of ["merge", "rebase", "cherry-pick"]) {
    assert.throws(() => git(operation, "side"));
    await assertRefused(new RegExp(`A ${operation} is in progress`));
    git(operation, "--abort");
  }
  assert.throws(() => git("merge", "--squash", "side"));
  await assertRefused(/unresolved conflicts/);
  git("reset", "--hard");
  fs.rmSync(join(sandbox.home, ".gitconfig"));
  await assertRefused(/set user.name and user.email/);
});

test("an unborn branch, a worktree, a submodule and a folder with no repository", async (t) => {
  const env = { GIT_INDEX_FILE: "/nowhere/index", GIT_DIR: "/nowhere" };
  const { app, sandbox, git } = await startRepository(t, { files: { a: "1\n" }, env });
  const [unborn, tree, plain] = ["unborn", "tree", "plain"].map((name) => join(sandbox.root, name));
  git("worktree", "add", "-b", "other", tree);
  git("-c", "protocol.file.allow=always", "submodule", "add", tree, "sub");
  git("commit", "-m", "Submodule");
  git("init", "-b", "fresh", unborn);
  writeFiles(unborn, { staged: "staged\n" });
  git("-C", unborn, "add", "staged");
  fs.mkdirSync(plain);
  const folders = [sandbox.project, unborn, tree, plain];
  const { id } = await app.ok("POST", "/api/sessions", { folders, primary: sandbox.project });
  const calls = [...folders, "sub"].map((folder) => write(join(folder, "new"), "new\n"));
  const { events } = await sessionOf(app, id).turn("Everywhere", calls);
  assert.deepEqual(commitNotices(events).replaceAll(sandbox.root, "").split("\n"), [
    "Not committed, because it is in no git repository: /plain/new.",
    ONE,
    "Committed 1 file in sub on other.",
    "Committed 1 file in /tree on other.",
    "Committed 1 file in /unborn on fresh.",
  ]);
  assert.equal(git("-C", unborn, "status", "--porcelain"), "A  staged");
  assert.equal(git("-C", tree, "status", "--porcelain"), "");
  assert.equal(git("status", "--porcelain"), " M sub");
});

test("questions, failures, stops, the user's commands and undo", async (t) => {
  const { app, sandbox, session, git } = await startRepository(t);
  const options = { sessionId: session.id };
  const unfinished = "Nothing was committed, because the turn did not finish.";
  const question = calling(use("ask_user", { question: "Go on?" }));
  app.model.script.push(
    calling(write("a", "1\n")),
    question,
    calling(write("b", "1\n")),
    say("Ok"),
  );
  assert.equal(
    commitNotices((await app.chat("Ask", options)).events),
    "Committed 2 files on main.",
  );

  app.model.script.push(calling(write("c", "1\n")), httpFault(403, { error: { message: "No." } }));
  assert.equal(commitNotices((await app.chat("Fail", options)).events), unfinished);
  app.model.script.push(say("Ok"));
  await session.post("/resume");
  await until(() => git("log", "-1", "--format=%s") === "Fail");
  await until(async () => (await session.get("")).state === "idle");

  for (const [last, awaited] of [
    [question, "ask"],
    [calling(shell("echo on; sleep 60")), "tool_output"],
  ]) {
    app.model.script.push(calling(write(awaited, "1\n")), last);
    const run = await app.begin("Stop", options);
    await run.stream.next(awaited);
    await app.cancel(session.id);
    await run.stream.next("done");
    assert.equal(commitNotices(run.stream.events), unfinished);
  }
  const own = await app.chat("echo 1 > own", { ...options, isCommand: true });
  assert.deepEqual([commitNotices(own.events), sandbox.read("own")], ["", "1\n"]);

  await session.post("/snapshots/1/restore");
  assert.equal(git("status", "--porcelain", "-uno"), " D a\n D b");
  assert.equal(git("log", "--format=%s"), "Fail\nAsk\nFirst");
});

test("sub-agents' changes are in their turn's commit, and one that is resumed adds another", async (t) => {
  const held = gate();
  const scripts = {
    chat: [calling(write("chat", "1\n"), spawn("@part", "coder")), say("Started.")],
    part: [() => held.opened.then(() => calling(write("part", "1\n"))), say("Written.")],
  };
  const team = await startTeam(t, scripts, { config: repository.AUTO_COMMIT });
  const { app, sandbox, session } = team;
  repository.initRepository(sandbox);
  const { events } = await app.chat("Share the work", { sessionId: session.id });
  assert.equal(commitNotices(events), "");
  held.open();
  await until(async () => ofType(await session.records(), "done").length === 2);
  assert.equal(commitNotices(await session.records()), "Committed 2 files on main.");
  assert.equal(sandbox.git("log", "--format=%s"), "Share the work\nFirst\n");

  const { id } = await team.agent("part");
  for (const [from, to] of [
    ["1", "2"],
    ["2", "3"],
  ]) {
    scripts.part.push(calling(edit("part", from, to)), say("Again."));
    await until(async () => (await session.get("")).state === "idle");
    await app.chat("Once more", { sessionId: id });
    assert.equal(sandbox.git("show", "HEAD:part"), `${to}\n`);
  }
  assert.equal(sandbox.git("status", "--porcelain"), "");
});

/** A git that runs `.git/before-<command>` once, just before that command. */
function interruptibleGit(scope: Scope) {
  const { root } = new Sandbox(scope);
  const script = `#!/bin/sh
for word; do
  if [ -f ".git/before-$word" ]; then mv ".git/before-$word" ../now; . ../now >&2; fi
done
exec ${findProgram("git")} "$@"
`;
  fs.writeFileSync(join(root, "git"), script, { mode: 0o755 });
  return { PATH: `${root}:${process.env.PATH}` };
}

test("the user commits or stages while the commit is being made", async (t) => {
  const { sandbox, git, turn } = await startRepository(t, { env: interruptibleGit(t) });
  sandbox.write({ one: "1\n", two: "2\n" });
  sandbox.write({ ".git/before-update-ref": "git add one; git commit -m Mine" });
  assert.equal(await turn(write("a", "a\n")), ONE);
  sandbox.write({ ".git/before-update-ref": "git add two" });
  assert.equal(await turn(write("b", "b\n")), ONE);
  assert.equal(git("log", "--format=%s"), "Change it\nChange it\nMine\nFirst");
  assert.equal(git("status", "--porcelain"), "A  two");
});

test("a crash in the middle leaves no lock and no half commit", async (t) => {
  const { app, sandbox, git, turn } = await startRepository(t, { env: interruptibleGit(t) });
  sandbox.write({ staged: "1\n" });
  git("add", "staged");
  const { staged } = usersWork(sandbox);
  const inGit = (pattern: RegExp) =>
    fs.readdirSync(sandbox.path(".git")).filter((name) => pattern.test(name));
  for (const command of ["write-tree", "update-ref"]) {
    sandbox.write({ [`.git/before-${command}`]: `kill -9 ${app.server.child.pid}` });
    app.model.script.push(calling(write(command, "1\n")), say("Done."));
    await app.begin();
    await app.server.ended;
    await app.restart();
    assert.deepEqual([usersWork(sandbox).staged, git("log", "--format=%s")], [staged, "First"]);
    assert.deepEqual([inGit(/lock/), inGit(/draft/).length], [[], 1]);
  }
  assert.equal(await turn(write("a", "a\n")), ONE);
  assert.deepEqual(inGit(/draft/), []);
});

const UNDONE =
  "Nothing was committed. Left out, because an undo or other uncommitted changes are in the way, " +
  "until you commit or discard them: a.";

/** `change` has the model give one line of the file a new text. */
async function startWithLines(scope: Scope) {
  const started = await startRepository(scope, { files: { a: numbered(20) } });
  const change = (line: number, text: string) => shell(`sed -i '${line + 1}s/.*/${text}/' a`);
  return { ...started, change, head: () => started.sandbox.git("show", "HEAD:a") };
}

test("going back over several turns, over one that failed, and to the same result", async (t) => {
  const { app, session, git, turn, change, head } = await startWithLines(t);
  const first = await session.turn("One", [change(5, "one")]);
  await turn(change(5, "two"), change(12, "two"));
  app.model.script.push(calling(change(5, "failed")), httpFault(403, {}));
  const failed = await app.chat("Fail", { sessionId: session.id, editSeq: first.seq });
  const third = await session.turn("Three", [change(5, "three")], { editSeq: failed.seq });
  assert.deepEqual([head(), git("status", "--porcelain")], [numbered(20, { 5: "three" }), ""]);

  const same = await session.turn("Same", [change(5, "three")], { editSeq: third.seq });
  assert.match(commitNotices(same.events), /make no difference to HEAD/);
  await session.turn("Four", [change(5, "four")], { editSeq: same.seq });
  assert.equal(git("log", "--format=%s"), "Four\nThree\nChange it\nOne\nFirst");
  assert.deepEqual([head(), git("status", "--porcelain")], [numbered(20, { 5: "four" }), ""]);
});

test("an undo that the user has dealt with, or that was redone, is not committed", async (t) => {
  const { sandbox, session, git, turn, change, head } = await startWithLines(t);
  const base = git("rev-parse", "HEAD");
  const sequels: [() => unknown, Record<number, string>][] = [
    [() => git("checkout", "a"), { 5: "undone" }],
    [() => session.post("/redo"), { 5: "undone" }],
    [() => git("add", "a"), { 5: "undone" }],
    [() => sandbox.write({ a: numbered(20, { 5: "mine" }) }), { 5: "undone" }],
    [() => git("commit", "-am", "Mine"), {}],
    [() => git("reset", "HEAD~"), {}],
  ];
  for (const [index, [sequel, kept]] of sequels.entries()) {
    git("reset", "--hard", base);
    await turn(change(5, "undone"));
    await session.post(`/snapshots/${index * 2 + 1}/restore`);
    await sequel();
    const before = usersWork(sandbox);
    assert.equal(await turn(change(12, "later")), "Committed 1 file on main.");
    assert.deepEqual(
      [head(), usersWork(sandbox)],
      [numbered(20, { ...kept, 12: "later" }), before],
    );
  }
});

test("the user's work that an undo brings back stays theirs", async (t) => {
  const { sandbox, session, git, turn, change, head } = await startWithLines(t);
  sandbox.write({ a: numbered(20, { 5: "mine" }) });
  const first = await session.turn("Drop it", [change(5, "line 5"), change(12, "one")]);
  assert.equal(head(), numbered(20, { 12: "one" }));
  const second = await session.turn("Again", [change(12, "two")], { editSeq: first.seq });
  assert.match(commitNotices(second.events), /^Nothing was committed. .* in the way: a/);

  git("checkout", "a");
  await turn(change(2, "reverted by hand"));
  sandbox.write({ a: numbered(20, { 12: "one" }) });
  await turn(change(2, "left out"));
  await session.post("/snapshots/4/restore");
  assert.equal(await turn(change(2, "left out again")), UNDONE);
});

for (const settling of ["add a", "commit -am Mine", "checkout a"]) {
  test(`among repeated lines, an undo is not applied again after git ${settling}`, async (t) => {
    const file = (name: string, gap: number, result: number) =>
      `import ${name}\n${"\n".repeat(gap)}def f():\n    a = 1\n    b = 2\n    return ${result}\n`;
    const { sandbox, session, git, turn } = await startRepository(t, {
      files: { a: file("os", 2, 3) },
    });
    await turn(shell("sed -i 's/^def/\\ndef/' a"));
    await session.post("/snapshots/1/restore");
    sandbox.write({ a: file("sys", 2, 3) });
    git(...settling.split(" "));
    const versions = () => ["HEAD:a", ":a"].map((name) => sandbox.git("show", name));
    const expected = versions().map((text) => text.replace("return 3", "return 4"));
    await turn(shell("sed -i 's/return 3/return 4/' a"));
    assert.deepEqual(versions(), expected);
  });
}
