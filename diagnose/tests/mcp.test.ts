import assert from "node:assert/strict";
import { join } from "node:path";
import fc from "fast-check";
import { named, prefixOf } from "../../src/integrations/mcp/catalog.ts";
import { readArguments } from "../../src/integrations/mcp/prompts.ts";
import { matches } from "../../src/tools/permissions.ts";
import {
  assertEachExtendsTheLast,
  assertFailed,
  assertRefused,
  prepare,
  startApp,
} from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { answering, mockServer, noticesOf } from "../harness/mcp.ts";
import { lastPrompt, PNG } from "../harness/prompts.ts";
import { SEED, test, until } from "../harness/test.ts";
import { startSession } from "../harness/undo.ts";
import { callTool, say, write } from "../model/replies.ts";

const mcp = (tool: string, args = {}) => ({ name: `mcp__mock__${tool}`, args });

async function start(t, config = {}, setup = {}, settings = {}) {
  const server = mockServer(t, "plain", settings);
  const started = await startSession(t, {
    ...setup,
    config: { mcpServers: { mock: server.entry }, ...config },
  });
  return { ...started, server };
}

test("150 tools over several pages cost a few tokens, and each can be found and called", async (t) => {
  const app = await startApp(t, {
    profile: { contextLength: 400_000 },
    config: { agent: { titleTimeoutMs: 0 } },
  });
  await app.tool("list_dir", {});
  const before = app.model.requests[0]!.text.length;
  app.model.requests.length = 0;
  app.sandbox.save("config.json", {
    agent: { titleTimeoutMs: 0 },
    mcpServers: { big: mockServer(t, "many").entry },
  });
  const sessionId = await app.newSession();
  const listing = await app.tool("tool_search", { query: "mcp__big__*" }, { sessionId });
  assert.ok(app.model.requests[0]!.text.length - before < 100);
  const names = listing.output.match(/mcp__[^\s,]+/g);
  assert.equal(new Set(names).size, 150);
  for (const name of names) assert.match(name, /^[\w-]{1,64}$/);

  const searches = await app.runCalls(
    names.map((query) => ({ name: "tool_search", args: { query } })),
    { sessionId },
  );
  assert.deepEqual(
    searches.map(({ output }) => JSON.parse(output).name),
    names,
  );
  const results = await app.runCalls(
    names.map((name) => ({ name: "use_tool", args: { name } })),
    { sessionId },
  );
  assert.equal(new Set(results.map(({ output }) => output)).size, 150);
  assert.equal(results[0].output.length, "This is .".length + 90);
  assert.equal(results[names.indexOf("mcp__big__a_b")].output, "This is a_b.");
  const byWords = await app.tool("tool_search", { query: "very long example" }, { sessionId });
  assert.equal(JSON.parse(byWords.output.split("\n")[0]).name, names[0]);
  assertEachExtendsTheLast(app.model.requests);
});

test("any names become distinct ones that every backend accepts, under one server's prefix only", () => {
  const word = fc.oneof(
    fc.string({ unit: "binary", maxLength: 100 }),
    fc.stringMatching(/^[ab._]{1,4}$/),
  );
  const property = fc.property(word, word, fc.uniqueArray(word), (server, other, tools) => {
    const names = [
      ...named(
        server,
        tools.map((name) => ({ name, inputSchema: {} })),
      ).keys(),
    ];
    assert.equal(names.length, tools.length);
    for (const name of names) {
      assert.match(name, /^[\w-]{1,64}$/);
      assert.equal(name.startsWith(prefixOf(other)), server === other);
    }
  });
  fc.assert(property, { seed: SEED, numRuns: 1000 });
});

test("text, images and structured results arrive, and a changed list is read again", async (t) => {
  const { app, server } = await start(t, {}, { profile: { vision: true } });
  const give = (result) => mcp("give", { result });
  const image = (bytes: Buffer) => ({
    type: "image",
    mimeType: "image/png",
    data: bytes.toString("base64"),
  });
  const results = await app.runCalls([
    mcp("echo", { count: "5", note: "6" }),
    give({ content: [], structuredContent: { degrees: 21 } }),
    give({ content: [{ type: "text", text: '{ "a": 1 }' }], structuredContent: { a: 1 } }),
    give({ content: [image(PNG), image(Buffer.from("no picture"))] }),
    give({ content: [{ type: "text", text: "No such city." }], isError: true }),
    give(null),
    mcp("grown"),
    mcp("grow"),
    mcp("grown"),
  ]);
  assert.deepEqual(
    results.map(({ ok, output }) => [ok, output]),
    [
      [true, '{"count":5,"note":"6"}'],
      [true, '{"degrees":21}'],
      [true, '{ "a": 1 }'],
      [true, "[image/png, 70 bytes]\n[image/png, 10 bytes, which cannot be shown]"],
      [false, "No such city."],
      [true, "(No output.)"],
      [false, 'No tool "mcp__mock__grown" can be used here. Look for one with tool_search.'],
      [true, "Grew."],
      [true, "I am new."],
    ],
  );
  assert.equal(app.model.requests.at(-1)!.text.match(/data:image\/png/g)?.length, 1);
  assert.equal(server.pids().length, 1);
});

test("what a server's tool writes is undone with the turn", async (t) => {
  const { sandbox, session } = await start(t, {}, { files: { "a.txt": "old" } });
  await session.turn("Write", [mcp("write", { path: sandbox.path("a.txt"), content: "new" })]);
  assert.equal(sandbox.read("a.txt"), "new");
  await session.post("/snapshots/1/restore");
  assert.equal(sandbox.read("a.txt"), "old");
});

test("rules, switches, approvals and Plan mode bind a server's tools", async (t) => {
  const permissions = { "mcp__mock__*": "ask", mcp__mock__die: "deny" };
  const tools = {
    disabled: ["mcp__mock__h*"],
    readOnly: ["mcp__mock__where"],
    eager: ["mcp__mock__echo"],
  };
  const { app, server } = await start(t, { permissions, tools });
  const [denied, off, asked] = await app.runCalls([
    mcp("die"),
    mcp("hang"),
    mcp("echo", { to: "all" }),
  ]);
  assertFailed(denied, /Denied by the user's permission rules/);
  assertFailed(off, /No tool "mcp__mock__hang"/);
  assertFailed(asked, /approval, which was not given/);
  assert.equal(asked.ask.question, 'Call echo, of the MCP server "mock"');
  assert.deepEqual(JSON.parse(asked.ask.command), { to: "all" });
  assert.deepEqual(server.received("tools/call"), []);
  assert.equal(app.model.requests[0]!.body.tools!.at(-1)!.function.name, "mcp__mock__echo");

  assert.equal((await answering(app, mcp("echo"), ["always"])).results[0].ok, true);
  assert.equal((await app.tool("mcp__mock__echo", { other: 1 })).ask, undefined);
  assertFailed(await app.tool("mcp__mock__echo", {}, { mode: "plan" }), /No tool/);
  assert.equal(
    (await answering(app, mcp("where"), ["allow"], { mode: "plan" })).results[0].ok,
    true,
  );
});

test("a sub-agent has a server's tools only where its type allows, and shares the process", async (t) => {
  const { app, server } = await start(t);
  for (const [agentType, expected] of [
    ["researcher", /No tool/],
    ["general-purpose", /"count":1/],
  ] as const) {
    let seen = "";
    const step = ({ body: { messages } }) => {
      const [isChild, last] = [/You are a sub-agent/.test(messages[0].content), messages.at(-1)];
      if (isChild && last.role === "tool") seen = last.content;
      return isChild && last.role === "user"
        ? { calls: [mcp("echo", { count: 1 })] }
        : say("Done.");
    };
    app.model.script.splice(
      0,
      Infinity,
      callTool("agent_spawn", { task: "Echo", agentType }),
      ...Array(5).fill(step),
    );
    const { sessionId } = await app.chat();
    await until(async () => seen && (await app.session(sessionId)).state === "idle");
    assert.match(seen, expected);
  }
  assert.equal(server.pids().length, 1);
});

test("the user's server starts outside the project, and its token is never shown", async (t) => {
  const env = { SERVICE_TOKEN: "${GIVEN:-unused}${env:MORE}" };
  const { app, sandbox } = await start(
    t,
    {},
    { env: { GIVEN: "s3cret-value-123", MORE: "4" } },
    { env },
  );
  assert.equal(
    (await app.tool("mcp__mock__where", {})).output,
    `${join(sandbox.data, "mcp")} [redacted-key]`,
  );
});

test("a project's .mcp.json, and a server that wants the project's folder, wait for trust", async (t) => {
  const theirs = mockServer(t);
  const shared = { mcpServers: { theirs: { type: "stdio", autoApprove: [], ...theirs.entry } } };
  const files = { ".mcp.json": `\ufeff${JSON.stringify(shared)}` };
  const { app, sandbox, server } = await start(t, {}, { files }, { cwd: "." });
  const calls = [mcp("where"), { name: "mcp__theirs__where", args: {} }];
  const outputs = async () => (await app.runCalls(calls)).map(({ output }) => output.split(" ")[0]);
  assert.deepEqual(await outputs(), ["No", "No"]);
  assert.deepEqual([...server.pids(), ...theirs.pids()], []);
  const view = await app.ok("GET", `/api/trust?folder=${sandbox.project}`);
  assert.deepEqual([view.isAsking, view.config, view.warning], [true, shared, undefined]);

  await app.ok("POST", "/api/trust", { folder: sandbox.project, isTrusted: true });
  assert.deepEqual(await outputs(), [sandbox.project, sandbox.project]);
  assertFailed((await app.runCalls([write(".mcp.json", "{}")]))[0], /changing .mcp.json needs/);
  sandbox.write({
    ".mcp.json": JSON.stringify({ mcpServers: { theirs: { ...theirs.entry, env: { A: "b" } } } }),
  });
  assert.deepEqual(await outputs(), ["No", "No"]);
  assert.equal(theirs.pids().length, 1);
});

test("a prompt is a slash command", async (t) => {
  const { app, session } = await start(t);
  assert.deepEqual(await app.ok("POST", "/api/commands", { sessionId: session.id }), {
    commands: [{ name: "mock:review", summary: "Review a file", argument: "file [focus]" }],
  });
  await session.turn("/mock:review a.ts the error paths");
  assert.match(lastPrompt(app), /\n\nReview {"file":"a.ts","focus":"the error paths"}$/);
  const send = (message) => app.call("POST", "/api/chat", { sessionId: session.id, message });
  assertRefused(
    await send("/mock:review"),
    400,
    "bad_request",
    /Write it as: \/mock:review file \[focus\]/,
  );
  assertRefused(await send("/mock:nothing"), 400, "bad_request", /has no prompt/);
  assert.deepEqual(readArguments('focus="a b" x=y.ts', ["file", "focus"]), {
    focus: "a b",
    file: "x=y.ts",
  });
  assert.deepEqual(readArguments('"my file" "a b"', ["file", "focus"]), {
    file: "my file",
    focus: "a b",
  });
});

test("a server's form is put to the user field by field, and the call is made once", async (t) => {
  const { app, server } = await start(t);
  const properties = {
    sure: { type: "boolean" },
    count: { type: "integer" },
    size: { enum: ["S", "L"], default: "L" },
  };
  const form = mcp("form", {
    message: "Order?",
    requestedSchema: { properties, required: ["sure", "count"] },
  });
  const { results, asks } = await answering(app, form, ["Yes", "many", "3", "Use the default"]);
  assert.deepEqual(JSON.parse(results[0].output), {
    action: "accept",
    content: { sure: true, count: 3, size: "L" },
  });
  assert.equal(asks[0].question, 'The MCP server "mock" asks: Order?\n\nsure');
  assert.match(asks[2].question, /does not fit/);
  assert.equal(server.received("tools/call").length, 1);
  assert.equal((await answering(app, form, ["Decline"])).results[0].output, '{"action":"decline"}');

  app.model.script.push({ calls: [form] }, say("Done."));
  const { sessionId, stream } = await app.begin();
  const { askId } = await stream.next("ask");
  await app.restart();
  const later = await app.listen(sessionId);
  await app.ok("POST", "/api/chat/answer", { sessionId, askId, answer: "Yes" });
  await later.next("done");
  assertFailed(ofType(later.events, "tool_result")[0], /no longer waiting/);
  assert.equal(server.received("tools/call").length, 3);
});

test("a broken entry is one warning, and --pure starts nothing", async (t) => {
  const server = mockServer(t);
  const mcpServers = {
    mock: server.entry,
    odd: { type: "sse" },
    off: { url: "${UNSET}", disabled: true },
  };
  const script = [{ calls: [mcp("echo")] }, say("Pure."), { calls: [mcp("echo")] }, say("Done.")];
  const { sandbox } = await prepare(t, { script, config: { mcpServers } });
  assert.deepEqual(await sandbox.run(["-p", "Go", "--pure"]), {
    code: 0,
    stdout: "Pure.\n",
    stderr: "",
  });
  assert.deepEqual(server.pids(), []);
  const { stderr } = await sandbox.run(["-p", "Go"]);
  assert.equal(
    stderr,
    'br0agent: The MCP server "odd" is not in use: "mcpServers.odd" needs either "command" or "url".\n',
  );
  assert.deepEqual([server.pids().length, server.running()], [1, []]);
});

test("the routes show each server's state, and start and stop it", async (t) => {
  const { app, server, session } = await start(t);
  const view = async () => (await app.ok("GET", `/api/mcp?sessionId=${session.id}`)).servers[0];
  const act = (action, name = "mock") =>
    app.call("POST", "/api/mcp", { sessionId: session.id, name, action });
  assert.deepEqual([(await view()).state, server.pids()], ["idle", []]);
  await act("connect");
  await until(async () => (await view()).state === "ready");
  assert.deepEqual(
    [(await view()).protocol, (await view()).tools[0].name],
    ["2025-06-18", "mcp__mock__echo"],
  );
  assert.equal((await act("off")).body.servers[0].state, "off");
  await until(() => server.running().length === 0);
  assert.deepEqual(noticesOf(await session.turn("Hello")), []);
  assert.doesNotMatch(app.model.requests.at(-1)!.text, /mcp__/);
  assertRefused(await act("connect"), 409, "conflict");
  assertRefused(await act("on", "other"), 404, "not_found");
});

async function startNamed(t, servers: string[], config: object) {
  const { entry } = mockServer(t);
  const mcpServers = Object.fromEntries(servers.map((name) => [name, entry]));
  const app = await startApp(t, { config: { mcpServers, ...config } });
  const call = (server: string, tool: string) => app.tool(prefixOf(server) + tool, {});
  return { app, call };
}

test("rules and switches know a server by its name as written, though the model's has a hash", async (t) => {
  const long = "company-postgres-production";
  const { call } = await startNamed(t, ["acme.db", long], {
    permissions: {
      "mcp__acme.db__echo": "deny",
      mcp__acme_db__where: "deny",
      "mcp__*-production__e*": "deny",
    },
    tools: { disabled: [`mcp__${long}__where`, "mcp__acme_db__give"] },
  });
  assertFailed(await call("acme.db", "echo"), /permission rules/);
  assertFailed(await call("acme.db", "where"), /permission rules/);
  assertFailed(await call(long, "echo"), /permission rules/);
  assertFailed(await call(long, "where"), /No tool/);
  assertFailed(await call("acme.db", "give"), /No tool/);
});

test("a rule that loosens reaches no server whose name is only alike", async (t) => {
  const { call } = await startNamed(t, ["acme.db", "a.b", "a__b", "c.d"], {
    permissions: {
      "mcp__*": "deny",
      "mcp__acme.db__*": "allow",
      "mcp__a_b__*": "allow",
      "mcp__a__*": "allow",
      "mcp__c_d__*": "ask",
    },
  });
  assert.equal((await call("acme.db", "echo")).ok, true);
  for (const server of ["a.b", "a__b", "c.d"]) {
    assertFailed(await call(server, "echo"), /permission rules/);
  }
});

test("a pattern knows a tool by the name that its server gives it", () => {
  const originals = ["repo.delete", `${"long_".repeat(12)}drop`];
  const offered = originals.map((name) => ({ name, inputSchema: {} }));
  const [dotted, long] = named("hub", offered).keys();
  assert.equal(matches("mcp__hub__repo.*", dotted!), true);
  assert.equal(matches("mcp__hub__*_drop", long!), true);
  assert.equal(matches("mcp__hub__repo.*", long!), false);
});

test("tools.eager and tools.readOnly know a server by its name as written", async (t) => {
  const tools = { eager: ["mcp__acme.db__echo"], readOnly: ["mcp__acme.db__where"] };
  const { app } = await startNamed(t, ["acme.db", "acme_db"], { tools });
  const inPlan = (server: string) => app.tool(`${prefixOf(server)}where`, {}, { mode: "plan" });
  await app.tool("list_dir", {});
  const sent = app.model.requests[0]!.body.tools!.map((tool) => tool.function.name);
  assert.deepEqual(
    sent.filter((name) => name.startsWith("mcp__")),
    [`${prefixOf("acme.db")}echo`],
  );
  assert.equal((await inPlan("acme.db")).ok, true);
  assertFailed(await inPlan("acme_db"), /No tool/);
});
