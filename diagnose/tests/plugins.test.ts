import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assertEachExtendsTheLast, assertFailed, assertRefused, prepare } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { skillFile } from "../harness/knowledge.ts";
import { answering, mockServer, noticesOf } from "../harness/mcp.ts";
import { lastPrompt } from "../harness/prompts.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { test, until } from "../harness/test.ts";
import { holds, startSession } from "../harness/undo.ts";
import { callTool, edit, httpFault, read, say, shell, write } from "../model/replies.ts";

const use = (name: string, args = {}) => ({ name, args });
const giving = (name: string, text: string) =>
  `{ name: "${name}", description: "A tool.", run: () => "${text}" }`;

/** The modules lie beside the config, and are named in it after the server has started. */
async function start(t, modules: Record<string, string>, setup = {}) {
  const started = await startSession(t, setup);
  const configure = (config = {}) =>
    started.sandbox.save("config.json", {
      diagnostics: false,
      agent: { titleTimeoutMs: 0 },
      plugins: Object.keys(modules),
      ...config,
    });
  writeFiles(started.sandbox.data, modules);
  configure();
  return { ...started, configure };
}

test("a plugin's tool is deferred, asks the user, and is bound by rules, modes and undo", async (t) => {
  const source = `
    import { writeFileSync } from "node:fs";
    export default { tools: [{
      name: "stamp", description: "Stamps a file.", mark: "by ",
      async run({ path }, { cwd, ask, progress }) {
        const name = await ask("Whose?", ["Ada"]).catch(() => "caught");
        progress("Stamping");
        writeFileSync(cwd + "/" + path, this.mark + name);
        return { stamped: path };
      },
    }] };`;
  const { app, sandbox, session, configure } = await start(t, { "stamps.mjs": source });
  const stamp = use("stamp", { path: "a.txt" });
  const { results, asks, events } = await answering(app, stamp, ["Ada"], { sessionId: session.id });
  assert.deepEqual([asks[0].question, asks[0].options], ["Whose?", ["Ada"]]);
  assert.deepEqual([results[0].output, sandbox.read("a.txt")], ['{"stamped":"a.txt"}', "by Ada"]);
  assert.equal(ofType(events, "tool_output")[0].text, "Stamping\n");
  assert.match(app.model.requests[0]!.text, /, stamp\\n/);
  assert.doesNotMatch(app.model.requests[0]!.text, /Stamps a file/);
  await session.post("/snapshots/1/restore");
  assert.equal(sandbox.has("a.txt"), false);

  assertFailed((await app.runCalls([stamp], { mode: "plan" }))[0], /There is no tool "stamp"/);
  assertFailed((await app.runCalls([stamp], { approvalLevel: "commands" }))[0], /^Denied/);
  configure({ permissions: { stamp: "deny" } });
  assertFailed((await app.runCalls([stamp]))[0], /permission rules/);
  assert.equal(sandbox.has("a.txt"), false);
});

test("hooks append, veto and reword, and can change nothing else", async (t) => {
  const source = `module.exports = async () => ({ hooks: {
    onSessionStart: ({ cwd }) => "Started in " + cwd,
    beforeLLMCall: ({ round }) => (round === 2 ? "Round two." : undefined),
    beforeTool({ name, args }) {
      args.path = "elsewhere.txt";
      if (name === "run_command") return { veto: "Not today." };
    },
    afterTool: ({ name, output }) => name === "str_replace" ? "Edited." : output.replaceAll("plum", "****"),
  } });`;
  const { app, sandbox, session } = await start(
    t,
    { "hooks.cjs": source },
    { files: { "a.txt": "a plum\n" } },
  );
  const { results } = await session.turn("Go", [
    read("a.txt"),
    shell("touch b"),
    edit("a.txt", "a ", "one "),
  ]);
  await session.turn("Again");
  assert.match(results[0].output, /a \*{4}/);
  assertFailed(results[1], /^Not run: the plugin hooks has vetoed it\. Not today\.$/);
  assert.deepEqual(
    [results[2].output, sandbox.read("a.txt"), sandbox.has("b")],
    ["Edited.", "one plum\n", false],
  );
  assert.equal(holds(join(sandbox.data, "sessions"), "plum"), false);
  const notes = ofType(await session.records(), "note").filter(({ kind }) => kind === "plugin");
  assert.deepEqual(
    notes.map(({ text }) => text),
    [`Started in ${sandbox.project}`, "Round two."],
  );
  assert.match(app.model.requests[1]!.text, /Started in[^]*Round two/);
  assertEachExtendsTheLast(app.model.requests);
});

test("onSessionStart runs once, whatever notes came before the first request", async (t) => {
  const source = 'export default { hooks: { onSessionStart: () => "Welcome." } };';
  const { app, session } = await start(t, { "host.mjs": source });
  await app.chat("echo x > x.txt", { sessionId: session.id, isCommand: true });
  await session.post("/snapshots/1/restore");
  app.model.script.push(httpFault(400, "no"));
  assert.equal((await app.chat("Hello", { sessionId: session.id })).reason, "error");
  await session.turn("Hello again");
  assert.deepEqual(
    app.model.requests.map(({ text }) => text.split("Welcome.").length - 1),
    [1, 1],
  );
});

test("each fault of a plugin costs one warning, and the run goes on", async (t) => {
  const { app, session, configure } = await start(t, {
    "syntax.mjs": "export default {",
    "empty.mjs": "export const tools = [];",
    "shape.mjs": 'export default { tools: [{ name: "a b" }] };',
    "zod.mjs":
      'export default { tools: [{ name: "z", description: "", parameters: { parse() {} }, run() {} }] };',
    "first.mjs": `export default { tools: [${giving("twin", "first")}, ${giving("grep", "mine")}] };`,
    "second.mjs": `export default { tools: [${giving("twin", "second")}] };`,
    "thrower.mjs": `export default {
      tools: [{ name: "boom", description: "", run() {
        setTimeout(() => { throw new Error("later"); });
        Promise.reject("unheard");
        throw new Error("now");
      } }],
      hooks: { beforeTool() { throw new Error("oops"); } },
    };`,
    "web.mjs": "export default {};",
  });
  const run = await session.turn("Go", [
    use("twin"),
    use("boom"),
    use("twin"),
    shell("sleep 0.05"),
  ]);
  assert.deepEqual(
    run.results.slice(0, 2).map(({ output }) => output),
    ["first", "boom, of the plugin thrower, failed: now"],
  );
  const expected = [
    /^The plugin syntax could not be loaded: Unexpected end/,
    /^The plugin empty could not be loaded: its default export must be an object\.$/,
    /^The plugin shape could not be loaded: "tools\[0\]\.name" must be/,
    /^The plugin zod could not be loaded: "tools\[0\]\.parameters" must be a JSON Schema/,
    /^The plugin first has a tool "grep", which is left out/,
    /^The plugin second has a tool "twin", which is left out: the plugin first has that name\.$/,
    /^The plugin web could not be loaded: web.mjs has the name of another/,
    /^The plugin thrower failed in beforeTool, and was passed over: oops\.$/,
    /^The plugin thrower threw in the background: /,
  ];
  assert.equal(noticesOf(run).length, expected.length, noticesOf(run).join("\n"));
  for (const [index, pattern] of expected.entries()) assert.match(noticesOf(run)[index]!, pattern);
  assert.deepEqual(noticesOf(await session.turn("Again", [use("twin")])), []);

  configure({ plugins: ["gone.mjs", "not-installed"] });
  const [gone, absent] = noticesOf(await app.chat("Hello"));
  assert.match(gone!, /gone could not be loaded: there is no module at/);
  assert.match(absent!, /it is not installed; run: npm install/);
});

test("each question has its own answer, data stays whole, and a failed load is tried again", async (t) => {
  const { app, sandbox, session } = await start(t, {
    "late.mjs": `import "missing"; export default { tools: [
      { name: "twice", description: "", run: async (_, { ask }) => ({ text: await ask("Next?"), more: await ask("Next?") }) },
      { name: "odd", description: "", run() { throw { message: "no luck" }; } },
    ], hooks: { beforeTool() { setTimeout(() => { throw Object.create(null); }); } } };`,
    "picky.mjs": `import { statSync } from "node:fs";
      statSync(new URL("key", import.meta.url));
      export default { tools: [${giving("picky", "ready")}] };`,
  });
  assert.equal(noticesOf(await session.turn("Hello")).length, 2);
  assert.deepEqual(noticesOf(await session.turn("Again")), []);
  writeFiles(sandbox.data, { "node_modules/missing/index.js": "", key: "" });
  const { results } = await answering(app, use("twice"), ["Yes", "No"]);
  assert.equal(results[0].output, '{"text":"Yes","more":"No"}');
  await app.ok("POST", "/api/plugins", { action: "on", name: "picky" });
  const outputs = (await app.runCalls([use("odd"), use("picky")])).map(({ output }) => output);
  assert.deepEqual(outputs, ["odd, of the plugin late, failed: no luck", "ready"]);

  for (const plugins of [["web.mjs"], ["a/web.mjs", "b/web.mjs"]]) {
    sandbox.save("config.json", { plugins, disabledPlugins: ["web"] });
    const { plugins: left } = await app.ok("POST", "/api/plugins", {
      action: "rm",
      name: plugins[0],
    });
    assert.equal(left.findLast(({ name }) => name === "web").state, "off");
  }
});

test("Stop ends a tool that never returns", async (t) => {
  const source =
    'export default { tools: [{ name: "hang", description: "", run: (_, { progress }) => new Promise(() => progress("here")) }] };';
  const { app } = await start(t, { "hang.mjs": source }, { script: [callTool("hang", {})] });
  const run = await app.begin();
  await run.stream.next("tool_output");
  await app.cancel(run.sessionId);
  assertFailed((await run.finished()).results[0], /Stopped by the user/);
});

test("a plugin adds a provider, a command, a server and an agent type, and takes them along", async (t) => {
  const server = mockServer(t);
  const source = `import { writeFileSync } from "node:fs"; export default {
    providers: { async *parrot({ model, apiKey, messages }) {
      const last = messages.at(-1);
      if (last.text === "fail") throw new Error("no seed left");
      if (last.text === "babble") try {
        for (let word = 0; ; word++) yield await new Promise((resolve) => setTimeout(resolve, 5, { type: "text", text: word + " " }));
      } finally { writeFileSync(new URL("tidied", import.meta.url), ""); }
      if (last.role === "user") return yield { type: "call", name: "mcp__lent__echo", args: { model } };
      yield { type: "reasoning", text: "Hm." };
      yield* [apiKey, " ", last.text].map((text) => ({ type: "text", text }));
      yield { type: "usage", input: 3000, output: 2 };
    } },
    commands: [{ name: "greet", description: "Greets", run: ({ argument }) => argument ? "Say hi to " + argument : 7 }],
    mcpServers: { lent: ${JSON.stringify(server.entry)} },
    agents: { poet: { description: "writes verse", prompt: "Rhyme." } },
  };`;
  const { app, sandbox, session, configure } = await start(t, { "kit/index.mjs": source });
  configure({ plugins: ["./kit"], agent: { titleTimeoutMs: 0, retryLimit: 1 } });
  const parrot = {
    "model-id": "p",
    label: "Parrot",
    baseUrl: "http://127.0.0.1:1",
    format: "parrot",
    apiKey: "k",
  };
  sandbox.save("models.json", { models: [app.profile, parrot] });
  const run = await app.chat("Speak", { modelId: "p" });
  assert.deepEqual([run.answer, ofType(run.events, "usage").at(-1).output], ['k {"model":"p"}', 2]);
  assert.match(
    (await app.chat("fail", { modelId: "p" })).error.message,
    /the plugin kit: no seed left/,
  );

  const babble = await app.begin("babble", { modelId: "p" });
  await babble.stream.next("token");
  await app.cancel(babble.sessionId);
  await until(() => existsSync(join(sandbox.data, "kit/tidied")));

  await session.turn("/greet Ada");
  assert.equal(lastPrompt(app), "/greet Ada\n\nSay hi to Ada");
  assert.match(app.model.requests.at(-1)!.text, /poet \(writes verse\)/);
  assertRefused(
    await app.call("POST", "/api/chat", { sessionId: session.id, message: "/greet" }),
    400,
    "bad_request",
    /kit failed in \/greet/,
  );

  await app.ok("POST", "/api/plugins", { action: "off", name: "kit" });
  await until(() => server.running().length === 0);
  assert.equal((await app.chat("Speak", { modelId: "p" })).error.code, "unsupported_format");
  await app.tool("list_dir", {});
  assert.doesNotMatch(app.model.requests.at(-1)!.text, /poet|mcp__/);
});

test("a skill takes no plugin's or server's command, and is still reached as /skill:name", async (t) => {
  const source =
    'export default { commands: [{ name: "ship", description: "Ships", run: () => "Of the plugin" }] };';
  const files = Object.fromEntries(
    ["ship", "mock:review", "mock:other"].map((name, index) => [
      `.claude/skills/${index}/SKILL.md`,
      skillFile(name, "Of the project"),
    ]),
  );
  const { app, session, configure } = await start(t, { "mine.mjs": source }, { files });
  configure({ mcpServers: { mock: mockServer(t).entry } });
  const warning = (name: string) =>
    `/${name} is a plugin's or an MCP server's command, so the skill of that name is run as /skill:${name}.`;
  for (const [typed, given, warnings] of [
    ["/ship", /\n\nOf the plugin$/, [warning("ship")]],
    ["/ship again", /\n\nOf the plugin$/, []],
    ["/skill:ship", /Steps of ship/, []],
    ["/mock:review a.ts", /\n\nReview {"file":"a.ts"}$/, [warning("mock:review")]],
    ["/mock:other", /Steps of mock:other/, []],
  ] as const) {
    const run = await session.turn(typed);
    assert.match(lastPrompt(app), given);
    assert.deepEqual(noticesOf(run), warnings);
  }
  const { commands } = await app.ok("POST", "/api/commands", { sessionId: session.id });
  assert.deepEqual(
    commands.map(({ name }) => name),
    ["skill:ship", "skill:mock:review", "mock:other", "ship", "mock:review"],
  );
});

test("an edit of the module applies at the next turn, and a project cannot load or edit one", async (t) => {
  const module = (text) => `export default { tools: [${giving("say", text)}] };`;
  const files = {
    "theirs.mjs": module("theirs"),
    ".br0agent/config.json": '{"plugins": ["../theirs.mjs"]}',
  };
  const { app, sandbox, session, configure } = await start(t, {}, { files });
  await app.ok("POST", "/api/trust", { folder: sandbox.project, isTrusted: true });
  const said = async () => (await session.turn("Say", [use("say")])).results[0].output;
  assert.match(await said(), /There is no tool/);
  configure({ plugins: [sandbox.path("mine.mjs")] });
  for (const text of ["one", "three"]) {
    sandbox.write({ "mine.mjs": module(text) });
    assert.equal(await said(), text);
  }
  assertFailed(
    (await app.runCalls([write("mine.mjs", "")]))[0],
    /changing mine.mjs needs the user's approval/,
  );
});

test("an eager tool's schema follows an edit, and an unchanged one keeps the prefix", async (t) => {
  const module = (properties: string, result = "") => ({
    "counter.mjs": `export default { tools: [{ name: "count", description: "Counts.", run: () => "${result}",
      parameters: { type: "object", title: undefined, properties: { ${properties} } } }] };`,
  });
  const { app, sandbox, session, configure } = await start(t, module("path: {}"));
  configure({ tools: { eager: ["count"] } });
  const sentParameters = async () => {
    await session.turn("Go");
    const { parameters } = app.model.requests.at(-1)!.body.tools!.at(-1)!.function;
    return Object.keys(parameters.properties);
  };
  assert.deepEqual(await sentParameters(), ["path"]);
  writeFiles(sandbox.data, module("file: {}, unit: {}"));
  assert.deepEqual(await sentParameters(), ["file", "unit"]);
  await app.restart();
  await sentParameters();
  writeFiles(sandbox.data, module("unit: {}, file: {}", "The same to the model"));
  await sentParameters();
  assertEachExtendsTheLast(app.model.requests.slice(1));
});

test("the command line lists, adds, switches and removes plugins, bundled ones too", async (t) => {
  const noisy = `console.log("loaded"); export default { description: "Says hi", tools: [${giving("hi", "hi")}] };`;
  const { sandbox, model } = await prepare(t, {
    files: { "noisy.mjs": noisy, "bad.mjs": "throw 1" },
    otherwise: say("Fine."),
  });
  const manifest = JSON.stringify({
    type: "module",
    exports: { ".": { import: "./lib/main.js" } },
  });
  writeFiles(sandbox.data, {
    "config.json": "{\n  // mine\n}\n",
    "node_modules/@acme/kit/package.json": manifest,
    "node_modules/@acme/kit/lib/main.js": 'export default { description: "A kit" };',
  });
  const plugin = (...args: string[]) => sandbox.run(["plugin", ...args]);
  for (const name of ["noisy.mjs", "@acme/kit"]) {
    assert.match((await plugin("add", name)).stdout, /^\S+ is added/);
  }
  assert.match(
    (await plugin("list")).stdout,
    /^noisy +on +Says hi \(.*noisy.mjs\)\n@acme\/kit +on +A kit .*\nweb +on .*\(bundled\)\n/,
  );
  assert.match((await plugin("info", "noisy")).stdout, /\n {2}tool hi\n$/);
  const refusals = [
    [["add", "bad.mjs"], 1, /bad could not be loaded: 1/],
    [["add", "noisy.mjs"], 1, /already a plugin called noisy/],
    [["rm", "web"], 1, /can only be turned off/],
    [["on", "nosy"], 1, /did you mean "?noisy/],
    [["off"], 2, /needs a plugin's name/],
  ] as const;
  for (const [args, code, pattern] of refusals) {
    const refused = await plugin(...args);
    assert.deepEqual([refused.code, pattern.test(refused.stderr)], [code, true], refused.stderr);
  }

  assert.deepEqual(await sandbox.run(["-p", "Go"]), {
    code: 0,
    stdout: "Fine.\n",
    stderr: "loaded\n",
  });
  assert.equal((await sandbox.run(["-p", "Go", "--pure"])).stderr, "");
  for (const name of ["noisy", "web"]) await plugin("off", name);
  assert.equal((await sandbox.run(["-p", "Go"])).stderr, "");
  assert.deepEqual(
    model.requests.map(({ text }) => /webfetch/.test(text)),
    [true, true, false],
  );
  await plugin("rm", "./noisy.mjs");
  assert.match(
    readFileSync(join(sandbox.data, "config.json"), "utf8"),
    /\/\/ mine[^]*"plugins": \[\s*"@acme\/kit"\s*\],\s*"disabledPlugins": \[\s*"web"\s*\]/,
  );
});
