import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { assertFailed, startApp } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { POSIX_ONLY, test } from "../harness/test.ts";
import { callTool, operate, say } from "../model/replies.ts";

const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

const numbered = (count) =>
  Array.from({ length: count }, (_, index) => `row ${index + 1}\n`).join("");

test("read_file pages, and says how to go on", async (t) => {
  const files = { rows: numbered(2500), empty: "", wide: "x".repeat(9000), huge: numbered(1.8e6) };
  const app = await startApp(t, { files, profile: { contextLength: 128_000 } });
  const read = (args) => app.tool("read_file", args);
  assert.match((await read({ path: "rows" })).output, /2000\|row 2000\n.*of 2500.*offset 2001/);
  assert.equal((await read({ path: "rows", offset: 2499 })).output, "2499|row 2499\n2500|row 2500");
  assertFailed(await read({ path: "rows", offset: 2501 }), /has 2500 lines/);
  assert.equal((await read({ path: "empty" })).output, "(The file is empty.)");
  assert.match(
    (await read({ path: "wide" })).output,
    /^1\|x{1999}… \(line cut: 9000 characters\)$/,
  );
  const deep = await read({ path: "huge", offset: 1_700_000, limit: 1 });
  assert.match(deep.output, /^1700000\|row 1700000\n.*offset 1700001/);
});

test(
  "read_file refuses what is not text, without hanging on a pipe",
  async (t) => {
    const app = await startApp(t, {
      files: { "dir/a": "", blob: Buffer.from([1, 0, 2]), png: PNG },
    });
    execFileSync("mkfifo", [app.sandbox.path("pipe")]);
    const expected = {
      dir: /is a folder/,
      blob: /binary file \(3 bytes\)/,
      png: /cannot see images/,
      pipe: /not a regular file/,
      "blob/x": /does not exist/,
      "a\0b": /NUL/,
    };
    for (const [path, pattern] of Object.entries(expected)) {
      assertFailed(await app.tool("read_file", { path }), pattern);
    }
  },
  POSIX_ONLY,
);

test("a vision profile gets an image after the whole run of results", async (t) => {
  const app = await startApp(t, {
    files: { "a.png": PNG, "b.txt": "b" },
    profile: { vision: true },
  });
  const reads = ["a.png", "b.txt"].map((path) => ({ name: "read_file", args: { path } }));
  const [image] = await app.runCalls(reads);
  const { messages } = app.model.requests[1]!.body;
  assert.deepEqual(
    messages.slice(3).map(({ role }) => role),
    ["tool", "tool", "user"],
  );
  assert.ok(
    JSON.stringify(messages[5]).includes(`data:image/png;base64,${PNG.toString("base64")}`),
  );
  assert.equal(image.images, undefined);
});

test("directory_operate does each operation, and never overwrites", async (t) => {
  const app = await startApp(t, { files: { "keep.txt": "keep", "full/a": "a" } });
  const done = await app.runCalls([
    operate("create", "new/one.txt", { content: "1" }),
    operate("mkdir", "x/y"),
    operate("move", "new/one.txt", { to: "z/two.txt" }),
    operate("rename", "z", { to: "last" }),
    operate("delete", "new"),
  ]);
  assert.deepEqual(
    done.filter((result) => !result.ok),
    [],
  );
  const refused = await app.runCalls([
    operate("create", "keep.txt"),
    operate("move", "last/two.txt", { to: "keep.txt" }),
    operate("move", "x", { to: "x/y/z" }),
    operate("move", "x"),
    operate("delete", "full"),
    operate("delete", ".", { recursive: true }),
    operate("delete", "nothing"),
    operate("copy", "x"),
  ]);
  const reasons = [
    /exists/,
    /exists/,
    /itself/,
    /"to"/,
    /recursive/,
    /own folders/,
    /not exist/,
    /one of/,
  ];
  reasons.forEach((reason, index) => assertFailed(refused[index], reason));
  await app.runCalls([operate("delete", "full", { recursive: true })]);
  assert.equal((await app.tool("list_dir", {})).output, "keep.txt\nlast/\nx/");
  assert.deepEqual([app.sandbox.read("keep.txt"), app.sandbox.read("last/two.txt")], ["keep", "1"]);
});

test(
  "no path or link takes a file tool outside the session's folders",
  async (t) => {
    const app = await startApp(t);
    const outside = `${app.sandbox.project}-other`;
    writeFiles(outside, { "a.txt": "private" });
    fs.symlinkSync(outside, app.sandbox.path("door"));
    fs.symlinkSync(join(outside, "new.txt"), app.sandbox.path("dangling"));
    const paths = ["../project-other/a.txt", join(outside, "a.txt"), "door/a.txt", "dangling"];
    const attempts = paths.flatMap((path) => [
      { name: "read_file", args: { path } },
      { name: "grep", args: { pattern: "p", path } },
      { name: "write_file", args: { path, content: "x" } },
      { name: "str_replace", args: { path, old_str: "private", new_str: "x" } },
    ]);
    const more = [operate("delete", "door/a.txt"), { name: "list_dir", args: { path: "door" } }];
    for (const result of await app.runCalls([...attempts, ...more])) {
      assertFailed(result, /outside/);
    }
    assert.equal((await app.tool("grep", { pattern: "private" })).output, "No matches.");
    await app.runCalls([operate("delete", "door", { recursive: true })]);
    assert.equal(app.sandbox.has("door"), false);
    assert.deepEqual(fs.readdirSync(outside), ["a.txt"]);
    assert.equal(fs.readFileSync(join(outside, "a.txt"), "utf8"), "private");
  },
  POSIX_ONLY,
);

test("the user's rules can be read and never written; .git and our own files ask", async (t) => {
  const app = await startApp(t);
  writeFiles(app.sandbox.home, { ".br0agent/AGENTS.md": "Be brief.", ".git/config": "" });
  assert.equal(
    (await app.tool("read_file", { path: "~/.br0agent/AGENTS.md" })).output,
    "1|Be brief.",
  );
  const atHome = { sessionId: await app.newSession({ projectRoot: app.sandbox.home }) };
  const write = (path) => app.tool("write_file", { path, content: "x" }, atHome);
  assertFailed(await write(".br0agent/AGENTS.md"), /only the user may change/);
  assertFailed(await write(".br0agent/config.json"), /approval/);
  assertFailed(await write(".git/config"), /approval/);
  const [removal] = await app.runCalls(
    [operate("delete", ".br0agent", { recursive: true })],
    atHome,
  );
  assertFailed(removal, /only the user may change/);
});

test("a second folder is reached, and shown, by absolute path", async (t) => {
  const app = await startApp(t, { files: { "a.txt": "needle" } });
  const library = join(app.sandbox.root, "library");
  const file = join(library, "b.txt");
  writeFiles(library, { "b.txt": "needle" });
  const session = { sessionId: await app.newSession({ folders: [library, app.sandbox.project] }) };
  const [found, listed, edited] = await app.runCalls(
    [
      { name: "grep", args: { pattern: "needle" } },
      { name: "list_dir", args: {} },
      { name: "str_replace", args: { path: file, old_str: "needle", new_str: "pin" } },
    ],
    session,
  );
  assert.equal(found.output, `${file}:1:needle\na.txt:1:needle`);
  assert.equal(listed.output, `a.txt\n\n${library}:\nb.txt`);
  assert.equal(edited.output, `Edited ${file} at line 1.`);
});

test("a task cannot start before those it depends on, and the list is kept", async (t) => {
  const update = (...tasks) => callTool("tasklist", { tasks });
  const script = [
    update({ id: 1, title: "Build" }, { id: 2, title: "Ship", dependsOn: [1] }),
    update({ id: "2", status: "in_progress" }),
    update({ id: "1", dependsOn: ["2"] }),
    update({ id: "3", title: "Lost", dependsOn: ["9"] }),
    update({ id: "1", status: "done" }, { id: "2", status: "in_progress" }),
    say("Done."),
  ];
  const app = await startApp(t, { script });
  const { sessionId, results, events } = await app.chat();
  assertFailed(results[1], /2 cannot start before task 1/);
  assertFailed(results[2], /depend on itself/);
  assertFailed(results[3], /no such task/);
  const tasks = [
    { id: "1", title: "Build", status: "done", dependsOn: [] },
    { id: "2", title: "Ship", status: "in_progress", dependsOn: ["1"] },
  ];
  assert.deepEqual(ofType(events, "tasks").at(-1).tasks, tasks);
  const stored = JSON.parse(fs.readFileSync(app.sessionFile(sessionId, "tasks.json"), "utf8"));
  assert.deepEqual(stored, { version: 1, tasks });
  await app.restart();
  const listed = await app.tool("tasklist", {}, { sessionId });
  assert.equal(listed.output, "1. [done] Build\n2. [in_progress] Ship (after 1)");
});

const PRIVATE = { "private/deep/p.txt": "top secret\n", "open/o.txt": "top shelf\n" };
const grepTop = (path?: string) => ({ name: "grep", args: { pattern: "top", path } });

for (const permissions of [
  { "*": { "private/*": "deny" } },
  { read_file: { "private/*": "deny" } },
  { read_file: { "private/*": "ask" } },
  { grep: { "private/*": "deny" } },
  { "*": "ask", grep: "allow", read_file: { "private/*": "deny" } },
]) {
  test(`grep skips what ${JSON.stringify(permissions)} keeps from it, and says so`, async (t) => {
    const app = await startApp(t, { files: PRIVATE, config: { permissions } });
    const [all, folder, file] = await app.runCalls(
      [undefined, "private", "private/deep/p.txt"].map(grepTop),
    );
    assert.match(all.output, /^open\/o.txt:1:top shelf\n\(Skipped 1 path, .*rules.*p\.txt/);
    assert.match(folder.output, /^No matches\.\n\(Skipped 1 path/);
    assertFailed(file, /^Denied/);
  });
}

test("an approved grep searches what the same rule asks about", async (t) => {
  const script = [{ calls: [grepTop(), grepTop("private/deep/p.txt")] }, say("Done.")];
  const config = { permissions: { "*": "ask" } };
  const app = await startApp(t, { files: PRIVATE, config, script });
  const { results } = await (await app.begin()).finished("allow");
  for (const { output } of results) assert.match(output, /top secret$/);
});

for (const [permissions, path] of [
  [{ "*": { "private*": "ask" } }, "private"],
  [{ read_file: "ask" }, undefined],
  [{ read_file: "ask" }, "private/deep/p.txt"],
] as const) {
  test(`under ${JSON.stringify(permissions)}, grep in ${path ?? "the project"} asks once and then finds`, async (t) => {
    const script = [{ calls: [grepTop(path)] }, say("Done.")];
    const app = await startApp(t, { files: PRIVATE, config: { permissions }, script });
    const { results, asks } = await (await app.begin()).finished("allow");
    assert.match(results[0].output, /top secret$/);
    assert.equal(asks.length, 1);
  });
}

test("a grep of one file that is always allowed does not ask again", async (t) => {
  const search = { calls: [grepTop("open/o.txt")] };
  const script = [search, search, say("Done.")];
  const app = await startApp(t, {
    files: PRIVATE,
    config: { permissions: { "*": "ask" } },
    script,
  });
  const { results, asks } = await (await app.begin()).finished("always");
  assert.deepEqual([asks.length, results.map(({ ok }) => ok)], [1, [true, true]]);
});

test(
  "grep is judged by the name of a linked folder too",
  async (t) => {
    const config = { permissions: { read_file: { "linked/*": "deny" } } };
    const app = await startApp(t, { files: PRIVATE, config });
    fs.symlinkSync("private", app.sandbox.path("linked"));
    assert.match((await app.tool("grep", grepTop("linked").args)).output, /^No matches/);
  },
  POSIX_ONLY,
);

test("a folder's delete or move is judged by the paths beneath it, where they are and would be", async (t) => {
  const permissions = { "*": { "private/*": "deny", "locked/*": "deny", "*.db": "ask" } };
  const files = { ...PRIVATE, "data/old/a.db": "" };
  const app = await startApp(t, { files, config: { permissions } });
  const before = app.sandbox.tree();
  const [asked, ...denied] = await app.runCalls([
    operate("delete", "data", { recursive: true }),
    operate("delete", "private", { recursive: true }),
    operate("move", "private", { to: "public" }),
    operate("move", "open", { to: "locked" }),
  ]);
  assertFailed(asked, /approval/);
  for (const result of denied) assertFailed(result, /permission rules/);
  assert.deepEqual(app.sandbox.tree(), before);
  const allowed = await app.runCalls([
    operate("move", "open", { to: "free" }),
    operate("delete", "free", { recursive: true }),
  ]);
  for (const { ok, output } of allowed) assert.ok(ok, output);
});

test("neither a move nor a failed edit gives away a file that may not be read", async (t) => {
  const permissions = { read_file: { "private/*": "deny" } };
  const app = await startApp(t, { files: PRIVATE, config: { permissions } });
  const path = "private/deep/p.txt";
  const patch = `*** Begin Patch\n*** Update File: ${path}\n*** Move to: p.txt\n*** End Patch`;
  const [missed, ...moves] = await app.runCalls([
    { name: "str_replace", args: { path, old_str: "top secret x", new_str: "" } },
    operate("move", path, { to: "p.txt" }),
    operate("move", "private", { to: "public" }),
    { name: "apply_patch", args: { patch } },
  ]);
  assertFailed(missed, /not found\. Read the file/);
  for (const result of moves) assertFailed(result, /permission rules/);
  const [within] = await app.runCalls([operate("move", "private/deep", { to: "private/far" })]);
  assert.equal(within.ok, true);
});
