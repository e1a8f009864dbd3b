// What becomes of a team after a restart, an undo, a long wait or a change to its chat.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { assertRefused } from "../harness/app.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { after, calling, lastText, spawn, startTeam, use } from "../harness/team.ts";
import { FOREVER, gate, test, until } from "../harness/test.ts";
import { say, shell, write } from "../model/replies.ts";

const reaches = (team, states: string) =>
  until(async () => (await team.states()).join() === states, states);

const answer = ({ app, session }, { askId }, text: string) =>
  app.ok("POST", "/api/chat/answer", { sessionId: session.id, askId, answer: text });

test("Regenerate never brings back what the user has undone since the answer", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@a Write")), say("Started."), say("One."), say("Two.")],
    a: [calling(write("a.txt", "a"))],
  });
  const { session, sandbox } = team;
  await team.run();
  await session.post("/snapshots/1/restore");
  await session.post("/redo");
  await session.post("/regenerate");
  await team.becomes("idle");
  await session.post("/snapshots/1/restore");
  assertRefused(await session.attempt("POST", "/regenerate", {}), 409, "nothing_to_regenerate");
  await session.post("/regenerate", { scope: "chat" });
  await team.request("chat", 5);
  assert.equal(sandbox.has("a.txt"), false);
});

test("a chat that waited for the user across a restart still answers from its child's report", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@a Look"), use("ask_user", { question: "Which?" })), say("Waiting.")],
    a: [say("Found it.")],
  });
  const { stream } = await team.app.begin("Go", { sessionId: team.session.id });
  const ask = await stream.next("ask");
  await reaches(team, "finished");
  await team.app.restart("SIGKILL");
  await answer(team, ask, "This one");
  assert.match(lastText(await team.request("chat", 3)), /finished.*\nFound it\./);
});

test("a lead that waited for approval across a restart hears its child before it reports", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@lead Plan", "planner")), say("Started.")],
    lead: [
      calling(spawn("@a Code", "coder")),
      calling(shell("echo hi")),
      say("Waiting."),
      say("All done."),
    ],
  });
  await team.send("Go", { approvalLevel: "commands" });
  await reaches(team, "waiting,finished");
  await team.app.restart();
  await answer(team, (await team.agent("lead")).ask, "allow");
  assert.match(lastText(await team.request("chat", 3)), /finished.*\nAll done\./);
});

test("a child whose session a crash kept from being made has failed, and is not offered for resuming", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@a Look")), say("Started.")],
    a: [after(FOREVER)],
  });
  await team.send();
  await team.request("a");
  const { id } = await team.agent("a");
  fs.rmSync(team.app.sessionFile(id, "messages.jsonl"));
  await team.app.restart("SIGKILL");
  const [{ state, problem }] = await team.agents();
  assert.deepEqual([state, problem], ["failed", "It did not start."]);
});

test("a resumed child has the chat's folders as they are now", async (t) => {
  const team = await startTeam(t, { chat: [calling(spawn("@a Look")), say("Started.")] });
  const { app, session, sandbox } = team;
  const [dropped, added] = ["dropped", "added"].map((name) => join(sandbox.root, name));
  const useFolder = (folder: string) => {
    writeFiles(folder, { "old.txt": "old" });
    const place = { folders: [sandbox.project, folder], primary: sandbox.project };
    return app.ok("PATCH", `/api/sessions/${session.id}`, place);
  };
  await useFolder(dropped);
  await team.run();
  await useFolder(added);
  const calls = [dropped, added].flatMap((cwd) => [
    write(join(cwd, "written.txt"), "new"),
    shell("echo new > printed.txt", { cwd }),
  ]);
  team.scripts.a = [calling(...calls)];
  await app.chat("Now write", { sessionId: (await team.agent("a")).id });
  assert.deepEqual(fs.readdirSync(dropped), ["old.txt"]);
  assert.deepEqual(fs.readdirSync(added).sort(), ["old.txt", "printed.txt", "written.txt"]);
});

test("waiting for a child that is at work is not going in circles, and asking for ever afterwards is", async (t) => {
  const working = gate();
  const waits = Array.from({ length: 12 }, () => calling(use("agent_wait", { timeout_ms: 1 })));
  const looks = () => Array.from({ length: 12 }, () => calling(use("agent_status")));
  const team = await startTeam(t, {
    chat: [calling(spawn("@a Work")), ...waits, ...looks(), say("Still waiting."), ...looks()],
    a: [after(working.opened)],
  });
  assert.equal((await team.send()).answer, "Still waiting.");
  working.open();
  await until(async () => (await team.app.session(team.session.id)).lastReason === "error");
  assert.equal(
    (await team.session.records()).findLast(({ type }) => type === "error").code,
    "repeating",
  );
});

test("a child with a list of tools can still read what was cut from a result", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@a Look", "researcher")), say("Started.")],
    a: [calling(use("ctx", { op: "stats" }))],
  });
  await team.run();
  assert.match((await team.outputs("a"))[0], /tokens/);
});

test("a child whose last reply was cut off has not finished, unless it went on to a whole one", async (t) => {
  const cutOff = { text: "I will now change", finishReason: "length" };
  const team = await startTeam(t, {
    chat: [calling(spawn("@a Work")), say("Started.")],
    a: [cutOff, say("Changed.")],
  });
  await team.run();
  assert.match(
    lastText(await team.request("chat", 3)),
    /FAILED[^]*output limit[^]*I will now change/,
  );
  await team.app.chat("Go on", { sessionId: (await team.agent("a")).id });
  await reaches(team, "finished");
});

test("a fork of a child asks as its chat does", async (t) => {
  const team = await startTeam(t, { chat: [calling(spawn("@a Look", "researcher"))] });
  await team.run("Go", { approvalLevel: "changes" });
  const fork = await team.app.ok("POST", `/api/sessions/${(await team.agent("a")).id}/fork`, {});
  assert.equal(fork.approvalLevel, "changes");
});
