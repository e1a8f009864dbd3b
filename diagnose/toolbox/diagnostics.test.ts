// What an edit's result says, with a mock language server.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { prepare } from "../harness/app.ts";
import { findings, lsp, MOCK_SERVER, mockStarts } from "../harness/language-servers.ts";
import { startChecked, startMocked } from "../harness/language-servers.ts";
import { NEEDS_SANDBOX } from "../harness/programs.ts";
import { isRunning } from "../harness/sandbox.ts";
import { POSIX_ONLY, test, until } from "../harness/test.ts";
import { edit, say, shell, write } from "../model/replies.ts";

const files = { "a.mock": "one\nERROR old\ntwo\n" };
const UNFINISHED = /^The check by node\S* did not finish\.$/;

for (const trait of ["push", "pull", "dynamic", "unversioned", "late"]) {
  test(`of 10,000 problems only the edit's own are listed (${trait})`, async (t) => {
    const { run } = await startMocked(t, [trait, "legacy"], { files });
    const result = await run(edit("a.mock", "one", "WARNING w\nHINT h\nINFO i\n  ERROR old here"));
    assert.deepEqual(findings(result), [
      "New problems:",
      "a.mock:4:3 error: old",
      "a.mock:1:1 warning: w",
    ]);
    assert.deepEqual(result.details.problems, [
      { path: "a.mock", line: 4, column: 3, severity: "error", message: "old" },
      { path: "a.mock", line: 1, column: 1, severity: "warning", message: "w" },
    ]);
    const clean = await run(edit("a.mock", "two", "three\nfour"));
    assert.deepEqual([findings(clean), clean.details.problems], [[], undefined]);
  });
}

test("a server that answers only about the version before: the check did not finish", async (t) => {
  const { run, sandbox } = await startMocked(t, ["legacy", "stuck"], { files });
  const result = await run(edit("a.mock", "one", "ERROR new"));
  assert.deepEqual([result.ok, result.details.problems], [true, []]);
  assert.match(findings(result).join("\n"), UNFINISHED);
  assert.match(sandbox.read("a.mock"), /^ERROR new/);
});

test("twelve problems are listed, errors first, and a move brings none", async (t) => {
  const { run } = await startMocked(t, ["pull"]);
  const rows = Array.from({ length: 30 }, (_, n) => `${n < 20 ? "WARNING" : "ERROR"} p${n}`);
  const listed = findings(await run(write("a.mock", `${rows.join("\n")}\n`)));
  assert.deepEqual(
    [listed.length, listed[1], listed[11], listed[13]],
    [14, "a.mock:21:1 error: p20", "a.mock:1:1 warning: p0", "and 18 more"],
  );
  const patch = "*** Begin Patch\n*** Update File: a.mock\n*** Move to: b.mock\n*** End Patch";
  assert.equal(
    (await run({ name: "apply_patch", args: { patch } })).output,
    "Moved a.mock to b.mock.",
  );
});

for (const trait of ["push", "pull"]) {
  test(`what an edit breaks in another file is listed, and not what a command did (${trait})`, async (t) => {
    const { run, log, sandbox } = await startMocked(t, [trait], { files: { "a.mock": "def f\n" } });
    await run(edit("a.mock", "def f", "def f\ndef g"));
    await run(write("b.mock", "use f\n"));
    sandbox.write({ "b.mock": "ERROR outside\nuse f\n", "c.mock": "" });
    await run(lsp("diagnostics", "b.mock"));
    const result = await run(edit("a.mock", "def f\n", ""));
    assert.deepEqual(findings(result), ["New problems:", "b.mock:2:1 error: f is not defined"]);
    const events = log().flatMap(({ params }) => params?.changes ?? []);
    assert.ok(events.some(({ uri, type }) => uri.endsWith("/c.mock") && type === 1));
  });
}

test("a server starts at the first edit, serves all sessions, and ends with br0agent", async (t) => {
  const { app, run, session, sandbox, log } = await startMocked(t, ["pull", "meddle"], { files });
  await run(write("notes.txt", "ERROR x"));
  assert.deepEqual(log(), []);
  await run(edit("a.mock", "one", "1"));
  await app.ok("DELETE", `/api/sessions/${session.id}`);
  const other = await app.tool("write_file", { path: "b.mock", content: "ERROR b" });
  assert.match(other.output, /b.mock:1:1 error: b/);
  const [start, ...restarts] = mockStarts(sandbox.project);
  assert.deepEqual(restarts, []);
  const answers = log().flatMap(({ result }) => (result ? [JSON.stringify(result)] : []));
  assert.deepEqual([...new Set(answers)].sort(), ["[null,null]", '{"applied":false}']);
  assert.equal(sandbox.read("a.mock"), "1\nERROR old\ntwo\n");
  await app.restart();
  await until(() => !isRunning(start.pid));
});

test("-p checks its edits, exits, and leaves no server", async (t) => {
  const mock = { command: process.execPath, args: [MOCK_SERVER, "pull"], extensions: [".mock"] };
  const script = [{ calls: [write("a.mock", "ERROR new")] }, say("Done.")];
  const { sandbox } = await prepare(t, { script, config: { diagnostics: true, lsp: { mock } } });
  const { code, stdout } = await sandbox.run(["-p", "Write", "--json"]);
  assert.equal(code, 0);
  assert.match(stdout, /a.mock:1:1 error: new/);
  await until(() => !isRunning(mockStarts(sandbox.project)[0].pid));
});

for (const [trait, content, reason] of [
  ["crash", "", "it ended with exit code 3"],
  ["garbage", "", "its output is not LSP"],
  ["push", "CRASH", "it ended with exit code 7"],
] as const) {
  test(`a broken server fails no edit, and is mentioned once: ${reason}`, async (t) => {
    const { run, sandbox } = await startMocked(t, [trait]);
    const [first, second] = [await run(write("a.mock", content)), await run(write("b.mock", "x"))];
    assert.deepEqual([first.ok, second.ok, findings(second)], [true, true, []]);
    assert.ok(first.output.endsWith(` failed (${reason}).`), first.output);
    assert.match((await run(lsp("symbols", "b.mock"))).output, /failed .* Use grep/);
    const starts = mockStarts(sandbox.project);
    assert.equal(starts.length, 1);
    await until(() => !isRunning(starts[0].pid));
  });
}

test("Stop ends the wait for a server, and the edit stands", async (t) => {
  const { app, sandbox, log } = await startMocked(t, ["mute"]);
  app.model.script.push({ calls: [write("a.mock", "new"), shell("echo")] });
  const { sessionId, finished } = await app.begin();
  await until(() => log().length > 0);
  await app.cancel(sessionId);
  const { reason, results } = await finished();
  assert.deepEqual([reason, results[0].ok, sandbox.read("a.mock")], ["cancelled", true, "new"]);
  assert.match(findings(results[0])[0]!, UNFINISHED);
});

test("a secret file goes to no server, and one that may not be read is not quoted", async (t) => {
  const config = { permissions: { read_file: { "private*": "deny" } } };
  const { run, log } = await startMocked(t, ["pull"], { config });
  assert.deepEqual([findings(await run(write(".env.mock", "ERROR hunter2"))), log()], [[], []]);
  const result = await run(write("private.mock", "ERROR hunter2"));
  assert.deepEqual(findings(result), ["New problems:", "private.mock:1:1 error: (not shown)"]);
  assert.equal(result.details.problems[0].message, "(not shown)");
});

test("few files stay open, and a root marker gives a project its own server", async (t) => {
  const { app, run, sandbox, log } = await startMocked(t, ["pull"]);
  await app.runCalls(Array.from({ length: 33 }, (_, index) => write(`${index}.mock`, "")));
  const closed = log().filter(({ method }) => method === "textDocument/didClose");
  assert.match(closed.map(({ params }) => params.textDocument.uri).join(), /\/0.mock,.*\/1.mock/);

  const mock = { command: process.execPath, args: [MOCK_SERVER, "pull"], extensions: ["mock"] };
  const config = { agent: { titleTimeoutMs: 0 }, lsp: { mock: { ...mock, rootMarkers: ["top"] } } };
  await app.ok("POST", "/api/config", { text: JSON.stringify(config) });
  sandbox.write({ "part/top": "" });
  await run(write("part/deep/a.mock", ""));
  assert.match(mockStarts(sandbox.path("part"))[0].params.rootUri, /\/project\/part$/);
});

function installMock(file: string) {
  fs.mkdirSync(join(file, ".."), { recursive: true });
  const script = `#!/bin/sh\nexec "${process.execPath}" "${MOCK_SERVER}" pull\n`;
  fs.writeFileSync(file, script, { mode: 0o755 });
}

test(
  "a server is found on PATH, unless it is turned off, is the project's or runs the project's code",
  async (t) => {
    const config = { lsp: { cpp: false, go: { extensions: [".go2"] } } };
    const { run, sandbox, path } = await startChecked(t, [], { config });
    for (const name of ["gopls", "clangd", "rust-analyzer", "tsc"]) installMock(join(path, name));
    installMock(sandbox.path("node_modules/.bin/tsgo"));
    installMock(sandbox.path(".venv/bin/pyright-langserver"));
    fs.symlinkSync(sandbox.path("node_modules/.bin/tsgo"), join(path, "tsgo"));
    for (const name of ["a.c", "a.rs", "a.ts", "a.py", "a.go"]) {
      assert.deepEqual(findings(await run(write(name, "ERROR new"))), [], name);
    }
    assert.deepEqual(mockStarts(sandbox.project), []);
    assert.match((await run(write("a.go2", "ERROR new"))).output, /a.go2:1:1 error: new/);
  },
  POSIX_ONLY,
);

test("a missing server of the config is mentioned once, and a faulty entry is refused", async (t) => {
  const config = { lsp: { typescript: { command: "no-such-server" } } };
  const { app, run } = await startChecked(t, [], { config });
  assert.match((await run(write("a.js", "let a = ;"))).output, /a.js:1:1 error[^]*no-such-server/);
  assert.deepEqual(findings(await run(write("b.js", ""))), []);
  const text = JSON.stringify({ lsp: { zig: { command: "zls" } } });
  const refusal = await app.call("POST", "/api/config", { text });
  assert.match(refusal.body.error, /"lsp.zig" needs "command" and "extensions"/);
});

test(
  "with shell.sandbox on, a server runs inside it",
  async (t) => {
    const { run, log } = await startMocked(t, ["pull"], { config: { shell: { sandbox: true } } });
    assert.match((await run(write("a.mock", "ERROR new"))).output, /a.mock:1:1 error: new/);
    assert.deepEqual([log()[0].temporary, log()[0].pid < 10], ["/tmp", true]);
  },
  NEEDS_SANDBOX,
);

test("where the sandbox cannot be made, no server or check runs", async (t) => {
  const mock = { command: process.execPath, args: [MOCK_SERVER, "pull"], extensions: ["mock"] };
  const checks = { ".mock": [process.execPath, "-e", "fs.writeFileSync('ran', '')"] };
  const config = { shell: { sandbox: true }, lsp: { mock }, checks };
  const { run, sandbox } = await startChecked(t, [], { config });
  assert.equal((await run(write("a.mock", "ERROR new"))).ok, true);
  assert.match((await run(lsp("symbols", "a.mock"))).output, /shell.sandbox is on/);
  assert.deepEqual([sandbox.has("mock.log"), sandbox.has("ran")], [false, false]);
});
