import assert from "node:assert/strict";
import { readLoan } from "../../src/integrations/acp/server/lent-servers.ts";
import { connect, ofKind, rowsOf, said, startEditor } from "../harness/acp-editor.ts";
import { prepare } from "../harness/app.ts";
import { writeSkill } from "../harness/knowledge.ts";
import { isRunning } from "../harness/sandbox.ts";
import { FOREVER, POSIX_ONLY, test, until } from "../harness/test.ts";
import { callTool, say, shell, write } from "../model/replies.ts";

const currentValues = ({ configOptions }) =>
  Object.fromEntries(configOptions.map(({ id, currentValue }) => [id, currentValue]));

test("a load replays all, the last exchange or a count, and a resume nothing", async (t) => {
  const script = [{ calls: [write("a.txt", "a\n")] }, say("One."), say("Two."), say("Three.")];
  const { sandbox, thread, model } = await startEditor(t, { script });
  for (const words of ["1", "2", "3"]) await thread.prompt(words);
  const { sessionId } = thread;
  const editor = await connect(sandbox, { args: ["--acp"] });
  async function replayed(replay?: unknown, method = "session/load") {
    const { updates, answer } = await editor.open(method, { sessionId, _meta: { replay } });
    return [said(updates, "user_message_chunk"), answer, rowsOf(updates).length];
  }
  assert.deepEqual(await replayed(), ["123", "One.Two.Three.", 1]);
  assert.deepEqual(await replayed("last"), ["3", "Three.", 0]);
  assert.deepEqual(await replayed(2), ["23", "Two.Three.", 0]);
  assert.deepEqual(await replayed(9), ["123", "One.Two.Three.", 1]);
  assert.deepEqual(await replayed(0), ["", "", 0]);
  assert.deepEqual(await replayed("all", "session/resume"), ["", "", 0]);

  model.script.push(say("Four."));
  const resumed = await editor.open("session/resume", { sessionId });
  assert.equal((await resumed.prompt("4")).answer, "Four.");
  assert.match(model.requests.at(-1)!.text, /Three\./);
});

test("sessions are listed by folder, forked, closed and deleted", async (t) => {
  const script = [say("One."), say("Forked.")];
  const { sandbox, editor, thread, model } = await startEditor(t, { script });
  const { sessionId } = thread;
  await thread.prompt("Begin");
  await until(() => editor.updates().some(({ title }) => title === "A scripted title"));
  const place = { cwd: sandbox.temporary, additionalDirectories: [sandbox.project] };
  const other = await editor.open("session/new", place);
  const list = async (params?: object) => (await editor.ok("session/list", params)).sessions;
  const [latest, first] = await list();
  assert.deepEqual(latest, { ...latest, sessionId: other.sessionId, ...place });
  assert.equal(first.title, "A scripted title");
  assert.deepEqual(await list({ cwd: sandbox.project }), [first]);

  await editor.open("session/resume", { ...latest, additionalDirectories: [] });
  assert.deepEqual((await list())[0].additionalDirectories, []);

  const fork = await editor.open("session/fork", { sessionId });
  assert.equal((await fork.prompt("Go on")).answer, "Forked.");
  assert.match(model.requests.at(-1)!.text, /One\./);

  await editor.ok("session/close", { sessionId });
  assert.match((await thread.prompt("Hello?")).error.message, /Load or resume it first/);
  assert.equal((await editor.open("session/load", { sessionId })).answer, "One.");
  await editor.ok("session/delete", { sessionId });
  await editor.ok("session/delete", { sessionId });
  const left = await list({ cwd: sandbox.project });
  assert.deepEqual(
    left.map((one) => one.sessionId),
    [fork.sessionId],
  );
});

test("a long list comes in pages", async (t) => {
  const { sandbox, editor } = await startEditor(t);
  const params = { cwd: sandbox.project, mcpServers: [] };
  await Promise.all(Array.from({ length: 104 }, () => editor.ok("session/new", params)));
  const first = await editor.ok("session/list", {});
  const second = await editor.ok("session/list", { cursor: first.nextCursor });
  const ids = [...first.sessions, ...second.sessions].map(({ sessionId }) => sessionId);
  assert.deepEqual([first.sessions.length, new Set(ids).size], [100, 105]);
  assert.equal(second.nextCursor, undefined);
});

test("the pickers choose the mode, the model and the thinking", async (t) => {
  const { sandbox, model, profile } = await prepare(t, { otherwise: say("Hello.") });
  const thinking = { enabled: true, style: "reasoning_effort" };
  const large = { ...profile, "model-id": "large", label: "Large", thinking };
  sandbox.save("models.json", { models: [profile, large] });
  const editor = await connect(sandbox);
  const thread = await editor.open();
  const { sessionId, result } = thread;
  assert.deepEqual(Object.keys(currentValues(result)), ["mode", "model", "approvals"]);
  const models = result.configOptions.find(({ category }) => category === "model").options;

  assert.equal(
    currentValues((await thread.choose("model", models[1].value)).result).thinking,
    "medium",
  );
  await thread.choose("thinking", "high");
  const { updates } = await editor.call("session/set_mode", { sessionId, modeId: "chat" });
  assert.equal(currentValues(ofKind(updates, "config_option_update")[0]).mode, "chat");
  await thread.prompt("Hi");
  const { body } = model.requests[0];
  assert.deepEqual(body, { ...body, model: "large", reasoning_effort: "high" });
  assert.equal(body.tools, undefined);

  const flagged = await connect(sandbox, { args: ["acp", "--model", "large"] });
  assert.equal(currentValues((await flagged.open()).result).model, models[1].value);

  sandbox.save("models.json", { models: [profile] });
  const again = await editor.open("session/resume", { sessionId });
  assert.equal((await again.prompt("Hi")).error.data.code, "model_gone");
  await again.choose("model", models[0].value);
  assert.equal((await again.prompt("Hi")).answer, "Hello.");
});

test("the editor's MCP servers become settings, and an unfit one is named", async (t) => {
  const mcpServers = [
    { name: "local", command: "/bin/tool", args: ["$HOME"], env: [{ name: "A", value: "1" }] },
    { type: "http", name: "web", url: "http://127.0.0.1:1/", headers: [{ name: "B", value: "2" }] },
    { type: "sse", name: "old", url: "http://127.0.0.1:1/", headers: [] },
  ];
  assert.deepEqual(readLoan(mcpServers).servers, {
    local: { command: "/bin/tool", args: ["$HOME"], env: { A: "1" } },
    web: { url: "http://127.0.0.1:1/", headers: { B: "2" } },
  });
  const { editor } = await startEditor(t);
  await editor.open("session/new", { mcpServers: mcpServers.slice(2) });
  await editor.sees(/MCP server "old" is left out/);
});

test("a bad request gets the right code, and the next is served", async (t) => {
  const { sandbox, editor, thread } = await startEditor(t, { script: [say("Fine.")] });
  const { sessionId } = thread;
  const cwd = sandbox.project;
  const cases: [string, unknown, number, RegExp][] = [
    ["session/dance", {}, -32601, /session\/dance/],
    ["initialize", {}, -32602, /protocolVersion/],
    ["authenticate", { methodId: "x" }, -32602, /no sign-in/],
    ["session/new", undefined, -32602, /"cwd" is required/],
    ["session/new", { cwd: "relative" }, -32602, /full path/],
    ["session/new", { cwd: sandbox.path("gone") }, -32602, /no folder/],
    ["session/list", { cursor: "x" }, -32602, /cursor/],
    ["session/load", { cwd, sessionId: "nobody" }, -32002, /no session/],
    ["session/load", { cwd: sandbox.home, sessionId }, -32602, /works in/],
    ["session/load", { cwd, sessionId, _meta: { replay: -1 } }, -32602, /replay/],
    ["session/set_mode", { sessionId, modeId: "fly" }, -32602, /work, plan, chat/],
    ["session/set_config_option", { sessionId, configId: "model", value: "x" }, -32602, /no model/],
    ["session/prompt", { sessionId, prompt: [] }, -32602, /empty/],
    ["session/prompt", { sessionId, prompt: [{ type: "text" }] }, -32602, /prompt\[0\]\.text/],
  ];
  for (const [method, params, code, pattern] of cases) {
    const { error } = await editor.call(method, params);
    assert.equal(error?.code, code, method);
    assert.match(error.message, pattern);
  }
  assert.equal((await thread.prompt("Hi")).answer, "Fine.");
});

test("garbage, a flood of it and a huge line are each told once, and the run goes on", async (t) => {
  const { editor, thread } = await startEditor(t, { script: [say("Fine.")] });
  const faults = () => editor.frames().filter(({ error }) => error);
  editor.child.stdin.write('not json\r\n\n[1]\n{"id":"x","method":7}\n');
  editor.child.stdin.write(`${"x".repeat(65_000_000)}\n`);
  await editor.ok("session/list");
  const told = faults().map(({ id, error }) => [id, error.code]);
  assert.deepEqual(told, [
    [null, -32700],
    [null, -32600],
    ["x", -32600],
    [null, -32600],
  ]);
  assert.match(faults()[0].error.message, /^The editor "testbed" sent a line that is not JSON/);

  const turn = thread.prompt("Hi");
  editor.child.stdin.write("junk\n".repeat(50_000));
  assert.equal((await turn).answer, "Fine.");
  await editor.ok("session/list");
  assert.equal(faults().length, 104);
  assert.match(
    await until(() => editor.output.stderr),
    /^br0agent: The editor "testbed" keeps.*\n$/,
  );
});

test("what was asked before the input ended is still answered", async (t) => {
  const { sandbox } = await prepare(t);
  const input = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "session/list" });
  const { code, stdout } = await sandbox.run(["acp"], { input });
  assert.deepEqual([code, JSON.parse(stdout).result], [0, { sessions: [] }]);
});

test("an editor that has stopped reading is named once, and left", async (t) => {
  const { sandbox } = await prepare(t);
  const id = "x".repeat(10_000_000);
  const input = `${JSON.stringify({ jsonrpc: "2.0", id, method: "none" })}\n`.repeat(9);
  const { child, output } = sandbox.launch(["acp"], { input });
  child.stdout.pause();
  await until(() => child.exitCode !== null && output.stderr);
  child.stdout.destroy();
  assert.equal(
    output.stderr,
    "br0agent: The editor has stopped reading, so br0agent is stopping.\n",
  );
});

const ENDINGS = {
  "the input ends": ({ child }) => child.stdin.end(),
  "a signal comes": ({ child }) => child.kill("SIGTERM"),
  "the output is closed": ({ child, send }) => {
    child.stdout.destroy();
    send("session/list");
  },
};
for (const [name, end] of Object.entries(ENDINGS)) {
  test(
    `when ${name} in mid-run, no command lives on and the run can be continued`,
    async (t) => {
      const script = [{ calls: [shell("echo $$ > pid; exec sleep 600")] }, say("Carried on.")];
      const { sandbox, editor, thread } = await startEditor(t, { script });
      const { sessionId } = thread;
      thread.begin("Wait");
      const pid = await sandbox.pidIn("pid");
      end(editor);
      assert.equal(await editor.ended, 0);
      await until(() => !isRunning(pid));
      const again = await (await connect(sandbox)).open("session/resume", { sessionId });
      assert.equal((await again.prompt("/continue")).answer, "Carried on.");
    },
    POSIX_ONLY,
  );
}

test(
  "closing a session stops its run and its background commands",
  async (t) => {
    const start = callTool("bg_start", { command: "echo $$ > pid; exec sleep 600" });
    const script = [start, { text: "Thinking", pause: FOREVER }];
    const { sandbox, editor, thread } = await startEditor(t, { script });
    const turn = thread.prompt("Serve");
    const pid = await sandbox.pidIn("pid");
    await editor.sees(/Thinking/);
    await editor.ok("session/close", { sessionId: thread.sessionId });
    assert.equal((await turn).result.stopReason, "cancelled");
    await until(() => !isRunning(pid));
  },
  POSIX_ONLY,
);

test("the commands are sent again after a turn that has changed them, and after no other", async (t) => {
  const skill = writeSkill({ name: "late", description: "Comes late", content: "Steps." });
  const script = [say("One."), { calls: [skill] }, say("Two."), say("Three.")];
  const { editor, thread } = await startEditor(t, { script });
  const offersSkill = () =>
    ofKind(editor.updates(), "available_commands_update").map(({ availableCommands }) =>
      availableCommands.some(({ name }) => name === "late"),
    );
  for (const words of ["1", "2", "3"]) await thread.prompt(words);
  await until(() => offersSkill().includes(true));
  assert.deepEqual(offersSkill(), [false, true]);
});
