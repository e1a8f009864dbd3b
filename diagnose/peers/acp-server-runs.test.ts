import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { ofKind, rowsOf, said, startEditor, text } from "../harness/acp-editor.ts";
import { remember } from "../harness/knowledge.ts";
import { after, calling, lastText, playedByRole, spawn } from "../harness/team.ts";
import { FOREVER, gate, POSIX_ONLY, test, until } from "../harness/test.ts";
import { callTool, edit, httpFault, read, say, shell, write } from "../model/replies.ts";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("thoughts, calls, diffs, the plan and the usage are native updates", async (t) => {
  const tasks = [
    { id: "1", title: "Edit", status: "done" },
    { id: "2", title: "Check", status: "in_progress" },
    { id: "3", title: "Forget", status: "dropped" },
  ];
  const calls = [edit("a.txt", "two", "2"), write("b.txt", "new"), read("missing.txt")];
  const script = [
    { reasoning: "Read it first.", calls: [read("a.txt")] },
    { calls },
    callTool("tasklist", { tasks }),
    { text: ["All ", "done."], paceMs: 40, usage: { prompt_tokens: 5000, completion_tokens: 7 } },
  ];
  const profile = { contextLength: 64_000, cost: { input: 1, output: 2 } };
  const files = { "a.txt": "one\ntwo\n" };
  const { sandbox, thread } = await startEditor(t, { script, profile, files });
  const { result, updates, answer } = await thread.prompt("Edit it");
  assert.deepEqual([result.stopReason, answer], ["end_turn", "All done."]);
  assert.equal(said(updates, "agent_thought_chunk"), "Read it first.");
  assert.equal(said(updates, "user_message_chunk"), "");

  const rows = rowsOf(updates);
  assert.deepEqual(
    rows.map(({ title, kind, status }) => `${title}: ${kind}, ${status}`),
    [
      "Read a.txt: read, completed",
      "Edit a.txt: edit, completed",
      "Write b.txt: edit, completed",
      "Read missing.txt: read, failed",
      "Update the plan: think, completed",
    ],
  );
  const [a, b] = [sandbox.path("a.txt"), sandbox.path("b.txt")];
  assert.deepEqual(rows[1].content[0], {
    type: "diff",
    path: a,
    oldText: "one\ntwo\n",
    newText: "one\n2\n",
  });
  assert.deepEqual(rows[2].content[0], { type: "diff", path: b, oldText: null, newText: "new" });
  assert.deepEqual(rows[1].locations, [{ path: a, line: 1 }]);
  assert.deepEqual(ofKind(updates, "plan").at(-1).entries, [
    { content: "Edit", priority: "medium", status: "completed" },
    { content: "Check", priority: "medium", status: "in_progress" },
  ]);
  const { used, size, cost } = ofKind(updates, "usage_update").at(-1);
  assert.deepEqual([used, size, cost.currency], [5007, 64_000, "USD"]);
  assert.ok(cost.amount > 0.005);
});

test(
  "a command's output streams, and a cancel stops it and the prompts behind it",
  async (t) => {
    const script = [calling(shell("printf 'so far ```'; echo; sleep 600")), say("Next.")];
    const { editor, thread } = await startEditor(t, { script });
    const turns = [thread.prompt("Run"), thread.prompt("Queued")];
    const live = await until(() => editor.updates().find(({ status }) => status === "in_progress"));
    assert.equal(live.content[0].content.text, "````\nso far ```\n````");
    thread.cancel();
    const next = thread.prompt("Something else");
    const [first, second] = await Promise.all(turns);
    assert.deepEqual(
      [first.result.stopReason, second.result.stopReason],
      ["cancelled", "cancelled"],
    );
    assert.equal(rowsOf(first.updates)[0].status, "failed");
    assert.equal((await next).answer, "Next.");
  },
  POSIX_ONLY,
);

test("a cancel right behind its prompt still stops it", async (t) => {
  const { editor, thread } = await startEditor(t, { otherwise: { text: "…", pause: FOREVER } });
  for (let round = 0; round < 5; round++) {
    const turn = thread.prompt("Go");
    if (round > 0) await editor.ok("session/list");
    thread.cancel();
    assert.equal((await turn).result.stopReason, "cancelled");
  }
});

test("limits are stop reasons, and a failure is an error", async (t) => {
  const script = [
    { text: "Half of", finishReason: "length" },
    callTool("list_dir", {}),
    httpFault(401, { error: { message: "Wrong key." } }),
    say("Better."),
  ];
  const { thread } = await startEditor(t, { script, config: { agent: { maxToolRounds: 1 } } });
  assert.equal((await thread.prompt("1")).result.stopReason, "max_tokens");
  assert.equal((await thread.prompt("2")).result.stopReason, "max_turn_requests");
  const { error, answer } = await thread.prompt("3");
  assert.deepEqual([error.code, answer], [-32603, ""]);
  assert.match(error.message, /Wrong key/);
  assert.equal((await thread.prompt("/continue")).answer, "Better.");
});

test("text that a retry has withdrawn is marked, and is not in a replay", async (t) => {
  const shown = gate();
  const script = [
    { text: "Wrong start", pause: shown.opened, ending: "drop" as const },
    say("Right."),
  ];
  const capabilities = { session: { notices: {} } };
  const { editor, thread } = await startEditor(t, { script, capabilities });
  const turn = thread.prompt("Go");
  await editor.sees(/Wrong start/);
  shown.open();
  const { answer, updates } = await turn;
  assert.match(answer, /^Wrong start\n\n.*broken off.*\n\nRight\.$/);
  assert.match(ofKind(updates, "notice")[0].title, /^Retrying 2\/3/);
  const { sessionId } = thread;
  assert.equal((await editor.open("session/load", { sessionId })).answer, "Right.");
});

test("text before a call that the model wrote as text is shown once", async (t) => {
  const shown = gate();
  const call = '<tool_call>{"name": "list_dir", "arguments": {}}</tool_call>';
  const script = [{ text: ["Let me look.\n", call], pause: shown.opened }, say("It is empty.")];
  const { editor, thread } = await startEditor(t, { script });
  const turn = thread.prompt("Go");
  await editor.sees(/<\/tool_call>/);
  shown.open();
  const { answer, updates } = await turn;
  assert.equal(answer, `Let me look.\n${call}It is empty.`);
  assert.equal(rowsOf(updates)[0].status, "completed");
});

test("links, embedded resources and images reach the model", async (t) => {
  const files = { "my notes.txt": "linked words", "saved.txt": "saved words", "a.bat": "on disk" };
  const setup = { script: [say("Seen.")], files, profile: { vision: true } };
  const { sandbox, model, thread } = await startEditor(t, setup);
  const uri = (name: string) => pathToFileURL(sandbox.path(name)).href;
  const { answer } = await thread.prompt(
    text("Compare"),
    { type: "resource_link", name: "notes", uri: uri("my notes.txt") },
    { type: "resource_link", name: "Guide", uri: "https://example.invalid/guide" },
    { type: "resource", resource: { uri: uri("saved.txt"), text: "saved words" } },
    { type: "resource", resource: { uri: `${uri("a.bat")}#L1:2`, text: "unsaved words" } },
    { type: "image", mimeType: "image/png", data: PIXEL },
  );
  assert.equal(answer, "Seen.");
  const [words, image] = model.requests[0].body.messages.at(-1)!.content as never[];
  const typed =
    'Compare @"my notes.txt" [Guide](https://example.invalid/guide) @saved.txt ' +
    "@file1 (a.bat#L1:2, as the editor has it) @img1";
  const { text: sent } = words as { text: string };
  for (const part of [typed, "\nlinked words", "\nsaved words", "\nunsaved words"]) {
    assert.ok(sent.includes(part), sent);
  }
  assert.ok(JSON.stringify(image).includes(PIXEL));
});

test("a turn lasts until its sub-agents have reported, and takes their approvals", async (t) => {
  const chatEnded = gate();
  const { otherwise, asked } = playedByRole({
    chat: [calling(spawn("@worker Make it")), say("Started."), say("It is made.")],
    worker: [after(chatEnded.opened, calling(write("made.txt", "x\n"))), say("Made.")],
  });
  const { sandbox, editor, thread } = await startEditor(t, { otherwise });
  await thread.choose("approvals", "changes");
  const turn = thread.prompt("Delegate");
  await editor.sees(/Started\./);
  chatEnded.open();
  const { toolCall, pick } = await editor.asked();
  assert.match(toolCall.title, /^Sub-agent .*made\.txt/);
  assert.equal(toolCall.content[0].newText, "x\n");
  pick("Allow");
  const { result, answer, updates } = await turn;
  assert.equal(result.stopReason, "end_turn");
  assert.match(answer, /Results from 1 sub-agent.*\n\nIt is made\.$/);
  assert.equal(sandbox.read("made.txt"), "x\n");
  assert.match(lastText(asked.chat.at(-1)!), /Made\./);
  assert.deepEqual(
    rowsOf(updates).map(({ status }) => status),
    ["completed", "completed"],
  );
});

test("a cancel stops sub-agents that have outlasted the run", async (t) => {
  const { otherwise, asked } = playedByRole({
    chat: [calling(spawn("@worker Wait")), say("Started.")],
    worker: [after(FOREVER)],
  });
  const { editor, thread } = await startEditor(t, { otherwise });
  const turn = thread.prompt("Delegate");
  await editor.sees(/Started\./);
  const request = await until(() => asked.worker?.[0]);
  thread.cancel();
  const { result, updates } = await turn;
  assert.equal(result.stopReason, "cancelled");
  assert.equal(rowsOf(updates).find(({ title }) => title.startsWith("Sub-agent")).status, "failed");
  await request.closed;
});

test("/undo goes back turn by turn, /redo returns, and other work is safe", async (t) => {
  const script = ["1\n", "2\n"].flatMap((content) => [
    calling(write("a.txt", content)),
    say("Done."),
  ]);
  const { sandbox, thread } = await startEditor(t, { script });
  const answerTo = async (words: string) => (await thread.prompt(words)).answer;
  await answerTo("First");
  await answerTo("Second");
  assert.equal(await answerTo("/redo"), "There is nothing to redo.");
  assert.equal(await answerTo("/undo"), "Put back `a.txt`.");
  assert.equal(sandbox.read("a.txt"), "1\n");
  await answerTo("/undo");
  assert.equal(sandbox.has("a.txt"), false);
  assert.equal(await answerTo("/undo"), "No turn has changes left to undo.");
  await answerTo("/redo");
  await answerTo("/redo");
  assert.equal(sandbox.read("a.txt"), "2\n");

  sandbox.write({ "a.txt": "mine\n" });
  assert.match(await answerTo("/undo"), /^Nothing was written: `a.txt`.*\/undo overwrite/);
  assert.equal(sandbox.read("a.txt"), "mine\n");
  await answerTo("/undo overwrite");
  assert.equal(sandbox.read("a.txt"), "1\n");
});

test("/compact and /rename work, and any other slash is a prompt", async (t) => {
  const setup = { otherwise: say("Many words. ".repeat(1500)), profile: { contextLength: 64_000 } };
  const { model, thread } = await startEditor(t, setup);
  assert.equal((await thread.prompt("/compact")).answer, "There is nothing to compact yet.");
  for (const words of ["/review this", "/compact the code", "Three"]) {
    await thread.prompt(words);
    assert.ok(lastText(model.requests.at(-1)!).includes(words));
  }
  const { answer, updates } = await thread.prompt("/compact");
  assert.match(answer, /^\*Compacted .* tokens\.\*$/);
  assert.equal(ofKind(updates, "usage_update").length, 1);
  const renamed = await thread.prompt("/rename A better name");
  assert.equal(ofKind(renamed.updates, "session_info_update")[0].title, "A better name");
});

test("a /compact that is cancelled does not say that there was nothing to compact", async (t) => {
  const summary = { text: "…", pause: FOREVER };
  const { model, thread } = await startEditor(t, { summary, otherwise: say("word ".repeat(1500)) });
  for (let count = 0; count < 6; count++) await thread.prompt("More");
  const turn = thread.prompt("/compact");
  await until(() => model.summaryRequests[0]);
  thread.cancel();
  const { result, answer } = await turn;
  assert.deepEqual([result.stopReason, answer], ["cancelled", ""]);
});

test("recalled facts are a row, in a replay too", async (t) => {
  const script = [calling(remember("Deploy with ship.sh")), say("Saved."), say("Shipped.")];
  const { editor, thread } = await startEditor(t, {
    script,
    config: { agent: { titleTimeoutMs: 0 } },
  });
  await thread.prompt("Learn");
  const { answer, updates } = await thread.prompt("Please deploy");
  const [row] = rowsOf(updates);
  assert.deepEqual([answer, row.title], ["Shipped.", "Recalled from the project's memory"]);
  assert.equal(row.content[0].content.text, "```\n- Deploy with ship.sh\n```");
  const replay = await editor.open("session/load", { sessionId: thread.sessionId });
  assert.deepEqual(rowsOf(replay.updates).at(-1), row);
});
