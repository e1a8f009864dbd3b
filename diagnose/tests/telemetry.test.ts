import assert from "node:assert/strict";
import * as fs from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { chooseDestination } from "../../src/telemetry/destination.ts";
import { Exporter } from "../../src/telemetry/exporter.ts";
import { idsUnder } from "../../src/telemetry/otlp.ts";
import { prepare, startApp } from "../harness/app.ts";
import { mockServer } from "../harness/mcp.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { startSite } from "../harness/site.ts";
import { calling, use } from "../harness/team.ts";
import { gate, ROOT, test, until, type Scope } from "../harness/test.ts";
import { edit, read, say, shell, write } from "../model/replies.ts";

const journalOf = (sandbox) => join(sandbox.data, "errors.jsonl");
const linesOf = (sandbox) =>
  fs.existsSync(journalOf(sandbox))
    ? fs.readFileSync(journalOf(sandbox), "utf8").split("\n").slice(0, -1)
    : [];

async function startCollector(scope: Scope) {
  const collector = {
    names: [] as string[],
    answer: (response: ServerResponse): unknown => response.end("{}"),
  };
  const site = await startSite(scope, {
    "/v1/traces": (request, response) =>
      void textOf(request).then((body) => {
        const { spans } = JSON.parse(body).resourceSpans[0].scopeSpans[0];
        collector.names.push(...spans.map(({ name }) => name));
        collector.answer(response);
      }),
  });
  return Object.assign(collector, site, { env: { OTEL_EXPORTER_OTLP_ENDPOINT: site.url } });
}

test("failed calls are journalled without keys or contents, summed up, and forgotten", async (t) => {
  const apiKey = "key-of-the-profile-1234";
  const files = { "a.txt": "CONTENT of the file\n" };
  const mcpServers = { mock: mockServer(t).entry };
  const permissions = { directory_operate: "ask" };
  const app = await startApp(t, {
    files,
    profile: { apiKey },
    config: { permissions, mcpServers },
  });
  const { sandbox, model } = app;
  const patch =
    "*** Begin Patch\n*** Update File: a.txt\n@@\n-CONTENT of none\n+new\n*** End Patch";
  const sessionId = await app.newSession();
  const calls = [
    read("a.txt"),
    read(`${apiKey}.txt`),
    edit("a.txt", "CONTENT of the fille", "new"),
    shell("cat a.txt && exit 3"),
    use("use_tool", { name: "apply_patch", arguments: { patch } }),
    use("read_file", { offset: 1 }),
    use("teleport"),
    use("skill", { name: "CONTENT" }),
    shell("ls", { cwd: "nowhere" }),
    use("mcp__mock__die"),
    use("repl", { code: "throw new Error('CONTENT does not exist')" }),
  ];
  await app.runCalls(calls, { sessionId });

  // The process that takes the answer never saw the call being made.
  const removal = { name: "directory_operate", arguments: { op: "delete", path: "a.txt" } };
  model.script.push(
    calling(use("use_tool", removal)),
    calling(shell("echo 1 > up; sleep 60"), read("b")),
  );
  const { askId } = await (await app.begin("Go on", { sessionId })).stream.next("ask");
  await app.restart();
  await app.ok("POST", "/api/chat/answer", { sessionId, askId, answer: "deny" });
  await sandbox.pidIn("up");
  await app.cancel(sessionId);
  await app.tool("read_file", { path: "other.txt" });

  await until(() => linesOf(sandbox).some((line) => line.includes("other.txt")));
  const entries = linesOf(sandbox).map((line) => JSON.parse(line));
  assert.deepEqual(
    entries.map(({ tool, kind, target }) => [tool, kind, target]),
    [
      ["read_file", "not_found", "[redacted-key].txt"],
      ["str_replace", "no_match", "a.txt"],
      ["run_command", "exit_code", "cat"],
      ["apply_patch", "no_match", undefined],
      ["read_file", "bad_arguments", undefined],
      ["unknown", "unknown_tool", undefined],
      ["skill", "not_found", undefined],
      ["run_command", "not_found", "ls"],
      ["mcp__mock__die", "server_failed", undefined],
      ["repl", "other", undefined],
      ["directory_operate", "denied", "a.txt"],
      ["read_file", "not_found", "other.txt"],
    ],
  );
  assert.ok(entries.every(({ version, model: id }) => version === 1 && id === "m"));
  assert.doesNotMatch(linesOf(sandbox).join(), /CONTENT|cheese|key-of-the/);
  if (process.platform !== "win32") assert.equal(fs.statSync(journalOf(sandbox)).mode & 0o077, 0);

  fs.appendFileSync(journalOf(sandbox), `{"version":1,"sessionId":"${sessionId}","target":"torn`);
  model.script.push(say("No tools for me."));
  const { stdout } = await sandbox.run(["doctor"]);
  assert.match(
    stdout,
    /note {2}12 tool calls failed since .*\n +By tool: read_file 3, .*\n +By model: m 12\n/,
  );
  assert.match(stdout, /2 × read_file, not_found, on m\. Latest: .* other\.txt does not exist/);

  await app.ok("DELETE", `/api/sessions/${sessionId}`);
  assert.deepEqual(linesOf(sandbox), [JSON.stringify(entries.at(-1))]);

  fs.rmSync(journalOf(sandbox));
  fs.mkdirSync(journalOf(sandbox));
  await app.tool("read_file", { path: "unjournalled.txt" });
  await app.ok("DELETE", "/api/sessions");
});

test("the journal has nothing that a plugin or the user has said", async (t) => {
  const app = await startApp(t, { config: { plugins: ["p.mjs"] } });
  const { sandbox, model } = app;
  writeFiles(sandbox.data, {
    "p.mjs": `export default {
      tools: [{ name: "fail", description: "Fails", run: ({ text }) => ({ ok: false, text }) }],
      hooks: {
        beforeTool: ({ name }) => name === "write_file" && { veto: "It holds SECRET." },
        afterTool: ({ name }) => (name === "list_dir" ? "The folder SECRET does not exist." : undefined),
      },
    };`,
  });
  await app.runCalls([
    write("a.txt", "a"),
    use("list_dir", { path: "gone" }),
    use("fail", { text: "The folder SECRET does not exist." }),
    use("fail", { text: "SECRET is turned off" }),
    use("fail", { text: "Denied: SECRET needs the user's approval" }),
  ]);

  model.script.push(calling(read(`../${"long/".repeat(50)}a.txt`)), say("Done."));
  const { sessionId, stream } = await app.begin("Go on");
  const { askId } = await stream.next("ask");
  await app.ok("POST", "/api/chat/answer", { sessionId, askId, answer: "deny", note: "SECRET" });
  await until(() => linesOf(sandbox).length === 6);
  assert.doesNotMatch(linesOf(sandbox).join("\n"), /SECRET/);
  const entries = linesOf(sandbox).map((line) => JSON.parse(line));
  assert.deepEqual(
    [entries[0], entries[5]].map(({ kind, message }) => [kind, message]),
    [
      ["denied", "Not run: the plugin p has vetoed it."],
      ["denied", "Denied."],
    ],
  );
});

test("two processes share a full journal, whose last line is torn", async (t) => {
  const both = gate();
  let waiting = 0;
  const failTogether = (name: string) => async () => {
    if (++waiting === 2) both.open();
    await both.opened;
    return { calls: Array.from({ length: 20 }, (_, index) => read(`${name}${index}`)) };
  };
  const script = [failTogether("a"), failTogether("b")];
  const { sandbox } = await prepare(t, { script, otherwise: say("Done.") });
  fs.writeFileSync(journalOf(sandbox), `${"old line\n".repeat(29_000)}{"torn`);
  await Promise.all([sandbox.run(["-p", "One"]), sandbox.run(["-p", "Two"])]);
  const fresh = linesOf(sandbox).filter((line) => line.startsWith('{"version"'));
  assert.equal(new Set(fresh.map((line) => JSON.parse(line).target)).size, 40);
  assert.ok(fs.statSync(journalOf(sandbox)).size <= 256 * 1024);
});

test("-p and the library flush their spans, and a bad collector costs one warning", async (t) => {
  const collector = await startCollector(t);
  const { sandbox, model } = await prepare(t, { otherwise: say("Done.") });
  async function prompt(more = {}) {
    const env = { ...collector.env, ...more };
    const { code, stdout, stderr } = await sandbox.run(["-p", "Go"], { env });
    assert.deepEqual([code, stdout], [0, "Done.\n"]);
    return stderr;
  }
  assert.match(await prompt({ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }), /^br0agent: .*gRPC.*\n$/);
  assert.deepEqual(collector.asked, []);

  model.script.push(calling(use("list_dir")));
  assert.equal(await prompt(), "");
  const names = ["chat m", "execute_tool list_dir", "chat m", "invoke_agent br0agent"];
  assert.deepEqual(collector.names.splice(0), names);

  const neverCloses = `const { createAgent } = require(${JSON.stringify(join(ROOT, "index.js"))});
    (async () => { for await (const event of createAgent().run("Go")); })();`;
  await sandbox.run(["-e", neverCloses], { command: [process.execPath], env: collector.env });
  assert.deepEqual(collector.names, names.slice(2));

  collector.answer = () => {};
  const silent = await prompt({ OTEL_EXPORTER_OTLP_TIMEOUT: "0" });
  assert.match(silent, /^br0agent: Traces for .* did not answer in time.*\n$/);
});

test("spans are batched and bounded, and only a busy collector is given them again", async (t) => {
  const collector = await startCollector(t);
  const span = {
    ...idsUnder(),
    kind: "internal",
    startedAt: 1,
    endedAt: 2,
    attributes: {},
  } as const;
  function start(count: number) {
    const warnings: string[] = [];
    const exporter = new Exporter(chooseDestination(collector.env).destination!, (text) =>
      warnings.push(text),
    );
    for (let index = 0; index < count; index++) exporter.add({ ...span, name: String(index) });
    t.defer(exporter.close);
    return { exporter, warnings };
  }
  const flood = start(3000);
  await until(() => collector.names.at(-1) === "2999");
  assert.deepEqual([collector.names.splice(0).length, collector.asked.length], [2048, 8]);
  assert.match(flood.warnings.join("\n"), /^.* too far behind.*$/);

  const statuses = [400, 503, 200];
  collector.answer = (response) => response.writeHead(statuses.shift()!).end();
  const { exporter, warnings } = start(257);
  await exporter.close();
  assert.deepEqual([collector.names.splice(0).length, statuses], [257, [200]]);
  assert.match(warnings.join("\n"), /^.* HTTP 400.*$/);

  statuses.unshift(503);
  start(1);
  await until(() => statuses.length === 0);
  assert.deepEqual(collector.names, ["0", "0"]);
});

test("OpenTelemetry's variables are read as it specifies", () => {
  const choose = (variables: Record<string, string>) =>
    chooseDestination({ OTEL_EXPORTER_OTLP_ENDPOINT: "https://host.invalid/otlp/", ...variables });
  assert.equal(choose({}).destination?.url.href, "https://host.invalid/otlp/v1/traces");
  const { destination, warnings } = choose({
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://own.invalid/as-is",
    OTEL_EXPORTER_OTLP_HEADERS: "unused=1",
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: "Authorization=Basic%20YQ==, x = 100%,SECRET,y=%0A",
    OTEL_EXPORTER_OTLP_PROTOCOL: "grpc",
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/protobuf",
    OTEL_EXPORTER_OTLP_TIMEOUT: "250",
    OTEL_EXPORTER_OTLP_TRACES_TIMEOUT: "",
    OTEL_RESOURCE_ATTRIBUTES: "service.name=loses,team=a%2Cb",
    OTEL_SERVICE_NAME: "wins",
  });
  const { url, headers, timeoutMs, resource } = destination!;
  assert.deepEqual(
    [url.href, headers, timeoutMs, resource["service.name"], resource.team],
    ["http://own.invalid/as-is", { authorization: "Basic YQ==", x: "100%" }, 250, "wins", "a,b"],
  );
  assert.match(
    warnings.join("\n"),
    /^Part of OTEL_EXPORTER_OTLP_TRACES_HEADERS was skipped(?!.*SECRET).*$/,
  );
  assert.deepEqual(choose({ OTEL_SDK_DISABLED: "TRUE" }), { warnings: [] });
  assert.deepEqual(choose({ OTEL_TRACES_EXPORTER: "none" }), { warnings: [] });
  assert.match(
    choose({ OTEL_EXPORTER_OTLP_ENDPOINT: "host:4318" }).warnings.join(),
    /must begin with http/,
  );
});
