import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { sleep } from "../../src/platform/async.ts";
import { ownIdentity } from "../../src/platform/process-identity.ts";
import { assertEachExtendsTheLast, prepare } from "../harness/app.ts";
import { answerOf, call, listen, ofType } from "../harness/client.ts";
import { isRunning, Sandbox, writeFiles } from "../harness/sandbox.ts";
import { LINUX_ONLY, POSIX_ONLY, ROOT, test, until } from "../harness/test.ts";
import { callTool, httpFault, say } from "../model/replies.ts";

const jsonLines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const write = { text: "Writing.", ...callTool("write_file", { path: "a.txt", content: "hi" }) };

test("help, version and mistakes", async (t) => {
  const sandbox = new Sandbox(t);
  assert.match((await sandbox.run(["stop", "--help"])).stdout, /br0agent -p "PROMPT"/);
  assert.match((await sandbox.run(["ls", "--version"])).stdout, /^\d+\.\d+\.\d+\n$/);
  const mistakes: [string[], RegExp][] = [
    [["--prot", "1"], /did you mean --port\?/],
    [["stpo"], /did you mean stop/],
    [["start"], /no command "start"\. Without one, br0agent serves the page/],
    [["fix the test"], /A prompt goes after -p/],
    [["--port"], /needs a value/],
    [["--port", "70000"], /not a port/],
    [["--json"], /without -p/],
    [["-p", "two", "words"], /in quotes/],
    [["-p", "x", "--mode", "fast"], /work, plan, chat/],
    [["-p"], /needs a prompt/],
    [["pr"], /needs a pull request's number/],
    [["pr", "0"], /"0" is not a pull request's number/],
    [["pr", "--", "--force"], /not a pull request's number/],
  ];
  for (const [args, pattern] of mistakes) {
    const { code, stderr, stdout } = await sandbox.run(args);
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, pattern);
  }
});

test("-p prints only the final answer, takes piped input, and asks for no title", async (t) => {
  const { sandbox, model } = await prepare(t, { script: [write, say("All done.")] });
  const result = await sandbox.run(["-p", "- Review this"], { input: "piped é\n" });
  assert.deepEqual(result, { code: 0, stdout: "All done.\n", stderr: "" });
  assert.equal(sandbox.read("a.txt"), "hi");
  assert.equal(model.requests[0]!.body.messages[1]!.content, "- Review this\n\npiped é");
  assert.deepEqual(model.titleRequests, []);
});

test("--json prints the events, and any ending but a normal one exits 1", async (t) => {
  const script = [write, say("Done."), httpFault(401, "{}"), write];
  const { sandbox } = await prepare(t, { script });
  const events = jsonLines((await sandbox.run(["-p", "Go", "--json"])).stdout);
  assert.deepEqual([events[0].type, events.at(-1).reason], ["prompt", "normal"]);
  assert.deepEqual([answerOf(events), ofType(events, "tool_result").length], ["Writing.Done.", 1]);
  const failed = await sandbox.run(["-p", "Go"]);
  assert.deepEqual([failed.code, failed.stdout], [1, ""]);
  assert.match(failed.stderr, /^br0agent: .*refused the API key.*\n$/);
  sandbox.save("config.json", { agent: { maxToolRounds: 1 } });
  const capped = await sandbox.run(["-p", "Go"]);
  assert.deepEqual([capped.code, /maxToolRounds/.test(capped.stderr)], [1, true]);
});

test("-c continues the latest session here, a row of ls, or an id", async (t) => {
  const { sandbox, model } = await prepare(t, { otherwise: say("Hi.") });
  const none = await sandbox.run(["-c", "-p", "Nothing yet"]);
  assert.deepEqual([none.code, /no session in this folder/.test(none.stderr)], [1, true]);
  await sandbox.run(["-p", "Here", "--mode", "plan"]);
  await sandbox.run(["-p", "Elsewhere"], { cwd: sandbox.home });
  const table = (await sandbox.run(["ls"])).stdout;
  const [, id] = /^1 .* Elsewhere .*\n2 +(\w+) .* idle +Here /m.exec(table)!;
  for (const choice of [["2"], [], [id!]]) await sandbox.run(["-c", ...choice, "-p", "More"]);
  assertEachExtendsTheLast(model.requests.filter((_request, index) => index !== 1));
  assert.equal(model.requests.at(-1)!.body.messages.length, 8);
  assert.equal(JSON.parse((await sandbox.run(["ls", "--json"])).stdout).sessions[0].id, id);
});

test("what would ask is denied, unless --yes is given", async (t) => {
  const read = callTool("read_file", { path: "../outside.txt" });
  const { sandbox } = await prepare(t, { script: [read, say("No."), read, say("Yes.")] });
  writeFiles(sandbox.root, { "outside.txt": "there" });
  const output = async (...flags) =>
    ofType(
      jsonLines((await sandbox.run(["-p", "Read", "--json", ...flags])).stdout),
      "tool_result",
    )[0].output;
  assert.match(await output(), /needs the user's approval/);
  assert.equal(await output("--yes"), "1|there");
});

const CHILDREN = [
  callTool("run_command", { command: "sleep 600 & echo $! > leftover" }),
  callTool("run_command", { command: "sleep 600 & echo $! > running; wait" }),
];

async function startChildren(scope, how: "server" | "prompt") {
  const { sandbox } = await prepare(scope, { script: CHILDREN });
  const server = how === "server" ? await sandbox.serve() : undefined;
  const launched = server ?? sandbox.launch(["-p", "Go"]);
  if (server) {
    await call(`${server.url}/api/chat`, "POST", { message: "Go", projectRoot: sandbox.project });
  }
  const pids = [await sandbox.pidIn("leftover"), await sandbox.pidIn("running")];
  assert.deepEqual(pids.map(isRunning), [true, true]);
  const allGone = () => until(() => ![...pids, launched.child.pid!].some(isRunning));
  return { sandbox, launched, port: String(server?.port), allGone };
}

for (const how of ["server", "prompt"] as const) {
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    test(
      `${signal} to a ${how} leaves no child behind`,
      async (t) => {
        const { launched, allGone } = await startChildren(t, how);
        launched.child.kill(signal);
        assert.equal((await launched.ended).code, how === "server" ? 0 : 130);
        await allGone();
      },
      POSIX_ONLY,
    );
  }
}

for (const state of ["healthy", "hung"]) {
  test(
    `stop ends a ${state} instance and its children`,
    async (t) => {
      const { sandbox, launched, port, allGone } = await startChildren(t, "server");
      if (state === "hung") launched.child.kill("SIGSTOP");
      const command = [process.execPath, join(ROOT, "stop.js")];
      const stopped = await sandbox.run([port], { command });
      assert.deepEqual(stopped, {
        code: 0,
        stdout: `Stopped br0agent on port ${port}.\n`,
        stderr: "",
      });
      await allGone();
      const again = await sandbox.run(["stop", "--port", port]);
      assert.deepEqual([again.code, /Nothing is running/.test(again.stdout)], [0, true]);
    },
    LINUX_ONLY,
  );
}

for (const answer of ["'hello'", "JSON.stringify({ name: 'br0agent', pid: process.pid })"]) {
  test(
    `another server.js that answers ${answer} is named, and never ended`,
    async (t) => {
      const sandbox = new Sandbox(t);
      const source = `require("http").createServer((request, response) => response.end(${answer}))
        .listen(0, "127.0.0.1", function () { console.log("http://127.0.0.1:" + this.address().port); });`;
      sandbox.write({ "server.js": source });
      const { port, child } = await sandbox.serve([], { command: [process.execPath, "server.js"] });
      const staleNote = JSON.stringify({ version: 1, identity: `${child.pid}-1` });
      writeFiles(sandbox.data, { [`run/${port}.json`]: staleNote });
      for (const args of answer === "'hello'" ? [["stop"], ["--no-browser"]] : [["stop"]]) {
        const { code, stderr } = await sandbox.run([...args, "--port", String(port)]);
        assert.equal(code, 1);
        assert.match(stderr, new RegExp(`another program \\(pid ${child.pid}\\)`));
      }
      assert.ok(isRunning(child.pid!));
    },
    LINUX_ONLY,
  );
}

test(
  "a start opens one tab, and a second start shows the first instance with its own folder",
  async (t) => {
    const { sandbox } = await prepare(t);
    sandbox.write({ "bin/xdg-open": '#!/bin/sh\necho "$1" >> "$HOME/opened"\n' });
    fs.chmodSync(sandbox.path("bin/xdg-open"), 0o755);
    const env = { PATH: sandbox.path("bin") };
    const file = join(sandbox.home, "opened");
    const opened = () =>
      fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    const { url, port } = await sandbox.serve(["--port", "0"], { env });
    await until(() => opened().length === 1);
    assert.equal((await sandbox.run(["--port", String(port)], { env, cwd: sandbox.home })).code, 0);
    await until(() => opened().length === 2);
    assert.deepEqual(opened(), [
      `${url}/`,
      `${url}/#/new?folder=${encodeURIComponent(sandbox.home)}`,
    ]);
  },
  LINUX_ONLY,
);

test(
  "the demo says that it is scripted, fixes a real bug, and leaves nothing behind",
  async (t) => {
    const sandbox = new Sandbox(t);
    const demo = await sandbox.serve(["--demo", "--no-browser"]);
    assert.match(demo.output.stdout, /scripted demo/);
    const stream = await listen(
      t,
      `${demo.url}/api/chat/subscribe?sessionId=${demo.link.split("/").at(-1)}`,
    );
    assert.equal((await stream.next("done")).reason, "normal");
    const runs = ofType(stream.events, "tool_result").filter(({ name }) => name === "run_command");
    assert.deepEqual(
      runs.map(({ details }) => details.exitCode),
      [1, 0],
    );
    demo.child.kill("SIGINT");
    await demo.ended;
    for (const folder of [sandbox.home, sandbox.project, sandbox.temporary]) {
      assert.deepEqual(fs.readdirSync(folder), []);
    }
  },
  POSIX_ONLY,
);

test(
  "-p fails with one sentence when its output or its folder has gone",
  async (t) => {
    const { sandbox } = await prepare(t, { otherwise: say("Hi.") });
    const inShell = (line) =>
      sandbox.run([process.execPath, join(ROOT, "server.js"), "-p", "Hi"], {
        command: ["sh", "-c", line, "sh"],
      });
    const full = await inShell('"$@" > /dev/full');
    assert.deepEqual([full.code, /disk is full/.test(full.stderr)], [1, true]);
    const gone = await inShell('mkdir gone; cd gone; rmdir ../gone; "$@"');
    assert.deepEqual([gone.code, /current folder has gone/.test(gone.stderr)], [1, true]);
  },
  LINUX_ONLY,
);

test(
  "Ctrl+C while -p waits for the session starts nothing",
  async (t) => {
    const { sandbox, model } = await prepare(t, { otherwise: say("Hi.") });
    const [{ sessionId }] = jsonLines((await sandbox.run(["-p", "One", "--json"])).stdout);
    const folder = join(sandbox.data, "sessions", sessionId);
    const rival = join(folder, `lock.${ownIdentity()}.test`);
    fs.writeFileSync(rival, "");
    const watcher = fs.watch(folder);
    t.defer(() => watcher.close());
    const { child, ended } = sandbox.launch(["-c", "-p", "Two"]);
    await once(watcher, "change");
    child.kill("SIGINT");
    await once(watcher, "change");
    await sleep(20);
    fs.rmSync(rival);
    assert.notEqual((await ended).code, 0);
    assert.equal(model.requests.length, 1);
  },
  POSIX_ONLY,
);
