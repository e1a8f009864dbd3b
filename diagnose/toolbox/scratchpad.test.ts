import assert from "node:assert/strict";
import { assertAsked, assertFailed } from "../harness/app.ts";
import { NEEDS_SANDBOX } from "../harness/programs.ts";
import { isRunning } from "../harness/sandbox.ts";
import { test, until } from "../harness/test.ts";
import { startSession, summary } from "../harness/undo.ts";
import { callTool } from "../model/replies.ts";

async function startScratchpad(t, setup = {}) {
  const { app, session, sandbox } = await startSession(t, setup);
  const run = (code: string, rest = {}) =>
    app.tool("repl", { code, ...rest }, { sessionId: session.id });
  return { app, session, sandbox, run };
}

test("variables last from call to call, through errors, and belong to one session", async (t) => {
  const files = { "lib.js": "exports.two = 2", "lib.mjs": "export const three = 3" };
  const { app, run } = await startScratchpad(t, { files });
  const steps = [
    ["const a = await Promise.resolve(1); function twice(x) { return 2 * x }", "(No output.)"],
    ['console.log("é"); console.error("b"); ({ n: twice(a), big: 1n })', "é\nb\n{ n: 2, big: 1n }"],
    ['const a = require("./lib.js").two; a', "2"],
    ['import x from "./lib.mjs"', 'There is no import here. Use await load("name").'],
    ['(await load("./lib.mjs")).three', "3"],
    ["Promise.resolve([NaN, null])", "[ NaN, null ]"],
    ["1;\nnull.x", "Uncaught TypeError: Cannot read properties of null (reading 'x') (line 2)"],
    ["await Promise.reject(7)", "Uncaught 7"],
    ["let (", "Uncaught SyntaxError: Unexpected end of input"],
    [
      'void Promise.reject(new Error("stray")); await new Promise(setImmediate); a',
      "Uncaught Error: stray (line 1)\n2",
    ],
  ];
  for (const [code, output] of steps) assert.equal((await run(code!)).output, output);
  assertFailed(await app.tool("repl", { code: "a" }), /a is not defined/);
});

test("code calls tools through the pipeline, and one undo takes back both kinds of change", async (t) => {
  const { session, sandbox, run } = await startScratchpad(t, {
    files: { "a.txt": "old", ".env": "SECRET=1", "locked.txt": "", token: `ghp_${"a".repeat(36)}` },
    config: {
      permissions: { write_file: { "locked.txt": "deny" } },
      tools: { disabled: ["grep"] },
    },
  });
  const before = sandbox.tree();
  const done = await run(`require("fs").writeFileSync("first", "1");
    const [text] = await Promise.all([tools.read_file({ path: "a.txt" }), tools.list_dir()]);
    for (const content of ["x", text]) await tools.write_file({ path: "a.txt", content });
    require("fs").writeFileSync("last", "2");`);
  assert.equal(done.ok, true, done.output);
  assert.deepEqual(done.details.calls, ["Read a.txt", "List", "Write a.txt", "Write a.txt"]);
  assert.equal(sandbox.read("a.txt"), "1|old");
  assert.deepEqual(summary((await session.turns())[0].files), [
    "a.txt modified",
    "first created",
    "last created",
  ]);
  assert.equal((await session.post("/snapshots/1/restore")).complete, true);
  assert.deepEqual(sandbox.tree(), before);

  const secret = await run('await tools.read_file({ path: ".env" })');
  assertFailed(secret, /Denied: reading a file that may hold secrets/);
  assert.equal(secret.ask, undefined);
  assertFailed(await run('await tools.write_file({ path: "locked.txt", content: "x" })'), /rules/);
  assertFailed(await run('await tools.read_file({ path: "token" })'), /hidden from tools/);
  assertFailed(await run("await tools.read_file({})"), /"path" is required/);
  assert.equal((await run("[tools.grep, tools.repl, tools.ask_user].join()")).output, ",,");
});

test("an endless loop is ended by its time limit or by Stop, and a loss is always told", async (t) => {
  const { app, session, sandbox, run } = await startScratchpad(t);
  await run("const kept = 1");
  assertFailed(await run("for (;;);", { timeout_ms: 200 }), /^\[Timed out after 200 ms.* are gone/);
  const slow = 'await tools.run_command({ command: "sleep 600" })';
  assertFailed(await run(slow, { timeout_ms: 500 }), /Timed out after 500 ms/);
  assertFailed(await run('console.log("last"); process.exit()'), /^last\n\[The process ended/);

  const code = 'require("fs").writeFileSync("pid", String(process.pid)); for (;;);';
  app.model.script.push(callTool("repl", { code }));
  const looping = await app.begin("Loop", { sessionId: session.id });
  const pid = await sandbox.pidIn("pid");
  await app.cancel(session.id);
  assert.equal((await looping.finished()).reason, "cancelled");
  assert.equal(isRunning(pid), false);

  const idle = Number((await run("var kept = 2; process.pid")).output);
  await app.restart("SIGKILL");
  await until(() => !isRunning(idle));
  assert.match((await run("typeof kept")).output, /^\[The scratchpad was lost.*\nundefined$/);
});

test("code asks as a command does, is shown whole, and no rule is made of it", async (t) => {
  const permissions = { run_command: { "*": "ask", "ls*": "allow" } };
  const { run } = await startScratchpad(t, { config: { permissions } });
  const result = await run("ls = 1;\n2");
  assertAsked(result, /permission rule/);
  assert.deepEqual([result.ask.command, result.ask.options], ["ls = 1;\n2", ["allow", "deny"]]);
});

test(
  "in the sandbox, code writes only in the project, and still has its tools",
  async (t) => {
    const { sandbox, run } = await startScratchpad(t, { config: { shell: { sandbox: true } } });
    const code = `await tools.write_file({ path: "in", content: "" }); fs.writeFileSync("../out", "")`;
    assertFailed(await run(code), /EROFS/);
    assert.deepEqual([sandbox.has("in"), sandbox.has("../out")], [true, false]);
  },
  NEEDS_SANDBOX,
);
