import assert from "node:assert/strict";
import { assertRefused, startApp } from "../harness/app.ts";
import { test } from "../harness/test.ts";
import { say } from "../model/replies.ts";

test("another site, a foreign host or a form's content type is refused with no effect", async (t) => {
  const app = await startApp(t, { config: { local: { allowedOrigins: ["null"] } } });
  const { port } = app.server;
  const refusals: [Record<string, string>, number][] = [
    [{ origin: "null" }, 403],
    [{ origin: `http://127.0.0.1:${port + 1}` }, 403],
    [{ origin: `http://127.0.0.1:${port}.example.invalid` }, 403],
    [{ host: `example.invalid:${port}` }, 403],
    [{ host: "127.0.0.1:1" }, 403],
    [{ "sec-fetch-site": "cross-site" }, 403],
    [{ "sec-fetch-site": "same-site" }, 403],
    [{ "content-type": "text/plain" }, 415],
    [{ "content-type": "text/plain; application/json" }, 415],
  ];
  for (const [headers, status] of refusals) {
    const answer = await app.call("POST", "/api/chat", { message: "Hi" }, headers);
    assertRefused(answer, status, status === 403 ? "forbidden" : "unsupported_media_type");
    assert.equal(answer.headers["access-control-allow-origin"], undefined);
  }
  assertRefused(
    await app.call("GET", "/", undefined, { host: "example.invalid" }),
    403,
    "forbidden",
  );
  assertRefused(
    await app.call("OPTIONS", "/api/chat", undefined, { origin: "null" }),
    403,
    "forbidden",
  );
  assertRefused(await app.call("GET", "/api/chat?message=Hi"), 404, "not_found");
  assert.deepEqual([(await app.ok("GET", "/api/sessions")).sessions, app.model.requests], [[], []]);
});

test("our own and allowed origins pass, with a preflight answer", async (t) => {
  const friend = "http://localhost:5173";
  const app = await startApp(t, { config: { local: { allowedOrigins: [friend] } } });
  for (const origin of [friend, `http://localhost:${app.server.port}`, app.server.url]) {
    for (const method of ["OPTIONS", "GET"]) {
      const { status, headers } = await app.call(method, "/api/health", undefined, { origin });
      assert.ok(status === 200 || status === 204);
      assert.equal(
        headers["access-control-allow-origin"],
        origin === app.server.url ? undefined : origin,
      );
    }
  }
});

test("only the models file's own route shows a key", async (t) => {
  const app = await startApp(t, { profile: { apiKey: "sk-stored-key" }, otherwise: say("Hi.") });
  const { sessionId } = await app.chat();
  const session = `sessions/${sessionId}`;
  for (const path of [
    "health",
    "models",
    "config",
    "launch",
    "sessions",
    session,
    `${session}/messages`,
  ]) {
    assert.doesNotMatch(JSON.stringify(await app.ok("GET", `/api/${path}`)), /sk-stored|\/v1/);
  }
  assert.match((await app.ok("GET", "/api/models/file")).text, /sk-stored-key/);
});

test("with a token set, a call needs it, or the cookie of the launch link", async (t) => {
  const app = await startApp(t, { config: { local: { token: "open sesame" } } });
  const health = (headers) => app.call("GET", "/api/health", undefined, headers);
  assertRefused(await health({}), 401, "unauthorized");
  assertRefused(await health({ authorization: "Bearer open" }), 401, "unauthorized");
  assert.equal((await health({ authorization: "Bearer open sesame" })).status, 200);
  assert.equal((await app.call("GET", "/?token=wrong")).headers["set-cookie"], undefined);
  const { headers } = await app.call("GET", `/${new URL(app.server.link).search}`);
  assert.equal((await health({ cookie: headers["set-cookie"]![0]!.split(";")[0] })).status, 200);
});

test("bad input gets one sentence and the right status, and stores nothing", async (t) => {
  const app = await startApp(t, { files: { file: "" } });
  const sessionId = await app.newSession();
  const session = `/api/sessions/${sessionId}`;
  const { project, home } = app.sandbox;
  const cases: [string, unknown, number, string, RegExp][] = [
    ["POST /api/chat", "{", 400, "bad_request", /not valid JSON/],
    ["POST /api/chat", Buffer.from('{"message":"\xff"}', "latin1"), 400, "bad_request", /UTF-8/],
    ["POST /api/chat", "null", 400, "bad_request", /must be an object/],
    ["POST /api/chat", {}, 400, "bad_request", /"message" is required/],
    ["POST /api/chat", { message: 5 }, 400, "bad_request", /"message" must be a string/],
    ["POST /api/chat", { message: " " }, 400, "bad_request", /must not be empty/],
    ["POST /api/chat", { message: "a", mode: "x" }, 400, "bad_request", /work, plan, chat/],
    ["POST /api/chat", { message: "a", modelKey: "x#1" }, 400, "unknown_model", /"x#1"/],
    ["POST /api/chat", { message: "a", sessionId: "../x" }, 404, "not_found", /no session/],
    ["POST /api/chat", { message: "a".repeat(9e6) }, 413, "too_large", /8 MB/],
    ["POST /api/cancel", {}, 400, "bad_request", /sessionId/],
    ["POST /api/sessions", { projectRoot: "relative" }, 400, "bad_request", /full path/],
    ["POST /api/sessions", { projectRoot: `${project}/file` }, 400, "folder_missing", /no folder/],
    ["POST /api/sessions", { folders: [project], primary: home }, 400, "bad_request", /one of/],
    ["POST /api/sessions", { folders: [] }, 400, "bad_request", /empty/],
    [`PATCH ${session}`, { title: "" }, 400, "bad_request", /empty/],
    [`PATCH ${session}`, {}, 400, "bad_request", /title/],
    [`GET ${session}/messages?limit=x`, undefined, 400, "bad_request", /limit/],
    ["GET /api/sessions/..%2F..", undefined, 404, "not_found", /no session/],
    ["GET /api/chat/subscribe", undefined, 400, "bad_request", /sessionId/],
    ["GET /api/chat/subscribe?sessionId=none", undefined, 404, "not_found", /no session/],
    ["GET /package.json", undefined, 404, "not_found", /nothing/],
  ];
  const before = await app.ok("GET", "/api/sessions");
  for (const [request, body, status, code, pattern] of cases) {
    const [method, path] = request.split(" ");
    assertRefused(await app.call(method!, path!, body), status, code, pattern);
  }
  assert.deepEqual(await app.ok("GET", "/api/sessions"), before);
});

test("health describes the instance and the size of the fixed prompt", async (t) => {
  const app = await startApp(t, { otherwise: say("Hi.") });
  const { staticPrefixTokens: tokens, version, ...health } = await app.ok("GET", "/api/health");
  const { pid } = app.server.child;
  assert.deepEqual(health, {
    name: "br0agent",
    pid,
    contextMode: "extreme",
    modelCount: 1,
    userRulesMtime: null,
  });
  assert.match(version, /^\d+\.\d+\.\d+$/);
  assert.equal(tokens.total, tokens.system + tokens.tools + tokens.tasklist);
  assert.ok(tokens.tasklist > 0 && tokens.total < 11_000 / 4, String(tokens.total));
  const { sessionId } = await app.chat("Hi", { mode: "chat" });
  const own = (await app.ok("GET", `/api/health?sessionId=${sessionId}`)).staticPrefixTokens;
  assert.deepEqual([own.sessionId, own.tools, own.tasklist], [sessionId, 0, 0]);
});
