import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { assertFailed, assertRefused } from "../harness/app.ts";
import { after, calling, lastText, spawn, startTeam, use } from "../harness/team.ts";
import { FOREVER, gate, test, until } from "../harness/test.ts";
import { edit, read, shell, write } from "../model/replies.ts";

const toolsOf = ({ body }) => body.tools.map((tool) => tool.function.name);

test("of 50 spawns at once, across five chats, exactly ten are admitted", async (t) => {
  const release = gate();
  const tenSpawns = calling(...Array.from({ length: 10 }, (_, index) => spawn(`@w Part ${index}`)));
  const team = await startTeam(t, {
    boss: Array(5).fill(async () =>
      until(() => team.asked.boss!.length >= 5).then(() => tenSpawns),
    ),
    w: Array(10).fill(after(release.opened)),
    chat: [calling(spawn("@late One more"))],
  });
  const runs = await Promise.all([1, 2, 3, 4, 5].map(() => team.app.chat("@boss Go")));
  const refused = runs.flatMap(({ results }) => results).filter(({ ok }) => !ok);
  assert.equal(refused.length, 40);
  for (const result of refused) assertFailed(result, /resource_exhausted/);
  assert.equal(fs.readdirSync(join(team.sandbox.data, "sessions")).length, 6 + 10);
  release.open();
  await until(async () =>
    (await team.app.ok("GET", "/api/sessions")).sessions.every(({ state }) => state === "idle"),
  );
  assert.equal((await team.run()).results[0].ok, true);
});

test("in Plan mode a child cannot write, and one that spawns without end stops at depth 3", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@w Write", "coder"), spawn("@one", "endless"))],
    w: [calling(write("x", "x"), shell("touch y"))],
    one: [calling(spawn("@two", "endless"))],
    two: [calling(spawn("@three", "endless"))],
    three: [calling(spawn("@four", "endless"))],
  });
  team.define("endless", { tools: ["agent_spawn"] });
  await team.run("Plan", { mode: "plan" });
  for (const output of await team.outputs("w")) assert.match(output, /not available in plan mode/);
  assert.match((await team.outputs("three"))[0], /depth_limit_exceeded/);
  assert.deepEqual(
    (await team.agents()).map(({ depth, state }) => `${depth} ${state}`),
    ["1 finished", "1 finished", "2 finished", "3 finished"],
  );
  assert.match(
    lastText(team.asked.one!.at(-1)!),
    /Carry on with your task[^]*endless \w+ finished/,
  );
  assert.deepEqual([team.sandbox.tree(), (await team.dividers()).length], [{}, 1]);
});

test("a subtree can tighten the depth and never loosen it, and only some types spawn", async (t) => {
  const team = await startTeam(t, {
    chat: [
      calling(
        spawn("@top", "overseer", { localMaxDepth: 2 }),
        spawn("@plain", "coder"),
        spawn("@x", "nobody"),
      ),
    ],
    top: [calling(spawn("@middle", "planner", { localMaxDepth: 9 }), spawn("@x", "overseer"))],
    middle: [calling(spawn("@x", "coder"))],
    plain: [calling(spawn("@x"))],
  });
  const { results } = await team.run();
  assertFailed(results[2], /policy_violation.*no type "nobody".*coder \(writes and tests/);
  assert.match((await team.outputs("middle"))[0], /local_limit_exceeded/);
  assert.match((await team.outputs("top"))[1], /policy_violation.*may not start the type overseer/);
  assert.match((await team.outputs("plain"))[0], /policy_violation/);
  assert.equal(team.asked.x, undefined);
});

test("a child has no more than its parent: disabled tools, rules and tool lists carry down", async (t) => {
  const team = await startTeam(
    t,
    {
      chat: [
        calling(
          spawn("@coder", "coder"),
          spawn("@narrow", "narrow"),
          spawn("@reader", "researcher"),
        ),
      ],
      coder: [
        calling(use("grep", { pattern: "a" }), write("locked", ""), use("repl", { code: "1" })),
      ],
      narrow: [calling(spawn("@below", "coder"))],
      below: [
        calling(
          write("x", ""),
          use("use_tool", { name: "run_command", arguments: { command: "touch x" } }),
        ),
      ],
    },
    {
      config: {
        tools: { disabled: ["grep", "repl"] },
        permissions: { write_file: { locked: "deny" } },
      },
    },
  );
  team.define("narrow", { tools: ["agent_spawn", "read_file", "grep", "unheard_of"] });
  await team.run();
  assert.match(
    (await team.outputs("coder")).join("\n"),
    /turned off[^]*permission rules[^]*turned off/,
  );
  for (const output of await team.outputs("below")) {
    assert.match(output, /not among this agent's tools/);
  }
  assert.deepEqual(toolsOf(team.asked.below![0]!), ["read_file", "ctx", "tool_search", "use_tool"]);
  assert.deepEqual(toolsOf(team.asked.reader![0]!), [
    "read_file",
    "list_dir",
    "find_files",
    "ctx",
    "tool_search",
    "use_tool",
    "webfetch",
  ]);
  assert.deepEqual(team.sandbox.tree(), {});
  const { definitions } = await team.app.ok("GET", "/api/agents");
  assert.deepEqual(definitions.find(({ name }) => name === "narrow").unavailableTools, [
    "grep",
    "unheard_of",
  ]);
});

test("a fixer writes only to the paths that it is given, by argument or in its task", async (t) => {
  const attempts = () =>
    calling(
      edit("src/a.js", "a", "aa"),
      write("b.js", "bb"),
      write("src/../c.js", ""),
      shell("touch d"),
    );
  const team = await startTeam(
    t,
    {
      chat: [
        calling(
          spawn("@one Mend", "fixer", { paths: ["src"] }),
          spawn("@two Mend `b.js`.", "fixer"),
          spawn("@x Mend it", "fixer"),
          spawn("@x", "fixer", { paths: [".."] }),
        ),
      ],
      one: [attempts()],
      two: [attempts()],
    },
    { files: { "src/a.js": "a", "b.js": "b" } },
  );
  const { results } = await team.run();
  for (const result of results.slice(2)) assertFailed(result, /policy_violation/);
  assert.match(
    (await team.outputs("one"))[1],
    /b\.js is not among the paths that you were given \(src\)/,
  );
  assert.deepEqual(team.sandbox.tree(), { src: "755", "src/a.js": "644 aa", "b.js": "644 bb" });
});

test("a run fails at its limit of calls, output, time or context, which a definition can only lower", async (t) => {
  const reads = (count) =>
    calling(...Array.from({ length: count }, (_, index) => read("x", { limit: index + 1 })));
  const limits = {
    calls: { maxToolCalls: 3 },
    output: { maxOutputTokens: 50 },
    time: { maxRuntime: 0.2 },
    context: { maxContextTokens: 4000 },
    greedy: { maxToolCalls: 999 },
  };
  const team = await startTeam(
    t,
    {
      chat: [
        calling(
          ...Object.keys(limits).map((name) => spawn(`@${name}`, name)),
          spawn("@exact", "calls"),
          spawn("@filtered"),
        ),
      ],
      calls: [reads(2), reads(2)],
      exact: [reads(3)],
      output: [{ text: "word ".repeat(100), calls: [write("never", "")] }],
      time: [after(FOREVER)],
      context: [calling(read("big"))],
      greedy: [reads(201)],
      filtered: [{ text: "No", finishReason: "content_filter" }],
    },
    { files: { x: "x", big: "line of text\n".repeat(1500) }, profile: { contextLength: 200_000 } },
  );
  for (const [name, limit] of Object.entries(limits)) team.define(name, limit);
  await team.run();
  const problems = (await team.agents()).map(
    ({ state, problem }) => `${state} ${problem?.replace("It reached its limit of ", "") ?? ""}`,
  );
  assert.deepEqual(problems.slice(0, 6), [
    "failed 3 tool calls.",
    "failed 50 output tokens.",
    "failed 200 ms.",
    "failed 4,000 tokens of context.",
    "failed 200 tool calls.",
    "finished ",
  ]);
  assert.deepEqual([problems[6].split(" ")[0], team.asked.filtered!.length], ["failed", 1]);
  assert.deepEqual(
    (await team.outputs("calls")).map((output) => output.slice(0, 7)),
    ["1|x", "1|x", "1|x", "Not run"],
  );
  const [{ finished, failed }] = await team.dividers();
  assert.deepEqual([finished, failed, team.sandbox.has("never")], [1, 6, false]);
});

test("definitions are files: starters are written once, a broken one is named, and edits apply", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@a", "mine"), spawn("@b"), spawn("@x", "broken"), spawn("@x", "lost"))],
  });
  const { app, sandbox } = team;
  const { profile } = app;
  const folder = join(sandbox.data, "agents");
  const starters =
    "code-reviewer coder fixer fork general-purpose overseer planner researcher verifier".split(
      " ",
    );
  const list = () => app.ok("GET", "/api/agents");
  assert.deepEqual(
    (await list()).definitions.map(({ name, warning, unavailableTools }) => [
      name,
      warning,
      unavailableTools,
    ]),
    starters.map((name) => [name, undefined, []]),
  );

  sandbox.save("models.json", { models: [profile, { ...profile, "model-id": "small" }] });
  const text =
    '\ufeff// Mine\r\n{"description": "tidies up", "prompt": "Be tidy.", "model": "small",}';
  await app.ok("POST", "/api/agents", { name: "mine", text, isNew: true });
  assert.equal(fs.readFileSync(join(folder, "mine.json"), "utf8"), text);
  assertRefused(
    await app.call("POST", "/api/agents", { name: "mine", text, isNew: true }),
    409,
    "conflict",
  );
  assertRefused(
    await app.call("POST", "/api/agents", { name: "../config", text }),
    400,
    "bad_request",
  );
  assertRefused(
    await app.call("POST", "/api/agents", { name: "mine", text: "{}" }),
    400,
    "bad_config",
    /"description" is required/,
  );
  assertRefused(await app.call("DELETE", "/api/agents?name=../config"), 404, "not_found");
  await app.ok("DELETE", "/api/agents?name=general-purpose");
  fs.writeFileSync(join(folder, "broken.json"), "{\n oops");
  team.define("lost", { model: "gone" });
  await app.restart();
  assert.match((await app.ok("GET", "/api/launch")).notices.join(), /broken\.json, line 2/);

  const { results } = await team.run();
  assertFailed(results[2], /broken\.json, line 2/);
  assertFailed(results[3], /no model "gone"/);
  assert.deepEqual(await team.states(), ["finished", "finished"]);
  assert.match(team.asked.chat![0]!.text, /mine \(tidies up\)/);
  assert.equal(JSON.parse(team.asked.a![0]!.text).model, "small");
  assert.match(
    String(team.asked.a![0]!.body.messages[0]!.content),
    /You are a sub-agent[^]*Be tidy\./,
  );
  assert.deepEqual((await list()).missingStarters, ["general-purpose"]);
  assert.deepEqual((await app.ok("POST", "/api/agents/restore")).missingStarters, []);
});
