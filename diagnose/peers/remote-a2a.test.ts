import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { test, type Scope } from "../harness/test.ts";
import { a2aAgent, startRemotes } from "./agents/harness.ts";

const headers = { authorization: "Bearer letmein" };
const STREAM = { "content-type": "text/event-stream" };

async function serve(scope: Scope, listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  scope.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const cardFor = (url: string, protocolVersion = "1.0") =>
  JSON.stringify({
    capabilities: { streaming: true },
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion }],
  });

for (const [manner, method] of [
  ["streaming", "SendStreamingMessage"],
  ["plain", "SendMessage"],
] as const) {
  test(`a task goes to a ${manner} A2A server, with its progress shown`, async (t) => {
    const agent = await a2aAgent(t, manner);
    const team = await startRemotes(t, { other: { ...agent.entry, headers } });
    await team.start("research");
    await team.isAtStep("Reading the sources");
    agent.tell("go");
    assert.match(
      await team.report(),
      /finished. Task: research\]\nTax is 20%\.\n+\{"rate":0\.2\}$/,
    );
    const requests = agent.notes("request");
    assert.equal(requests[1].method, method);
    assert.equal(
      requests.some((request) => request.method === "GetTask"),
      manner === "plain",
    );
    assert.ok(requests.every(({ authorization }) => authorization === headers.authorization));
    assert.deepEqual(agent.notes("message")[0].metadata, { br0agent: { depth: 1, maxDepth: 3 } });
    assert.match(await team.delegate("reply No task needed."), /\]\nNo task needed\.$/);
    await team.start("remark Said in passing.");
    await team.isAtStep("Said in passing.");
    agent.tell("done");
    assert.match(await team.report(), /\]\nSaid in passing\.$/);
  });

  test(`a ${manner} server's question is answered in its task, and later messages keep the context`, async (t) => {
    const agent = await a2aAgent(t, manner);
    const team = await startRemotes(t, { other: agent.entry });
    assert.match(await team.delegate("book"), /NOT finished[^]*Which city\?$/);
    await team.app.restart();
    assert.match(await team.message("say Booked for Oslo."), /\]\nBooked for Oslo\.$/);
    assert.match(await team.message("say And back."), /\]\nAnd back\.$/);
    const [first, second, third] = agent.notes("message");
    assert.deepEqual([second.taskId, second.contextId], [first.taskId, first.contextId]);
    assert.equal(third.contextId, first.contextId);
    assert.notEqual(third.taskId, first.taskId);

    await team.delegate("book");
    const successor = await a2aAgent(t, manner);
    await team.configure({ remoteAgents: { other: successor.entry } });
    assert.match(await team.message("say Oslo."), /\]\nOslo\.$/);
    assert.match(successor.notes("message")[0].text, /book[^]*Which city\?[^]*Oslo/);
  });

  test(`a ${manner} server's task is cancelled by Stop or silence, and its failure is told`, async (t) => {
    const agent = await a2aAgent(t, manner);
    const team = await startRemotes(t, {
      other: agent.entry,
      slow: { ...agent.entry, timeoutMs: 1500 },
    });
    await team.start("hang");
    await team.isAtStep("Pondering");
    await team.app.cancel((await team.latest()).id);
    assert.match(await team.report(), /STOPPED/);
    assert.equal((await agent.noted("cancel")).taskId, agent.notes("message")[0].taskId);
    await team.assertFails("hang", "slow", /silent/);
    await agent.noted("cancel", 2);
    await team.assertFails("fail", "other", /could not do the task \(No seats left\)/);
    await team.assertFails("die", "other", /cannot be reached|broke off/);
  });
}

test("a server that is no A2A agent, hangs or floods gives one error, and the chat goes on", async (t) => {
  const status = { statusUpdate: { taskId: "1", status: { state: "TASK_STATE_WORKING" } } };
  const endless =
    (text: string): RequestListener =>
    (_request, response) => {
      const more = () =>
        void response.write(text.repeat(1000), (error) => error ?? setImmediate(more));
      response.writeHead(200, STREAM);
      more();
    };
  const faults: Record<string, [RequestListener, RegExp]> = {
    html: [(_request, response) => response.end("<html>"), /not JSON-RPC/],
    odd: [
      (_request, response) => response.end('{"id":1,"result":{"kind":"task"}}'),
      /not A2A 1\.0/,
    ],
    broken: [(_request, response) => response.writeHead(500).end(), /HTTP 500/],
    locked: [(_request, response) => response.writeHead(401).end(), /HTTP 401; check its headers/],
    refusing: [
      (_request, response) => response.end('{"id":null,"error":{"code":-1,"message":"No"}}'),
      /answered "No"/,
    ],
    empty: [
      (_request, response) => response.writeHead(200, STREAM).end(),
      /before it had named a task/,
    ],
    mute: [(_request, response) => response.writeHead(200, STREAM).write(": alive\n\n"), /silent/],
    chatty: [endless(`data: ${JSON.stringify({ id: 1, result: status })}\n\n`), /flood/],
    unbroken: [endless("x".repeat(100)), /flood/],
  };
  const origin = await serve(t, (request, response) => {
    const name = request.url!.split("/")[1]!;
    if (name === "old") response.end(cardFor("/old", "0.3"));
    else if (!faults[name]) response.writeHead(404).end();
    else if (request.method === "GET") response.end(cardFor(`/${name}`));
    else faults[name][0](request, response);
  });
  const entries = [...Object.keys(faults), "old", "cardless"].map((name) => {
    return [name, { url: `${origin}/${name}`, timeoutMs: name === "mute" ? 500 : undefined }];
  });
  const team = await startRemotes(t, Object.fromEntries(entries));
  for (const [name, [, why]] of Object.entries(faults)) await team.assertFails("hi", name, why);
  await team.assertFails("hi", "old", /does not offer A2A 1\.0/);
  await team.assertFails("hi", "cardless", /no agent card/);
});

test("neither a card nor a redirect leads the task or the headers to another server", async (t) => {
  let visits = 0;
  const elsewhere = await serve(t, (_request, response) => response.end(String(++visits)));
  const origin = await serve(t, ({ url, method }, response) => {
    if (url === "/pointing.json") response.end(cardFor(elsewhere));
    else if (url === "/later.json" && method === "GET") response.end(cardFor("/later.json"));
    else response.writeHead(307, { location: elsewhere }).end();
  });
  const entries = ["pointing", "moved", "later"].map((name) => [
    name,
    { url: `${origin}/${name}.json`, headers },
  ]);
  const team = await startRemotes(t, Object.fromEntries(entries));
  await team.assertFails("hi", "pointing", /names another server/);
  await team.assertFails("hi", "moved", /redirects are not followed/);
  await team.assertFails("hi", "later", /redirects are not followed/);
  assert.equal(visits, 0);
});
