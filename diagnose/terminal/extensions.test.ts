import assert from "node:assert/strict";
import { mockServer } from "../harness/mcp.ts";
import { openTerminal, prepareMini, startMini, terminalTest } from "../harness/terminal.ts";
import { until, type Scope } from "../harness/test.ts";
import { say } from "../model/replies.ts";

const PLUGIN = `export default {
  commands: [
    { name: "proofread", description: "Check\\nspelling", argument: "path", run: () => "Correct it." },
    { name: "chatty", description: "Logs", run: () => (console.log("Logged", 42), "Go on.") },
  ],
};`;

async function startExtended(scope: Scope, config: object = {}) {
  const prepared = await prepareMini(scope, {
    files: { "own.mjs": PLUGIN },
    otherwise: say("Fine."),
  });
  prepared.configure({ plugins: [prepared.sandbox.path("own.mjs")], ...config });
  const terminal = openTerminal(prepared.sandbox);
  await terminal.rests();
  return { ...prepared, terminal };
}

terminalTest("added commands are listed, completed, corrected and run", async (t) => {
  const server = mockServer(t);
  const { terminal, heard } = await startExtended(t, { mcpServers: { mock: server.entry } });
  await terminal.run("/help", /\/proofread \[path\] +Check spelling\n[^]*\/mock:review/);
  await terminal.run("/proofred a", 'did you mean "proofread"?');
  await terminal.run("/pro\ta.md", "> /proofread a.md\nFine.");
  await terminal.run("/moc\ta.ts", "> /mock:review a.ts\nFine.");
  assert.match(heard().join(), /Correct it\.[^]*Review {"file":"a.ts"}/);
  terminal.press("C-d");
  await terminal.shows("exit 0");
  assert.deepEqual(server.running(), []);
});

terminalTest(
  "a server that hangs holds up neither the keys, nor Ctrl+C, nor leaving",
  async (t) => {
    const server = mockServer(t, "mute");
    const { terminal, heard } = await startMini(t, {
      config: { mcpServers: { mock: server.entry } },
    });
    // Tab starts the server. Had the next key waited for it, the line would be "/rename !".
    terminal.type("/rena\t!");
    assert.match(await terminal.endsWith("!"), /> \/rena!$/);
    terminal.press("C-u");
    terminal.type("/mock:review a");
    await terminal.endsWith("> /mock:review a");
    terminal.press("Enter");
    await terminal.shows("[Ctrl+C stops]");
    terminal.press("C-c");
    await terminal.rests("Not sent: /mock:review a\nCancelled.");
    terminal.press("C-d");
    await terminal.shows("exit 0");
    await until(() => server.running().length === 0);
    assert.deepEqual(heard(), []);
  },
);

terminalTest("a plugin's log gets a line of its own", async (t) => {
  const { terminal } = await startExtended(t);
  await terminal.run("/chatty", "keys.\nLogged 42\n> /chatty\nFine.");
});
