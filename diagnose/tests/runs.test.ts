import assert from "node:assert/strict";
import * as fs from "node:fs";
import { assertEachExtendsTheLast, assertFailed, assertRefused, startApp } from "../harness/app.ts";
import { answerOf, ofType } from "../harness/client.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { FOREVER, gate, POSIX_ONLY, test, until } from "../harness/test.ts";
import { callTool, httpFault, say, silence } from "../model/replies.ts";

const toolsOf = (request) => request.body.tools?.map((tool) => tool.function.name);
const systemOf = (request) => request.body.messages[0].content;
const write = callTool("write_file", { path: "a.txt", content: "hi" });

test("a mode decides the schemas, the prompt and what may run", async (t) => {
  const app = await startApp(t, {
    script: [write, say("No."), write, say("No."), write, say("Yes.")],
  });
  const { sessionId, results } = await app.chat("Write", { mode: "plan" });
  assertFailed(results[0], /not available in plan mode/);
  assertFailed((await app.chat("Write", { sessionId, mode: "chat" })).results[0], /chat mode/);
  assert.equal(app.sandbox.has("a.txt"), false);
  await app.chat("Write", { sessionId, mode: "work" });
  assert.equal(app.sandbox.read("a.txt"), "hi");

  const [plan, , chat, , work] = app.model.requests;
  assert.deepEqual(toolsOf(plan), [
    "read_file",
    "list_dir",
    "find_files",
    "grep",
    "tasklist",
    "ctx",
    "tool_search",
    "use_tool",
    "ask_user",
    "webfetch",
    "agent_spawn",
  ]);
  assert.equal(toolsOf(chat), undefined);
  assert.equal(toolsOf(work).length, 19);
  assert.doesNotMatch(systemOf(plan) + systemOf(chat), /How to work|write_file/);
  assert.match(systemOf(work), /How to work/);
});

test("reads run side by side, changes keep their order, and results follow the calls", async (t) => {
  const app = await startApp(t, { files: { "a.txt": "old" } });
  const read = { name: "read_file", args: { path: "a.txt" } };
  const search = { name: "grep", args: { pattern: "old" } };
  const results = await app.runCalls([search, read, ...write.calls!, read]);
  assert.ok(results[1].seq < results[0].seq, "the read did not wait for the search's worker");
  const sent = app.model.requests[1]!.body.messages.slice(3).map(({ content }) => content);
  assert.deepEqual(sent, ["a.txt:1:old", "1|old", "Wrote a.txt (1 line, in place of 1).", "1|hi"]);
});

test("the round cap ends a run after that round's tools, and it can be carried on", async (t) => {
  const script = [callTool("list_dir", {}), write, say("Finished.")];
  const app = await startApp(t, { script, config: { agent: { maxToolRounds: 2 } } });
  const { sessionId, reason, seq } = await app.chat();
  assert.deepEqual(
    [reason, app.sandbox.read("a.txt"), app.model.requests.length],
    ["max_rounds", "hi", 2],
  );
  const stream = await app.listen(sessionId);
  await app.ok("POST", `/api/sessions/${sessionId}/resume`);
  assert.equal((await stream.next("done", (done) => done.reason === "normal")).promptSeq, seq);
  assertRefused(
    await app.call("POST", `/api/sessions/${sessionId}/resume`),
    409,
    "nothing_to_resume",
  );
});

test("a run goes on with no page attached, and replays in order from any point", async (t) => {
  const script = [{ text: ["Let ", "me."], ...write }, say(["All ", "done."])];
  const app = await startApp(t, { script });
  const sessionId = await app.newSession();
  await app.ok("POST", "/api/chat", { sessionId, message: "Go" });
  await until(async () => (await app.session(sessionId)).title === "A scripted title");
  const whole = await app.listen(sessionId);
  await whole.next("settings");
  const types =
    "prompt run_start token tool_call usage tool_result token usage session_usage done settings";
  assert.deepEqual(
    whole.events.map(({ type }) => type),
    types.split(" "),
  );
  assert.match(whole.raw, /event: prompt\nid: 1\ndata: \{/);
  for (const [index, { seq }] of whole.events.slice(0, -1).entries()) {
    const resumed = await app.listen(sessionId, 0, { "last-event-id": String(seq) });
    const inclusive = await app.listen(sessionId, seq);
    await Promise.all([resumed.next("settings"), inclusive.next("settings")]);
    assert.equal(
      answerOf([...whole.events.slice(0, index + 1), ...resumed.events]),
      "Let me.All done.",
    );
    assert.deepEqual(
      inclusive.events.filter((event) => event.seq),
      whole.events.slice(index),
    );
  }
});

test("the answer comes exactly once, whenever a client joins or drops", async (t) => {
  const rest = gate();
  const app = await startApp(t, { script: [{ text: "So far", pause: rest.opened }] });
  const run = await app.begin();
  await run.stream.next("token");
  const dropped = await app.listen(run.sessionId);
  await dropped.next("token");
  dropped.close();
  assert.deepEqual(
    dropped.events.slice(-2).map(({ type }) => type),
    ["stream_reset", "token"],
  );
  const lastId = { "last-event-id": String(dropped.events.findLast(({ seq }) => seq).seq) };
  const backEarly = await app.listen(run.sessionId, 0, lastId);
  rest.open();
  assert.equal((await run.finished()).answer, "So far");
  for (const back of [backEarly, await app.listen(run.sessionId, 0, lastId)]) {
    await back.next("done");
    assert.equal(answerOf([...dropped.events, ...back.events]), "So far");
  }
});

test("after cancels and errors the history is still one that a strict backend takes", async (t) => {
  const script = [
    silence,
    { text: "Partial", pause: FOREVER },
    httpFault(400, "{}"),
    write,
    silence,
    say("Fine."),
  ];
  const app = await startApp(t, { script });
  const sessionId = await app.newSession();
  async function cancelAt(requestCount, eventType = "run_start") {
    const run = await app.begin("Try", { sessionId });
    const request = await until(() => app.model.requests[requestCount - 1]);
    await run.stream.next(eventType);
    assert.deepEqual(await app.cancel(sessionId), { ok: true, cancelled: true });
    await request.closed;
    return run.finished();
  }
  assert.equal((await cancelAt(1)).reason, "cancelled");
  assert.equal((await cancelAt(2, "token")).answer, "Partial");
  assert.equal((await app.chat("Fail", { sessionId })).reason, "error");
  await cancelAt(5);
  await app.restart();
  assert.equal((await app.chat("Last", { sessionId })).answer, "Fine.");
  assert.match(app.model.requests[5]!.text, /"content":"Partial"/);
  assertEachExtendsTheLast(app.model.requests);
  assert.deepEqual(await app.cancel(sessionId), { ok: true, cancelled: false });
});

test("a prompt sent during a run waits its turn, and a cancel stops it too", async (t) => {
  const first = gate();
  const app = await startApp(t, {
    script: [{ text: "One.", pause: first.opened }, say("Two."), silence],
  });
  const { sessionId, stream } = await app.begin("First");
  const queued = await app.begin("Second", { sessionId });
  first.open();
  await queued.finished();
  assert.equal(answerOf(stream.events), "One.Two.");
  const sent = app.model.requests[1]!.body.messages.slice(1).map(({ content }) => content);
  assert.deepEqual(sent, ["First", "One.", "Second"]);

  const runs = [await app.begin("Third", { sessionId }), await app.begin("Fourth", { sessionId })];
  await until(() => app.model.requests[2]);
  await app.cancel(sessionId);
  for (const run of runs) assert.equal((await run.finished()).reason, "cancelled");
  assert.equal(app.model.requests.length, 3);
  assert.equal((await app.session(sessionId)).state, "idle");
});

test("maxDetachedMs cancels only a run that nobody watches", async (t) => {
  const app = await startApp(t, { otherwise: silence, config: { maxDetachedMs: 200 } });
  const watched = await app.begin();
  const left = await app.begin();
  left.stream.close();
  await until(async () => (await app.session(left.sessionId)).state === "idle");
  assert.equal((await app.session(watched.sessionId)).state, "running");
});

test(
  "rules come from the root down, once each, and are frozen with the session",
  async (t) => {
    const files = {
      ".git/HEAD": "",
      "AGENTS.md": "ROOT",
      "pkg/CLAUDE.md": "NESTED",
      "pkg/deep/AGENTS.md": "BELOW",
    };
    const app = await startApp(t, { files, otherwise: say("Hi.") });
    const { sandbox } = app;
    writeFiles(sandbox.root, {
      "AGENTS.md": "ABOVE",
      "home/.br0agent/AGENTS.md": "MINE",
      secret: "SECRET",
    });
    fs.symlinkSync("AGENTS.md", sandbox.path("CLAUDE.md"));
    fs.symlinkSync("../../secret", sandbox.path("pkg/AGENTS.md"));
    const rulesSent = () => systemOf(app.model.requests.at(-1)).match(/^[A-Z]+$/gm);
    const sessionId = await app.newSession({ projectRoot: sandbox.path("pkg") });
    const { events } = await app.chat("Hello", { sessionId });
    assert.deepEqual(rulesSent(), ["MINE", "ROOT", "NESTED"]);
    assert.equal(ofType(events, "notice").length, 1);
    assert.match(ofType(events, "notice")[0].text, /pkg\/AGENTS\.md was skipped.*links outside/);

    sandbox.write({ "AGENTS.md": "CHANGED" });
    await app.restart();
    await app.chat("Again", { sessionId });
    assertEachExtendsTheLast(app.model.requests);
    await app.chat("Plan", { sessionId, mode: "plan" });
    assert.deepEqual(rulesSent(), ["MINE", "ROOT", "NESTED"]);
    await app.chat("New");
    assert.deepEqual(rulesSent(), ["MINE", "CHANGED"]);
  },
  POSIX_ONLY,
);

test("the title starts as the prompt's first words, and one tool-free call improves it", async (t) => {
  const asked = gate();
  const title = { text: '"Repair the cart."', pause: asked.opened };
  const app = await startApp(t, { otherwise: say("Hi."), title });
  const { sessionId } = await app.chat(`Please   fix\nthe ${"very ".repeat(30)}broken cart`);
  assert.match((await app.session(sessionId)).title, /^Please fix the( very){9}$/);
  asked.open();
  await until(async () => (await app.session(sessionId)).title === "Repair the cart");
  await app.chat("More", { sessionId });
  assert.deepEqual(app.model.titleRequests.map(toolsOf), [undefined]);
});

test("the title call never holds up a run, and ends with a cancel or its time", async (t) => {
  const script = [callTool("list_dir", {}), silence, say("Hi.")];
  const config = { agent: { titleTimeoutMs: 600_000 } };
  const app = await startApp(t, { script, title: silence, config });
  const models = [app.profile, { ...app.profile, "model-id": "small" }];
  app.sandbox.save("models.json", { titleModelId: "small", models });
  const run = await app.begin("Keep these words");
  const request = await until(() => app.model.requests[1] && app.model.titleRequests[0]);
  assert.match(request.text, /"model":"small"/);
  await app.cancel(run.sessionId);
  await request.closed;
  assert.equal((await app.session(run.sessionId)).title, "Keep these words");

  app.sandbox.save("config.json", { agent: { titleTimeoutMs: 500 } });
  await app.chat();
  await (
    await until(() => app.model.titleRequests[1])
  ).closed;
});

test("a title that the user chose is not replaced", async (t) => {
  const asked = gate();
  const app = await startApp(t, {
    otherwise: say("Hi."),
    title: { text: "Late", pause: asked.opened },
  });
  const { sessionId } = await app.chat();
  const request = await until(() => app.model.titleRequests[0]);
  await app.ok("PATCH", `/api/sessions/${sessionId}`, { title: "Mine" });
  asked.open();
  await request.closed;
  await app.chat("More", { sessionId });
  assert.equal((await app.session(sessionId)).title, "Mine");
});
