import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../harness/app.ts";
import { PAGES, PASSES_TRIAL, startEngine } from "../harness/engines.ts";
import { calling } from "../harness/team.ts";
import { openTerminal, prepareMini, startMini, terminalTest } from "../harness/terminal.ts";
import { FOREVER, until } from "../harness/test.ts";
import { read, say, write } from "../model/replies.ts";

const KEY = "sk-test-0123456789abcdef";
const KEY_LABEL_END = "):";
const CONFLICT = "[C]ancel:";

terminalTest("a bad command gets one sentence, and reaches no model", async (t) => {
  const { terminal, heard } = await startMini(t, { script: [say("Text.")] });
  const mistakes = {
    "/modle": 'There is no command /modle; did you mean "mode',
    "/mode fast": '"fast" is not one of: work, plan, chat.',
    "/model nothing": 'No model matches "nothing".',
    "/sessions 7": 'No session matches "7".',
    "/fork now": "/fork takes nothing after it.",
    "/undo": "This session has no messages yet.",
    "/stop": "Nothing is running.",
    "/settings config": "EDITOR is not set",
    "!": "Type a command after the !.",
  };
  for (const [line, sentence] of Object.entries(mistakes)) {
    const screen = await terminal.run(line, `> ${line}\n${sentence}`);
    assert.equal(screen.split("\n").at(-3), `> ${line}`);
  }
  await terminal.run("/usr/bin is a path", "Text.");
  assert.deepEqual(heard(), ["/usr/bin is a path"]);
});

terminalTest("--model, /model and /mode decide the next request", async (t) => {
  const { sandbox, model, profile } = await prepareMini(t, { otherwise: say("Fine.") });
  const other = { ...profile, "model-id": "big", label: "Large one" };
  sandbox.save("models.json", { models: [profile, other] });
  const terminal = openTerminal(sandbox, { args: ["--model", "big"] });
  await terminal.rests("Large one");
  await terminal.run("One", "Fine.");
  await terminal.run("/model", /\* +2 +big +Large one/);
  terminal.enter("/model script");
  terminal.enter("/mode chat");
  await terminal.run("Two", "> Two\nFine.");
  const sent = model.requests.map(({ text }) => JSON.parse(text));
  assert.deepEqual(
    sent.map((body) => `${body.model} ${"tools" in body}`),
    ["big true", "m false"],
  );
  sandbox.save("models.json", { models: [other] });
  await terminal.run("Three", /Not sent: Three\n.*no longer in models.json/);
});

terminalTest("sessions can be begun, renamed, listed, opened and forked", async (t) => {
  const { terminal, model, logs } = await startMini(t, { otherwise: say("Fine.") });
  const lastRequest = () => model.requests.at(-1)!.text;
  await terminal.run("About apples", "Fine.");
  await terminal.run("/rename Fruit", 'now "Fruit"');
  terminal.enter("/new");
  await terminal.run("About boats", "boats\nFine.");
  assert.doesNotMatch(lastRequest(), /apples/);
  await terminal.run("/sessions", /\* +1 .*About boats.*\n +2 .*Fruit/);
  await terminal.run("/sessions fr\t", "> /sessions Fruit\n> About apples\nFine.");
  await terminal.run("/fork", "now in the fork");
  await terminal.run("And cherries", "cherries\nFine.");
  assert.match(lastRequest(), /apples.*cherries/);
  assert.deepEqual(
    logs().map((log) => log.includes("cherries")),
    [false, false, true],
  );
});

terminalTest("/undo and /redo move the files and the conversation", async (t) => {
  const script = [calling(write("a.txt", "one\n")), say("Wrote."), say("Chatted.")];
  const { terminal, sandbox, model } = await startMini(t, { script, otherwise: say("Fine.") });
  await terminal.run("Write it", "Wrote.");
  await terminal.run("/changes", "a.txt: created (+1 -0)");
  await terminal.run("/changes a\t", "  +one");
  await terminal.run("/undo", "a.txt: removed");
  assert.ok(!sandbox.has("a.txt"));
  await terminal.run("/redo", "a.txt: brought back");
  await terminal.run("Chat", "Chatted.");
  await terminal.run("/undo files", "changes of turn 1");
  assert.ok(!sandbox.has("a.txt"));
  await terminal.run("/undo files", "left to undo");
  await terminal.run("/undo chat", 'Undid "Chat", but not its files');
  assert.doesNotMatch(await terminal.run("Instead", "Fine."), /elsewhere/);
  assert.doesNotMatch(model.requests.at(-1)!.text, /Chatted/);
  terminal.enter("/redo");
  await terminal.shows("1 turn made since will go back.");
  await terminal.answer("[y/N]", "");
  await terminal.rests("Cancelled.");
});

terminalTest("/undo asks about work done by hand, and loses none of it", async (t) => {
  const script = [calling(write("a.txt", "model"), write("b.txt", "model")), say("Wrote.")];
  const { terminal, sandbox } = await startMini(t, { script });
  await terminal.run("Write them", "Wrote.");
  sandbox.write({ "a.txt": "by hand" });
  terminal.enter("/undo");
  await terminal.shows("  a.txt: changed by hand since");
  await terminal.endsWith(CONFLICT);
  terminal.press("C-c");
  await terminal.rests("Cancelled.");
  assert.deepEqual([sandbox.read("a.txt"), sandbox.read("b.txt")], ["by hand", "model"]);

  terminal.enter("/undo");
  await terminal.answer(CONFLICT, "o");
  await terminal.rests("a.txt: removed");
  await terminal.run("/redo", "Redone.");
  assert.equal(sandbox.read("a.txt"), "by hand");

  terminal.enter("/undo");
  await terminal.answer(CONFLICT, "k");
  await terminal.rests("  a.txt: kept\n  b.txt: removed");
  assert.deepEqual([sandbox.read("a.txt"), sandbox.has("b.txt")], ["by hand", false]);
});

terminalTest("what the page undoes and redoes is told", async (t) => {
  const app = await startApp(t, { script: [say("One."), say("Two.")] });
  const { sessionId, seq } = await app.chat("First");
  const terminal = openTerminal(app.sandbox, { args: ["-c"] });
  await terminal.rests("One.");
  await app.chat("Rewritten", { sessionId, editSeq: seq });
  await terminal.rests(/Undone elsewhere.*\n> Rewritten\nTwo\./);
  await app.ok("POST", `/api/sessions/${sessionId}/redo`, {});
  await terminal.rests("Redone elsewhere.");
});

terminalTest("/prune asks, empties what was undone, and the session goes on", async (t) => {
  const script = [say("Kept."), say("Regretted words."), say("Afterwards.")];
  const { terminal, logs } = await startMini(t, { script });
  await terminal.run("One", "Kept.");
  await terminal.run("/prune", "nothing to prune");
  await terminal.run("Two", "Regretted");
  await terminal.run("/undo", "Undid");
  terminal.enter("/prune");
  await terminal.endsWith("[y/N]");
  assert.match(logs()[0]!, /Regretted/);
  await terminal.answer("[y/N]", "y");
  await terminal.rests("Pruned");
  assert.doesNotMatch(logs()[0]!, /Regretted/);
  await terminal.run("Three", "Afterwards.");
});

terminalTest("/compact shortens the request, and Ctrl+C stops it", async (t) => {
  const files = { "big.txt": "a long line of text\n".repeat(600) };
  const summaries = [{ text: "Stuck", pause: FOREVER }, say("## Goal\nThe gist.")];
  const script = [calling(read("big.txt")), say("Read. ".repeat(900)), say("Two."), say("Three.")];
  const setup = { files, script, summary: () => summaries.shift() };
  const { terminal, model } = await startMini(t, setup);
  await terminal.run("Read it", "Read. Read.");
  await terminal.run("More", "Two.");
  terminal.enter("/compact");
  await until(() => model.summaryRequests.length === 1);
  terminal.press("C-c");
  await terminal.rests("Cancelled.");
  await terminal.run("/compact", /Compacted .* tokens/);
  await terminal.run("On", "Three.");
  assert.match(model.requests.at(-1)!.text, /The gist/);
});

terminalTest("/trust shows the folder's config before it lets it in", async (t) => {
  const files = { ".br0agent/config.json": '{"agent": {"maxToolRounds": 1}}', a: "" };
  const { terminal, sandbox } = await startMini(t, { files, otherwise: calling(read("a")) });
  await terminal.shows("/trust shows them");
  const trusting = openTerminal(sandbox, { args: ["--trust"] });
  assert.doesNotMatch(await trusting.rests(), /not trusted/);
  terminal.enter("/trust");
  await terminal.shows('"maxToolRounds": 1');
  await terminal.answer("[y/N]", "y");
  await terminal.rests("now trusted");
  await terminal.run("Go", "reached agent.maxToolRounds");
});

terminalTest("/settings names the files, and lends the terminal to the editor", async (t) => {
  const files = { "editor.sh": 'printf "New text: "; read -r text; echo "$text" > "$1"' };
  const { terminal, sandbox } = await startMini(t, { files, env: { EDITOR: "sh editor.sh" } });
  await terminal.run("/settings", join(sandbox.data, "models.json"));
  terminal.enter("/settings config");
  await terminal.answer("New text:", '{"port": }');
  await terminal.rests("config.json, line 1");
  terminal.enter("/settings config");
  await terminal.answer("New text:", "{}");
  await terminal.rests("config.json is valid.");
});

terminalTest("/login finds a local engine on the first run", async (t) => {
  const engine = await startEngine(t, PAGES.vllm, { script: [PASSES_TRIAL, say("Hello there.")] });
  const { sandbox, configure } = await prepareMini(t);
  configure({ local: { engines: [new URL(engine.baseUrl).origin] } });
  rmSync(join(sandbox.data, "models.json"));
  const terminal = openTerminal(sandbox);
  await terminal.rests("/login sets up a model.");
  terminal.enter("/login");
  await terminal.shows(`1. vLLM at ${engine.baseUrl} (2 models)`);
  await terminal.answer('"more":', "1");
  await terminal.answer("number or name:", "large");
  await terminal.rests("Connected to large, with a window of 65,536 tokens.");
  const { models } = JSON.parse(readFileSync(join(sandbox.data, "models.json"), "utf8"));
  assert.deepEqual(
    models.map(({ baseUrl }) => baseUrl),
    [engine.baseUrl],
  );
  await terminal.run("Hi", "Hello there.");
});

terminalTest("/login takes a key that is never shown, recalled or logged", async (t) => {
  const setup = { apiKey: KEY, expectsRefusals: true, script: [PASSES_TRIAL, say("Let in.")] };
  const { terminal, sandbox, logs } = await startMini(t, setup);
  await terminal.run("Hi", "/login sets up a model or a key");
  async function giveKey(key: string) {
    terminal.enter("/login");
    await terminal.answer('"more":', "new key");
    await terminal.endsWith(KEY_LABEL_END);
    terminal.paste(key);
  }
  await giveKey(`${KEY}-abandoned`);
  terminal.press("C-c");
  await terminal.rests("Cancelled.");
  await giveKey(`${KEY}-wrong`);
  await terminal.run("", "Check the API key.");
  await giveKey(KEY);
  await terminal.run("", "Connected to Scripted");
  await terminal.run("/continue", "Let in.");
  for (const earlier of ["/continue", "/login", "Hi"]) {
    terminal.press("Up");
    await terminal.endsWith(`> ${earlier}`);
  }
  assert.ok(!`${terminal.bytes()}${logs().join()}`.includes(KEY));
  assert.ok(readFileSync(join(sandbox.data, "models.json"), "utf8").includes(`"${KEY}"`));
});

terminalTest("/login takes an address, and can keep a model that only chats", async (t) => {
  const server = await startEngine(t, {}, { otherwise: say("Only words.") });
  const { terminal } = await startMini(t);
  terminal.enter("/login");
  await terminal.answer('"more":', server.baseUrl);
  await terminal.answer(KEY_LABEL_END, "");
  await terminal.answer("name:", "talker");
  await terminal.answer("[y/N]", "y");
  await terminal.rests("Connected to talker");
  assert.equal(terminal.lastLine(), "chat>");
});

terminalTest("/login fetches the catalog when asked, and names a key's variable", async (t) => {
  const host = await startEngine(t, {}, { apiKey: KEY });
  const acme = {
    name: "Acme",
    api: host.baseUrl,
    npm: "@ai-sdk/openai-compatible",
    env: ["ACME_API_KEY"],
    models: { big: { name: "Big", limit: { context: 64_000 } } },
  };
  const setup = { pages: { "/v1/catalog": { acme } }, env: { ACME_API_KEY: KEY } };
  const { terminal, sandbox, model } = await startMini(t, setup);
  terminal.enter("/login");
  await terminal.endsWith('"more":');
  assert.equal(model.lookups.length, 0);
  terminal.enter("more");
  await terminal.shows(". Acme");
  await terminal.answer('"more":', "acme");
  await terminal.answer("Enter for $ACME_API_KEY):", "");
  await terminal.answer("number or name:", "1");
  await terminal.rests("Connected to Big, with a window of 64,000 tokens.");
  assert.match(readFileSync(join(sandbox.data, "models.json"), "utf8"), /"\$ACME_API_KEY"/);
});
