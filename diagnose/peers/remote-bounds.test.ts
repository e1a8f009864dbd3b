import assert from "node:assert/strict";
import { join } from "node:path";
import { AgentTypes } from "../../src/config/agent-types.ts";
import { assertFailed } from "../harness/app.ts";
import { isRunning, Sandbox, writeFiles } from "../harness/sandbox.ts";
import { calling, spawn, use } from "../harness/team.ts";
import { test } from "../harness/test.ts";
import { a2aAgent, acpAgent, startRemotes } from "./agents/harness.ts";

test("a remote agent is refused wherever it would have more than its parent", async (t) => {
  const [program, server] = [acpAgent(t), await a2aAgent(t)];
  const team = await startRemotes(t, { program: program.entry, server: server.entry });
  const assertRefused = async (name: string, why: RegExp, rest = {}, options = {}) =>
    assertFailed(await team.call(spawn("say hi", name, rest), options), why);
  for (const name of ["program", "server"]) {
    await assertRefused(name, /policy_violation.*Plan mode/, {}, { mode: "plan" });
    assert.doesNotMatch(JSON.stringify(team.asked.chat!.at(-1)!.body.tools), /another agent/);
    await assertRefused(name, /held to "paths"/, { paths: ["a.txt"] }, { mode: "work" });
  }
  const cases = [
    ["program", { shell: { sandbox: true } }, /shell\.sandbox/],
    [
      "program",
      { tools: { disabled: ["run_command"] } },
      /run_command, which the user has turned off/,
    ],
    ["program", { permissions: { run_command: "deny" } }, /rules for run_command/],
    ["program", { permissions: { agent_spawn: { program: "deny" } } }, /^Denied/],
    ["server", { tools: { disabled: ["webfetch"] } }, /webfetch, which the user has turned off/],
    ["server", { permissions: { webfetch: "deny" } }, /rules for webfetch/],
  ] as const;
  for (const [name, config, why] of cases) {
    await team.configure(config);
    await assertRefused(name, why);
  }
  await team.configure({});
  team.define("lead", { tools: ["read_file", "agent_spawn"] });
  team.scripts.lead = [calling(spawn("say hi", "program"), spawn("say hi", "server"))];
  await team.delegate("@lead", "lead");
  assert.match(
    (await team.outputs("lead")).join("\n"),
    /run_command, which its parent lacks.*\n.*webfetch, which/,
  );
  assert.deepEqual([program.notes("start"), server.notes("request")], [[], []]);
});

test("it asks before it starts where the user has limits that cannot bind it", async (t) => {
  const [program, server] = [acpAgent(t), await a2aAgent(t)];
  const team = await startRemotes(t, { program: program.entry, server: server.entry });
  await team.call(spawn("say hi", "program"), { approvalLevel: "commands" });
  const ask = await team.answer("deny");
  assert.deepEqual([ask.agentType, ask.command.includes("acp-agent.mjs")], ["program", true]);
  assert.match(await team.report(), /FAILED[^]*Denied: the remote agent program/);
  assert.deepEqual(program.notes("start"), []);

  await team.start("say hi", "program");
  await team.question();
  await team.app.restart("SIGKILL");
  await team.answer("always");
  assert.match(await team.report(), /finished.*\nhi$/);
  assert.match(await team.delegate("say unasked", "program"), /unasked$/);

  await team.app.ok("PATCH", `/api/sessions/${team.session.id}`, { approvalLevel: "none" });
  await team.configure({ personalData: { email: true } });
  await team.start("say hi", "program");
  await team.answer("allow");
  assert.match(await team.report(), /finished/);
  assert.match(await team.delegate("say hi", "server"), /finished/);
  await team.start("say ann@example.org", "server");
  assert.match((await team.answer("deny")).reasons.join(), /personal data \(email\)/);
  await team.report();
  assert.equal(server.notes("message").length, 1);
});

test("leaving Work mode ends one that is running, and a message does not bring it back", async (t) => {
  const agent = acpAgent(t);
  const team = await startRemotes(t, { other: agent.entry });
  await team.start("wait");
  await team.isAtStep("Wait");
  await team.app.ok("PATCH", `/api/sessions/${team.session.id}`, { mode: "plan" });
  assert.match(await team.report(), /FAILED[^]*cannot be held to Plan mode/);
  assert.equal(isRunning(agent.notes("start")[0].pid), false);
  await team.call(use("agent_message", { id: (await team.latest()).id, message: "say hi" }));
  await team.report();
  assert.equal(agent.notes("start").length, 1);
});

test("only a sound entry of the user's, or of a trusted project's, is a type", async (t) => {
  const agent = acpAgent(t);
  const { entry } = agent;
  const remoteAgents = {
    off: { ...entry, disabled: true },
    broken: { args: [] },
    coder: entry,
    "a b": entry,
    other: entry,
  };
  const files = { ".br0agent/config.json": JSON.stringify({ remoteAgents: { theirs: entry } }) };
  const team = await startRemotes(t, remoteAgents, { files });
  const refusals = {
    off: /off is turned off/,
    broken: /broken is not used: .*either "command" or "url"/,
    "a b": /A name is up to 40/,
    theirs: /no type "theirs"/,
    [`${entry.command} ${entry.args[0]}`]: /there is no type/,
  };
  for (const [name, why] of Object.entries(refusals)) {
    assertFailed(await team.call(spawn("say hi", name)), why);
  }
  assert.match(await team.delegate("@local", "coder"), /Done\.$/);
  assert.deepEqual(agent.notes("start"), []);

  const { definitions } = await team.app.ok("GET", "/api/agents");
  const listed = definitions.filter(({ source }) => source === "remote");
  assert.deepEqual(
    listed.filter(({ warning }) => !warning).map(({ name }) => name),
    ["other"],
  );
  assert.equal(listed.length, 5);
  assert.doesNotMatch(JSON.stringify(listed), /acp-agent/);
  assert.equal((await team.app.call("DELETE", "/api/agents?name=other")).status, 404);

  const trusted = await team.sandbox.run([
    "agent",
    "spawn",
    "--trust",
    "--role",
    "theirs",
    "--prompt",
    "say hi",
  ]);
  assert.equal(trusted.stdout, "hi\n", trusted.stderr);
  await team.delegate("say hi");
  await team.configure({ remoteAgents: {} });
  assert.match(await team.message("say hi"), /FAILED[^]*other is no longer a remote agent/);
});

test("a plugin lends definitions, which are checked, and give way to the user's", (t) => {
  const folder = join(new Sandbox(t).data, "agents");
  writeFiles(folder, { "mine.json": '{"description": "the user\'s"}' });
  const types = new AgentTypes(folder);
  const warnings = types.lend({
    tidy: { description: "tidies", tools: ["read_file"], promt: "" },
    mine: { description: "the plugin's" },
    blank: {},
    "../up": { description: "strays" },
  });
  const expected = [
    /tidy.*"promt" is unknown/,
    /mine: your own/,
    /blank: not used.*description/,
    /up: not used/,
  ];
  assert.equal(warnings.length, expected.length);
  for (const [index, pattern] of expected.entries()) assert.match(warnings[index]!, pattern);
  assert.match(types.lend({ tidy: { description: "again" } })[0]!, /another plugin/);
  const listed = () =>
    types.list().map(({ name, source, definition }) => [name, source, definition?.description]);
  assert.deepEqual(listed(), [
    ["mine", "file", "the user's"],
    ["tidy", "plugin", "tidies"],
  ]);
  assert.throws(() => types.remove("tidy"), /no definition/);
  types.remove("mine");
  assert.equal(types.find("mine")?.definition?.description, "the plugin's");
});
