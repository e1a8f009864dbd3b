import assert from "node:assert/strict";
import { rmSync, symlinkSync, utimesSync } from "node:fs";
import { sleep } from "../../src/platform/async.ts";
import { TOOL_NAMES } from "../../src/protocol/names.ts";
import { assertEachExtendsTheLast, assertFailed } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { readings, sent, startFilling, toolsOf } from "../harness/context.ts";
import { DEFERRED, lastPrompt } from "../harness/prompts.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { POSIX_ONLY, test } from "../harness/test.ts";
import { TICK_MS } from "../harness/undo.ts";
import { read, shell, write } from "../model/replies.ts";

const prefixBytes = ({ body }) => Buffer.byteLength(JSON.stringify([body.messages[0], body.tools]));
const use = (name: string, args: unknown) => ({
  name: "use_tool",
  args: { name, arguments: args },
});
const search = (query: string) => ({ name: "tool_search", args: { query } });

test("the full prefix and the lean one stay under their ceilings", async (t) => {
  const full = await startFilling(t, { window: 16_385 });
  await full.session.turn("hi");
  assert.deepEqual(
    toolsOf(full.last()),
    TOOL_NAMES.filter((name) => !DEFERRED.includes(name)),
  );
  assert.ok(prefixBytes(full.last()) < 11_000);

  const lean = await startFilling(t, { window: 16_384 });
  await lean.session.turn("hi");
  const deferred = /More, through tool_search: (.*)/.exec(sent(lean.last()))![1]!.split(", ");
  assert.deepEqual(
    toolsOf(lean.last()),
    TOOL_NAMES.filter((name) => !deferred.includes(name)),
  );
  assert.ok(prefixBytes(lean.last()) < 4600);
  t.note(`full: ${prefixBytes(full.last())} bytes; lean: ${prefixBytes(lean.last())} bytes`);
});

test("a deferred tool is found and used, or called by name, and the request's list stays", async (t) => {
  const { session, sandbox, model } = await startFilling(t, { files: { a: "" } });
  const { results } = await session.turn("Move it", [
    search("moves a file"),
    search("teleport"),
    use("directory_operate", { op: "move", path: "a", to: "b" }),
    use("find_files", '{"pattern": "b"}'),
    { name: "find_files", args: { pattern: "b*" } },
    use("use_tool", { name: "grep" }),
    use("nope", {}),
    use("find_files", {}),
  ]);
  assert.deepEqual(JSON.parse(results[0].output.split("\n")[0]).parameters.required, [
    "op",
    "path",
  ]);
  assert.match(results[1].output, /No tool matches.*directory_operate, find_files/);
  assert.deepEqual(
    [sandbox.has("b"), results[3].output, results[4].output],
    [true, "b", "b\nbook.txt"],
  );
  assertFailed(results[5], /another tool's/);
  assertFailed(results[6], /no tool "nope"/);
  assertFailed(results[7], /"pattern" is required/);
  assertEachExtendsTheLast(model.requests);
});

test("use_tool is bound by the mode and the rules of the tool that it names", async (t) => {
  const config = {
    permissions: { read_file: { "secret*": "deny" } },
    tools: { disabled: ["grep"], eager: ["tasklist"] },
  };
  const { session, last } = await startFilling(t, { config, files: { secret: "x" } });
  const calls = [
    use("write_file", { path: "a", content: "" }),
    use("read_file", { path: "secret" }),
    use("grep", { pattern: "x" }),
    search("write_file"),
  ];
  const { results } = await session.turn("Try", calls, { mode: "plan" });
  assertFailed(results[0], /not available in plan mode/);
  assertFailed(results[1], /Denied/);
  assertFailed(results[2], /turned off/);
  assert.doesNotMatch(results[3].output, /write_file/);
  assert.deepEqual(toolsOf(last()), [
    "read_file",
    "list_dir",
    "tasklist",
    "tool_search",
    "use_tool",
  ]);
});

test("requests extend each other across a task list, a rules edit, a new day and a restart", async (t) => {
  const { app, sandbox, session, model, last } = await startFilling(t, {
    window: 128_000,
    files: { "AGENTS.md": "old rule" },
  });
  const tasks = (status: string) => ({
    name: "tasklist",
    args: { tasks: [{ id: "1", title: "A", status }] },
  });
  const noticesOf = async (message: string, from: number) =>
    ofType((await session.turn(message, readings(4, 5, from))).events, "notice");
  await session.turn("Plan", [tasks("pending"), ...readings(3, 5), tasks("done")]);
  sandbox.write({ "AGENTS.md": "new rule" });
  const [notice, ...others] = await noticesOf("Two", 10);
  assert.match(notice.text, /changed: Project rules \(AGENTS.md\)\. New sessions/);
  app.server.child.kill();
  await app.server.ended;
  app.server = await sandbox.serve(undefined, {
    env: { TZ: new Date().getUTCHours() < 12 ? "Etc/GMT+12" : "Etc/GMT-14" },
  });
  assert.deepEqual(
    [others, await noticesOf("Three", 20), await noticesOf("Four", 30)],
    [[], [], []],
  );
  assert.equal(model.requests.length, 21);
  assertEachExtendsTheLast(model.requests);
  assert.doesNotMatch(sent(last()), /new rule/);
  await app.tool("list_dir", {});
  assert.match(sent(last()), /new rule/);
});

test(
  "nested rules arrive once, when their folder is first touched",
  async (t) => {
    const files = {
      "AGENTS.md": "root rule",
      "pkg/AGENTS.md": "pkg rule",
      "pkg/deep/CLAUDE.md": "deep rule",
      "pkg/deep/a": "",
      "other/AGENTS.md": "other rule",
      "other/b": "",
      "node_modules/x/AGENTS.md": "foreign rule",
      "node_modules/x/c": "",
      "out/d": "",
    };
    const { app, sandbox, session, model, last } = await startFilling(t, {
      window: 128_000,
      files,
    });
    writeFiles(sandbox.root, { "outside.md": "outside rule" });
    symlinkSync("AGENTS.md", sandbox.path("CLAUDE.md"));
    symlinkSync("AGENTS.md", sandbox.path("pkg/CLAUDE.md"));
    symlinkSync("../../outside.md", sandbox.path("out/AGENTS.md"));
    const rules = () => sent(last()).match(/\b(root|pkg|deep|other|foreign|outside) rule\b/g);
    const { events } = await session.turn("Look", [
      read("book.txt", { limit: 1 }),
      read("node_modules/x/c"),
      read("out/d"),
    ]);
    assert.deepEqual(rules(), ["root rule"]);
    assert.match(ofType(events, "notice")[0].text, /links outside/);
    await session.turn("Deeper", [read("pkg/deep/a"), write("pkg/new", "")]);
    await app.restart();
    await session.turn("Again, and @other/b", [read("pkg/new")]);
    assert.deepEqual(rules(), ["root rule", "pkg rule", "deep rule", "other rule"]);
    assertEachExtendsTheLast(model.requests);
  },
  POSIX_ONLY,
);

test(
  "at a turn's start the model is told, once, what others have changed",
  async (t) => {
    const files = {
      edited: "1",
      touched: "1",
      removed: "1",
      mine: "1",
      formatted: "1",
      ".gitignore": "*.log",
    };
    const { app, sandbox, session } = await startFilling(t, { window: 128_000, files });
    const reads = Object.keys(files).map((name) => read(name));
    await session.turn("Work", [
      ...reads,
      write("made", "1"),
      shell("rm mine; echo 2 > formatted"),
    ]);
    await sleep(TICK_MS);
    sandbox.write({ edited: "2", "src/new.ts": "", "build.log": "" });
    utimesSync(sandbox.path("touched"), 1, 1);
    rmSync(sandbox.path("removed"));
    await app.restart();
    await session.turn("Next");
    assert.equal(
      lastPrompt(app),
      "Next\n\n[Files changed outside this conversation since your last turn: edited, removed (deleted), src/new.ts]",
    );
    await session.turn("And next");
    assert.equal(lastPrompt(app), "And next");

    await sleep(TICK_MS);
    await session.post("/snapshots/1/restore", { paths: ["formatted"] });
    sandbox.write(
      Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`many/${index}`, ""])),
    );
    await session.turn("Last");
    assert.match(lastPrompt(app), /restored: formatted\.[^]*turn: many\/0, .*, and 28 more\]$/);
  },
  POSIX_ONLY,
);
