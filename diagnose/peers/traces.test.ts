// Spans, held against the code that OpenTelemetry generates from its .proto files, and its list of names.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { startApp } from "../harness/app.ts";
import { startSite } from "../harness/site.ts";
import { after, calling, spawn, startTeam, use } from "../harness/team.ts";
import { FOREVER, gate, ROOT, test, until, type Scope } from "../harness/test.ts";
import { httpFault, read, say, shell } from "../model/replies.ts";

const load = createRequire(join(ROOT, "diagnose", "peers", "package.json"));
// Later releases encode by hand, and no longer carry the definitions.
const { proto } = load("@opentelemetry/otlp-transformer/build/src/generated/root.js").opentelemetry;
const { ExportTraceServiceRequest } = proto.collector.trace.v1;
const conventions = load("@opentelemetry/semantic-conventions/incubating");

const official = (prefix: string) =>
  Object.keys(conventions)
    .filter((name) => name.startsWith(prefix))
    .map((name) => conventions[name]);
const ID_BYTES = { traceId: 16, spanId: 8, parentSpanId: 8 };
const spansIn = (batch) =>
  batch.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans));
const valuesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** What the definitions do not know, or type otherwise, does not come back from their wire form. */
function checkDefinitions(body: string) {
  // OTLP's JSON differs from protobuf's in that its ids are hex.
  const batch = JSON.parse(body, (key, value) => {
    if (!Object.hasOwn(ID_BYTES, key)) return value;
    assert.match(value, new RegExp(`^(?!0+$)[0-9a-f]{${2 * ID_BYTES[key]}}$`));
    return Buffer.from(value, "hex").toString("base64");
  });
  const message = ExportTraceServiceRequest.fromObject(batch);
  assert.equal(ExportTraceServiceRequest.verify(message), null);
  const decoded = ExportTraceServiceRequest.decode(
    ExportTraceServiceRequest.encode(message).finish(),
  );
  assert.deepEqual(
    ExportTraceServiceRequest.toObject(decoded, { longs: String, bytes: String }),
    batch,
  );
}

function checkConventions(body: string) {
  const batch = JSON.parse(body);
  for (const holder of [batch.resourceSpans[0].resource, ...spansIn(batch)]) {
    const names = Object.keys(valuesOf(holder)).filter((name) => !name.startsWith("br0agent."));
    assert.deepEqual(
      names.filter((name) => !official("ATTR_").includes(name)),
      [],
    );
  }
  for (const span of spansIn(batch)) {
    const values = valuesOf(span);
    const operation = values["gen_ai.operation.name"];
    const subject =
      values["gen_ai.tool.name"] ?? values["gen_ai.agent.name"] ?? values["gen_ai.request.model"];
    assert.ok(official("GEN_AI_OPERATION_NAME_VALUE_").includes(operation), operation);
    assert.equal(span.name, `${operation} ${subject}`);
    assert.equal(
      span.status?.code === proto.trace.v1.Status.StatusCode.STATUS_CODE_ERROR,
      "error.type" in values,
    );
    if (operation === "execute_tool") continue;
    assert.ok(official("GEN_AI_PROVIDER_NAME_VALUE_").includes(values["gen_ai.provider.name"]));
  }
}

/** Each span as its ancestors' names and its own, with how it ended where that was not plainly. */
function pathsOf(spans): string[] {
  function pathOf(span): string {
    const values = valuesOf(span);
    const marks = [
      values["error.type"],
      values["br0agent.aside"] && "aside",
      values["br0agent.cancelled"] && "cancelled",
      values["br0agent.stop_reason"] !== "normal" && values["br0agent.stop_reason"],
    ];
    const own = [span.name.split(" ")[1], ...marks].filter(Boolean).join(":");
    if (!span.parentSpanId) return own;
    const parent = spans.find(({ spanId }) => spanId === span.parentSpanId);
    assert.equal(parent?.traceId, span.traceId);
    assert.ok(BigInt(parent.startTimeUnixNano) <= BigInt(span.startTimeUnixNano) + 2_000_000n);
    return `${pathOf(parent)} > ${own}`;
  }
  return spans.map(pathOf).sort();
}

async function startCollector(scope: Scope) {
  const bodies: string[] = [];
  const site = await startSite(scope, {
    "/v1/traces": (request, response) =>
      void textOf(request).then((body) => {
        const { authorization, "content-type": type } = request.headers;
        if (authorization === "Bearer collector-key-1" && type === "application/json") {
          bodies.push(body);
        }
        response.end("{}");
      }),
  });
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: site.url,
    OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Bearer%20collector-key-1",
  };
  /** Ends the server, which must flush, and checks all that it has sent. */
  async function finish({ server }) {
    server.child.kill("SIGTERM");
    assert.equal((await server.ended).stderr, "");
    for (const body of bodies) {
      for (const check of [checkDefinitions, checkConventions]) check(body);
    }
    assert.doesNotMatch(bodies.join(), /PRIVATE/);
    return bodies.flatMap((body) => spansIn(JSON.parse(body)));
  }
  return { env, bodies, finish };
}

test("a run's spans pass the official checks, and spoiled ones do not", async (t) => {
  const { env, bodies, finish } = await startCollector(t);
  const app = await startApp(t, {
    env,
    files: { "PRIVATE.txt": "PRIVATE content" },
    profile: { provider: "mistral", cost: { input: 1, cachedInput: 1, output: 2 } },
    script: [
      httpFault(500, { error: { message: "PRIVATE fault" } }),
      calling(
        read("PRIVATE.txt"),
        shell("echo PRIVATE $OTEL_EXPORTER_OTLP_HEADERS; exit 1"),
        use("use_tool", { name: "bg_status", arguments: {} }),
        use("PRIVATE"),
      ),
      { text: "PRIVATE answer", usage: { prompt_tokens: 900, completion_tokens: 7 } },
    ],
  });
  const { sessionId, results } = await app.chat("PRIVATE prompt");
  assert.match(results[1].output, /Bearer%20\[redacted-key\]/);
  await until(() => bodies.join().includes("br0agent.aside"), "the title");

  await app.ok("POST", `/api/sessions/${sessionId}/fork`, {});
  const archive = await app.ok("GET", `/api/sessions/${sessionId}/export`);
  await app.ok("DELETE", `/api/sessions/${sessionId}`);
  await app.ok("POST", "/api/sessions/import", archive);
  await app.ok("GET", `/api/sessions/${sessionId}/messages`);

  const spans = await finish(app);
  const below = [
    "bg_status",
    "m",
    "m",
    "m:aside",
    "m:backend_error",
    "read_file",
    "run_command:exit_code",
    "unknown:unknown_tool",
  ];
  assert.deepEqual(pathsOf(spans), ["br0agent", ...below.map((name) => `br0agent > ${name}`)]);
  const answer = spans
    .map(valuesOf)
    .find((values) => values["gen_ai.usage.input_tokens"] === "900");
  assert.deepEqual(
    [
      answer["gen_ai.usage.output_tokens"],
      answer["gen_ai.provider.name"],
      answer["gen_ai.conversation.id"],
    ],
    ["7", "mistral_ai", sessionId],
  );

  const body = bodies.find((one) => one.includes("gen_ai.usage.input_tokens"))!;
  for (const [check, right, wrong] of [
    [checkDefinitions, "startTimeUnixNano", "startTimeNano"],
    [checkDefinitions, '"kind":3', '"kind":"SPAN_KIND_CLIENT"'],
    [checkDefinitions, '"kind":3', '"kind":9'],
    [checkDefinitions, '"spanId":"', '"spanId":"00'],
    [checkDefinitions, '"intValue":"', '"intValue":"0.'],
    [checkDefinitions, "stringValue", "boolValue"],
    [checkConventions, "gen_ai.usage.input_tokens", "gen_ai.usage.input"],
    [checkConventions, "mistral_ai", "mistral"],
  ] as const) {
    assert.throws(() => check(body.replace(right, wrong)), assert.AssertionError, wrong);
  }
});

test("sub-agents hang from the calls that started them, one that inherits too", async (t) => {
  const { env, finish } = await startCollector(t);
  const chatEnded = gate();
  const forkEnded = gate();
  const scripts = {
    chat: [calling(spawn("@first PRIVATE", "lead"))],
    first: [after(chatEnded.opened, { calls: [spawn("@second PRIVATE", "heir")] })],
    second: [after(forkEnded.opened, { calls: [use("list_dir")] })],
  };
  const team = await startTeam(t, scripts, { env, config: { agent: { titleTimeoutMs: 0 } } });
  team.define("lead", { spawnTypes: ["*"] });
  team.define("heir", { inheritContext: true });
  await team.send();
  chatEnded.open();
  await team.request("first", 2);
  forkEnded.open();
  await team.becomes("idle");
  const lead = "br0agent > agent_spawn > lead";
  assert.deepEqual(
    [...new Set(pathsOf(await finish(team.app)))],
    [
      "br0agent",
      "br0agent > agent_spawn",
      lead,
      `${lead} > agent_spawn`,
      `${lead} > agent_spawn > heir`,
      `${lead} > agent_spawn > heir > list_dir`,
      `${lead} > agent_spawn > heir > m`,
      `${lead} > m`,
      "br0agent > m",
    ],
  );
});

test("a wait, a restart, a stop, a failure and a summary each leave true spans", async (t) => {
  const { env, finish } = await startCollector(t);
  const config = { agent: { titleTimeoutMs: 0 }, context: { mode: "normal" } };
  const app = await startApp(t, { env, config });
  const { model } = app;
  model.script.push(calling(use("ask_user", { question: "PRIVATE?" })), {
    text: "PRIVATE",
    pause: FOREVER,
  });
  const { sessionId, stream } = await app.begin();
  const { askId } = await stream.next("ask");
  await app.restart();
  const resumed = await app.listen(sessionId);
  await app.ok("POST", "/api/chat/answer", { sessionId, askId, answer: "PRIVATE" });
  await resumed.next("token");
  await app.cancel(sessionId);
  model.script.push(httpFault(401, { error: { message: "PRIVATE" } }));
  await app.chat("PRIVATE ".repeat(2000), { sessionId });
  model.script.push(say("PRIVATE ".repeat(2000)), say("Fine."), say("A PRIVATE summary."));
  for (const message of ["More", "Again"]) await app.chat(message, { sessionId });
  await app.ok("POST", "/api/compress", { sessionId });
  assert.deepEqual(
    [...new Set(pathsOf(await finish(app)))],
    [
      "br0agent",
      "br0agent > m",
      "br0agent:auth:error",
      "br0agent:auth:error > m:auth",
      "br0agent:cancelled",
      "br0agent:cancelled > ask_user",
      "br0agent:cancelled > m:cancelled",
      "br0agent:waiting",
      "br0agent:waiting > m",
      "m:aside",
    ],
  );
});
