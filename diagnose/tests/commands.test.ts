import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { assertFailed, startApp } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { isRunning } from "../harness/sandbox.ts";
import { LINUX_ONLY, POSIX_ONLY, ROOT, test as anyTest, until } from "../harness/test.ts";
import { callTool, say, shell } from "../model/replies.ts";

const test: typeof anyTest = (name, body, options = POSIX_ONLY) => anyTest(name, body, options);

test("a command gives its output and exit code, and the folder never drifts", async (t) => {
  const app = await startApp(t, { files: { "sub/a": "" } });
  const [moved, back, inSub, failed, outside, coloured] = await app.runCalls([
    shell("cd sub; export LEFT=over; pwd"),
    shell('pwd; echo "[$LEFT]"'),
    shell("pwd", { cwd: "sub" }),
    shell("echo bad >&2; exit 3"),
    shell("pwd", { cwd: ".." }),
    shell(String.raw`printf '10%%\r99%%\r\033[32mdone\033[0m\r\n'`),
  ]);
  const { project } = app.sandbox;
  assert.equal(moved.output, `${project}/sub\n[exit 0]`);
  assert.equal(back.output, `${project}\n[]\n[exit 0]`);
  assert.equal(inSub.output, `${project}/sub\n[exit 0]`);
  assert.deepEqual(
    [failed.ok, failed.output, failed.details.exitCode],
    [false, "bad\n[exit 3]", 3],
  );
  assertFailed(outside, /outside the session's folders/);
  assert.equal(coloured.output, "done\n[exit 0]");
});

test(
  "stdout and stderr keep their order, and can be opened by name",
  async (t) => {
    const app = await startApp(t);
    const [result] = await app.runCalls([
      shell("echo 1; echo 2 >/dev/stderr; echo 3 >/dev/stdout"),
    ]);
    assert.equal(result.output, "1\n2\n3\n[exit 0]");
  },
  LINUX_ONLY,
);

test("output is live, also for a client that joins late", async (t) => {
  const command = "echo first; until [ -e go ]; do sleep 0.02; done; echo second";
  const app = await startApp(t, { script: [{ calls: [shell(command)] }, say("Done.")] });
  const run = await app.begin();
  assert.equal((await run.stream.next("tool_output")).text, "first\n");
  const late = await app.listen(run.sessionId);
  assert.equal((await late.next("tool_output")).text, "first\n");
  app.sandbox.write({ go: "" });
  const { events } = await run.finished();
  assert.equal(
    ofType(events, "tool_output")
      .map(({ text }) => text)
      .join(""),
    "first\nsecond\n",
  );
});

test("nothing waits for a keyboard, an editor or a pager", async (t) => {
  const stuck = "sleep 600 #";
  const env = { EDITOR: stuck, VISUAL: stuck, GIT_EDITOR: stuck, PAGER: stuck, GIT_PAGER: stuck };
  const app = await startApp(t, { env, files: { a: "" } });
  app.sandbox.git("init", "-q");
  app.sandbox.git("commit", "--allow-empty", "-m", "the first");
  const [cat, read, log, commit, password] = await app.runCalls([
    shell("cat"),
    shell("read x"),
    shell("git --paginate log"),
    shell("git add a; git -c user.name=t -c user.email=t@example.invalid commit"),
    shell("read secret < /dev/tty"),
  ]);
  assert.equal(cat.output, "[exit 0]");
  assertFailed(read, /exit 1/);
  assert.match(log.output, /the first/);
  assertFailed(commit, /empty commit message/);
  assertFailed(password, /\/dev\/tty/);
});

test("a background child does not hold the tool, and ends with its session", async (t) => {
  const app = await startApp(t);
  const sessionId = await app.newSession();
  const results = await app.runCalls(
    [
      shell("sleep 600 & echo $! > quiet; echo done"),
      shell("(while :; do echo noise; sleep 0.01; done) & echo $! > noisy; echo done"),
      shell("echo alone"),
    ],
    { sessionId },
  );
  for (const { output } of results.slice(0, 2)) {
    assert.match(output, /done\n[^]*\[exit 0\].*still running/);
  }
  assert.equal(results[2].output, "alone\n[exit 0]");
  const pids = [await app.sandbox.pidIn("quiet"), await app.sandbox.pidIn("noisy")];
  assert.deepEqual(pids.map(isRunning), [true, true]);
  await app.ok("DELETE", `/api/sessions/${sessionId}`);
  await until(() => !pids.some(isRunning));
});

test("a time-out ends the command, and keeps what it had printed", async (t) => {
  const app = await startApp(t);
  const command = "echo begun; sleep 600 & echo $! > pid; wait";
  const [result] = await app.runCalls([shell(command, { timeout_ms: 1500 })]);
  assertFailed(result, /^begun\n\[Timed out after 1.5 s/);
  const pid = await app.sandbox.pidIn("pid");
  await until(() => !isRunning(pid));
});

test(
  "a cancel ends the whole tree, even a daemon, and no further call starts",
  async (t) => {
    const tree = [
      "trap '' TERM INT",
      "sleep 600 & echo $! > child",
      "env -i setsid sleep 600 & echo $! > own-group",
      "(setsid sleep 600 & echo $! > daemon)",
      "wait",
    ];
    const app = await startApp(t, {
      script: [{ calls: [shell(tree.join("\n")), shell("touch late")] }],
    });
    const run = await app.begin();
    const names = ["child", "own-group", "daemon"];
    const pids = await Promise.all(names.map((name) => app.sandbox.pidIn(name)));
    await app.cancel(run.sessionId);
    const { reason, results } = await run.finished();
    await until(() => !pids.some(isRunning));
    assert.equal(reason, "cancelled");
    assertFailed(results[0], /Stopped by the user/);
    assertFailed(results[1], /Not run/);
    assert.equal(app.sandbox.has("late"), false);
    assert.equal(app.model.requests.length, 1);
  },
  LINUX_ONLY,
);

test(
  "a gigabyte of output gives its head and tail in flat memory, and can be stopped",
  async (t) => {
    const app = await startApp(t);
    const sessionId = await app.newSession();
    const command =
      "echo 'error: first'; yes filler | head -c 1000000000; echo; echo 'verdict: last'";
    const [{ output }] = await app.runCalls([shell(command)], { sessionId });
    assert.match(
      output,
      /^error: first\n[^]*\[… 1000\.0 MB omitted …\][^]*verdict: last\n\[exit 0\]$/,
    );
    assert.ok(output.length < 21_000);
    assert.ok(statSync(app.sessionFile(sessionId, "messages.jsonl")).size < 100_000);
    const status = readFileSync(`/proc/${app.server.child.pid}/status`, "utf8");
    assert.ok(Number(/VmHWM:\s+(\d+)/.exec(status)![1]) < 200_000, status);

    app.model.script.push(callTool("run_command", { command: "yes" }));
    const endless = await app.begin();
    await endless.stream.next("tool_output");
    await app.cancel(endless.sessionId);
    assert.equal((await endless.finished()).reason, "cancelled");
  },
  LINUX_ONLY,
);

test("a missing shell is explained", async (t) => {
  const app = await startApp(t, { config: { shell: { program: "/no/such/shell" } } });
  assertFailed(await app.tool("run_command", { command: "touch x" }), /shell .* was not found/);
  assert.equal(app.sandbox.has("x"), false);
});

test("permission rules judge each command of a line, and each name of a path", async (t) => {
  const permissions = {
    run_command: { "*": "ask", "echo *": "allow", "* | echo *": "deny" },
    write_file: { "locked/*": "deny" },
    grep: "deny",
  };
  const app = await startApp(t, { config: { permissions, tools: { disabled: ["list_dir"] } } });
  const [allowed, ...refused] = await app.runCalls([
    shell("echo a && echo b 2>&1"),
    shell("echo a && touch x"),
    shell("echo $(touch x)"),
    shell("echo a > x"),
    shell("echo a | echo b"),
    { name: "write_file", args: { path: "open/../locked/x", content: "" } },
    { name: "grep", args: { pattern: "a" } },
    { name: "list_dir", args: {} },
  ]);
  assert.equal(allowed.output, "a\nb\n[exit 0]");
  const reasons = [/approval/, /approval/, /approval/, /rules/, /rules/, /rules/, /turned off/];
  reasons.forEach((reason, index) => assertFailed(refused[index], reason));
  assert.deepEqual([app.sandbox.has("x"), app.sandbox.has("locked")], [false, false]);
  assert.doesNotMatch(app.model.requests[0]!.text, /list_dir/);
});

test("commands do not inherit what `npm start` adds", async (t) => {
  const PATH = `${ROOT}/node_modules/.bin:${process.env.PATH}`;
  const app = await startApp(t, { env: { PATH, npm_config_local_prefix: ROOT, MINE: "kept" } });
  const { output } = await app.tool("run_command", { command: "env" });
  assert.match(output, /^MINE=kept$/m);
  assert.doesNotMatch(output, /npm_|node_modules\/\.bin/);
});

test(
  "a command that outlived a crash is ended when its session is opened",
  async (t) => {
    const app = await startApp(t, { script: [{ calls: [shell("echo $$ > pid; sleep 600")] }] });
    const { sessionId } = await app.begin();
    const pid = await app.sandbox.pidIn("pid");
    await app.restart("SIGKILL");
    assert.equal((await app.session(sessionId)).state, "interrupted");
    await until(() => !isRunning(pid));
  },
  LINUX_ONLY,
);
