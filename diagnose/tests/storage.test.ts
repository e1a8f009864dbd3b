import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { assertEachExtendsTheLast, assertFailed, assertRefused, startApp } from "../harness/app.ts";
import { answerOf, ofType } from "../harness/client.ts";
import { POSIX_ONLY, FOREVER, ROOT, test, until } from "../harness/test.ts";
import { callTool, say, silence } from "../model/replies.ts";

const history = async (app, id) => (await app.ok("GET", `/api/sessions/${id}/messages`)).records;
const prompts = (records) => ofType(records, "prompt").map(({ text }) => text);
const listed = async (app) => (await app.ok("GET", "/api/sessions")).sessions;

test("sessions are created, listed, read, renamed and deleted", async (t) => {
  const app = await startApp(t, { otherwise: say("Hi.") });
  const [older, newer] = [await app.newSession({ mode: "plan" }), await app.newSession()];
  await app.chat("Hello", { sessionId: older });
  await app.ok("PATCH", `/api/sessions/${newer}`, { title: " Two\nlines " });
  await app.restart();
  const [first, second] = await listed(app);
  const { project } = app.sandbox;
  assert.deepEqual(
    [first.id, first.mode, first.state, first.folders],
    [older, "plan", "idle", [project]],
  );
  assert.deepEqual([second.title, second.primary], ["Two lines", project]);
  assert.deepEqual(await app.session(older), first);

  app.model.script.push(silence);
  const running = await app.begin("Wait", { sessionId: older });
  await app.ok("DELETE", `/api/sessions/${older}`);
  await until(() => running.stream.isClosed);
  assertRefused(await app.call("GET", `/api/sessions/${older}`), 404, "not_found");
  assert.deepEqual(fs.readdirSync(join(app.sandbox.data, "sessions")), [newer]);
});

test("a prompt with no session makes one in the fallback folder", async (t) => {
  const app = await startApp(t, { otherwise: say("Hi.") });
  const { sessionId, seq, modelId, modelKey } = await app.ok("POST", "/api/chat", {
    message: "Hi",
  });
  assert.deepEqual([seq, modelId], [1, "m"]);
  assert.match(modelKey, /^m#[0-9a-f]{8}$/);
  assert.equal((await app.session(sessionId)).primary, join(app.sandbox.home, "projects"));
});

test("messages come in pages, the newest first", async (t) => {
  const app = await startApp(t, {
    otherwise: say("x".repeat(200_000)),
    config: { agent: { titleTimeoutMs: 0 } },
  });
  const sessionId = await app.newSession();
  for (const message of ["One", "Two", "Three"]) await app.chat(message, { sessionId });
  let page = await app.ok("GET", `/api/sessions/${sessionId}/messages?limit=4`);
  const records = page.records;
  assert.equal(records.at(-1).type, "done");
  while (page.hasMore) {
    page = await app.ok(
      "GET",
      `/api/sessions/${sessionId}/messages?limit=4&beforeSeq=${records[0].seq}`,
    );
    records.unshift(...page.records);
  }
  assert.deepEqual(records, await history(app, sessionId));
  assert.deepEqual(prompts(records), ["One", "Two", "Three"]);
});

test(
  "a crash among three calls leaves a session that resumes, and runs nothing twice",
  async (t) => {
    const calls = [
      { name: "read_file", args: { path: "a" } },
      {
        name: "run_command",
        args: { command: "echo ran >> count; while echo; do sleep 0.05; done" },
      },
      { name: "write_file", args: { path: "never", content: "" } },
    ];
    const app = await startApp(t, {
      files: { a: "kept" },
      script: [{ calls }, say("Resumed."), say("Next.")],
    });
    const { sessionId, seq, stream } = await app.begin();
    await stream.next("tool_output");
    await app.ok("POST", "/api/chat", { sessionId, message: "Queued" });
    await app.restart("SIGKILL");

    assert.equal((await listed(app))[0].state, "interrupted");
    const records = await history(app, sessionId);
    const [read, command, write] = ofType(records, "tool_result");
    assert.equal(read.output, "1|kept");
    for (const result of [command, write]) assertFailed(result, /Interrupted/);
    assert.deepEqual(
      ofType(records, "done").map((done) => [done.promptSeq, done.reason]),
      [[seq, "interrupted"]],
    );

    const after = await app.listen(sessionId);
    await app.ok("POST", `/api/sessions/${sessionId}/resume`);
    await after.next("done", (done) => done.promptSeq > seq);
    assert.equal(answerOf(after.events), "Resumed.Next.");
    assert.deepEqual([app.sandbox.read("count"), app.sandbox.has("never")], ["ran\n", false]);
    assertEachExtendsTheLast(app.model.requests);
  },
  POSIX_ONLY,
);

test("after a crash in mid-reply, a client drops the half, and a new prompt works", async (t) => {
  const app = await startApp(t, { script: [{ text: "Half", pause: FOREVER }, say("Whole.")] });
  const { sessionId, stream } = await app.begin();
  await stream.next("token");
  await app.restart("SIGKILL");
  const resumed = await app.listen(sessionId, stream.events.findLast(({ seq }) => seq).seq + 1);
  await app.chat("Again", { sessionId });
  await resumed.next("done", ({ reason }) => reason === "normal");
  assert.equal(answerOf([...stream.events, ...resumed.events]), "Whole.");
  assert.equal((await app.session(sessionId)).state, "idle");
});

test("a log cut at any record, or inside one, opens and goes on", async (t) => {
  const read = { name: "read_file", args: { path: "a" } };
  const script = [{ reasoning: "Hmm.", text: "Looking.", calls: [read, read] }, say("Done.")];
  const config = { agent: { titleTimeoutMs: 0 } };
  const app = await startApp(t, { script, otherwise: say("Fine."), config, files: { a: "a" } });
  const { sessionId } = await app.chat();
  const log = fs.readFileSync(app.sessionFile(sessionId, "messages.jsonl"), "utf8");
  const ends = [...log.matchAll(/\n/g)].map(({ index }) => index + 1).slice(1);
  for (const cut of ends.flatMap((end) => [end - 9, end - 1, end])) {
    const id = `cut${cut}`;
    fs.mkdirSync(app.sessionFile(id, ""));
    fs.writeFileSync(app.sessionFile(id, "messages.jsonl"), log.slice(0, cut));
    assert.equal((await app.chat("Next", { sessionId: id })).answer, "Fine.", id);
    const records = await history(app, id);
    assert.equal(ofType(records, "done").length, prompts(records).length, id);
    assert.equal(ofType(records, "tool_result").length, ofType(records, "tool_call").length, id);
    assert.ok(
      records.slice(1).every(({ seq }, index) => seq > records[index].seq),
      id,
    );
  }
});

test("damaged lines are skipped with one notice, and every whole record loads", async (t) => {
  const app = await startApp(t, { otherwise: say("Hi.") });
  const other = (await app.chat("Untouched")).sessionId;
  const { sessionId } = await app.chat("One");
  await app.chat("Two", { sessionId });
  app.server.child.kill();
  await app.server.ended;
  const file = app.sessionFile(sessionId, "messages.jsonl");
  const lines = fs.readFileSync(file, "utf8").split("\n");
  lines.splice(3, 0, '{"seq":3,"broken\0');
  fs.writeFileSync(file, `${lines.join("\n")}{"seq":99,"type":"prom`);
  await app.restart();
  await app.chat("Three", { sessionId });
  await app.restart();
  const records = await history(app, sessionId);
  assert.deepEqual(prompts(records), ["One", "Two", "Three"]);
  assert.equal(answerOf(records), "Hi.Hi.Hi.");
  assert.deepEqual(
    ofType(records, "notice").map(({ text }) => /\d+ damaged/.exec(text)![0]),
    ["2 damaged"],
  );
  assert.deepEqual(ofType(await history(app, other), "notice"), []);
});

test("meta.json is rebuilt, and a log from a newer version is left alone", async (t) => {
  const app = await startApp(t, {
    otherwise: say("Hi."),
    config: { agent: { titleTimeoutMs: 0 } },
  });
  const ids = [(await app.chat("One")).sessionId, (await app.chat("Two")).sessionId];
  await app.restart();
  const before = await listed(app);
  fs.rmSync(app.sessionFile(ids[0]!, "meta.json"));
  fs.writeFileSync(app.sessionFile(ids[1]!, "meta.json"), "{");
  const log = fs.readFileSync(app.sessionFile(ids[0]!, "messages.jsonl"), "utf8");
  const newer = log.replace('"version":1', '"version":99');
  fs.mkdirSync(app.sessionFile("newer", ""));
  fs.writeFileSync(app.sessionFile("newer", "messages.jsonl"), newer);
  await app.restart();
  const { sessions, warning } = await app.ok("GET", "/api/sessions");
  assert.deepEqual(sessions, before);
  assert.match(warning, /newer br0agent/);
  assert.equal(
    JSON.parse(fs.readFileSync(app.sessionFile(ids[1]!, "meta.json"), "utf8")).title,
    "Two",
  );
  const chat = { sessionId: "newer", message: "Hi" };
  assertRefused(await app.call("POST", "/api/chat", chat), 409, "session_unreadable");
  assert.equal(fs.readFileSync(app.sessionFile("newer", "messages.jsonl"), "utf8"), newer);
});

test("two processes take turns at a session, and each sees the other's records", async (t) => {
  const app = await startApp(t, { script: [silence, silence, say("Third.")] });
  const { sessionId, stream } = await app.begin("From the page");
  const refused = await app.sandbox.run(["-c", sessionId, "-p", "Too soon"]);
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, new RegExp(`in use by another .*pid ${app.server.child.pid}`));
  await app.cancel(sessionId);

  const other = app.sandbox.launch(["-c", sessionId, "-p", "From the terminal"]);
  await stream.next("prompt", ({ text }) => text === "From the terminal");
  await until(() => app.model.requests[1]);
  assert.equal((await app.session(sessionId)).state, "running");
  for (const [method, path, body] of [
    ["POST", "/api/chat", { sessionId, message: "Too soon" }],
    ["POST", "/api/cancel", { sessionId }],
    ["DELETE", `/api/sessions/${sessionId}`, undefined],
  ] as const) {
    assertRefused(await app.call(method, path, body), 409, "session_locked");
  }
  other.child.kill("SIGKILL");
  await stream.next("done", ({ reason }) => reason === "interrupted");
  assert.equal((await app.chat("Back again", { sessionId })).answer, "Third.");
  assertEachExtendsTheLast(app.model.requests);
  assert.deepEqual(prompts(await history(app, sessionId)), [
    "From the page",
    "From the terminal",
    "Back again",
  ]);
});

test("a folder that has gone gets one sentence, and the session still opens", async (t) => {
  const app = await startApp(t, { otherwise: say("Hi.") });
  const { sessionId } = await app.chat("One");
  const vanish = () => {
    fs.rmSync(app.sandbox.project, { recursive: true });
    return callTool("write_file", { path: "a", content: "" });
  };
  app.model.script.push(vanish);
  assertFailed((await app.chat("Two", { sessionId })).results[0], /has gone/);
  const answer = await app.call("POST", "/api/chat", { sessionId, message: "Three" });
  assertRefused(answer, 400, "folder_missing", /project does not exist/);
  assert.deepEqual(prompts(await history(app, sessionId)), ["One", "Two"]);
});

test(
  "a disk that takes no more gets one sentence, and nothing stored is lost",
  async (t) => {
    // A limit on the size of files fails a write half-way, just as a full disk does.
    const limited = [
      "sh",
      "-c",
      'ulimit -f 128 && exec "$@"',
      "sh",
      process.execPath,
      join(ROOT, "server.js"),
    ];
    const large = "x".repeat(200_000);
    const files = { "a.txt": `${large}old` };
    const edit = callTool("str_replace", { path: "a.txt", old_str: "old", new_str: "new" });
    const app = await startApp(t, {
      command: limited,
      config: { diagnostics: undefined },
      files,
      script: [edit, say(large)],
      otherwise: say("Hi."),
    });
    const { sessionId, results, error, reason } = await app.chat("One");
    assertFailed(results[0], /disk is full/);
    assert.ok(app.sandbox.read("a.txt") === files["a.txt"]);
    assert.deepEqual(fs.readdirSync(app.sandbox.project), ["a.txt"]);
    assert.deepEqual([reason, error.code], ["error", "disk_full"]);
    assertRefused(
      await app.call("POST", "/api/chat", { sessionId, message: large }),
      507,
      "disk_full",
    );
    assertRefused(
      await app.call("POST", "/api/config", { text: `{} // ${large}` }),
      507,
      "disk_full",
    );
    assert.equal((await app.ok("GET", "/api/config")).text, "{}");

    await app.restart();
    await app.chat("Two", { sessionId });
    const records = await history(app, sessionId);
    const notices = ofType(records, "notice").map(({ code }) => code);
    assert.deepEqual([prompts(records), notices], [["One", "Two"], ["snapshot_failed"]]);
  },
  POSIX_ONLY,
);

test("inspect-session prints the timeline", async (t) => {
  const app = await startApp(t, { script: [callTool("list_dir", {}), say("Empty.")] });
  const { sessionId } = await app.chat("Look around");
  const command = [process.execPath, join(ROOT, "diagnose", "inspect-session.mjs")];
  const { stdout } = await app.sandbox.run([sessionId], { command });
  assert.match(
    stdout,
    /prompt +Look around\n[^]*tool_call +list_dir[^]*token +Empty\.[^]*done +normal/,
  );
  const missing = await app.sandbox.run(["nothing"], { command });
  assert.deepEqual([missing.code, /no session "nothing"/.test(missing.stderr)], [1, true]);
});

test("a prompt queued behind a crash is dropped by a new one, and -p tells of damage", async (t) => {
  const app = await startApp(t, { script: [silence, say("Only this.")] });
  const { sessionId } = await app.begin("Crashes");
  await app.ok("POST", "/api/chat", { sessionId, message: "Stranded" });
  await until(() => app.model.requests[0]);
  await app.restart("SIGKILL");
  fs.appendFileSync(app.sessionFile(sessionId, "messages.jsonl"), '{"half');
  const { stdout, stderr } = await app.sandbox.run(["-c", sessionId, "-p", "New"]);
  assert.equal(stdout, "Only this.\n");
  assert.match(stderr, /1 damaged line/);
  assert.doesNotMatch(app.model.requests[1]!.text, /Stranded/);
});
