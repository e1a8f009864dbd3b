import assert from "node:assert/strict";
import { startMini, terminalTest } from "../harness/terminal.ts";
import { FOREVER, gate, until } from "../harness/test.ts";
import { isRunning } from "../harness/sandbox.ts";
import { say, shell } from "../model/replies.ts";

// oxlint-disable-next-line no-control-regex -- it looks for escapes
const COLOUR = /\u001b\[[\d;]*m/;

terminalTest("an answer streams, and typing meanwhile stays whole and queues", async (t) => {
  const words = Array.from({ length: 60 }, (_, index) => `word${index}${index % 25 ? " " : "\n"}`);
  const { open, opened } = gate();
  const script = [{ text: words, paceMs: 15, pause: opened }, say("Second answer.")];
  const { terminal, heard } = await startMini(t, { script });
  terminal.enter("First");
  await terminal.shows("word1");
  for (const letter of "And then") terminal.type(letter);
  await terminal.shows("word59");
  await terminal.endsWith("Answering\n> And then");
  terminal.press("Enter");
  await terminal.endsWith("Queued: And then\n>");
  assert.deepEqual(heard(), ["First"]);
  open();
  const screen = await terminal.rests("Second answer.");
  const expected = `> First\n${words.join("").trimEnd()}\n\n> And then\nSecond answer.\n\n>`;
  assert.equal(screen.slice(screen.indexOf("> First")), expected);
  assert.match(terminal.bytes(), COLOUR);
});

terminalTest("a line taller than a small screen is shown once, wide characters too", async (t) => {
  const pieces = Array.from({ length: 120 }, (_, index) => `${index}漢字😀`);
  const script = [{ text: pieces, paceMs: 3 }];
  const { terminal } = await startMini(t, { script, columns: 30, rows: 8 });
  const screen = await terminal.run("Go", "119");
  assert.equal(screen.split("> Go")[1]!.replaceAll("\n", ""), `${pieces.join("")}>`);
});

terminalTest("a paste is one message, sent only by Enter", async (t) => {
  const lines = Array.from({ length: 400 }, (_, index) => `\tline ${index} of the paste`);
  const { terminal, heard } = await startMini(t, { script: [say("Got it.")] });
  terminal.type("Look:");
  terminal.paste(`\n${lines.join("\n")}\n/new\n`);
  await terminal.shows("/new");
  assert.deepEqual(heard(), []);
  const screen = await terminal.run("Thanks", "Got it.");
  assert.deepEqual(heard(), [`Look:\n${lines.join("\n")}\n/new\nThanks`]);
  assert.equal(screen.split("line 399 of").length, 2);
});

terminalTest("the line can be edited, broken and recalled", async (t) => {
  const { terminal, heard } = await startMini(t, { otherwise: say("Fine.") });
  terminal.type("wrong 漢字x😀");
  terminal.press("BSpace", "Left");
  await until(() => terminal.cursorColumn() === "> wrong ".length + 4);
  terminal.press("DC", "Home", "M-f", "C-w");
  terminal.type("one");
  terminal.press("End", "M-Enter");
  terminal.enter("two\\");
  await terminal.run("three", "Fine.");
  terminal.type("draft");
  terminal.press("Up");
  await terminal.endsWith("> one 漢字\ntwo\nthree");
  terminal.press("Down");
  await terminal.endsWith("Fine.\n\n> draft");
  assert.deepEqual(heard(), ["one 漢字\ntwo\nthree"]);
});

terminalTest("a flag or a joined emoji is erased whole", async (t) => {
  const { terminal, heard } = await startMini(t, { script: [say("Fine.")] });
  terminal.type("🇩🇪a👨‍👩‍👧🇩🇪👍🏽");
  terminal.press("BSpace", "BSpace", "BSpace", "Home", "DC");
  await terminal.run("", "Fine.");
  assert.deepEqual(heard(), ["a"]);
});

terminalTest("a narrowed window keeps the transcript and one copy of the line", async (t) => {
  const { terminal } = await startMini(t, { script: [say("Kept.")] });
  await terminal.run("Go", "Kept.");
  const draft = "abcdefghij".repeat(8);
  terminal.type(draft);
  await terminal.endsWith(draft);
  terminal.tmux("resize-window", "-x", "40");
  await terminal.endsWith(`Kept.\n\n> ${draft.slice(0, 37)}\n${draft.slice(37, 76)}\nghij`);
});

terminalTest("Tab completes commands, their arguments and paths", async (t) => {
  const files = { "src/alpha.ts": "ALPHA TEXT", "src/also.ts": "", "my notes/a b.md": "NOTES" };
  const { terminal, heard } = await startMini(t, { files, script: [say("Read.")] });
  terminal.type("/mo\t");
  await terminal.endsWith("/model  /mode\n> /mode");
  await terminal.run(" pl\t", "The mode is plan.");
  terminal.type("See @s\t\t");
  await terminal.endsWith("@src/alpha.ts  @src/also.ts\nplan> See @src/al");
  await terminal.run("p\tand @my\t\t", 'See @src/alpha.ts and @"my notes/a b.md"');
  assert.match(heard()[0]!, /ALPHA TEXT[^]*NOTES/);
});

terminalTest("Ctrl+C stops a run, and gives the queued lines back", async (t) => {
  const script = [{ text: "So far", pause: FOREVER }, say("Carried on.")];
  const { terminal, heard } = await startMini(t, { script });
  terminal.enter("Go");
  await terminal.shows("So far");
  terminal.enter("Later");
  terminal.enter("/help");
  await terminal.shows(/\/compact[^]*Queued: Later/);
  terminal.press("C-c");
  await terminal.endsWith("Stopped.\n/continue carries on the last run.\n> Later");
  assert.deepEqual(heard(), ["Go"]);
  terminal.press("C-c");
  await terminal.run("/continue", "Carried on.");
});

terminalTest("! runs a command, shows it live, and Ctrl+C ends it", async (t) => {
  const { terminal, sandbox, model } = await startMini(t, { script: [say("Seen.")] });
  await terminal.run("!seq 1 20", /^1\n2\n[^]*^20\n\n>/m);
  terminal.enter("!echo $$ > pid; echo $((6 * 7)); exec sleep 600");
  await terminal.shows(/^42\n\[Ctrl\+C stops\]/m);
  const pid = await sandbox.pidIn("pid");
  terminal.press("C-c");
  await terminal.rests("Stopped.");
  await until(() => !isRunning(pid));
  await terminal.run("What did it print?", "Seen.");
  assert.match(model.requests[0]!.text, /19\\n20/);
});

terminalTest("at rest, Ctrl+C clears, then warns, then leaves a sane terminal", async (t) => {
  const { terminal, logs } = await startMini(t);
  terminal.type("half a thought");
  terminal.press("C-c", "C-c");
  await terminal.endsWith("Press Ctrl+C again, or Ctrl+D, to leave.\n>");
  terminal.press("C-c");
  await terminal.endsWith("keys.\nexit 0");
  assert.match(terminal.modes(), / icanon .* echo /s);
  await until(() => terminal.bytes().includes("\u001b[?2004l"));
  assert.deepEqual(logs(), []);
});

terminalTest("Ctrl+D during a run ends its command, and says what was not sent", async (t) => {
  const script = [{ calls: [shell("echo $$ > pid; exec sleep 600")] }];
  const { terminal, sandbox } = await startMini(t, { script });
  terminal.enter("Go");
  const pid = await sandbox.pidIn("pid");
  terminal.enter("Never");
  terminal.press("C-d");
  await terminal.shows(/Not sent: Never\nCarry on with: br0agent mini -c \w+\nexit 0/);
  await until(() => !isRunning(pid));
});

terminalTest("no text of a model or a tool controls the terminal; NO_COLOR holds", async (t) => {
  const attack = "\u001b]2;OWNED\u0007\u001b[2J\u009b31m\u001b[31m\rend";
  const script = [
    { text: ["Split \u001b", `]2;OWNED\u0007${attack}`], calls: [shell(`cat bad #${attack}`)] },
    { calls: [{ name: "ask_user", args: { question: attack, options: [attack] } }] },
    say("Over."),
  ];
  const env = { NO_COLOR: "1" };
  const { terminal } = await startMini(t, { script, env, files: { bad: attack } });
  terminal.enter("Go");
  await terminal.answer("own words:", "1");
  await terminal.rests("Over.");
  await terminal.run("!cat bad; sleep 0.2; echo; echo $((6 * 7))", /^42/m);
  const bytes = terminal.bytes();
  for (const piece of ["\u001b]", "\u0007", "\u009b", "\u001b[2J"]) {
    assert.ok(!bytes.includes(piece), JSON.stringify(piece));
  }
  assert.doesNotMatch(bytes, COLOUR);
});

terminalTest("a reply that breaks off says that it starts again", async (t) => {
  const script = [{ text: ["Half", " a"], paceMs: 60, ending: "drop" as const }, say("Whole.")];
  const { terminal } = await startMini(t, { script });
  await terminal.run("Go", /Half( a)?\nRetrying 2\/3: .*The reply starts again\.\nWhole\./);
});

terminalTest("a line that comes back from the queue never joins a command", async (t) => {
  const { terminal } = await startMini(t, { otherwise: { text: "So far", pause: FOREVER } });
  terminal.enter("Go");
  await terminal.shows("So far");
  terminal.enter("!echo checked");
  terminal.type("touch up the readme");
  terminal.press("C-c");
  await terminal.shows("Not sent: 1 queued line, which Up recalls.");
  await terminal.endsWith("last run.\n> touch up the readme");
  terminal.press("Up");
  await terminal.endsWith("last run.\n> !echo checked");
});
