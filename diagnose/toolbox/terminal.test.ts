import assert from "node:assert/strict";
import fc from "fast-check";
import { findProgram } from "../../src/platform/paths.ts";
import { endMark, splitAtMarks } from "../../src/tools/residents/end-marks.ts";
import { assertAsked, assertFailed } from "../harness/app.ts";
import { NEEDS_SANDBOX, programsOnly } from "../harness/programs.ts";
import { isRunning } from "../harness/sandbox.ts";
import { LINUX_ONLY, needs, POSIX_ONLY, SEED, test, until } from "../harness/test.ts";
import { startSession, summary } from "../harness/undo.ts";
import { callTool, say } from "../model/replies.ts";

const BASICS = "env stty rm sleep cat wc mkfifo".split(" ");

async function startTerminal(t, setup = {}) {
  const { app, session, sandbox } = await startSession(t, { files: { "sub/a": "" }, ...setup });
  const call = (args: object) => app.tool("pty", args, { sessionId: session.id });
  const type = async (command: string, rest = {}) => (await call({ command, ...rest })).output;
  return { app, session, sandbox, call, type };
}

for (const programs of [["script", "bash"], ["tmux", "bash"], ["script"]]) {
  test(
    `with ${programs.join(" and ")}, the shell keeps its state, answers prompts, and ends with br0agent`,
    async (t) => {
      const env = { PATH: programsOnly(t, [...programs, ...BASICS]) };
      const { app, sandbox, call, type } = await startTerminal(t, { env });
      assert.equal(await type("cd sub; NAME='é 😀'; echo $$ > ../pid"), "[exit 0]");
      assert.equal(await type('echo "${PWD##*/} $NAME!"; test -t 0'), "sub é 😀!\n[exit 0]");
      assert.equal(await type("cat <<'END'\n\ta\\b\nEND\nfalse"), "\ta\\b\n[exit 1]");
      assert.equal(await type(`printf %s ${"x".repeat(9000)} | wc -c`), "9000\n[exit 0]");
      for (const command of ["echo 'open", 'true\necho "open']) {
        assertFailed(await call({ command }), /(unexpected EOF|Unterminated).*\n\[exit 2\]$/);
      }
      assert.equal(await type("echo $?"), "2\n[exit 0]");

      assert.match(
        await type('printf "Name? "; read who; echo "Hi $who"'),
        /^Name\?\n\[Still running/,
      );
      assert.equal(await type("Ada"), "Hi Ada\n[exit 0]");
      assert.match(
        await type("echo $$ > ../on; sleep 60", { timeout_ms: 200 }),
        /^\[Still running/,
      );
      await sandbox.pidIn("on");
      assert.equal((await call({ key: "ctrl-c" })).output.trim(), "[exit 130]");
      assert.equal((await call({})).output, "[At the prompt; the last exit was 130]");

      const pid = await sandbox.pidIn("pid");
      await app.restart("SIGKILL");
      await until(() => !isRunning(pid));
      assertFailed(await call({ command: "rm a" }), /^Not run: the terminal's shell was lost/);
      assert.equal(await type('echo "${PWD##*/}:$NAME"'), "project:\n[exit 0]");

      await type("set -e");
      assertFailed(await call({ command: "false" }), /The shell has ended/);
    },
    LINUX_ONLY.skip ? LINUX_ONLY : needs(findProgram(programs[0]!), programs[0]!),
  );
}

test(
  "the terminal is a job; it says when its shell has ended; and Stop interrupts what it runs",
  async (t) => {
    const { app, session, sandbox, call, type } = await startTerminal(t);
    assert.match(await type("echo bye; exit"), /^bye\n[^]*The shell has ended/);
    await type("KEPT=1; PS1=mine");
    const [, { id, kind, state }] = (await session.get("/processes")).processes;
    assert.deepEqual([kind, state], ["terminal", "running"]);

    app.model.script.push(callTool("pty", { command: "sh -c 'echo $$ > pid; exec sleep 60'" }));
    const run = await app.begin("Wait", { sessionId: session.id });
    const pid = await sandbox.pidIn("pid");
    await app.cancel(session.id);
    assert.equal((await run.finished()).reason, "cancelled");
    await until(() => !isRunning(pid));
    assert.equal(await type("echo $KEPT"), "1\n[exit 0]");

    await session.post("/processes/stop", { id });
    await until(async () => (await session.get("/processes")).processes[1].state === "stopped");
    assertFailed(await call({ command: "echo $KEPT" }), /was lost/);
    await type("KEPT=2");
    assert.equal(await type("echo $KEPT.", { restart: true }), ".\n[exit 0]");
  },
  POSIX_ONLY,
);

test(
  "what was meant for a program is never run as a command, and a finished one leaves no gap",
  async (t) => {
    const { session, sandbox, call, type } = await startTerminal(t);
    const typing = (command) => ({ name: "pty", args: { command } });
    const { results } = await session.turn("Answer", [
      typing("read -p 'Name? ' name"),
      typing("Ada\ntouch spare"),
      typing("echo $name $GIT_TERMINAL_PROMPT"),
    ]);
    assert.equal(results[2].output, "Ada 1\n[exit 0]");
    assert.equal((await session.post("/snapshots/1/restore")).complete, true);

    await type("printf 'Go on? '; until [ -e go ]; do sleep 0.02; done; echo over");
    sandbox.write({ go: "" });
    await until(async () => (await session.get("/processes")).processes[0].tail.includes("over"));
    assertFailed(await call({ command: "touch late" }), /^over\n\[exit 0\]\nNot typed/);
    assert.deepEqual([sandbox.has("spare"), sandbox.has("late")], [false, false]);
  },
  POSIX_ONLY,
);

test(
  "its changes are undone, while an idle terminal does not claim the user's own",
  async (t) => {
    const { app, session, sandbox } = await startTerminal(t);
    app.model.script.push(callTool("pty", { command: "echo new > made; rm sub/a" }), () => {
      sandbox.write({ mine: "the user's" });
      return say("Done.");
    });
    await app.chat("Go", { sessionId: session.id });
    assert.deepEqual(summary((await session.turns())[0].files), ["made created", "sub/a deleted"]);
    await session.post("/snapshots/1/restore");
    assert.deepEqual(
      ["made", "sub/a", "mine"].map((name) => sandbox.has(name)),
      [false, true, true],
    );
  },
  POSIX_ONLY,
);

test(
  "what holds for commands holds for what is typed, and waiting or interrupting never asks",
  async (t) => {
    const permissions = { run_command: { "*": "ask", "echo *": "allow", "rm *": "deny" } };
    const { call, type } = await startTerminal(t, { config: { permissions } });
    assert.equal(await type("echo hi"), "hi\n[exit 0]");
    assertFailed(await call({ command: "echo hi; rm x" }), /Denied by the user's permission rules/);
    const asked = await call({ command: "touch x" });
    assertAsked(asked, /permission rule/);
    assert.deepEqual([asked.ask.command, asked.ask.folder], ["touch x", undefined]);
    assert.deepEqual(asked.ask.options, ["allow", "deny"]);
    assertAsked(await call({ key: "enter" }), /permission rule/);
    for (const args of [{}, { key: "ctrl-c" }]) assert.equal((await call(args)).ok, true);
    assertFailed(await call({ command: "echo a", key: "enter" }), /not both/);
    assertFailed(await call({ command: "echo a\u0015touch x" }), /control character/);
  },
  POSIX_ONLY,
);

test(
  "turning the sandbox on puts an end to a shell that is outside it",
  async (t) => {
    const { sandbox, call, type } = await startTerminal(t);
    await type("true");
    sandbox.save("config.json", { shell: { sandbox: true } });
    assertFailed(await call({ command: "touch ../out" }), /was lost/);
    assertFailed(await call({ command: "touch in ../out" }), /Read-only/);
    assert.deepEqual([sandbox.has("in"), sandbox.has("../out")], [true, false]);
  },
  NEEDS_SANDBOX,
);

test(
  "without script and tmux, the result points to run_command",
  async (t) => {
    const { call } = await startTerminal(t, { env: { PATH: programsOnly(t, ["bash"]) } });
    assertFailed(await call({ command: "true" }), /neither is here\. Use run_command/);
  },
  POSIX_ONLY,
);

test("marks are found, and no other byte is lost, wherever the stream is cut", () => {
  const text = fc.constantFrom("a", "\n", "\u001b", "\u001b[0m", "\u001b]777;", "\u0007", "ÿ");
  const parts = fc.array(fc.oneof(text, fc.nat(255)), { maxLength: 30 });
  fc.assert(
    fc.property(parts, fc.integer({ min: 1, max: 30 }), (middle, size) => {
      const all = [...middle, 0];
      const stream = all.map((part) => (typeof part === "number" ? endMark("key", part, 0) : part));
      let heard = "";
      const hear = splitAtMarks(
        "key",
        (bytes) => (heard += bytes.toString("latin1")),
        ({ status }) => (heard += status),
      );
      const bytes = Buffer.from(stream.join(""), "latin1");
      for (let at = 0; at < bytes.length; at += size) hear(bytes.subarray(at, at + size));
      assert.equal(heard, all.join(""));
    }),
    { seed: SEED, numRuns: 2000 },
  );
});

test(
  "a call that ends the shell has the shell's status",
  async (t) => {
    const { call } = await startTerminal(t);
    assert.equal((await call({ command: "exit" })).ok, true);
    assertFailed(await call({ command: "exit 3" }), /The shell has ended, with exit 3\./);
  },
  LINUX_ONLY.skip ? LINUX_ONLY : needs(findProgram("script"), "script"),
);
