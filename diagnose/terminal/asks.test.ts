import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, calling, playedByRole, spawn } from "../harness/team.ts";
import { openTerminal, startMini, terminalTest } from "../harness/terminal.ts";
import { FOREVER, gate, until } from "../harness/test.ts";
import { callTool, edit, say, shell } from "../model/replies.ts";

const ASKS = { permissions: { run_command: "ask" } };
const APPROVAL = "[n]o:";

terminalTest("an approval shows the exact command, and takes only a clear answer", async (t) => {
  const script = [
    calling(shell("touch one\necho \u202etwo")),
    calling(shell("touch two")),
    say("Over."),
  ];
  const { terminal, sandbox, heard } = await startMini(t, { script, config: ASKS });
  terminal.enter("Go");
  await terminal.shows("Run this command?\n  | touch one\n  | echo \\u{202e}two\n");
  await terminal.answer(APPROVAL, "yes, but not that file");
  await terminal.shows("Words after n go to the model.");
  assert.ok(!sandbox.has("one"));
  await terminal.answer(APPROVAL, "y");
  await terminal.shows("| touch two");
  await terminal.answer(APPROVAL, "n use another name");
  await terminal.rests("Over.");
  assert.deepEqual([sandbox.has("one"), sandbox.has("two")], [true, false]);
  assert.match(heard().at(-1)!, /They say: use another name/);
});

terminalTest("an edit shows its diff first, and always saves a rule", async (t) => {
  const script = [calling(edit("a.txt", "old", "new")), calling(shell("touch b")), say("Over.")];
  const { terminal, sandbox } = await startMini(t, { script, files: { "a.txt": "same\nold\n" } });
  await terminal.run("/approvals changes", "Commands and edits ask first.");
  terminal.enter("Go");
  await terminal.shows("   same\n  -old\n  +new\n");
  assert.equal(sandbox.read("a.txt"), "same\nold\n");
  await terminal.answer(APPROVAL, "y");
  await terminal.shows("- Edit a.txt (+1 -1)\nRun this command?");
  await terminal.answer(APPROVAL, "a");
  await terminal.rests("Over.");
  assert.match(readFileSync(join(sandbox.data, "config.json"), "utf8"), /touch b.*allow/);
});

terminalTest("neither a queued line nor a begun one answers a later approval", async (t) => {
  const { open, opened } = gate();
  const script = [after(opened, { calls: [shell("touch made")] })];
  const setup = { script, otherwise: say("Fine."), config: ASKS };
  const { terminal, sandbox, heard } = await startMini(t, setup);
  terminal.enter("Go");
  terminal.enter("y");
  terminal.type("ye");
  await terminal.endsWith("Queued: y\n> ye");
  open();
  await terminal.shows(/touch made[^]*A question is waiting.*\n> ye$/);
  terminal.enter("s");
  await terminal.shows(/Queued: y\nQueued: yes\nAllow\?/);
  await terminal.answer(APPROVAL, "n");
  await terminal.rests("> yes\nFine.");
  assert.ok(!sandbox.has("made"));
  assert.deepEqual(heard().slice(2), ["y", "yes"]);
});

terminalTest("a question takes a number or words, and a plan starts Work mode", async (t) => {
  const script = [
    callTool("ask_user", { question: "Which colour?", options: ["Red", "Blue"] }),
    callTool("ask_user", { question: "Why?" }),
    callTool("plan_exit", { plan: "1. Paint it" }),
    calling(shell("touch painted")),
    say("Over."),
  ];
  const { terminal, sandbox, heard } = await startMini(t, { script, args: ["--mode", "plan"] });
  terminal.enter("Go");
  await terminal.shows("Which colour?\n  1. Red\n  2. Blue");
  await terminal.answer("own words:", "2");
  await terminal.answer("Your answer:", "It is calm");
  await terminal.shows("1. Paint it\nCarry out this plan?");
  await terminal.answer("own words:", "1");
  await terminal.rests("Over.");
  assert.deepEqual(heard().slice(1, 3), [
    "The user answered: Blue",
    "The user answered: It is calm",
  ]);
  assert.ok(sandbox.has("painted"));
  assert.equal(terminal.lastLine(), ">");
});

terminalTest("Ctrl+C and /stop each end a run that waits; --yes never asks", async (t) => {
  const touch = calling(shell("touch made"));
  const script = [touch, touch, touch, say("Over.")];
  const { terminal, sandbox } = await startMini(t, { script, config: ASKS });
  terminal.enter("Go");
  await terminal.endsWith(APPROVAL);
  terminal.type("y");
  terminal.press("C-c");
  await terminal.rests("Stopped.");
  terminal.enter("Again");
  await terminal.answer(APPROVAL, "/stop");
  await terminal.rests(/Again[^]*Stopped\./);
  assert.ok(!sandbox.has("made"));
  const trusting = openTerminal(sandbox, { args: ["--yes"] });
  await trusting.rests();
  await trusting.run("Go", "Over.");
  assert.ok(sandbox.has("made"));
});

terminalTest("an approval outlasts the program, and may be answered elsewhere", async (t) => {
  const script = [calling(shell("touch made")), say("Over.")];
  const { terminal, sandbox } = await startMini(t, { script, config: ASKS });
  terminal.enter("Make it");
  await terminal.endsWith(APPROVAL);
  terminal.press("C-d");
  await terminal.shows("exit 0");
  const piped = await sandbox.run(["mini", "-c"], { input: "y\n" });
  assert.equal(piped.code, 1);
  assert.match(piped.stderr, /waiting for an answer/);
  const [first, second] = [1, 2].map(() => openTerminal(sandbox, { args: ["-c"] }));
  await second!.endsWith(APPROVAL);
  await first!.shows(/> Make it\n[^]*\| touch made/);
  assert.ok(!sandbox.has("made"));
  await first!.answer(APPROVAL, "y");
  await first!.rests("Over.");
  await second!.rests(/Answered elsewhere: allow\n[^]*Over\./);
  assert.doesNotMatch(first!.text(), /elsewhere/);
  assert.ok(sandbox.has("made"));
});

terminalTest("a run that was cut off is shown as such, and can be carried on", async (t) => {
  const script = [{ text: "So far", pause: FOREVER }, say("The rest.")];
  const { terminal, sandbox } = await startMini(t, { script });
  terminal.enter("Go");
  await terminal.shows("So far");
  process.kill(terminal.pid(), "SIGKILL");
  await terminal.shows("exit 137");
  const next = openTerminal(sandbox, { args: ["-c"] });
  await next.rests(/> Go\n[^]*was interrupted[^]*\/continue/);
  await next.run("/continue", "The rest.");
});

terminalTest("a sub-agent asks and reports after the chat's own run has ended", async (t) => {
  const { open, opened } = gate();
  const { otherwise } = playedByRole({
    chat: [
      calling(spawn("@helper Make it")),
      say("Delegated."),
      say("Aside."),
      say("Late answer."),
    ],
    helper: [after(opened, { calls: [shell("touch made")] }), say("Made.")],
  });
  const { terminal, sandbox } = await startMini(t, { otherwise, config: ASKS });
  terminal.enter("Go");
  await terminal.shows(/Delegated\.[^]*1 sub-agent at work\n>$/);
  terminal.enter("Meanwhile");
  await terminal.shows("Aside.");
  terminal.enter("/new");
  await terminal.shows("still at work");
  open();
  await terminal.shows(/Sub-agent .*@helper Make it\) asks:\nRun this command\?/);
  await terminal.answer(APPROVAL, "y");
  await terminal.rests(/finished\n- Results from 1 sub-agent\nLate answer\./);
  assert.ok(sandbox.has("made"));
  await terminal.run("/undo", 'Undid "Meanwhile"');
  await terminal.run("/undo", 'Undid "Go"');
  await until(() => !sandbox.has("made"));
});

terminalTest("Up recalls an answer that was begun when its question went away", async (t) => {
  const { terminal } = await startMini(t, { script: [callTool("ask_user", { question: "Why?" })] });
  terminal.enter("Go");
  await terminal.endsWith("Your answer:");
  terminal.type("A careful answer");
  terminal.press("C-c");
  await terminal.rests("Stopped.");
  terminal.press("Up");
  await terminal.endsWith("> A careful answer");
});

terminalTest("a sub-agent's approval is shown again below the chat's answer", async (t) => {
  const { open, opened } = gate();
  const { otherwise } = playedByRole({
    chat: [calling(spawn("@helper Make it")), after(opened, say(`${"Line\n".repeat(40)}Last.`))],
    helper: [calling(shell("touch made"))],
  });
  const { terminal } = await startMini(t, { otherwise, config: ASKS });
  terminal.enter("Go");
  await terminal.endsWith(APPROVAL);
  open();
  await terminal.shows(
    /Last\.\n\nSub-agent .* asks:\nRun this command\?\n {2}\| touch made\n[^]*\[n\]o:$/,
  );
});
