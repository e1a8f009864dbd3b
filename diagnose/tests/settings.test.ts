import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { assertRefused, startApp, startModel } from "../harness/app.ts";
import { call } from "../harness/client.ts";
import { Sandbox, writeFiles } from "../harness/sandbox.ts";
import { POSIX_ONLY, ROOT, test } from "../harness/test.ts";
import { say } from "../model/replies.ts";

const START = ["--port", "0", "--no-browser"];

test(
  "the first run writes both files, private to the user, where BR0AGENT_HOME says",
  async (t) => {
    const sandbox = new Sandbox(t);
    const data = join(sandbox.root, "moved");
    const server = await sandbox.serve(START, { env: { BR0AGENT_HOME: data } });
    const { body } = await call(`${server.url}/api/sessions`, "POST", {
      projectRoot: sandbox.project,
    });
    assert.equal(
      fs.readFileSync(join(data, "config.json"), "utf8"),
      fs.readFileSync(join(ROOT, "config.json"), "utf8"),
    );
    for (const name of ["", "config.json", "models.json", `sessions/${body.id}/messages.jsonl`]) {
      assert.equal(fs.statSync(join(data, name)).mode & 0o077, 0, name);
    }
    assert.deepEqual([fs.readdirSync(sandbox.home), server.output.stderr], [[], ""]);
  },
  POSIX_ONLY,
);

test("a config is read as people save it", async (t) => {
  const sandbox = new Sandbox(t);
  const text = '// Mine\r\n{ /* é */ "port": 4321,\r\n"userRulesPath": "a//b", }\r\n';
  const marked = Buffer.from(`\ufeff${text}`, "utf16le");
  for (const saved of [
    text,
    `\ufeff${text}`,
    marked,
    Buffer.from(marked).swap16(),
    marked.subarray(2),
  ]) {
    writeFiles(sandbox.data, { "config.json": saved });
    assert.equal((await sandbox.run(["stop", "--print-port"])).stdout, "4321\n");
  }
});

test("a broken file stops start-up with its path, line and cause", async (t) => {
  const profile = '"model-id": "m", "label": "m", "baseUrl": "http://127.0.0.1:1"';
  const cases: [string, string, RegExp][] = [
    ["config.json", '{\n"port": 1\n"host": 2}', /line 3: expected a comma/],
    ["config.json", '{\n\n"host": "localhost"}', /line 3: "host" must be "127.0.0.1"/],
    [
      "config.json",
      '{"agent": {\n"retryLimit": "many"}}',
      /line 2: "agent.retryLimit" must be a number/,
    ],
    ["config.json", '{"userRulesPath": "C:\\Users"}', /line 1: .*backslash/],
    ["config.json", "", /line 1: expected a value/],
    ["models.json", '{"models": [\n{"label": "m"}]}', /line 2: "models\[0\].model-id" is required/],
    [
      "models.json",
      `{"models": [{${profile},\n"apikey": "sk-1"}]}`,
      /line 2: .*apikey.*did you mean "apiKey"/,
    ],
    ["models.json", `{"models": [{${profile}},\n{${profile}}]}`, /line 2: .*"name"/],
    ["models.json", `{"models": [{${profile}}], "defaultModelId": "x"}`, /names "x"/],
  ];
  for (const [name, text, pattern] of cases) {
    const sandbox = new Sandbox(t);
    writeFiles(sandbox.data, { [name]: text });
    const { code, stderr } = await sandbox.run(START);
    assert.equal(code, 1);
    assert.match(stderr, pattern);
    assert.ok(
      stderr.includes(join(sandbox.data, name)) && stderr.trim().split("\n").length === 1,
      stderr,
    );
    assert.equal(fs.readFileSync(join(sandbox.data, name), "utf8"), text);
  }
});

test("a flag or a variable names another file, which must exist", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write({ flag: '{"port": 1}', new: '{"port": 2}', old: '{"port": 3}' });
  const port = async (args, env) =>
    (await sandbox.run(["stop", "--print-port", ...args], { env })).stdout;
  const both = { BR0AGENT_CONFIG: "new", WEBAGENT_CONFIG: "old" };
  assert.equal(await port(["--config", "flag"], both), "1\n");
  assert.equal(await port([], both), "2\n");
  assert.equal(await port([], { WEBAGENT_CONFIG: "old" }), "3\n");
  assert.equal(await port([], {}), "18117\n");
  const { code, stderr } = await sandbox.run([...START, "--models", "none.json"]);
  assert.deepEqual([code, /none\.json does not exist/.test(stderr)], [1, true]);
});

test("paths expand, an unset variable stays as typed, and an unknown key is a warning", async (t) => {
  const config = { defaultProjectRoot: "~/$A-${A}-%A%-$UNSET", agent: { maxToolRound: 1 } };
  const app = await startApp(t, { config: { ...config, diagnostics: undefined }, env: { A: "x" } });
  const { primary } = await app.ok("POST", "/api/sessions", {});
  assert.equal(primary, join(app.sandbox.home, "x-x-x-$UNSET"));
  assert.match(app.server.output.stderr, /"agent.maxToolRound" is unknown.*"maxToolRounds"/);
  assert.deepEqual(JSON.parse((await app.ok("GET", "/api/config")).text), config);
});

test("a file is saved byte for byte, and only when it is valid", async (t) => {
  const app = await startApp(t, { config: { diagnostics: undefined } });
  const text = '\ufeff// note\r\n{"port": 9, "agent": {"maxToolRounds": 1},}';
  const { applied, needsRestart } = await app.ok("POST", "/api/config", { text });
  assert.deepEqual([applied, needsRestart], [["agent"], ["port"]]);
  assertRefused(
    await app.call("POST", "/api/config", { text: '{"port": -1}' }),
    400,
    "bad_config",
    /line 1/,
  );
  assert.equal(fs.readFileSync(join(app.sandbox.data, "config.json"), "utf8"), text);
  assert.equal((await app.ok("GET", "/api/config")).text, text);

  const models = [app.profile, { ...app.profile, name: "fast" }];
  const saved = await app.ok("POST", "/api/models/file", {
    text: JSON.stringify({ defaultModelId: "m#fast", models }),
  });
  assert.deepEqual([saved.defaultModelKey, saved.models.length], ["m#fast", 2]);
  assertRefused(await app.call("POST", "/api/models/file", { text: "{}" }), 400, "bad_models");
  assert.deepEqual(await app.ok("GET", "/api/models"), saved);
});

test("a file broken while running leaves the last good copy in force", async (t) => {
  const app = await startApp(t, { otherwise: say("Hi.") });
  writeFiles(app.sandbox.data, { "models.json": "{\n\noops" });
  fs.rmSync(join(app.sandbox.data, "config.json"));
  assert.match((await app.ok("GET", "/api/models")).warning, /line 3.*last good copy/);
  assert.equal((await app.ok("GET", "/api/launch")).notices.length, 2);
  assert.equal((await app.chat()).answer, "Hi.");
  app.sandbox.save("models.json", { models: [{ ...app.profile, label: "Mended" }] });
  const { models, warning } = await app.ok("GET", "/api/models");
  assert.deepEqual([models[0].label, warning], ["Mended", undefined]);
});

test("a session whose model has gone asks for one, and never moves by itself", async (t) => {
  const app = await startApp(t, { otherwise: say("Hi.") });
  const elsewhere = await startModel(t, { otherwise: say("Elsewhere.") });
  const { sessionId } = await app.chat();
  app.sandbox.save("models.json", { models: [{ ...app.profile, baseUrl: elsewhere.baseUrl }] });
  assertRefused(
    await app.call("POST", "/api/chat", { sessionId, message: "Hi" }),
    409,
    "model_gone",
    /pick a model/,
  );
  assert.deepEqual(elsewhere.requests, []);
  assert.equal((await app.chat("Hi", { sessionId, modelId: "m" })).answer, "Elsewhere.");
});

test("variables alone make the default profile", async (t) => {
  const model = await startModel(t, { script: [say("Hi.")] });
  const env = { BR0AGENT_BASE_URL: model.baseUrl, BR0AGENT_MODEL: "ci", BR0AGENT_API_KEY: "!k$ey" };
  assert.equal((await new Sandbox(t).run(["-p", "Hello"], { env })).stdout, "Hi.\n");
  assert.equal(model.requests[0]!.headers.authorization, "Bearer !k$ey");
  assert.match(model.requests[0]!.text, /"model":"ci"/);
});
