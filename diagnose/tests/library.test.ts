import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { prepare } from "../harness/app.ts";
import { mockServer } from "../harness/mcp.ts";
import { isRunning, writeFiles } from "../harness/sandbox.ts";
import { FOREVER, POSIX_ONLY, ROOT, test } from "../harness/test.ts";
import { callTool, say, shell } from "../model/replies.ts";

const exampleIn = (page: string) =>
  /```js\n([^]*?)```/.exec(readFileSync(join(ROOT, "docs", page), "utf8"))![1]!;

/** Runs a module that has `createAgent` and `collect`, and gives what it prints. It must end by itself. */
async function runProgram(sandbox, body: string) {
  const source = `
    import { createAgent } from ${JSON.stringify(join(ROOT, "index.js"))};
    const print = (value) => console.log(JSON.stringify(value));
    async function collect(run) { const all = []; for await (const event of run) all.push(event); return all; }
    ${body}`;
  const { code, stdout, stderr } = await sandbox.run(["--input-type=module", "-e", source], {
    command: [process.execPath],
  });
  assert.deepEqual([code, stderr], [0, ""]);
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test(
  "the docs' plugin and library examples run, and type-check, against the packed package",
  async (t) => {
    const files = {
      "house-rules.mjs": exampleIn("plugins.md"),
      "agent.mjs": exampleIn("library.md"),
      "a.txt": "one two",
    };
    const { sandbox, model } = await prepare(t, { files });
    const installed = sandbox.path("node_modules/br0agent");
    mkdirSync(installed, { recursive: true });
    const pack = [
      "pack",
      ROOT,
      "--ignore-scripts",
      "--offline",
      "--no-update-notifier",
      "--silent",
    ];
    const tarball = execFileSync("npm", pack, {
      cwd: sandbox.temporary,
      env: sandbox.env,
      encoding: "utf8",
    }).trim();
    execFileSync("tar", [
      "-xzf",
      join(sandbox.temporary, tarball),
      "-C",
      installed,
      "--strip-components=1",
    ]);
    const node = (...args: string[]) => sandbox.run(args, { command: [process.execPath] });
    const results = () =>
      model.requests
        .at(-1)!
        .body.messages.filter(({ role }) => role === "tool")
        .map(({ content }) => content);

    model.script.push(callTool("release_date", {}), say("Nothing."));
    assert.deepEqual(await node("agent.mjs"), { code: 0, stdout: "Nothing.", stderr: "" });
    assert.deepEqual(results(), ["Friday"]);
    assert.deepEqual(
      model.requests[0]!.body.tools!.map((tool) => tool.function.name),
      ["read_file", "grep", "release_date"],
    );

    await node(join(installed, "server.js"), "plugin", "add", "./house-rules.mjs");
    model.script.push(
      { calls: [{ name: "word_count", args: { path: "a.txt" } }, shell("echo npm publish")] },
      say("Done."),
    );
    assert.equal(
      (await node(join(installed, "server.js"), "-p", "/proofread a.txt")).stdout,
      "Done.\n",
    );
    assert.deepEqual(results(), [
      "2 words",
      "Not run: the plugin house-rules has vetoed it. Releases are made by CI.",
    ]);
    assert.match(model.requests.at(-1)!.text, /Correct the spelling in a.txt/);

    assert.equal(
      (await node("-p", 'Object.keys(require("br0agent")).join()')).stdout,
      "createAgent\n",
    );
    sandbox.write({
      "wrong.mjs": 'import { createAgent } from "br0agent";\ncreateAgent({ cwd: 1 });',
    });
    const flags =
      `--noEmit --strict --checkJs --module nodenext --skipLibCheck --types node --typeRoots`.split(
        " ",
      );
    const compiler = [
      join(ROOT, "node_modules/.bin/tsc"),
      ...flags,
      join(ROOT, "node_modules/@types"),
    ];
    const { stdout } = await sandbox.run(["agent.mjs", "house-rules.mjs", "wrong.mjs"], {
      command: compiler,
    });
    assert.match(stdout, /^wrong.mjs\(2,15\): error TS2322[^\n]*\n$/);
  },
  POSIX_ONLY,
);

test(
  "runs continue one session with a profile of their own, and onAsk answers",
  async (t) => {
    const script = [
      callTool("ask_user", { question: "Which?" }),
      { calls: [shell("echo ran")] },
      say("One."),
      say("Two."),
    ];
    const { sandbox, model } = await prepare(t, {
      script,
      config: { permissions: { run_command: "ask" }, agent: { titleTimeoutMs: 0 } },
    });
    const [first, second] = await runProgram(
      sandbox,
      `
    const model = { "model-id": "own", baseUrl: "${model.baseUrl}" };
    const agent = createAgent({ model, onAsk: async ({ kind }) => (kind === "approval" ? "allow" : "Blue") });
    for (const events of await Promise.all([collect(agent.run("1")), collect(agent.run("2"))])) print(events);
    await agent.close();`,
    );
    const outputs = first.filter(({ type }) => type === "tool_result").map(({ output }) => output);
    assert.deepEqual(outputs, ["The user answered: Blue", "ran\n[exit 0]"]);
    assert.deepEqual(
      [first.at(-1).reason, second.at(-1).reason, second[0].text],
      ["normal", "normal", "2"],
    );
    assert.equal(first.at(-1).sessionId, second[0].sessionId);
    assert.match(model.requests.at(-1)!.text, /One\.[^]*"model":"own"/);
  },
  POSIX_ONLY,
);

test("cancel, leaving the loop and a failing onAsk each stop the run", async (t) => {
  const stalled = { text: "Thinking", pause: FOREVER };
  const script = [
    stalled,
    stalled,
    callTool("ask_user", { question: "Which?" }),
    say("Still here."),
  ];
  const { sandbox } = await prepare(t, { script, config: { agent: { titleTimeoutMs: 0 } } });
  const printed = await runProgram(
    sandbox,
    `
    const agent = createAgent({ onAsk() { throw new Error("no idea"); } });
    for await (const event of agent.run("1")) {
      if (event.type === "token") await agent.cancel();
      if (event.type === "done") print(event.reason);
    }
    for await (const event of agent.run("2")) if (event.type === "token") break;
    await collect(agent.run("3")).catch((error) => print(error.message));
    const [dropped] = await Promise.all([collect(agent.run("Never")), agent.cancel()]);
    print(dropped);
    print((await collect(agent.run("4"))).at(-1).reason);
    await agent.close();
    await collect(agent.run("5")).catch((error) => print(error.message));`,
  );
  assert.deepEqual(printed, ["cancelled", "no idea", [], "normal", "This agent has been closed."]);
});

test(
  "closing one agent ends its own processes, and not another's",
  async (t) => {
    const job = (name) => [
      callTool("bg_start", { command: `echo $$ > ${name}; exec sleep 600` }),
      say("Started."),
    ];
    const { sandbox } = await prepare(t, {
      script: [...job("a"), ...job("b"), callTool("bg_status", {}), say("Seen.")],
    });
    const [status] = await runProgram(
      sandbox,
      `
    const [first, second] = [createAgent(), createAgent()];
    for (const agent of [first, second]) await collect(agent.run("Start"));
    await first.close();
    print((await collect(second.run("Look"))).find(({ type }) => type === "tool_result").output);
    await second.close();`,
    );
    assert.match(status, /running/);
    assert.deepEqual(
      [isRunning(await sandbox.pidIn("a")), isRunning(await sandbox.pidIn("b"))],
      [false, false],
    );
  },
  POSIX_ONLY,
);

test("with a plugin loaded, the program's own uncaught error still ends it, and is shown as its own", async (t) => {
  const { sandbox } = await prepare(t, { script: [say("Hi.")], config: { plugins: ["p.mjs"] } });
  writeFiles(sandbox.data, { "p.mjs": "export default {};" });
  const source = `(async () => {
    for await (const _ of require(${JSON.stringify(ROOT)}).createAgent().run("Go"));
    throw new Error("mine");
  })()`;
  const { code, stderr } = await sandbox.run(["-e", source], { command: [process.execPath] });
  assert.deepEqual([code, stderr.split("\n")[0]], [1, "Error: mine"]);
});

test("bad options are refused by name", async (t) => {
  const { sandbox } = await prepare(t);
  const printed = await runProgram(
    sandbox,
    `
    const tool = { name: "grep", description: "", run() {} };
    for (const options of [{ cwdd: "." }, { tools: [{ name: "a" }] }, { tools: [tool] }, { model: "other" }, { cwd: "gone" }, { tools: ["read_fil"] }]) {
      try { await collect(createAgent(options).run("Go")); } catch (error) { print(error.message); }
    }`,
  );
  const expected = [
    /"cwdd" is not an option/,
    /"tools\[0\].description" is required/,
    /a tool "grep"/,
    /no model "other"/,
    /gone/,
    /no tool "read_fil"; did you mean "read_file"/,
  ];
  for (const [index, pattern] of expected.entries()) assert.match(printed[index], pattern);
});

test("a mistyped MCP tool or server is refused, and a server that is down is not", async (t) => {
  const server = mockServer(t);
  const mcpServers = { mock: server.entry, down: { command: "no-such-program" } };
  const { sandbox } = await prepare(t, { config: { mcpServers }, otherwise: say("Done.") });
  const printed = await runProgram(
    sandbox,
    `
    for (const name of ["mcp__mock__ecoh", "mcp__mokc__echo", "mcp__mock__echo", "mcp__down__any"]) {
      const agent = createAgent({ tools: [name] });
      print(await collect(agent.run("Go")).then((events) => events.at(-1).reason, (error) => error.message));
      await agent.close();
    }`,
  );
  assert.match(printed[0], /no tool "mcp__mock__ecoh"; did you mean "mcp__mock__echo"/);
  assert.match(printed[1], /no tool "mcp__mokc__echo"/);
  assert.deepEqual([printed.slice(2), server.pids().length], [["normal", "normal"], 2]);
  assert.deepEqual(server.running(), []);
});

test("the tools list knows an MCP server by its name as written", async (t) => {
  const config = { mcpServers: { "acme.db": mockServer(t).entry } };
  const { sandbox, model } = await prepare(t, { config, script: [say("Done.")] });
  await runProgram(
    sandbox,
    `const agent = await createAgent({ tools: ["mcp__acme.db__echo"] });
     for await (const event of agent.run("Go"));
     await agent.close();
     console.log("{}");`,
  );
  assert.match(model.requests[0]!.text, /mcp__acme_db-\w+__echo/);
});

test("an error that the program does not catch is printed without pages of our code", async (t) => {
  const { sandbox } = await prepare(t);
  const program = `require(${JSON.stringify(ROOT)}).createAgent({ modle: "m" })`;
  const { stderr } = await sandbox.run([], { command: [process.execPath, "-e", program] });
  assert.match(stderr, /TypeError: createAgent: "modle" is not an option/);
  assert.ok(stderr.length < 5000, `${stderr.length} characters`);
});
