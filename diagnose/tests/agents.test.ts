import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { assertEachExtendsTheLast, assertFailed, assertRefused } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { isRunning } from "../harness/sandbox.ts";
import { after, calling, lastText, spawn, startTeam, use } from "../harness/team.ts";
import { FOREVER, gate, POSIX_ONLY, test, until } from "../harness/test.ts";
import { sessionOf, summary } from "../harness/undo.ts";
import { httpFault, read, say, shell, write } from "../model/replies.ts";

test("spawning returns at once, and the chat answers once, when the last child has ended", async (t) => {
  const [first, last] = [gate(), gate()];
  const team = await startTeam(t, {
    chat: [
      calling(spawn("@a Look"), spawn("@b Look", "researcher")),
      say("Started."),
      say("Fertig."),
    ],
    a: [after(first.opened, say("Found A."))],
    b: [after(last.opened, say("Found B."))],
  });
  const { app, session } = team;
  const stream = await app.listen(session.id);
  assert.equal((await team.send("Bitte suche")).answer, "Started.");
  const [a, b] = await team.agents();
  assert.deepEqual(
    [a, b].map(({ parentId, agentType, depth, state }) => [parentId, agentType, depth, state]),
    [
      [session.id, "general-purpose", 1, "running"],
      [session.id, "researcher", 1, "running"],
    ],
  );
  assert.deepEqual(
    (await app.ok("GET", "/api/sessions")).sessions.map(({ id, state }) => [id, state]),
    [[session.id, "running"]],
  );
  assert.doesNotMatch((await team.request("a")).text, /Bitte suche/);

  first.open();
  await until(async () => (await team.states())[0] === "finished");
  assert.equal(team.asked.chat!.length, 2);
  last.open();
  const divider = await stream.next("transcript_divider");
  await stream.next("done", ({ promptSeq }) => promptSeq === divider.seq);
  assert.deepEqual(
    [divider.kind, divider.finished, divider.failed, divider.stopped],
    ["agents", 2, 0, 0],
  );
  assert.equal(ofType(stream.events, "prompt").length, 1);
  assert.match(
    lastText(team.asked.chat![2]!),
    /language of their message "Bitte suche"[^]*finished[^]*Found A[^]*Found B/,
  );
  assertEachExtendsTheLast(team.asked.chat);
  assert.deepEqual([(await app.session(session.id)).state, team.asked.chat!.length], ["idle", 3]);

  const totals = ofType(stream.events, "session_usage").at(-1);
  const own = ofType(stream.events, "usage").reduce((sum, { input }) => sum + input, 0);
  const theirs = (await team.agents()).reduce((sum, { usage }) => sum + usage.input, 0);
  assert.ok(theirs > 0);
  assert.deepEqual([totals.input, totals.delegated.input], [own, theirs]);
  assert.equal((await session.get("/context")).delegated.input, theirs);
});

test("the answer can be made again from the same results, until the user writes", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@a Look")), say("Started."), say("One."), say("Two.")],
  });
  const { session, asked } = team;
  assertRefused(await session.attempt("POST", "/regenerate", {}), 409, "nothing_to_regenerate");
  await team.run();
  await session.post("/regenerate");
  await team.becomes("idle");
  assert.deepEqual(asked.chat![3]!.body.messages, asked.chat![2]!.body.messages);
  assert.deepEqual(
    ofType(await session.records(), "token").map(({ text }) => text),
    ["Started.", "Two."],
  );
  assert.deepEqual([asked.a!.length, (await team.dividers()).length], [1, 1]);
  await team.run("Thanks");
  assertRefused(await session.attempt("POST", "/regenerate", {}), 409, "nothing_to_regenerate");
});

test("two ask at once and a third fails halfway; Stop ends all, and one undo covers their edits", async (t) => {
  const team = await startTeam(
    t,
    {
      chat: [
        calling(spawn("@a One", "coder"), spawn("@b Two", "coder"), spawn("@c Three", "coder")),
      ],
      a: [calling(write("a.txt", "a"), shell("echo a > ran-a")), after(FOREVER)],
      b: [calling(write("b.txt", "b"), shell("echo b > ran-b"))],
      c: [
        { text: "Halfway.", calls: [write("c.txt", "c")] },
        httpFault(403, { error: { message: "Not allowed." } }),
      ],
    },
    { files: { "old.txt": "old" } },
  );
  const { app, session, sandbox } = team;
  const before = sandbox.tree();
  const sent = await app.ok("POST", "/api/chat", {
    sessionId: session.id,
    message: "Go",
    approvalLevel: "commands",
  });
  await until(async () => (await team.states()).join() === "waiting,waiting,failed");
  const asks = ofType(await session.records(), "ask");
  const [a, b] = await team.agents();
  assert.deepEqual(
    Object.fromEntries(
      asks.map(({ agentId, agentType, command }) => [agentId, `${agentType} ${command}`]),
    ),
    { [a.id]: "coder echo a > ran-a", [b.id]: "coder echo b > ran-b" },
  );
  assert.equal((await app.session(session.id)).state, "waiting");
  assert.equal(team.asked.c!.length, 2);

  await app.ok("POST", "/api/chat/answer", {
    sessionId: session.id,
    askId: a.ask.askId,
    answer: "allow",
  });
  await team.request("a", 2);
  assertRefused(await session.attempt("POST", "/snapshots/1/restore", {}), 409, "session_busy");
  assertRefused(
    await session.attempt("POST", `/prompts/${sent.seq}/rewind`, {}),
    409,
    "session_busy",
  );
  await app.cancel(session.id);
  assert.deepEqual(await team.states(), ["stopped", "stopped", "failed"]);
  assert.deepEqual([(await app.session(session.id)).state, await team.dividers()], ["idle", []]);
  const late = { sessionId: session.id, askId: b.ask.askId, answer: "allow" };
  assertRefused(await app.call("POST", "/api/chat/answer", late), 409, "not_asked");

  await team.run("What happened?");
  const told = lastText(team.asked.chat!.at(-1)!);
  assert.match(
    told,
    /STOPPED[^]*Write a\.txt[^]*STOPPED[^]*FAILED[^]*Not allowed[^]*Write c\.txt[^]*Halfway/,
  );
  assert.doesNotMatch(told, /finished/);
  assert.deepEqual(summary((await session.turns())[0].files), [
    "a.txt created",
    "b.txt created",
    "c.txt created",
    "ran-a created",
  ]);
  assert.equal((await session.post("/snapshots/1/restore")).complete, true);
  assert.deepEqual(sandbox.tree(), before);
});

test(
  "children's commands and edits may overlap, and are all undone, while the user's own stays",
  async (t) => {
    const roles = ["a", "b", "c", "d"];
    const work = (role) => [
      calling(
        shell(
          `touch ${role}.on; until [ -e a.on -a -e b.on -a -e c.on -a -e d.on ]; do sleep 0.01; done; echo ${role} >> shared`,
        ),
      ),
      calling(write(`${role}/file`, role), shell(`echo more >> ${role}/file; rm old-${role}`)),
    ];
    const files = { shared: "", ...Object.fromEntries(roles.map((role) => [`old-${role}`, role])) };
    const scripts = Object.fromEntries(roles.map((role) => [role, work(role)]));
    const team = await startTeam(
      t,
      { ...scripts, chat: [calling(...roles.map((role) => spawn(`@${role} Work`)))] },
      { files },
    );
    const before = team.sandbox.tree();
    await team.run();
    assert.equal(team.sandbox.read("d/file"), "dmore\n");
    team.sandbox.write({ mine: "mine" });
    const { complete, conflicts } = await team.session.post("/snapshots/1/restore");
    assert.deepEqual([complete, conflicts], [true, []]);
    const { mine, ...rest } = team.sandbox.tree();
    assert.deepEqual([rest, mine], [before, "644 mine"]);
  },
  POSIX_ONLY,
);

test("a stopped child is counted as stopped, and a message sent during the answer waits for it", async (t) => {
  const answering = gate();
  const team = await startTeam(t, {
    chat: [
      calling(spawn("@a Look"), spawn("@b Look")),
      say("Started."),
      after(answering.opened, say("Summary.")),
      say("Later."),
    ],
    a: [{ text: "So far so good", pause: FOREVER }],
  });
  await team.send();
  const stream = await team.app.listen((await team.agent("a")).id);
  await stream.next("token");
  await team.app.cancel((await team.agent("a")).id);
  assert.match(
    lastText(await team.request("chat", 3)),
    /STOPPED[^]*Its last words: So far so good/,
  );
  const later = team.send("And now?");
  await until(async () => ofType(await team.session.records(), "prompt").length === 2);
  answering.open();
  assert.match((await later).answer, /Later\.$/);
  const [{ finished, stopped }] = await team.dividers();
  assert.deepEqual([finished, stopped], [1, 1]);
});

test(
  "status, wait and stop give reports, and what was collected is not answered again",
  async (t) => {
    const done = gate();
    const team = await startTeam(t, {
      chat: [calling(spawn("@a Look"), spawn("@b Look"))],
      a: [after(done.opened, say("Found A."))],
      b: [calling(shell("sleep 60"))],
    });
    await team.send();
    const [a, b] = await until(async () => {
      const agents = await team.agents();
      return agents[1].step === "Run sleep 60" && agents;
    });
    team.scripts.chat!.push(
      calling(
        use("agent_status"),
        use("agent_wait", { timeout_ms: 1 }),
        use("agent_stop", { id: b.id }),
      ),
      () => {
        done.open();
        return {
          calls: [use("agent_wait"), use("agent_wait"), use("agent_stop", { id: "nobody" })],
        };
      },
    );
    const [status, early, stopped, waited, again, unknown] = (await team.run("Check")).results;
    assert.equal(
      status.output,
      `${a.id} general-purpose [running: Thinking] @a Look\n${b.id} general-purpose [running: Run sleep 60] @b Look`,
    );
    assert.match(early.output, /^Still running:/);
    assert.match(stopped.output, /STOPPED[^]*Run sleep 60 \(failed\)/);
    assert.equal(waited.output, `[general-purpose ${a.id} finished. Task: @a Look]\nFound A.`);
    assert.match(again.output, /you have all their reports/);
    assertFailed(unknown, /no sub-agent "nobody"/);
    assert.deepEqual(await team.dividers(), []);
  },
  POSIX_ONLY,
);

test("a message reaches a running child after its step, and resumes a finished one", async (t) => {
  const stepping = gate();
  const team = await startTeam(
    t,
    {
      chat: [calling(spawn("@a Look"))],
      a: [
        after(stepping.opened, { calls: [read("x")] }),
        say("First."),
        calling(write("y", "y")),
        say("Second."),
      ],
    },
    { files: { x: "x" } },
  );
  await team.send();
  const { id } = await team.agent("a");
  await team.request("a");
  team.scripts.chat!.push(calling(use("agent_message", { id, message: "Also Y" })));
  assert.match((await team.send("Tell it")).results[0].output, /after its current step/);
  stepping.open();
  await team.becomes("idle");
  assert.match(team.asked.a![1]!.text, /1\|x.*Also Y/);

  team.scripts.chat!.push(calling(use("agent_message", { id, message: "Now write" })));
  const { seq } = await team.run("Again");
  assertEachExtendsTheLast(team.asked.a);
  assert.match(lastText(team.asked.chat!.at(-1)!), /finished.*\nSecond\./);
  const turn = (await team.session.turns()).find(({ promptSeq }) => promptSeq === seq);
  assert.deepEqual(summary(turn.files), ["y created"]);
});

test("the user can write to a child, whose edits then are a turn of the chat", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@a Look"))],
    a: [say("First."), calling(write("y", "y"))],
  });
  const { app, session, sandbox } = team;
  await team.run();
  const { id } = await team.agent("a");
  const child = sessionOf(app, id);
  assert.equal((await app.chat("Write y", { sessionId: id, mode: "chat" })).reason, "normal");
  await until(async () => (await team.dividers()).length === 2);
  await team.becomes("idle");
  const { turn } = (await session.turns()).find(({ files }) => files.length > 0);
  assertRefused(await child.attempt("POST", `/snapshots/${turn}/restore`, {}), 400, "bad_request");
  assertRefused(await child.attempt("PATCH", "", { mode: "work" }), 400, "bad_request");
  assertRefused(await child.attempt("DELETE", ""), 400, "bad_request");
  assertRefused(await child.attempt("POST", "/resume", {}), 409, "nothing_to_resume");
  assert.deepEqual([await team.states(), (await team.dividers()).length], [["finished"], 2]);
  await session.post(`/prompts/1/rewind`);
  assert.deepEqual([sandbox.has("y"), await team.agents()], [false, []]);
  await session.post("/redo");
  assert.deepEqual([sandbox.has("y"), await team.states()], [true, ["finished"]]);
});

test(
  "after a crash, a cut-off child is resumed, a waiting one is answered, and undo covers all",
  async (t) => {
    const team = await startTeam(
      t,
      {
        chat: [calling(spawn("@lead Lead", "planner"), spawn("@cut Work"))],
        lead: [calling(spawn("@asker Work", "coder")), say("Delegated."), say("All in.")],
        asker: [calling(shell("echo x > asked"))],
        cut: [calling(write("early", "1")), after(FOREVER), calling(write("late", "2"))],
      },
      { config: { permissions: { run_command: "ask" } } },
    );
    const { app, session, sandbox } = team;
    await app.ok("POST", "/api/chat", { sessionId: session.id, message: "Go" });
    await team.request("cut", 2);
    await until(
      async () =>
        (await team.agents()).map(({ step, state }) => step ?? state).join() ===
        "Waiting for its sub-agents,waiting,Thinking",
    );
    await until(async () => ofType(await session.records(), "done").length === 1);
    await app.restart("SIGKILL");
    assert.deepEqual(await team.states(), ["interrupted", "waiting", "interrupted"]);

    await app.ok("POST", `/api/sessions/${(await team.agent("cut")).id}/resume`);
    const { askId } = (await app.session(session.id)).pendingAsk;
    await app.ok("POST", "/api/chat/answer", { sessionId: session.id, askId, answer: "allow" });
    await team.becomes("idle");
    assert.deepEqual(await team.states(), ["finished", "finished", "finished"]);
    assert.match(lastText(team.asked.chat!.at(-1)!), /All in\./);
    await session.post("/snapshots/1/restore");
    assert.deepEqual(sandbox.tree(), {});
  },
  POSIX_ONLY,
);

test("a fork's first request starts with its parent's bytes, under the same cache key", async (t) => {
  const team = await startTeam(
    t,
    {
      chat: [
        say("Noted."),
        calling(read("x")),
        { text: "Forking.", calls: [spawn("@f Go on", "twin")] },
      ],
      f: [calling(use("ask_user", { question: "?" }), spawn("@g"))],
    },
    { files: { x: "x" }, profile: { cache: { promptCacheKey: true } } },
  );
  team.define("twin", {
    prompt: "Be brief.",
    inheritContext: true,
    tools: ["grep"],
    model: "none",
  });
  await team.run("Remember this");
  await team.run("Fork");
  const [parent, fork] = [team.asked.chat![2]!, team.asked.f![0]!];
  assertEachExtendsTheLast([parent, ...team.asked.f!]);
  const upToMessages = parent.text.slice(
    0,
    parent.text.indexOf(JSON.stringify(parent.body.messages).slice(-40)) + 39,
  );
  assert.ok(upToMessages.includes("Remember this") && fork.text.startsWith(upToMessages));
  assert.equal(JSON.parse(fork.text).prompt_cache_key, team.session.id);
  assert.match(lastText(fork), /Be brief\.\]\n\n@f Go on$/);
  for (const output of await team.outputs("f")) assert.match(output, /policy_violation/);

  const { id } = await team.agent("f");
  assert.deepEqual(await sessionOf(team.app, id).prompts(), [lastText(fork)]);
  await team.app.restart();
  await team.app.chat("More", { sessionId: id });
  assertEachExtendsTheLast([parent, ...team.asked.f!]);
});

test(
  "children go with their chat, their jobs with them, and a copy of the chat has none",
  async (t) => {
    const team = await startTeam(t, {
      chat: [
        calling(spawn("@a Serve")),
        say("Started."),
        say("Summary."),
        calling(spawn("@b Wait")),
      ],
      a: [calling(use("bg_start", { command: "echo $$ > pid; sleep 60" }))],
      b: [after(FOREVER)],
    });
    const { app, session, sandbox } = team;
    await team.run();
    assert.equal(isRunning(await sandbox.pidIn("pid")), false);
    await team.send("More");
    const fork = await session.post("/fork");
    assert.deepEqual([fork.state, fork.agentCount], ["idle", 0]);
    const archive = await session.get("/export");
    await app.ok("DELETE", `/api/sessions/${fork.id}`);
    assert.equal(readdirSync(join(sandbox.data, "sessions")).length, 3);
    await app.ok("DELETE", `/api/sessions/${session.id}`);
    await (
      await team.request("b")
    ).closed;
    assert.deepEqual(readdirSync(join(sandbox.data, "sessions")), []);
    assert.equal((await app.ok("POST", "/api/sessions/import", archive)).unreadable, 0);
    assert.equal((await team.dividers()).length, 1);
  },
  POSIX_ONLY,
);
