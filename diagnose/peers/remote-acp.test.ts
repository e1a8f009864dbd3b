import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sleep } from "../../src/platform/async.ts";
import { prepare } from "../harness/app.ts";
import { answerOf } from "../harness/client.ts";
import { isRunning } from "../harness/sandbox.ts";
import { calling, lastText, spawn, use } from "../harness/team.ts";
import { POSIX_ONLY, ROOT, test, until } from "../harness/test.ts";
import { say } from "../model/replies.ts";
import { acpAgent, startRemotes } from "./agents/harness.ts";

const files = { "cart.js": "exports.total = (prices) => prices.length;\n" };
const haveEnded = (...notes) => until(() => !notes.some(({ pid }) => isRunning(pid)), "their end");

test("an ACP agent does a task with its steps shown live, and one undo covers its changes", async (t) => {
  const agent = acpAgent(t);
  const other = { ...agent.entry, env: { FLAVOUR: "mint" }, description: "mends carts" };
  const team = await startRemotes(t, { other }, { files });
  const before = team.sandbox.tree();
  await team.start("mend");
  assert.match(JSON.stringify(team.asked.chat![0]!.body.tools), /other \(mends carts\)/);
  await team.isAtStep("Run npm test");
  agent.tell("go");
  assert.match(await team.report(), /\[other \S+ finished. Task: mend\]\nThe cart adds up\.$/);

  const results = await team.records("tool_result");
  assert.deepEqual(
    results.map(({ name, ok, output }) => [name, ok, output]),
    [
      ["Search the docs", false, "No index."],
      ["read_file", true, files["cart.js"]],
      ["str_replace", true, "Done."],
      ["run_command", true, "1 passed"],
    ],
  );
  assert.match(results[2].details.patch, /^\+.*reduce/m);
  assert.equal((await team.records("reason"))[0].text, "The total counts the prices.");
  assert.equal((await team.records("tasks")).at(-1).tasks[0].status, "done");
  const [start] = agent.notes("start");
  assert.deepEqual([start.flavour, start.depth, start.maxDepth], ["mint", "1", "3"]);
  assert.equal(isRunning(start.pid), false);

  assert.equal(team.sandbox.read("unannounced.txt"), "passed");
  await team.session.post("/snapshots/1/restore");
  assert.deepEqual(team.sandbox.tree(), before);
});

test("a message takes its session up again, after a restart too, or else retells the story", async (t) => {
  const agents = { load: acpAgent(t, "load"), resume: acpAgent(t, "resume"), none: acpAgent(t) };
  const entries = Object.entries(agents).map(([name, { entry }]) => [name, entry]);
  const team = await startRemotes(t, Object.fromEntries(entries));
  const story = /told:\]\nsay one\n\n.*answered:\]\none\n\n[^]*\[Now:\]\nsay (two|three)$/;
  for (const name of ["load", "resume"] as const) {
    await team.delegate("say one", name);
    if (name === "load") await team.app.restart();
    assert.match(await team.message("say two"), /\]\ntwo$/);
    const [first, second] = agents[name].notes("prompt");
    assert.equal(agents[name].notes(`session/${name}`)[0].sessionId, first.sessionId);
    assert.equal(second.sessionId, first.sessionId);
    assert.doesNotMatch(second.text, /one/);
  }
  agents.resume.tell("forget");
  assert.match(await team.message("say three"), /\]\nthree$/);
  assert.match(agents.resume.notes("prompt")[2].text.replace(/\[From.*\n/g, ""), story);
  await team.delegate("say one", "none");
  await team.message("say two");
  assert.match(agents.none.notes("prompt")[1].text.replace(/\[From.*\n/g, ""), story);
});

test("a message for one that is at work follows its task, and agent_wait gets both answers", async (t) => {
  const agent = acpAgent(t, "resume");
  const team = await startRemotes(t, { other: agent.entry }, { files });
  await team.start("mend");
  await team.isAtStep("Run npm test");
  const { id } = await team.latest();
  const sent = await team.call(use("agent_message", { id, message: "say And tax." }));
  assert.match(sent.output, /after its current task/);
  const waited = team.call(use("agent_wait"));
  await team.request("chat", 5);
  agent.tell("go");
  assert.match((await waited).output, /The cart adds up\.\n\nAnd tax\.$/);
});

test("its requests are the chat's approvals, each for one step only", async (t) => {
  const agent = acpAgent(t);
  const team = await startRemotes(t, { other: agent.entry });
  await team.start("touch a.txt");
  await agent.noted("asked");
  const ask = await team.question();
  assert.deepEqual(
    [ask.agentType, ask.command, ask.options],
    ["other", "touch a.txt", ["allow", "deny"]],
  );
  const wrong = { sessionId: team.session.id, askId: ask.askId, answer: "always" };
  assert.equal((await team.app.call("POST", "/api/chat/answer", wrong)).status, 400);
  await team.answer("allow");
  assert.match(await team.report(), /Touched\.$/);
  assert.equal((await team.records("tool_result"))[0].output, "Ended during the question.");
  await team.session.post("/snapshots/1/restore");
  assert.equal(team.sandbox.has("a.txt"), false);

  await team.start("touch b.txt");
  await team.answer("deny");
  assert.match(await team.report(), /Left alone\.$/);
  assert.match((await team.records("tool_result")).at(-1).output, /^Denied/);
  await team.start("rewrite c.txt");
  assert.match((await team.answer("deny")).diffs[0].patch, /-old\n\+new/);
  await team.report();
  const chosen = agent.notes("outcome").map(({ optionId }) => optionId);
  assert.deepEqual(chosen, ["id-allow_once", "id-reject_once", "id-reject_once"]);
});

test("an approval shows all that the agent has said of its step", async (t) => {
  const team = await startRemotes(t, { other: acpAgent(t).entry });
  async function shown(call: object) {
    await team.start(`request ${JSON.stringify(call)}`);
    const ask = await team.answer("deny");
    await team.report();
    return ask;
  }
  const removal = await shown({ kind: "delete", title: "Delete", locations: [{ path: "a.txt" }] });
  assert.equal(removal.question, "Delete a.txt");
  const rawInput = { command: "rm", args: ["-r", "old build"], cwd: "/srv" };
  const { command, folder } = await shown({ kind: "execute", rawInput });
  assert.deepEqual([command, folder], ['rm -r "old build"', "/srv"]);
  const plan = { type: "content", content: { type: "text", text: "1. Look\n2. Drop the table" } };
  assert.equal((await shown({ content: [plan] })).command, "Step\n1. Look\n2. Drop the table");
  const long = await shown({ rawInput: { comment: "x".repeat(2000), sql: "DROP TABLE" } });
  assert.match(long.command, /DROP TABLE/);
  const content = Array.from({ length: 21 }, (_, index) => {
    return { type: "diff", path: `${index + 1}.txt`, newText: "new" };
  });
  const edit = await shown({ kind: "edit", content });
  assert.deepEqual([edit.diffs.length, edit.question], [20, "Step 21.txt"]);
});

test("a deny rule holds under --yes, however the agent describes its step", async (t) => {
  const permissions = {
    run_command: { "rm *": "deny" },
    directory_operate: { "keep/*": "deny" },
    read_file: { "*.env": "deny" },
    write_file: { "*.env": "deny" },
    webfetch: "deny",
  };
  const config = { remoteAgents: { other: acpAgent(t).entry }, permissions };
  const { sandbox } = await prepare(t, { config });
  const verdicts: [boolean, object][] = [
    [false, { kind: "delete", locations: [{ path: "keep/a" }] }],
    [false, { kind: "move", locations: [{ path: "a" }, { path: "keep/a" }] }],
    [false, { kind: "execute", rawInput: { command: ["/bin/bash", "-lc", "rm a"] } }],
    [false, { kind: "execute", rawInput: { command: "rm", args: ["a"] } }],
    [false, { kind: "read", rawInput: { file_path: "prod.env" } }],
    [false, { content: [{ type: "diff", path: "prod.env", newText: "" }] }],
    [false, { kind: "execute", title: "rm a [in the project] (Tidy up)" }],
    [false, { kind: "fetch" }],
    [true, { kind: "delete", locations: [{ path: "a" }] }],
    [true, { kind: "execute", rawInput: { command: ["bash", "-c", "ls"] } }],
  ];
  for (const [isAllowed, call] of verdicts) {
    const prompt = `request ${JSON.stringify(call)}`;
    const args = ["agent", "spawn", "--role", "other", "--yes", "--prompt", prompt];
    assert.equal((await sandbox.run(args)).stdout, `${isAllowed}\n`, prompt);
  }
});

test("a step whose id was used before is shown, and one that cannot be allowed once is not asked", async (t) => {
  const team = await startRemotes(t, { other: acpAgent(t).entry });
  const outputs = async () => (await team.records("tool_result")).map(({ output }) => output);
  await team.delegate("repeat");
  assert.deepEqual(await outputs(), ["first", "second"]);
  assert.match(await team.delegate("insist"), /\]\nfalse$/);
  assert.deepEqual(await outputs(), ["Denied: it offers no way to allow this step alone."]);
});

test("another br0agent's question is no approval: it comes back in the report, and a message answers", async (t) => {
  const question = use("ask_user", { question: "Which colour?", options: ["Red", "Blue"] });
  const inner = await prepare(t, {
    script: [calling(question), (request) => say(lastText(request))],
  });
  const args = [join(ROOT, "server.js"), "acp"];
  const other = { command: process.execPath, args, env: { BR0AGENT_HOME: inner.sandbox.data } };
  const team = await startRemotes(t, { other });
  assert.match(await team.delegate("Paint it"), /Which colour\?\n\n- Red\n- Blue/);
  assert.match(await team.message("Blue"), /\]\nThe user answered: [^]*Blue$/);
});

test("a wait for the user is not counted as its silence", async (t) => {
  const timeoutMs = 4000;
  const team = await startRemotes(t, { other: { ...acpAgent(t).entry, timeoutMs } });
  await team.start("touch a.txt");
  await team.question();
  await sleep(timeoutMs + 500);
  await team.answer("allow");
  assert.match(await team.report(), /Touched\.$/);
});

test("with nobody there a request is denied; --yes allows it, unless a rule denies it", async (t) => {
  const agent = acpAgent(t);
  const config = { remoteAgents: { other: agent.entry } };
  const { sandbox } = await prepare(t, { config });
  const run = async (prompt: string, ...flags: string[]) =>
    (await sandbox.run(["agent", "spawn", "--role", "other", "--prompt", prompt, ...flags])).stdout;
  assert.equal(await run("touch a.txt"), "Left alone.\n");
  assert.equal(await run("touch a.txt", "--yes"), "Touched.\n");
  const permissions = { run_command: { "touch b*": "deny" }, write_file: { "*.env": "deny" } };
  sandbox.save("config.json", { ...config, permissions });
  assert.equal(await run("touch b.txt", "--yes"), "Left alone.\n");
  assert.equal(await run("rewrite prod.env", "--yes"), "false\n");
  assert.equal(await run("rewrite c.txt", "--yes"), "true\n");
  const unattended = await sandbox.run(["agent", "spawn", "--role", "other", "--prompt", "say hi"]);
  assert.match(unattended.stderr, /other.*cannot bind needs the user's approval/);
  assert.equal(agent.notes("start").length, 5);
});

test("a question goes when it is stopped, killed from elsewhere, or its asker dies", async (t) => {
  const agent = acpAgent(t);
  const team = await startRemotes(t, { other: agent.entry });
  const endings = [
    () => team.app.cancel(team.session.id),
    async () =>
      assert.equal((await team.sandbox.run(["agent", "kill", (await team.latest()).id])).code, 0),
    () => process.kill(agent.notes("start").at(-1).pid, "SIGKILL"),
  ];
  for (const end of endings) {
    await team.start("touch a.txt");
    await team.question();
    await end();
    await team.becomes("idle");
  }
  assert.deepEqual(await team.states(), ["stopped", "stopped", "failed"]);
  assert.equal(team.sandbox.has("a.txt"), false);
  await haveEnded(...agent.notes("start"));
});

test("Stop cancels its turn, and ends one that pays no heed, with all that it started", async (t) => {
  const agent = acpAgent(t);
  const team = await startRemotes(t, { other: agent.entry });
  await team.start("wait");
  await team.isAtStep("Wait");
  await team.app.cancel((await team.latest()).id);
  assert.match(await team.report(), /STOPPED/);
  assert.equal(agent.notes("cancel").length, 1);

  await team.start("hang");
  const helper = await agent.noted("helper");
  await team.isAtStep("Think for ever");
  const stopped = await team.call(use("agent_stop", { id: (await team.latest()).id }));
  assert.match(
    stopped.output,
    /Its last steps: Think for ever \(failed\)\nIts last words: Begun\./,
  );
  await haveEnded(helper, ...agent.notes("start"));
});

test("one that hangs, dies, floods or sends garbage gives one error, and the chat goes on", async (t) => {
  const agent = acpAgent(t);
  const node = (code: string) => ({ command: process.execPath, args: ["-e", code] });
  const team = await startRemotes(t, {
    other: agent.entry,
    slow: { ...agent.entry, timeoutMs: 4000 },
    mute: { ...node("setInterval(() => {}, 1000)"), timeoutMs: 300 },
    newer: node(
      `process.stdin.on("data", () => console.log('{"id":1,"result":{"protocolVersion":2}}'))`,
    ),
    absent: { command: "no-such-agent-program" },
    astray: { ...agent.entry, cwd: "nowhere" },
  });
  await team.assertFails("die", "other", /exit code 3 \(Error: out of coffee\)/);
  assert.match(await team.report(), /Its last words: Half an answer/);
  await team.assertFails("hang", "slow", /silent/);
  await team.assertFails("say hi", "mute", /silent/);
  await team.assertFails("flood", "other", /flood/);
  assert.ok((await team.records("token"))[0].text.length < 201_000);
  await team.assertFails("babble", "other", /not JSON-RPC/);
  await team.assertFails("refuse", "other", /refused the task/);
  await team.assertFails("login", "other", /sign in/);
  await team.assertFails("say hi", "newer", /version 1 of ACP/);
  await team.assertFails("say hi", "absent", /"no-such-agent-program" was not found/);
  await team.assertFails("say hi", "astray", /nowhere does not exist/);
  assert.match(await team.delegate("toil"), /FAILED[^]*limit of 200 tool calls/);
  await haveEnded(...agent.notes("start"), ...agent.notes("helper"));
});

test(
  "no process outlives br0agent, however that ends, and the child can be resumed",
  async (t) => {
    const agent = acpAgent(t, "resume");
    const team = await startRemotes(t, { other: agent.entry });
    for (const [index, signal] of (["SIGTERM", "SIGKILL"] as const).entries()) {
      await team.start("hang");
      const helper = await agent.noted("helper", index + 1);
      await team.app.restart(signal);
      await haveEnded(helper, ...agent.notes("start"));
    }
    assert.deepEqual(await team.states(), ["stopped", "interrupted"]);
    assert.match(await team.message("say Back."), /Back\.$/);
    assert.equal(agent.notes("session/resume").length, 1);

    await team.start("touch a.txt");
    await team.question();
    await team.app.restart("SIGKILL");
    await team.answer("allow");
    assert.match(await team.report(), /FAILED[^]*other failed: br0agent ended while it waited/);
    assert.equal(team.sandbox.has("a.txt"), false);
  },
  POSIX_ONLY,
);

test("its words are redacted and capped like a tool's output", async (t) => {
  const apiKey = "key-0123456789abcdef";
  const agent = acpAgent(t);
  const team = await startRemotes(
    t,
    { other: agent.entry },
    {
      files: { "notes.txt": `Use ${apiKey} or write to ann@example.org today.` },
      profile: { apiKey },
      config: { personalData: { email: true }, permissions: { agent_spawn: { other: "allow" } } },
    },
  );
  await team.start(`With ${apiKey}:\nquote notes.txt`);
  const { id } = await team.latest();
  const { events } = await team.app.listen(id);
  const safe = "Use [redacted-key] or write to [redacted-personal] today.";
  assert.ok((await team.report()).endsWith(safe));
  await until(() => events.some(({ type }) => type === "done"));
  assert.equal(answerOf(events), safe);
  const [{ output }] = await team.records("tool_result");
  assert.ok(output.startsWith(safe) && output.length < 100_000);
  const lines = readFileSync(team.app.sessionFile(id, "messages.jsonl"), "utf8").split("\n");
  const fromAgent = lines.filter((line) => /"type":"(tool_|token)/.test(line));
  assert.doesNotMatch(fromAgent.join(), /0123456789|ann@/);
  assert.doesNotMatch(agent.notes("prompt")[0].text, /0123456789/);
});

test("the depth limit crosses into a br0agent that the agent starts", async (t) => {
  const agent = acpAgent(t);
  const inner = await prepare(t, {
    script: [calling(spawn("Go deeper")), (request) => say(lastText(request))],
  });
  const other = { ...agent.entry, env: { BR0AGENT_HOME: inner.sandbox.data, BR0AGENT_DEPTH: "0" } };
  const team = await startRemotes(
    t,
    { other },
    { config: { agent: { maxDepth: 1, titleTimeoutMs: 0 } } },
  );
  const program = [process.execPath, join(ROOT, "server.js"), "-p", "Delegate"];
  const report = await team.delegate(`run ${JSON.stringify(program)}`);
  assert.match(report, /Refused \(depth_limit_exceeded\): sub-agents go 1 deep at most/);

  const nested = await startRemotes(t, { other }, { env: { BR0AGENT_DEPTH: "1" } });
  await nested.call(spawn("say hi", "other", { localMaxDepth: 1 }));
  await nested.report();
  const { depth, maxDepth } = agent.notes("start").at(-1);
  assert.deepEqual([depth, maxDepth], ["2", "2"]);
});
