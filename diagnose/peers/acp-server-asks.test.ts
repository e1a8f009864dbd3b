import assert from "node:assert/strict";
import { connect, ofKind, rowsOf, startEditor } from "../harness/acp-editor.ts";
import { calling, lastText } from "../harness/team.ts";
import { test } from "../harness/test.ts";
import { callTool, say, shell, write } from "../model/replies.ts";

const ASKS_FOR_WRITES = { permissions: { write_file: "ask" } };
const WRITE = calling(write("a.txt", "a\n"));
const question = (options?: string[]) =>
  callTool("ask_user", { question: "Which colour?", options });

test("an approval is a permission request: denied, allowed, or allowed always", async (t) => {
  const run = calling(shell("echo hi"));
  const script = [calling(shell("echo hi\u202e")), run, run, say("Done."), run, say("Again.")];
  const { editor, thread } = await startEditor(t, { script });
  await thread.choose("approvals", "commands");
  const turn = thread.prompt("Run");
  const first = await editor.asked();
  assert.deepEqual(
    first.options.map(({ kind }) => kind),
    ["allow_once", "allow_always", "reject_once"],
  );
  assert.equal(first.toolCall.kind, "execute");
  assert.match(first.toolCall.content[0].content.text, /echo hi\\u\{202e\}/);
  first.pick("Deny");
  (await editor.asked()).pick("Allow");
  (await editor.asked()).pick("Always allow run_command: echo");
  const statuses = rowsOf((await turn).updates).map(({ status }) => status);
  assert.deepEqual(statuses, ["failed", "completed", "completed"]);
  assert.equal((await thread.prompt("Once more")).answer, "Again.");
});

test("a cancel during an approval ends the turn, whichever way it is told", async (t) => {
  const { sandbox, editor, thread } = await startEditor(t, {
    otherwise: WRITE,
    config: ASKS_FOR_WRITES,
  });
  const ways = [() => thread.cancel(), ({ reply }) => reply({ outcome: { outcome: "cancelled" } })];
  for (const stop of ways) {
    const turn = thread.prompt("Write");
    const asked = await editor.asked();
    stop(asked);
    const { result, updates } = await turn;
    assert.deepEqual([result.stopReason, rowsOf(updates)[0].status], ["cancelled", "failed"]);
    asked.pick("Allow");
  }
  await editor.ok("session/list");
  assert.equal(sandbox.has("a.txt"), false);
});

test("an editor that fails to ask has denied, is named, and the run goes on", async (t) => {
  const { sandbox, model, editor, thread } = await startEditor(t, { config: ASKS_FOR_WRITES });
  const faults = [
    { error: { code: -32601, message: "Method not found" } },
    { result: { outcome: { outcome: "selected", optionId: "yes please" } } },
    {},
  ];
  for (const fault of faults) {
    model.script.push(WRITE, say("Not written."));
    const turn = thread.prompt("Write");
    editor.write({ id: (await editor.asked()).id, ...fault });
    await editor.sees(/Not written\.$/);
    const { answer } = await turn;
    assert.match(answer, /^The editor "testbed" could not ask you .* denied\.\n\nNot written\.$/);
  }
  assert.equal(sandbox.has("a.txt"), false);
});

test("an approval outlasts the editor, and is asked again after a load", async (t) => {
  const script = [WRITE, say("Written.")];
  const { sandbox, editor, thread } = await startEditor(t, { script, config: ASKS_FOR_WRITES });
  thread.begin("Write");
  await editor.asked();
  editor.child.stdin.end();
  assert.equal(await editor.ended, 0);

  const next = await connect(sandbox);
  const loaded = await next.open("session/load", { sessionId: thread.sessionId });
  await next.sees(/waits for your approval: .*a\.txt/);
  const turn = loaded.prompt("/continue");
  (await next.asked()).pick("Allow");
  assert.equal((await turn).answer, "Written.");
  assert.equal(sandbox.read("a.txt"), "a\n");
});

test("a question is a form where the editor has forms", async (t) => {
  const script = [question(["Red", "Blue"]), question(), question(), say("Done.")];
  const capabilities = { elicitation: { form: {} } };
  const { model, editor, thread } = await startEditor(t, { script, capabilities });
  const turn = thread.prompt("Ask me");
  const form = await editor.asked("elicitation/create");
  assert.equal(form.message, "Which colour?");
  assert.deepEqual(form.requestedSchema.properties.choice.enum, ["Red", "Blue"]);
  form.reply({ action: "accept", content: { choice: "Blue" } });
  (await editor.asked("elicitation/create")).reply({ action: "decline" });
  (await editor.asked("elicitation/create")).reply({ action: "cancel" });
  assert.match((await turn).answer, /next message is the answer/);
  assert.equal((await thread.prompt("Green")).answer, "Done.");
  const answers = model.requests.slice(1).map(lastText).join("\n");
  assert.match(answers, /answered: Blue\n.*Decide for yourself[^]*answered: Green/);
});

test("without forms, options are a permission request, and words the next message", async (t) => {
  const script = [question(["Red", "Blue"]), question(["Dark", "Light"]), say("Done."), question()];
  const { sandbox, model, editor, thread } = await startEditor(t, { script });
  const turn = thread.prompt("Ask me");
  (await editor.asked()).pick("Blue");
  (await editor.asked()).pick("Answer in the chat");
  assert.equal((await turn).result.stopReason, "end_turn");
  assert.match(lastText(model.requests[1]), /answered: Blue/);

  const next = await connect(sandbox);
  const resumed = await next.open("session/resume", { sessionId: thread.sessionId });
  await next.sees(/Which colour\?\n\n- Dark\n- Light/);
  assert.equal((await resumed.prompt("Neither")).answer, "Done.");
  assert.match(lastText(model.requests[2]), /answered: Neither/);

  assert.match((await resumed.prompt("Ask again")).answer, /^Which colour\?/);
  assert.equal((await resumed.prompt("/stop")).answer, "Stopped.");
});

test("an approved plan switches the editor to Work mode", async (t) => {
  const script = [callTool("plan_exit", { plan: "# Steps\nWrite a.txt" }), WRITE, say("Done.")];
  const { sandbox, editor, thread } = await startEditor(t, { script });
  await thread.choose("mode", "plan");
  const turn = thread.prompt("Plan it");
  const { toolCall, options, pick } = await editor.asked();
  assert.deepEqual(
    [toolCall.kind, toolCall.content[0].content.text],
    ["switch_mode", "# Steps\nWrite a.txt"],
  );
  assert.deepEqual(
    options.map(({ kind }) => kind),
    ["allow_once", "reject_once"],
  );
  pick("Start in Work mode");
  const { updates } = await turn;
  assert.deepEqual(
    ofKind(updates, "current_mode_update").map((one) => one.currentModeId),
    ["work"],
  );
  assert.equal(sandbox.read("a.txt"), "a\n");
});

test("a folder's config is held back until /trust lets it in", async (t) => {
  const files = { ".br0agent/config.json": JSON.stringify({ agent: { maxToolRounds: 1 } }) };
  const look = callTool("list_dir", {});
  const { editor, thread } = await startEditor(t, { files, script: [look, say("Done."), look] });
  const restricted = await thread.prompt("Look");
  assert.equal(restricted.result.stopReason, "end_turn");
  assert.match(restricted.answer, /not trusted.*\/trust/);

  const review = thread.prompt("/trust");
  const { toolCall, pick } = await editor.asked();
  assert.match(toolCall.content[0].content.text, /"maxToolRounds": 1/);
  pick("Trust");
  assert.match((await review).answer, /is trusted\.$/);
  assert.equal((await thread.prompt("Look")).result.stopReason, "max_turn_requests");
});
