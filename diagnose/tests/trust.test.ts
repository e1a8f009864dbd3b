import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { assertAsked, assertFailed, assertRefused, prepare, startApp } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { programsOnly } from "../harness/programs.ts";
import { POSIX_ONLY, test } from "../harness/test.ts";
import { operate, read, say, shell, write } from "../model/replies.ts";

const CONFIG = ".br0agent/config.json";

async function startProject(t, projectConfig: object | string, setup = {}) {
  const app = await startApp(t, setup);
  const folder = app.sandbox.project;
  function configure(config: object | string | Buffer) {
    const isRaw = typeof config === "string" || Buffer.isBuffer(config);
    app.sandbox.write({ [CONFIG]: isRaw ? config : JSON.stringify(config) });
  }
  configure(projectConfig);
  return {
    app,
    configure,
    view: () => app.ok("GET", `/api/trust?folder=${encodeURIComponent(folder)}`),
    decide: (isTrusted: boolean) => app.ok("POST", "/api/trust", { folder, isTrusted }),
  };
}

test(
  "nothing that a folder names is run until it is trusted, and a changed config asks again",
  async (t) => {
    const marking = (name) => ({ command: "sh", args: ["-c", `touch ../${name}`] });
    const config = {
      shell: { program: "./own-shell" },
      lsp: { own: { ...marking("lsp"), extensions: [".txt"] } },
      mcpServers: { own: marking("mcp") },
      models: [{ "model-id": "m", label: "Other", baseUrl: "http://other.invalid" }],
    };
    const setup = { config: { diagnostics: true }, otherwise: say("Done.") };
    const { app, configure, view, decide } = await startProject(t, config, setup);
    const { sandbox } = app;
    sandbox.write({ "own-shell": '#!/bin/sh\ntouch ../shell; exec sh "$@"', "a.txt": "a" });
    fs.chmodSync(sandbox.path("own-shell"), 0o755);
    sandbox.git("init", "-q");
    sandbox.git("add", ".");
    sandbox.write({ ".gitattributes": "* filter=own" });
    sandbox.git("config", "core.fsmonitor", "touch ../fsmonitor; false");
    sandbox.git("config", "filter.own.clean", "touch ../filter; cat");
    let count = 0;
    async function work() {
      const sessionId = await app.newSession();
      await app.runCalls([write("a.txt", `${count++}`), shell("echo x >> a.txt")], { sessionId });
      await app.ok("GET", `/api/sessions/${sessionId}/git`);
      // A turn does not wait for the servers to start, and this does.
      await app.ok("POST", "/api/commands", { sessionId });
      const marks = ["shell", "lsp", "mcp", "fsmonitor", "filter"].filter((name) =>
        sandbox.has(`../${name}`),
      );
      for (const name of marks) fs.rmSync(sandbox.path(`../${name}`));
      return marks;
    }

    assert.deepEqual(await work(), []);
    const asked = await view();
    assert.deepEqual(
      [asked.isAsking, Object.keys(asked.config)],
      [true, ["shell", "lsp", "mcpServers"]],
    );
    assert.match(asked.warning, /"models" is unknown/);
    await decide(true);
    await app.restart();
    assert.deepEqual(await work(), ["shell", "lsp", "mcp"]);

    configure({ context: { mode: "normal" }, lsp: {}, ...config });
    assert.equal((await view()).isTrusted, true);
    configure({ ...config, shell: { ...config.shell, timeoutMs: 9000 } });
    assert.deepEqual(await work(), []);
    const { isAsking, hasChanged } = await view();
    assert.deepEqual([isAsking, hasChanged], [true, true]);
    const stale = { folder: sandbox.project, isTrusted: true, config: asked.config };
    assertRefused(await app.call("POST", "/api/trust", stale), 409, "conflict");
    assert.equal((await decide(false)).isAsking, false);
    assert.deepEqual(await work(), []);
  },
  POSIX_ONLY,
);

test(
  "a program from the project asks for trust when an edit would first use it",
  async (t) => {
    const setup = { config: { diagnostics: true }, env: { PATH: programsOnly(t, []) } };
    const { app, view, decide } = await startProject(t, {}, setup);
    const program = "node_modules/.bin/pyright-langserver";
    app.sandbox.write({ [program]: "#!/bin/sh\necho > ../ran" });
    fs.chmodSync(app.sandbox.path(program), 0o755);
    assert.equal((await view()).isAsking, false);
    app.model.script.push({ calls: [write("a.py", "1"), write("b.py", "2")] }, say("Done."));
    const notices = ofType((await app.chat()).events, "notice").map(({ text }) => text);
    assert.match(notices.join("\n"), /^This folder is not trusted.*its own pyright-langserver.*$/);
    assert.deepEqual([(await view()).isAsking, app.sandbox.has("../ran")], [true, false]);
    await decide(true);
    await app.runCalls([write("a.py", "3")]);
    assert.equal(app.sandbox.has("../ran"), true);
  },
  POSIX_ONLY,
);

test("context limits and stricter rules apply unasked; a looser rule waits for trust", async (t) => {
  const strict = { context: { mode: "cyclic" }, permissions: { read_file: { "b*": "deny" } } };
  const { app, configure, view, decide } = await startProject(t, strict, {
    files: { a: "a", b: "b", c: "c" },
    config: { context: { compactAt: 0.5 }, permissions: { read_file: { c: "deny" } } },
  });
  const readable = async () =>
    (await app.runCalls(["a", "b", "c"].map((name) => read(name)))).map(({ ok }) => ok);
  assert.deepEqual(await readable(), [true, false, false]);
  assert.equal((await view()).isAsking, false);
  const report = await app.ok("GET", `/api/sessions/${await app.newSession()}/context`);
  assert.equal(report.mode, "cyclic");

  configure({ permissions: { read_file: { "*": "allow", b: "deny" } } });
  assert.deepEqual(await readable(), [true, false, false]);
  configure({ permissions: { read_file: { "*": "ask", b: "allow", c: "ask" } } });
  const [first, , last] = await app.runCalls(["a", "b", "c"].map((name) => read(name)));
  assert.deepEqual(first.ask.options, ["allow", "deny"]);
  assertFailed(last, /Denied by the user's permission rules/);
  configure({ permissions: { read_file: { "*": "allow", b: "deny" } } });
  await decide(true);
  assert.deepEqual(await readable(), [true, false, true]);
  configure({ permissions: { read_file: "ask" } });
  assertFailed(await app.tool("read_file", { path: "c" }), /Denied by the user's permission rules/);
});

test("restrictions hold when trust lapses, and beside a setting that is wrong", async (t) => {
  const config = { tools: { disabled: ["grep"] }, personalData: { email: true, staff: "E\\d+" } };
  const { app, configure, view, decide } = await startProject(t, config, {
    files: { a: "a@b.test E1" },
  });
  const shown = async () => (await app.tool("read_file", { path: "a" })).output;
  assert.equal(await shown(), "1|[redacted-personal] E1");
  await decide(true);
  configure({ ...config, agent: { retryLimit: "two", maxToolRounds: 9 } });
  const { isTrusted, warning } = await view();
  assert.equal(isTrusted, false);
  assert.match(warning, /"agent.retryLimit" must be a number, so it is left out/);
  assert.equal(await shown(), "1|[redacted-personal] [redacted-personal]");
  assertFailed(await app.tool("grep", { pattern: "a" }), /turned off/);
});

test(
  "a trusted project changes only what it names, and never turns a tool back on",
  async (t) => {
    const config = {
      shell: { timeoutMs: 100 },
      tools: { disabled: ["grep"] },
      local: { token: "x" },
    };
    const { app, view, decide } = await startProject(t, config, {
      config: { shell: { maxOutputBytes: 200 }, tools: { disabled: ["list_dir"] } },
    });
    assert.match((await decide(true)).warning, /"local" counts only in your own config/);
    assert.deepEqual(Object.keys((await view()).config), ["shell"]);
    const [command, ...off] = await app.runCalls([
      shell("seq 1000; sleep 60"),
      { name: "grep", args: { pattern: "a" } },
      { name: "list_dir", args: {} },
    ]);
    assertFailed(command, /omitted[^]*Timed out after 100 ms/);
    for (const result of off) assertFailed(result, /turned off/);
  },
  POSIX_ONLY,
);

test(
  "a project may turn the sandbox on unasked, and off only with trust",
  async (t) => {
    const setup = { env: { PATH: "" } };
    const { app, configure, view } = await startProject(t, { shell: { sandbox: true } }, setup);
    assertFailed(await app.tool("run_command", { command: "true" }), /shell\.sandbox is on/);
    assert.equal((await view()).isAsking, false);
    app.sandbox.save("config.json", { shell: { sandbox: true } });
    configure({ shell: { sandbox: false } });
    assertFailed(await app.tool("run_command", { command: "true" }), /shell\.sandbox is on/);
  },
  POSIX_ONLY,
);

test(
  "a config is read as people save it, and a broken or linked one is a warning",
  async (t) => {
    const text = '// Ours\r\n{"permissions": {"list_dir": "deny",},}';
    const { app, configure, view } = await startProject(t, "{ nonsense");
    app.model.script.push(say("Fine."));
    const { events, answer } = await app.chat();
    assert.equal(answer, "Fine.");
    assert.match(ofType(events, "notice")[0].text, /config\.json, line 1: .* not in use/);
    for (const saved of [text, Buffer.from(`\ufeff${text}`, "utf16le"), "[]"]) {
      configure(saved);
      assertFailed(await app.tool("list_dir", {}), /permission rules/);
    }
    assert.match((await view()).warning, /last good copy/);

    fs.renameSync(app.sandbox.path(CONFIG), app.sandbox.path("../outside.json"));
    fs.symlinkSync(app.sandbox.path("../outside.json"), app.sandbox.path(CONFIG));
    assert.match((await view()).warning, /regular file inside the project/);
    const home = await app.ok("GET", `/api/trust?folder=${encodeURIComponent(app.sandbox.home)}`);
    assert.deepEqual([home.config, home.warning], [{}, undefined]);
  },
  POSIX_ONLY,
);

test("a damaged list of decisions trusts nothing, and is not overwritten", async (t) => {
  const { app, view, decide } = await startProject(t, { diagnostics: false });
  await decide(true);
  const file = join(app.sandbox.data, "trust.json");
  fs.writeFileSync(file, '{"version": 2}');
  const { isTrusted, warning } = await view();
  assert.equal(isTrusted, false);
  assert.match(warning, /trust\.json cannot be read/);
  const body = { folder: app.sandbox.project, isTrusted: true };
  assertRefused(await app.call("POST", "/api/trust", body), 409, "file_error");
  assertRefused(await app.call("GET", "/api/trust?folder=relative"), 400, "bad_request");
});

test("file tools ask before they change a project's config, or the list of trusted folders", async (t) => {
  const { app } = await startProject(t, {});
  const [notes, ...guarded] = await app.runCalls([
    write(".br0agent/notes.md", ""),
    write(CONFIG, "{}"),
    write("sub/.br0agent/Config.json", "{}"),
    operate("move", ".br0agent", { to: "aside" }),
    operate("delete", CONFIG),
  ]);
  assert.equal(notes.ok, true);
  for (const result of guarded) assertAsked(result, /changing/);
  const sessionId = await app.newSession({ projectRoot: app.sandbox.home });
  const trust = { path: ".br0agent/trust.json", content: "{}" };
  assertAsked(await app.tool("write_file", trust, { sessionId }), /changing/);
});

test("-p runs restricted and says so, unless it is given --trust, which stores nothing", async (t) => {
  const listing = [{ calls: [{ name: "list_dir", args: {} }] }, say("Done.")];
  const { sandbox, model } = await prepare(t, {
    files: { [CONFIG]: '{"permissions": {"list_dir": "allow"}}' },
    config: { permissions: { list_dir: "deny" } },
    script: [...listing, ...listing],
  });
  const lastResult = () => String(model.requests.at(-1)!.body.messages.at(-1)!.content);
  const trusted = await sandbox.run(["-p", "List", "--trust"]);
  assert.deepEqual([trusted.code, trusted.stderr], [0, ""]);
  assert.match(lastResult(), /\.br0agent/);
  const restricted = await sandbox.run(["-p", "List", "--yes"]);
  assert.match(restricted.stderr, /not trusted.*settings for permissions\. --trust/);
  assert.match(lastResult(), /Denied/);
});
