// The official runner is the server, and judges what the real br0agent sends it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { startApp } from "../harness/app.ts";
import { answering } from "../harness/mcp.ts";
import { Sandbox } from "../harness/sandbox.ts";
import { needs, ROOT, test, until } from "../harness/test.ts";
import { say } from "../model/replies.ts";

const PEERS = join(ROOT, "diagnose/peers");
const RUNNER = join(PEERS, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const NODE =
  process.env.NODE_22 ?? (Number.parseInt(process.versions.node) >= 22 && process.execPath);
const NEEDS_NODE = needs(NODE, "Node 22, as NODE_22,");

const call = (tool: string, args = {}) => ({ name: `mcp__peer__${tool}`, args });
const search = (app, query: string) => app.tool("tool_search", { query });

async function callAll(app) {
  await search(app, "mcp__peer__*");
  const [{ tools, commands }] = (await app.ok("GET", "/api/mcp")).servers;
  const args = { a: 2, b: 3, region: "north", uri: "file:///a.txt" };
  if (tools.length > 0) await app.runCalls(tools.map(({ name }) => ({ name, args })));
  return commands;
}

const DRIVERS = {
  initialize: callAll,
  tools_call: callAll,
  "sse-retry": callAll,
  "request-metadata": callAll,
  "http-invalid-tool-headers": callAll,
  "json-schema-ref-no-deref": (app) => search(app, "mcp__peer__*"),
  "elicitation-sep1034-client-defaults": (app) =>
    answering(app, call("test_client_elicitation_defaults"), Array(5).fill("Use the default")),
  async "sep-2322-client-request-state"(app) {
    await answering(app, call("test_mrtr_echo_state"), ["Yes"]);
    await answering(app, call("test_mrtr_no_state"), ["Yes"]);
    await app.runCalls([call("test_mrtr_unrelated"), call("test_mrtr_no_result_type")]);
  },
  async "http-standard-headers"(app) {
    const [command] = await callAll(app);
    await app.runCalls([call("list_resources"), call("read_resource", { uri: "file:///a.txt" })]);
    app.model.script.push(say("Done."));
    await app.chat(`/${command}`);
  },
  "http-custom-headers": (app, { toolCalls }) =>
    app.runCalls(toolCalls.map((one) => call(one.name, one.arguments))),
  async "json-schema-2020-12-preservation"(app) {
    const { parameters } = JSON.parse(
      (await search(app, "mcp__peer__json_schema_2020_12_tool")).output,
    );
    await app.runCalls([call("json_schema_echo", { schema: parameters })]);
  },
};

/** Each scenario of the core protocol that needs no OAuth, with each revision that it is for. */
function scenarios() {
  const listing = execFileSync(String(NODE), [RUNNER, "list", "--client"], { encoding: "utf8" });
  return [...listing.matchAll(/^ +- ([\w-]+) \[([\d,-]+)\]/gm)].flatMap(([, name, versions]) =>
    versions!.split(",").map((version) => [name!, version] as const),
  );
}

test(
  "every scenario that needs no OAuth has a driver",
  () => {
    assert.deepEqual(
      [...new Set(scenarios().map(([name]) => name))].sort(),
      Object.keys(DRIVERS).sort(),
    );
  },
  NEEDS_NODE,
);

for (const [name, version] of NODE ? scenarios() : []) {
  test(`conformance: ${name}, ${version}`, async (t) => {
    const folder = new Sandbox(t);
    const relay = `"${process.execPath}" "${join(PEERS, "mcp/relay.cjs")}"`;
    const runner = folder.launch(
      ["client", "--command", relay, "--scenario", name, "--spec-version", version],
      {
        command: [String(NODE), "--require", join(PEERS, "mcp/loopback.cjs"), RUNNER],
      },
    );
    await until(() => folder.has("scenario.json"));
    const scenario = JSON.parse(folder.read("scenario.json"));
    const app = await startApp(t, {
      config: { mcpServers: { peer: { url: scenario.url } }, agent: { titleTimeoutMs: 0 } },
    });
    await DRIVERS[name](app, scenario);
    app.server.child.kill();
    await app.server.ended;
    folder.write({ done: "" });
    const { code, stdout, stderr } = await runner.ended;
    assert.match(stdout + stderr, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
    assert.equal(code, 0, stdout + stderr);
  });
}
