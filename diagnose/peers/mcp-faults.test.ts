import assert from "node:assert/strict";
import type { ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { assertFailed, startApp } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { answering, mockServer, noticesOf } from "../harness/mcp.ts";
import { redirectTo, serving, startSite } from "../harness/site.ts";
import { POSIX_ONLY, test, until } from "../harness/test.ts";
import { callTool, say } from "../model/replies.ts";

const startWith = (t, mcpServers) =>
  startApp(t, { config: { mcpServers, agent: { titleTimeoutMs: 0 } } });

test("a mute server delays no chat, one that dies fails its call, and neither piles up", async (t) => {
  // Were a chat to wait for the handshake, it would wait for an hour.
  const [mute, frail] = [mockServer(t, "mute", { timeoutMs: 3_600_000 }), mockServer(t)];
  const app = await startWith(t, { mute: mute.entry, frail: frail.entry });
  for (let chat = 0; chat < 20; chat++) {
    const sessionId = await app.newSession();
    const result = await app.tool("mcp__frail__die", {}, { sessionId });
    assertFailed(
      result,
      /^The MCP server "frail" failed: it ended with exit code 3 \(Error: out of cheese\)\.$/,
    );
    if (chat % 2) await app.ok("DELETE", `/api/sessions/${sessionId}`);
    assert.ok(mute.running().length <= 1 && frail.running().length <= 1);
  }
  assert.equal((await app.tool("mcp__frail__echo", {})).ok, true);
  assert.match(
    (await app.tool("tool_search", { query: "echo" })).output,
    /mcp__frail__echo[^]*"mute" is still starting/,
  );
  assert.deepEqual([mute.running().length, frail.running().length], [1, 1]);
  await app.ok("DELETE", "/api/sessions");
  await until(() => mute.running().length + frail.running().length === 0);
});

for (const signal of ["SIGTERM", "SIGKILL"] as const) {
  test(
    `a hung server does not outlive a ${signal}`,
    async (t) => {
      const mute = mockServer(t, "mute");
      const app = await startWith(t, { mute: mute.entry });
      await app.tool("list_dir", {});
      await until(() => mute.received("initialize").length === 1);
      app.server.child.kill(signal);
      await until(() => mute.running().length === 0);
    },
    POSIX_ONLY,
  );
}

test("garbage and floods end the server with one error, and the next call starts another", async (t) => {
  const server = mockServer(t);
  const app = await startWith(t, { mock: server.entry });
  const causes = { garble: /not JSON-RPC/, endless: /over 64 MB/, flood: /a flood/ };
  for (const [tool, cause] of Object.entries(causes)) {
    const [bad, good] = await app.runCalls(
      [tool, "echo"].map((name) => ({ name: `mcp__mock__${name}`, args: {} })),
    );
    assertFailed(bad, /^The MCP server "mock" failed/);
    assert.match(bad.output, cause);
    assert.equal(good.ok, true);
  }
  await until(() => server.running().length === 1);
});

test("odd answers are read or refused, and none ends br0agent", async (t) => {
  const app = await startWith(t, { mock: mockServer(t, "odd").entry });
  const fine = '{"id":ID,"result":{"content":[{"type":"text","text":"Fine."}]}}';
  const cases = [
    [`[${fine}]`, /^Fine\.$/],
    [`{"method":"ping","id":DEEP}\n${fine}`, /^Fine\.$/],
    ['{"id":ID,"error":"no such table"}', /"mock" failed: no such table\.$/],
    [
      '{"id":ID,"error":{"code":{"valueOf":1},"message":{"toString":1}}}',
      /"mock" failed: .*toString/,
    ],
    ['{"id":ID,"result":{"structuredContent":{"a":DEEP}}}', /"mock" failed: .*nested too deeply/],
    ['{"id":ID,"result":{"resultType":"input_required","requestState":DEEP}}', /nested too deeply/],
  ] as const;
  const results = await app.runCalls(
    cases.map(([line]) => ({ name: "mcp__mock__raw", args: { line } })),
  );
  for (const [index, [, pattern]] of cases.entries()) assert.match(results[index].output, pattern);
  assert.match((await app.tool("mcp__mock__table", {})).output, /^row\nrow/);
});

test("a form that is asked twice is answered twice, and Stop ends the call that waits on one", async (t) => {
  const server = mockServer(t, "odd");
  const app = await startWith(t, { mock: server.entry });
  const args = { message: "Delete the next?", requestedSchema: { properties: {} } };
  app.model.script.push(callTool("mcp__mock__form", args));
  const stopped = await app.begin();
  await stopped.stream.next("ask");
  await app.cancel(stopped.sessionId);
  await until(() => server.received("notifications/cancelled").length === 1);

  const { results } = await answering(app, { name: "mcp__mock__twice", args }, [
    "Accept",
    "Decline",
  ]);
  assert.equal(results[0].output, '{"action":"accept","content":{}}\n{"action":"decline"}');
});

test("over HTTP, answered streams are closed, lost news is made up for, and a flood is ended", async (t) => {
  const floods = { pings: '{"id":1,"method":"ping"}', logs: '{"method":"notifications/message"}' };
  const tools = ["linger", ...Object.keys(floods)];
  const subscriptions: ServerResponse[] = [];
  let lingering = 0;
  async function answer(request, response) {
    const { id, method, params } = JSON.parse(await text(request));
    if (!method) return response.writeHead(202).end();
    response.writeHead(200, { "content-type": "text/event-stream" });
    const event = (result) => `data: ${JSON.stringify({ id, result })}\n\n`;
    if (method === "subscriptions/listen") return subscriptions.push(response);
    if (method === "tools/list") {
      return response.end(event({ tools: tools.map((name) => ({ name })) }));
    }
    if (method === "server/discover") {
      const capabilities = { tools: { listChanged: true } };
      return response.end(event({ supportedVersions: ["2026-07-28"], capabilities }));
    }
    const flood = floods[params.name];
    const pour = () =>
      response.destroyed || response.write(`data: ${flood}\n\n`.repeat(1000), pour);
    if (flood) return pour();
    lingering++;
    return response.on("close", () => lingering--).write(event({ content: [] }));
  }
  // br0agent hangs up in the middle of a flood.
  const site = await startSite(t, {
    "/": (request, response) => void answer(request, response).catch(() => {}),
  });
  const app = await startWith(t, { web: { url: site.url } });
  assert.equal((await app.tool("mcp__web__linger", {})).ok, true);
  await until(() => lingering === 0);

  subscriptions[0]!.end();
  tools.push("fresh");
  await until(async () => (await app.tool("mcp__web__fresh", {})).ok);
  await until(() => subscriptions.length === 2);

  for (const name of Object.keys(floods)) {
    assertFailed(
      await app.tool(`mcp__web__${name}`, {}),
      /"web" failed: it sent a flood of messages/,
    );
  }
});

test("silence times out and progress does not; both that and Stop cancel the request", async (t) => {
  const server = mockServer(t, "plain", { timeoutMs: 2000 });
  const app = await startWith(t, { mock: server.entry });
  app.model.script.push(
    callTool("mcp__mock__slow", {}),
    callTool("mcp__mock__hang", {}),
    say("Done."),
  );
  const { results, events } = await app.chat();
  assert.equal(results[0].output, "Finished.");
  assert.equal(ofType(events, "tool_output")[0].text, "1/12\n");
  assertFailed(results[1], /"mock" failed: it did not answer within 2/);

  app.model.script.push(callTool("mcp__mock__hang", {}));
  const run = await app.begin();
  await until(() => server.received("tools/call").length === 3);
  await app.cancel(run.sessionId);
  assert.equal((await run.finished()).reason, "cancelled");
  await until(() => server.received("notifications/cancelled").length === 2);
  assert.deepEqual(
    server.received("notifications/cancelled").map(({ params }) => params.requestId),
    server
      .received("tools/call")
      .slice(1)
      .map(({ id }) => id),
  );
});

test("a server that cannot be used says why, once", async (t) => {
  const elsewhere = await startSite(t);
  const site = await startSite(t, {
    "/oauth": serving(
      "text/plain",
      "",
      { "www-authenticate": 'Bearer resource_metadata="x"' },
      401,
    ),
    "/token": serving("text/plain", "", {}, 401),
    "/moved": redirectTo(elsewhere.url),
    "/page": "<html>",
    "/reset": (request) => request.destroy(),
  });
  const cases = {
    oauth: [{ url: `${site.url}/oauth` }, /sign in with OAuth, which br0agent cannot do/],
    token: [{ url: `${site.url}/token` }, /401; check the token/],
    moved: [{ url: `${site.url}/moved` }, /has moved to http/],
    page: [{ url: `${site.url}/page` }, /not JSON-RPC/],
    gone: [{ url: `${site.url}/gone` }, /404; is that its streamable HTTP address\?/],
    reset: [{ url: `${site.url}/reset` }, /the connection failed/],
    absent: [{ command: "no-such-program" }, /"no-such-program" was not found/],
    line: [{ command: "no-such-program --flag" }, /arguments go in "args"/],
    mute: [mockServer(t, "mute", { timeoutMs: 300 }).entry, /did not answer within/],
    circular: [mockServer(t, "circular").entry, /list of tools is longer/],
  } as const;
  const names = Object.keys(cases);
  const app = await startWith(t, Object.fromEntries(names.map((name) => [name, cases[name][0]])));
  app.model.script.push(
    { calls: names.map((name) => ({ name: `mcp__${name}__echo`, args: {} })) },
    say("Done."),
    say("Hi."),
  );
  const run = await app.chat();
  for (const [index, name] of names.entries()) assertFailed(run.results[index], cases[name][1]);
  assert.deepEqual(noticesOf(run).sort(), run.results.map(({ output }) => output).sort());
  assert.deepEqual(noticesOf(await app.chat("Hello", { sessionId: run.sessionId })), []);
  assert.deepEqual(elsewhere.asked, []);
});

test("a forgotten HTTP session is begun again, and a call that broke off is not repeated", async (t) => {
  const seen: string[] = [];
  let session = 1;
  async function answer(request, response) {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(await text(request));
    const reply = (result) =>
      serving("application/json", JSON.stringify({ id, result }), { "mcp-session-id": session })(
        request,
        response,
      );
    assert.equal(request.headers.authorization, "Bearer abc");
    if (method === "initialize") {
      return reply({ protocolVersion: "2025-03-26", capabilities: { tools: {} } });
    }
    if (request.headers["mcp-session-id"] !== String(session)) return response.writeHead(404).end();
    if (method !== "tools/call") return reply({ tools: [{ name: "forget" }, { name: "drop" }] });
    seen.push(`${params.name} ${session}`);
    if (params.name === "drop") {
      return response.writeHead(200, { "content-type": "text/event-stream" }).end();
    }
    reply({ content: [] });
    return session++;
  }
  const site = await startSite(t, { "/": (request, response) => void answer(request, response) });
  const app = await startWith(t, {
    web: { url: site.url, headers: { Authorization: "Bearer abc" } },
  });
  const results = await app.runCalls(
    ["forget", "forget", "drop"].map((name) => ({ name: `mcp__web__${name}`, args: {} })),
  );
  assert.deepEqual(
    results.map(({ ok }) => ok),
    [true, true, false],
  );
  assert.match(results[2].output, /closed the connection before it had answered/);
  assert.deepEqual(seen, ["forget 1", "forget 2", "drop 3"]);
});
