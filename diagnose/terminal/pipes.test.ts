import assert from "node:assert/strict";
import { calling, playedByRole, spawn } from "../harness/team.ts";
import { openPipes, openTerminal, prepareMini, terminalTest } from "../harness/terminal.ts";
import { FOREVER, POSIX_ONLY, test } from "../harness/test.ts";
import { callTool, say, shell, write } from "../model/replies.ts";

const ASKS = { permissions: { run_command: "ask" } };

test("piped lines run in order, each after the one before has ended", async (t) => {
  const script = [calling(write("a.txt", "x")), say("Wrote.\u001b[2J"), say("Second.")];
  const { sandbox } = await prepareMini(t, { script });
  const input = "\ufeffWrite it\r\n\r\n/undo\r\n!echo own\r\nLast, with no line end";
  const { code, stdout, stderr } = await sandbox.run(["mini"], { input });
  assert.deepEqual([code, stderr], [0, ""]);
  const expected = [
    "> Write it\n- Write a.txt (+1 -0)\nWrote.[2J\n",
    '> /undo\nUndid "Write it"; /redo takes that back.\n  a.txt: removed',
    "> !echo own\nown\n",
    "> Last, with no line end\nSecond.\n\n",
  ];
  assert.equal(stdout, expected.join("\n"));
});

test("a bad line goes to stderr and fails the script, and /quit ends it", async (t) => {
  const { sandbox, heard } = await prepareMini(t, { otherwise: say("Fine.") });
  const { code, stderr } = await sandbox.run(["mini"], { input: "/mode x\nOne\n/quit\nTwo\n" });
  assert.deepEqual([code, stderr], [1, 'br0agent: "x" is not one of: work, plan, chat.\n']);
  assert.deepEqual(heard(), ["One"]);
});

test("a flag that cannot be met ends it with one sentence", async (t) => {
  const { sandbox } = await prepareMini(t);
  for (const args of [["-c"], ["--model", "nothing"]]) {
    const { code, stderr } = await sandbox.run(["mini", ...args], { input: "Hi\n" });
    assert.equal(code, 1);
    assert.match(stderr, /^br0agent: .*\n$/);
  }
});

test("once the input has ended, approvals are denied and the model decides", async (t) => {
  const script = [calling(shell("touch made")), callTool("ask_user", { question: "Which?" })];
  const setup = { script, otherwise: say("Fine."), config: ASKS };
  const { sandbox, heard } = await prepareMini(t, setup);
  assert.equal((await sandbox.run(["mini"], { input: "Go\ny\n" })).code, 0);
  assert.ok(!sandbox.has("made"));
  assert.match(heard().join("\n"), /^Go\nDenied.*\n.*Decide for yourself.*\ny$/);
});

test("a program answers an approval only once it has been asked", async (t) => {
  const setup = { script: [calling(shell("touch made"))], otherwise: say("Fine."), config: ASKS };
  const { sandbox, heard } = await prepareMini(t, setup);
  const { child, shows, ended } = openPipes(sandbox);
  child.stdin.write("Go\nn\n");
  await shows("Allow?");
  child.stdin.end("y\n");
  assert.equal(await ended, 0);
  assert.ok(sandbox.has("made"));
  assert.equal(heard().at(-1), "n");
});

test("a script waits for the answer from its sub-agents' results", async (t) => {
  const { otherwise } = playedByRole({
    chat: [calling(spawn("@helper Work")), say("Delegated."), say("Late."), say("Last.")],
    helper: [{ text: ["Slow", "ly"], paceMs: 200 }],
  });
  const { sandbox } = await prepareMini(t, { otherwise });
  const { stdout } = await sandbox.run(["mini"], { input: "Go\nNext\n" });
  assert.match(stdout, /Delegated\.[^]*Late\.\n\n> Next\nLast\./);
});

test("after a /login that fails, a script's key is sent nowhere", async (t) => {
  const { sandbox, heard, logs } = await prepareMini(t);
  const input = "/login\nno such provider\nsk-test-0123456789\n";
  const { code, stdout, stderr } = await sandbox.run(["mini"], { input });
  assert.deepEqual([code, heard(), logs()], [1, [], []]);
  assert.match(stderr, /No provider matches/);
  assert.doesNotMatch(stdout, /sk-test/);
});

test(
  "SIGINT cancels a script's run, and the rest of the script",
  async (t) => {
    const { sandbox, heard, logs } = await prepareMini(t, {
      script: [{ text: "So far", pause: FOREVER }],
    });
    const { child, shows, ended } = openPipes(sandbox);
    child.stdin.write("One\nTwo\n");
    await shows("So far");
    child.kill("SIGINT");
    assert.equal(await ended, 130);
    assert.deepEqual(heard(), ["One"]);
    assert.match(logs()[0]!, /"reason":"cancelled"/);
  },
  POSIX_ONLY,
);

terminalTest("a dumb terminal gets no escapes, and Ctrl+C stops only the run", async (t) => {
  const script = [{ text: "So far", pause: FOREVER }, say("Second.")];
  const { sandbox } = await prepareMini(t, { script });
  const terminal = openTerminal(sandbox, { prefix: ["env", "TERM=dumb"] });
  await terminal.shows("/help lists");
  terminal.enter("One");
  await terminal.shows("So far");
  terminal.press("C-c");
  await terminal.shows("Stopped.");
  terminal.enter("Two");
  await terminal.shows("Second.");
  terminal.press("C-d");
  await terminal.shows("exit 0");
  assert.ok(!terminal.bytes().includes("\u001b"));
});
