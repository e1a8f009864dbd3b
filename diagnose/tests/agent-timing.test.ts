import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { connect } from "node:net";
import { sleep } from "../../src/platform/async.ts";
import { findProgram } from "../../src/platform/paths.ts";
import { ofType } from "../harness/client.ts";
import { after, calling, lastText, spawn, startTeam, use } from "../harness/team.ts";
import { FOREVER, gate, needs, POSIX_ONLY, test, until } from "../harness/test.ts";
import { sessionOf } from "../harness/undo.ts";
import { httpFault, say, shell, write } from "../model/replies.ts";

const writing = {
  tool: (text) => write("f", text),
  command: (text) => shell(`printf ${text} > f`),
};

for (const [how, change] of Object.entries(writing)) {
  for (const order of ["chat child", "child chat", "child chat child", "chat child chat"]) {
    test(
      `a rewind covers one file changed by ${how} in two turns that overlap: ${order}`,
      async (t) => {
        const authors = order.split(" ");
        const [turns, isOver] = [authors.map(() => gate()), gate()];
        const stepsOf = (role) => [
          ...authors.flatMap((author, index) =>
            author === role ? after(turns[index]!.opened, { calls: [change(`v${index}`)] }) : [],
          ),
          after(isOver.opened),
        ];
        const chat = [calling(spawn("@child")), say("Started."), ...stepsOf("chat")];
        const team = await startTeam(t, { chat, child: stepsOf("child") }, { files: { f: "old" } });
        await team.send();
        const second = team.send("Meanwhile");
        for (const [index, author] of authors.entries()) {
          const count = authors.slice(0, index + 1).filter((one) => one === author).length;
          const earlier = author === "chat" ? 2 : 0;
          await team.request(author, earlier + count);
          turns[index]!.open();
          await team.request(author, earlier + count + 1);
          await sleep(30);
        }
        isOver.open();
        await second;
        await team.becomes("idle");
        const { conflicts } = await team.session.post("/prompts/1/rewind", {
          conflicts: "overwrite",
        });
        assert.equal(team.sandbox.read("f"), "old");
        if (how === "tool" && authors.length === 2) assert.deepEqual(conflicts, []);
      },
      POSIX_ONLY,
    );
  }
}

test("a message that comes as a child ends does not take the place of its report", async (t) => {
  const told = gate();
  const team = await startTeam(t, {
    chat: [calling(spawn("@a"))],
    a: [after(told.opened, say("All tests pass.")), say("Noted."), httpFault(403, { error: {} })],
  });
  await team.send();
  const { id } = await team.agent("a");
  await team.request("a");
  await team.app.ok("POST", "/api/chat", { sessionId: id, message: "FYI", steer: true });
  told.open();
  assert.match(lastText(await team.request("chat", 3)), /All tests pass\.\n\nNoted\./);
  await team.becomes("idle");
  await team.app.chat("More", { sessionId: id });
  const second = lastText(await team.request("chat", 4));
  assert.match(second, /FAILED/);
  assert.doesNotMatch(second, /All tests pass|Noted/);
});

test("a stopped lead is not finished, brings its subtree's work, and is told of again after an edit", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@lead", "planner"))],
    lead: [calling(spawn("@coder", "coder")), say("Delegated.")],
    coder: [calling(write("half.txt", "")), after(FOREVER)],
  });
  await team.send();
  await team.request("coder", 2);
  await until(async () => (await team.agent("lead")).step === "Waiting for its sub-agents");
  await team.app.cancel(team.session.id);
  assert.deepEqual(await team.states(), ["stopped", "stopped"]);
  const { seq } = await team.run("Status?");
  await team.run("What happened?", { editSeq: seq });
  for (const request of team.asked.chat!.slice(-2)) {
    assert.match(
      lastText(request),
      /planner \w+ was STOPPED[^]*coder \w+ was STOPPED[^]*Write half\.txt/,
    );
  }
});

test(
  "a message sent during Stop waits for it, and its own children are not stopped",
  async (t) => {
    const stubborn = shell("trap '' TERM; sleep 60");
    const team = await startTeam(t, {
      chat: [calling(spawn("@a"), spawn("@a"))],
      a: [calling(stubborn), calling(stubborn)],
    });
    const { app, session } = team;
    await team.send();
    await until(async () => (await team.agents()).every(({ step }) => step.startsWith("Run")));
    team.scripts.chat!.push(calling(spawn("@b")));
    // On one connection, so that they arrive together and in this order.
    const body = JSON.stringify({ sessionId: session.id, message: "Next" });
    const headers = `host: 127.0.0.1:${app.server.port}\r\ncontent-type: application/json`;
    const post = (path) =>
      `POST ${path} HTTP/1.1\r\n${headers}\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
    const socket = connect(app.server.port, "127.0.0.1").resume();
    t.defer(() => socket.destroy());
    socket.write(post("/api/cancel") + post("/api/chat"));
    await team.request("b");
    await team.becomes("idle");
    assert.deepEqual(await team.states(), ["stopped", "stopped", "finished"]);
    const records = await session.records();
    const [lastStop, next] = [
      records.findLast(({ state }) => state === "stopped"),
      ofType(records, "prompt")[1],
    ];
    assert.ok(next.seq > lastStop.seq);
  },
  POSIX_ONLY,
);

test("a wait for approval uses up neither the child's time nor its lead's", async (t) => {
  const team = await startTeam(
    t,
    {
      chat: [calling(spawn("@lead", "brief"))],
      lead: [calling(spawn("@a", "brief"))],
      a: [calling(write("f", ""))],
    },
    { config: { permissions: { write_file: "ask" } } },
  );
  team.define("brief", { maxRuntime: 2, spawnTypes: ["brief"] });
  const { app, session } = team;
  await app.ok("POST", "/api/chat", { sessionId: session.id, message: "Go" });
  await team.becomes("waiting");
  await sleep(2100);
  const { askId } = (await app.session(session.id)).pendingAsk;
  await app.ok("POST", "/api/chat/answer", { sessionId: session.id, askId, answer: "allow" });
  await team.becomes("idle");
  assert.deepEqual(await team.states(), ["finished", "finished"]);
});

test("once the chat is in Plan mode, neither a running child nor a resumed one can write", async (t) => {
  const switched = gate();
  const team = await startTeam(t, {
    chat: [calling(spawn("@a"))],
    a: [after(switched.opened, { calls: [write("f", "")] }), say("Done."), calling(write("f", ""))],
  });
  await team.send();
  await team.app.ok("PATCH", `/api/sessions/${team.session.id}`, { mode: "plan" });
  switched.open();
  await team.becomes("idle");
  await team.app.chat("Again", { sessionId: (await team.agent("a")).id });
  assert.deepEqual(
    (await team.outputs("a")).map((output) => /in plan mode/.test(output)),
    [true, true],
  );
  assert.doesNotMatch(JSON.stringify(team.asked.a!.at(-1)!.body.tools), /write_file/);
});

test(
  "a child that ends while the chat's log cannot grow is reported once it can",
  async (t) => {
    const full = gate();
    const team = await startTeam(t, {
      chat: [calling(spawn("@a"))],
      a: [after(full.opened, say("Found."))],
    });
    const { app, session } = team;
    await team.send(`Go ${"on ".repeat(13_000)}`);
    const limit = (size) =>
      execFileSync("prlimit", [`--pid=${app.server.child.pid}`, `--fsize=${size}:`]);
    limit(statSync(app.sessionFile(session.id, "messages.jsonl")).size);
    const { id } = await team.agent("a");
    full.open();
    await until(async () => ofType(await sessionOf(app, id).records(), "done").length === 1);
    assert.deepEqual(await team.states(), ["running"]);
    limit("unlimited");
    assert.match(lastText(await team.request("chat", 3)), /Found\./);
  },
  needs(findProgram("prlimit"), "prlimit"),
);

test("a prune deletes the children that a rewind has hidden", async (t) => {
  const team = await startTeam(t, { chat: [calling(spawn("@a"), use("agent_wait"))] });
  const { seq } = await team.run();
  const { id } = await team.agent("a");
  await team.run("Something else", { editSeq: seq });
  await team.session.post("/prune", { confirm: true });
  assert.equal((await team.app.call("GET", `/api/sessions/${id}`)).status, 404);
});
