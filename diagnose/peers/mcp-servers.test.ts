import assert from "node:assert/strict";
import { join } from "node:path";
import { assertFailed, startApp } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { answering } from "../harness/mcp.ts";
import { lastPrompt } from "../harness/prompts.ts";
import { freePort, Sandbox } from "../harness/sandbox.ts";
import { ROOT, test, until } from "../harness/test.ts";
import { startSession } from "../harness/undo.ts";

const PEERS = join(ROOT, "diagnose/peers");
const official = (name) => join(PEERS, "node_modules/@modelcontextprotocol", name, "dist/index.js");
const EVERYTHING = official("server-everything");
const STATELESS = join(PEERS, "mcp/stateless.mjs");
const onStdio = (...args: string[]) => ({ command: process.execPath, args });
const call = (tool: string, args = {}) => ({ name: `mcp__real__${tool}`, args });

async function overHttp(t, argsFor: (port: string) => string[]) {
  const port = String(await freePort());
  const { output } = new Sandbox(t).launch(argsFor(port), {
    command: [process.execPath],
    env: { PORT: port },
  });
  await until(() => /listening/.test(output.stderr));
  return { url: `http://127.0.0.1:${port}/mcp` };
}

async function protocolOf(app) {
  return (await app.ok("GET", "/api/mcp")).servers[0].protocol;
}

const everything = {
  stdio: async () => onStdio(EVERYTHING, "stdio"),
  HTTP: (t) =>
    overHttp(t, () => ["--require", join(PEERS, "mcp/loopback.cjs"), EVERYTHING, "streamableHttp"]),
};

for (const [transport, start] of Object.entries(everything)) {
  test(`server-everything over ${transport}: tools, progress, resources, forms and prompts`, async (t) => {
    const config = { mcpServers: { real: await start(t) } };
    const { app, session } = await startSession(t, {
      config,
      profile: { vision: true, contextLength: 200_000 },
    });
    const { results, events } = await session.turn("Try it", [
      { name: "tool_search", args: { query: "sum of two numbers" } },
      call("get-sum", { a: 2, b: "3" }),
      call("get-tiny-image"),
      call("get-structured-content", { location: "Chicago" }),
      call("trigger-long-running-operation", { duration: 0.4, steps: 2 }),
      call("list_resources"),
      call("read_resource", { uri: "demo://resource/dynamic/text/1" }),
      call("get-sum", { a: 2 }),
      call("get-sum", { a: 2, b: "many" }),
    ]);
    const [found, sum, image, weather, slow, resources, resource, ...wrong] = results;
    assert.equal(JSON.parse(found.output.split("\n")[0]).name, "mcp__real__get-sum");
    assert.match(sum.output, /is 5/);
    assert.match(image.output, /\[image\/png, /);
    assert.match(app.model.requests.at(-1)!.text, /data:image\/png;base64,iVBOR/);
    assert.equal(typeof JSON.parse(weather.output).temperature, "number");
    assert.match(slow.output, /completed/);
    assert.equal(ofType(events, "tool_output")[0].text, "1/2\n");
    assert.match(
      resources.output,
      /demo:\/\/resource\/static[^]*demo:\/\/resource\/dynamic\/text\/\{/,
    );
    assert.match(resource.output, /Resource 1: /);
    assertFailed(wrong[0], /"b" is required/);
    assertFailed(wrong[1], /expected number/i);

    const declined = await answering(app, call("trigger-elicitation-request"), ["Ada", "Decline"]);
    assert.match(declined.results[0].output, /declined/);
    await session.turn("/real:args-prompt Oslo");
    assert.match(lastPrompt(app), /weather in Oslo/);
    assert.equal(await protocolOf(app), "2025-11-25");
  });
}

test("server-filesystem edits the project, and undo takes that back", async (t) => {
  const config = { mcpServers: { real: onStdio(official("server-filesystem"), ".") } };
  const { app, sandbox, session } = await startSession(t, { config, files: { "a.txt": "one\n" } });
  await app.ok("POST", "/api/trust", { folder: sandbox.project, isTrusted: true });
  const before = sandbox.tree();
  const { results } = await session.turn("Edit", [
    call("read_text_file", { path: "a.txt" }),
    call("edit_file", { path: "a.txt", edits: [{ oldText: "one", newText: "two" }] }),
    call("write_file", { path: "b.txt", content: "new" }),
    call("write_file", { path: join(sandbox.home, "c.txt"), content: "no" }),
  ]);
  assert.equal(results[0].output, "one\n");
  assertFailed(results[3], /Access denied/);
  assert.deepEqual([sandbox.read("a.txt"), sandbox.read("b.txt")], ["two\n", "new"]);
  await session.post("/snapshots/1/restore");
  assert.deepEqual(sandbox.tree(), before);
});

const stateless = {
  stdio: async () => onStdio(STATELESS),
  HTTP: (t) => overHttp(t, (port) => [STATELESS, port]),
};

for (const [transport, start] of Object.entries(stateless)) {
  test(`a server that speaks only 2026-07-28, over ${transport}`, async (t) => {
    const app = await startApp(t, {
      config: { mcpServers: { real: await start(t) }, agent: { titleTimeoutMs: 0 } },
    });
    assert.equal((await app.tool("mcp__real__greet", { city: " 北京" })).output, "Hello,  北京.");
    assert.equal(await protocolOf(app), "2026-07-28");
    assert.equal(
      (await answering(app, call("deploy"), ["No"])).results[0].output,
      "Confirmed: false",
    );
    assert.equal((await app.tool("mcp__real__grow", {})).output, "Grew.");
    await until(async () => (await app.tool("mcp__real__grown", {})).ok);
  });
}
