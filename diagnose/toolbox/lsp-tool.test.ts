import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assertAsked, assertFailed } from "../harness/app.ts";
import { lsp, startMocked } from "../harness/language-servers.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { test } from "../harness/test.ts";
import { say, write } from "../model/replies.ts";

const files = { "a.mock": "def cat\n", "b.mock": "\ufeff😀 cat; concat\r\npet.cat\n" };
const rename = lsp("rename", "a.mock", { line: 1, symbol: "cat", new_name: "dog" });

test("a query finds its symbol by name, and says how to do better", async (t) => {
  const many = { "many.mock": "ant\n".repeat(70), "a.txt": "cat" };
  const { run } = await startMocked(t, ["pull"], { files: { ...files, ...many } });
  const ask = (op: string, path: string, rest = {}) => run(lsp(op, path, rest), { mode: "plan" });
  assert.equal(
    (await ask("references", "b.mock", { line: 1, symbol: "cat" })).output,
    "a.mock:1: def cat\nb.mock:1: 😀 cat; concat\nb.mock:2: pet.cat",
  );
  const nearby = await ask("definition", "b.mock", { line: 3, symbol: "pet.cat" });
  assert.equal(nearby.output, "a.mock:1: def cat");
  assert.equal((await ask("hover", "b.mock", { symbol: "cat" })).output, "def cat");
  const capped = await ask("references", "many.mock", { symbol: "ant" });
  assert.match(capped.output, /many.mock:50: ant\nand 20 more$/);
  assertFailed(await ask("hover", "b.mock", { line: 9, symbol: "cat" }), /line 9, but on: 1, 2/);
  assertFailed(await ask("hover", "b.mock", { symbol: "ca" }), /"ca" is not in b.mock/);
  assertFailed(await ask("hover", "b.mock"), /needs "symbol"/);
  assertFailed(await ask("hover", "none.mock"), /does not exist/);
  assertFailed(await ask("callers", "a.mock", { symbol: "cat" }), /does not offer callers/);
  assertFailed(await ask("symbols", "a.txt"), /No language server for a.txt/);
  for (const op of ["rename", "format", "apply_action"]) {
    assertFailed(await ask(op, "a.mock"), /plan mode does not/);
  }
});

test("only the place is given in a file that read_file would not show unasked", async (t) => {
  const config = { permissions: { read_file: { "denied*": "deny", "asked*": "ask" } } };
  const hidden = ["../outside.mock", ".env.mock", "asked.mock", "denied.mock"];
  const { run, sandbox } = await startMocked(t, ["pull"], { config });
  sandbox.write({ "a.mock": "key\ninclude ../outside.mock" });
  sandbox.write(Object.fromEntries(hidden.map((name) => [name, "def key hunter2"])));
  const places = [...hidden.slice(1), join(sandbox.root, "outside.mock")].map(
    (name) => `${name}:1`,
  );
  const found = await run(lsp("definition", "a.mock", { symbol: "key" }));
  assert.equal(found.output, places.join("\n"));
  const hover = await run(lsp("hover", "a.mock", { symbol: "key" }));
  assert.deepEqual(hover.output.split("\n").slice(1), places);
  const library = "../node_modules/pets/index.mock";
  sandbox.write({ "b.mock": `cat\ninclude ${library}`, [library]: "def cat" });
  assert.equal((await run(lsp("hover", "b.mock", { symbol: "cat" }))).output, "def cat");
  assertFailed(await run(lsp("symbols", "denied.mock")), /Denied by the user's permission rules/);
  assertAsked(await run(lsp("symbols", "asked.mock")), /permission rule/);
  assertAsked(await run(lsp("symbols", ".env.mock")), /may hold secrets/);
  assertAsked(await run(lsp("symbols", "../outside.mock")), /outside/);
});

test("a rename and formatting keep encodings and line endings, and are undone", async (t) => {
  const { session, sandbox } = await startMocked(t, ["pull"], { files });
  const before = sandbox.tree({ skip: ["mock.log"] });
  const { seq, results } = await session.turn("Rename", [rename, lsp("format", "b.mock")]);
  assert.equal(results[0].output, "Edited a.mock.\nEdited b.mock.");
  assert.match(results[0].details.diffs[0].patch, /-def cat\n\+def dog/);
  assert.equal(sandbox.read("b.mock"), "\ufeff😀 dog\r\nconcat\r\npet.dog\n");
  const calls = [lsp("format", "b.mock"), write("a.mock", "known")];
  const [again, overwrite] = (await session.turn("Go on", calls)).results;
  assert.deepEqual(
    [again.output, overwrite.ok],
    ["The language server has nothing to change.", true],
  );
  await session.turn("Leave it", [], { editSeq: seq });
  assert.deepEqual(sandbox.tree({ skip: ["mock.log"] }), before);
});

test("a rename is held to the rules for edits, and is all or nothing", async (t) => {
  const denying = { permissions: { str_replace: { "b.mock": "deny" } } };
  const disabling = { tools: { disabled: ["str_replace"] } };
  for (const [config, problem] of [
    [denying, /Denied by the user's permission rules/],
    [disabling, /turned str_replace off/],
  ] as const) {
    const { run, sandbox } = await startMocked(t, ["pull"], { files, config });
    assertFailed(await run(rename), problem);
    assert.equal(sandbox.read("a.mock"), files["a.mock"]);
  }
  const reaching = { "a.mock": "def cat\ninclude ../outside.mock" };
  const { run, sandbox } = await startMocked(t, ["pull"], { files: reaching });
  writeFiles(sandbox.root, { "outside.mock": "cat" });
  assertFailed(await run(rename), /outside the session's folders/);
  const outside = readFileSync(join(sandbox.root, "outside.mock"), "utf8");
  assert.deepEqual([sandbox.read("a.mock"), outside], [reaching["a.mock"], "cat"]);
});

test("a rename that needs approval shows its diffs, and waits", async (t) => {
  const { app, run, sandbox } = await startMocked(t, ["pull"], { files });
  const denied = await run(rename, { approvalLevel: "changes" });
  assertAsked(denied, /every change/);
  assert.deepEqual(
    denied.ask.diffs.map(({ path }) => path),
    ["a.mock", "b.mock"],
  );
  assert.equal(sandbox.read("a.mock"), "def cat\n");
  app.model.script.push({ calls: [rename] }, say("Done."));
  const { asks } = await (
    await app.begin("Rename", { approvalLevel: "changes" })
  ).finished("allow");
  assert.deepEqual([asks.length, sandbox.read("a.mock")], [1, "def dog\n"]);
});

test("a code action is an edit, or a command that is held to the rules for commands", async (t) => {
  const { run, sandbox, log } = await startMocked(t, ["pull"], { files });
  const apply = (action: string, options = {}) =>
    run(lsp("apply_action", "a.mock", { line: 1, action }), options);
  const titles = "Add a heading\nAdd by command\nMove away";
  assert.equal((await run(lsp("actions", "a.mock", { line: 1 }))).output, titles);
  assertFailed(await apply("Add"), new RegExp(`one title of these:\n${titles}$`));
  assertFailed(await apply("Move away"), /Nothing changed: this would create, move or delete/);
  assert.equal((await apply("heading")).output, "Edited a.mock.");
  assert.match((await apply("Add by command")).output, /a.mock:1:1 error: commanded/);
  assertAsked(await apply("Add by command", { approvalLevel: "commands" }), /every command/);
  assert.equal(log().filter(({ method }) => method === "workspace/executeCommand").length, 1);
  assert.equal(sandbox.read("a.mock"), "ERROR commanded\nheading\ndef cat\n");
});
