// Where two of the integrations meet.
import assert from "node:assert/strict";
import { join } from "node:path";
import { startEditor } from "../harness/acp-editor.ts";
import { prepare } from "../harness/app.ts";
import { mockServer } from "../harness/mcp.ts";
import { lastPrompt } from "../harness/prompts.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { ROOT, test, until } from "../harness/test.ts";
import { callTool, say, write } from "../model/replies.ts";
import { startRemotes } from "./agents/harness.ts";

const NOISY = `
  process.stdout.write("not a frame\\n");
  export default { commands: [{ name: "greet", description: "Greets", run: ({ argument }) => "Greet " + argument }] };`;

test("an editor's MCP server is used and ends with its session, and a plugin cannot spoil stdout", async (t) => {
  const server = mockServer(t);
  const { sandbox, editor, model } = await startEditor(t, {
    script: [callTool("mcp__lent__where", {}), say("Done.")],
  });
  writeFiles(sandbox.data, { "noisy.mjs": NOISY });
  sandbox.save("config.json", { plugins: ["noisy.mjs"], agent: { titleTimeoutMs: 0 } });
  const env = [{ name: "SERVICE_TOKEN", value: "s3cret-value-123" }];
  const thread = await editor.open("session/new", {
    mcpServers: [{ name: "lent", ...server.entry, env }],
  });
  const offered = () =>
    editor
      .updates()
      .flatMap(({ availableCommands = [] }) => availableCommands.map(({ name }) => name));
  await until(() => offered().includes("greet") && offered().includes("lent:review"));
  assert.equal((await thread.prompt("/greet Ada")).answer, "Done.");
  assert.equal(lastPrompt({ model }), "/greet Ada\n\nGreet Ada");
  assert.equal(
    model.requests.at(-1)!.body.messages.at(-1)!.content,
    `${sandbox.project} [redacted-key]`,
  );
  await editor.ok("session/close", { sessionId: thread.sessionId });
  await until(() => server.running().length === 0);
});

test("mini lists and sends the commands of plugins and servers", async (t) => {
  const config = {
    plugins: ["noisy.mjs"],
    mcpServers: { mock: mockServer(t).entry },
    agent: { titleTimeoutMs: 0 },
  };
  const { sandbox, model } = await prepare(t, { config, otherwise: say("Done.") });
  writeFiles(sandbox.data, { "noisy.mjs": NOISY });
  const { code, stdout } = await sandbox.run(["mini"], {
    input: "/help\n/greet Ada\n/mock:review a.ts\n",
  });
  assert.equal(code, 0);
  assert.match(stdout, /\/greet +Greets\n\/mock:review .* Review a file\n/);
  assert.match(model.requests.at(-1)!.text, /Greet Ada[^]*Review {/);
});

test("br0agent delegates to another br0agent over ACP", async (t) => {
  const inner = await prepare(t, {
    script: [{ calls: [write("a.txt", "inner")] }, say("Written.")],
  });
  const args = [join(ROOT, "server.js"), "acp"];
  const other = { command: process.execPath, args, env: { BR0AGENT_HOME: inner.sandbox.data } };
  const team = await startRemotes(t, { other });
  await team.start("Write it");
  assert.match(await team.report(), /finished[^]*Written\.$/);
  assert.equal(team.sandbox.read("a.txt"), "inner");
  await team.session.post("/snapshots/1/restore");
  assert.equal(team.sandbox.has("a.txt"), false);
});
