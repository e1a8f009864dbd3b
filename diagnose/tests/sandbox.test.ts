import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../src/platform/paths.ts";
import { assertFailed, startApp, type Setup } from "../harness/app.ts";
import { NEEDS_SANDBOX, programsOnly } from "../harness/programs.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { LINUX_ONLY, test, until } from "../harness/test.ts";
import { shell } from "../model/replies.ts";

const startSandboxed = (t, setup: Setup = {}) =>
  startApp(t, { ...setup, config: { shell: { sandbox: true }, ...setup.config } });

test(
  "a sandboxed command writes in the session's folders and nowhere else, and is undone",
  async (t) => {
    const app = await startSandboxed(t);
    const { root, home } = app.sandbox;
    const second = join(root, "second");
    fs.mkdirSync(second);
    const sessionId = await app.newSession({
      projectRoot: undefined,
      folders: [app.sandbox.project, second],
      primary: app.sandbox.project,
    });
    const [inside, ...outside] = await app.runCalls(
      [
        shell(`echo in > a.txt && echo in > ${second}/b.txt && echo fine > "$(mktemp)"`),
        shell("echo out > ../beside.txt"),
        shell(`echo out > ${home}/.bashrc`),
        shell("ln -s .. up && echo out > up/linked.txt"),
        shell("mount -o remount,rw .. && echo out > ../mounted.txt"),
      ],
      { sessionId },
    );
    assert.equal(inside.output, "[exit 0]");
    for (const result of outside) assertFailed(result, /It ran in a sandbox/);
    assert.deepEqual(fs.readdirSync(root).sort(), ["home", "project", "second", "tmp"]);
    assert.deepEqual(fs.readdirSync(home), [".br0agent"]);
    assert.equal(app.sandbox.read("a.txt"), "in\n");
    const outcome = await app.ok("POST", `/api/sessions/${sessionId}/snapshots/1/restore`, {});
    assert.deepEqual(outcome.gaps, []);
    assert.deepEqual(
      [app.sandbox.has("a.txt"), app.sandbox.has("../second/b.txt")],
      [false, false],
    );
  },
  NEEDS_SANDBOX,
);

test(
  "git's hooks and config, and the project's br0agent config, cannot be written or moved aside",
  async (t) => {
    const app = await startSandboxed(t, { files: { "a.txt": "a" } });
    app.sandbox.git("init", "-q");
    fs.rmSync(app.sandbox.path(".git/hooks"), { recursive: true, force: true });
    const config = app.sandbox.read(".git/config");
    const [commit, ...refused] = await app.runCalls(
      [
        "git add . && git -c user.name=a -c user.email=a@example.invalid commit -qm one && touch b && git clean -fd",
        "echo x > .git/hooks/pre-commit",
        "git config core.pager x",
        "echo x >> .git/config",
        "mv .git moved",
        "mv .git/hooks .git/old",
        "mkdir -p .br0agent && echo {} > .br0agent/config.json",
        "rmdir .br0agent",
      ].map((command) => shell(command)),
    );
    assert.equal(commit.ok, true, commit.output);
    for (const result of refused) assertFailed(result, /Read-only|busy/);
    assert.equal(app.sandbox.read(".git/config"), config);
    assert.deepEqual(fs.readdirSync(app.sandbox.path(".git/hooks")), []);
    assert.equal(app.sandbox.git("status", "--short"), "");
  },
  NEEDS_SANDBOX,
);

test(
  "a sandboxed command finds no key in a file, a variable or a process, and cannot reach the API",
  async (t) => {
    const [inFile, inVariable] = ["file-key-0123456789", "variable-key-0123456789"];
    const app = await startSandboxed(t, {
      env: { MY_KEY: inVariable, OTHER: "kept" },
      profile: { apiKey: "$MY_KEY", headers: { "x-api-key": inFile } },
    });
    const request = `require("http").get("${app.server.url}/api/health", () => console.log("reached"))`;
    // Reversed, so that redaction cannot be what hides a key.
    const look =
      "(env; cat /proc/*/environ; cat ~/.br0agent/models.json) 2>&1 | tr '\\0' '\\n' | rev";
    for (const projectRoot of [app.sandbox.project, app.sandbox.home]) {
      const [seen, moved, api] = await app.runCalls(
        [
          shell(look),
          shell("mv ~/.br0agent ~/moved"),
          shell(`${process.execPath} -e '${request}'`),
        ],
        { sessionId: await app.newSession({ projectRoot }) },
      );
      assert.match(seen.output, /tpek=REHTO/);
      assert.doesNotMatch(seen.output, /9876543210/);
      assert.equal(moved.ok, false);
      assertFailed(api, /ECONNREFUSED/);
    }
  },
  NEEDS_SANDBOX,
);

test(
  "the default folder, which lies inside br0agent's own, can be worked in; and a job can be ended",
  async (t) => {
    const app = await startSandboxed(t);
    const projectRoot = join(app.sandbox.data, "project");
    fs.mkdirSync(projectRoot);
    const sessionId = await app.newSession({ projectRoot });
    const command = "ls .. > seen; while :; do date +%N > beat; sleep 0.02; done";
    const { details } = await app.tool("bg_start", { command }, { sessionId });
    await until(() => fs.existsSync(join(projectRoot, "beat")));
    assert.equal(fs.readFileSync(join(projectRoot, "seen"), "utf8"), "project\n");
    assert.match(
      (await app.tool("bg_kill", { id: details.jobId }, { sessionId })).output,
      /stopped/,
    );
  },
  NEEDS_SANDBOX,
);

test(
  "where bubblewrap is missing or does not work, nothing runs",
  async (t) => {
    const programs = programsOnly(t, ["touch", "mkfifo"]);
    const app = await startSandboxed(t, { env: { PATH: programs } });
    const attempts = [
      shell("touch x"),
      { name: "bg_start", args: { command: "touch x" } },
      { name: "pty", args: { command: "touch x" } },
      { name: "repl", args: { code: 'require("fs").writeFileSync("x", "")' } },
    ];
    for (const result of await app.runCalls(attempts)) assertFailed(result, /is not installed/);
    writeFiles(programs, { bwrap: `#!${findProgram("sh")}\necho no namespaces >&2; exit 1` });
    fs.chmodSync(join(programs, "bwrap"), 0o755);
    for (const result of await app.runCalls(attempts)) assertFailed(result, /\(no namespaces\)/);
    assert.equal(app.sandbox.has("x"), false);
  },
  LINUX_ONLY,
);
