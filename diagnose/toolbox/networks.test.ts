import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect, type AddressInfo } from "node:net";
import * as zlib from "node:zlib";
import { findProgram } from "../../src/platform/paths.ts";
import { proxyFor } from "../../src/platform/proxy.ts";
import { startApp, startModel } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { Sandbox } from "../harness/sandbox.ts";
import { gate, needs, test, until, type Scope } from "../harness/test.ts";
import { callTool, httpFault, say, type Step } from "../model/replies.ts";

const LOGIN = `Basic ${Buffer.from("me:p@ss word").toString("base64")}`;

/** It wants a login, and takes every host to be this machine. To `silent.test` it never answers. */
async function startProxy(scope: Scope) {
  const seen: string[] = [];
  const sockets = new Set<{ destroy(): void }>();
  const server = createServer((incoming, response) => {
    seen.push(`${incoming.method} ${incoming.url}`);
    if (incoming.headers["proxy-authorization"] !== LOGIN) {
      return void response.writeHead(407).end();
    }
    const { port, pathname: path } = new URL(incoming.url!);
    const { method, headers } = incoming;
    incoming.pipe(
      request({ host: "127.0.0.1", port, path, method, headers, agent: false }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      ),
    );
  });
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  server.on("connect", ({ url, headers }, socket) => {
    seen.push(`CONNECT ${url}`);
    if (url!.startsWith("silent.test")) return;
    if (url!.startsWith("down.test")) return void socket.end("HTTP/1.1 502 No\r\n\r\n");
    if (headers["proxy-authorization"] !== LOGIN) return void socket.end("HTTP/1.1 407 No\r\n\r\n");
    const target = connect(Number(url!.split(":")[1]), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    sockets.add(socket.pipe(target.on("error", () => {})));
    target.pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  scope.defer(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { seen, host, url: `http://me:p%40ss%20word@${host}` };
}

test(
  "requests go through HTTP_PROXY and HTTPS_PROXY, and never for loopback",
  async (t) => {
    const keys = new Sandbox(t);
    const command =
      "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=DNS:model.test";
    execFileSync("openssl", command.split(" "), { cwd: keys.project, stdio: "ignore" });
    const server = createSecureServer({ key: keys.read("key"), cert: keys.read("cert") });
    const secure = await startModel(t, {
      server,
      script: [callTool("list_dir", {}), say("Tunnelled.")],
    });
    const proxy = await startProxy(t);
    const env = {
      HTTP_PROXY: proxy.url,
      HTTPS_PROXY: proxy.url,
      NODE_EXTRA_CA_CERTS: keys.path("cert"),
    };
    const config = { agent: { titleTimeoutMs: 0, retryLimit: 1 } };
    const app = await startApp(t, { env, config, otherwise: say("Plain.") });
    const moveTo = (baseUrl: string, host: string) =>
      app.sandbox.save("models.json", {
        models: [{ ...app.profile, baseUrl: baseUrl.replace("127.0.0.1", host) }],
      });

    assert.deepEqual([(await app.chat()).answer, proxy.seen], ["Plain.", []]);
    moveTo(app.model.baseUrl, "model.test");
    assert.equal((await app.chat()).answer, "Plain.");
    moveTo(secure.baseUrl, "model.test");
    assert.equal((await app.chat()).answer, "Tunnelled.");
    assert.match(
      proxy.seen.join("\n"),
      /^POST http:\/\/model.test:\d+\/v1\/chat\/completions\nCONNECT model.test:\d+$/,
    );
    assert.equal(secure.requests[0]!.headers["proxy-authorization"], undefined);
    moveTo(secure.baseUrl, "other.test");
    assert.equal((await app.chat()).error.code, "bad_certificate");

    moveTo(secure.baseUrl, "silent.test");
    const run = await app.begin();
    await until(() => proxy.seen.at(-1)!.includes("silent"));
    await app.cancel(run.sessionId);
    assert.equal((await run.finished()).reason, "cancelled");

    app.sandbox.save("config.json", { agent: { retryLimit: 2 } });
    moveTo(secure.baseUrl, "down.test");
    assert.equal(ofType((await app.chat()).events, "stream_reset").length, 1);

    const wrong = `http://me:wrong-password%@${proxy.host}`;
    for (const baseUrl of [app.model.baseUrl, secure.baseUrl]) {
      moveTo(baseUrl, "model.test");
      const { stderr } = await app.sandbox.run(["-p", "Hi"], {
        env: { http_proxy: wrong, https_proxy: wrong },
      });
      assert.match(stderr, /through the proxy.*407.*NO_PROXY/);
      assert.doesNotMatch(stderr, /wrong-password/);
    }
  },
  needs(findProgram("openssl"), "openssl"),
);

test("NO_PROXY is read as curl reads it", () => {
  const isProxied = (url: string, NO_PROXY = "") =>
    proxyFor(new URL(url), { HTTPS_PROXY: "proxy.test:3128", NO_PROXY }) !== undefined;
  const direct = [
    ["https://a.test", "*"],
    ["https://api.a.test", "b.test, .A.test"],
    ["https://a.test", "*.a.test"],
    ["https://a.test", "a.test:443"],
    ["https://10.1.2.3", "10.0.0.0/8"],
    ["https://[fd00::1]", "fd00::1"],
    ["https://localhost"],
    ["https://127.0.0.2"],
    ["https://[::1]"],
    ["http://a.test"],
  ];
  const proxied = [
    ["https://a.test"],
    ["https://nota.test", "a.test"],
    ["https://a.test:8443", "a.test:443"],
    ["https://11.1.2.3", "10.0.0.0/8"],
    ["https://localhost.a.test"],
  ];
  for (const [url, list] of direct) assert.equal(isProxied(url!, list), false, url);
  for (const [url, list] of proxied) assert.equal(isProxied(url!, list), true, url);
  assert.throws(
    () => proxyFor(new URL("https://a.test"), { https_proxy: "socks5://proxy.test" }),
    /must begin with http/,
  );
});

test("a compressed reply is read as it streams, and a compressed error too", async (t) => {
  const event = (delta: object, rest = {}) =>
    `data: ${JSON.stringify({ choices: [{ delta, ...rest }] })}\n\n`;
  const app = await startApp(t, { config: { agent: { retryLimit: 1 } } });
  for (const [encoding, create] of Object.entries({
    gzip: zlib.createGzip,
    deflate: zlib.createDeflate,
    br: zlib.createBrotliCompress,
  })) {
    const seen = gate();
    app.model.script.push(async (_request, response) => {
      const packer = create();
      packer.pipe(response.writeHead(200, { "content-encoding": encoding }));
      packer.write(event({ content: "Pack" }));
      packer.flush();
      await seen.opened;
      packer.end(event({ content: "ed." }, { finish_reason: "stop" }));
    });
    const run = await app.begin();
    await run.stream.next("token");
    seen.open();
    assert.equal((await run.finished()).answer, "Packed.");
  }
  const packed =
    (status: number, body: Buffer): Step =>
    (_request, response) =>
      void response.writeHead(status, { "content-encoding": "gzip" }).end(body);
  app.model.script.push(
    packed(401, zlib.gzipSync('{"error":"No entry"}')),
    packed(200, Buffer.from("not packed")),
  );
  assert.match((await app.chat()).error.message, /No entry/);
  assert.equal((await app.chat()).error.code, "broken_stream");
});

test("a base URL may be typed with a slash, a request's own ending or a query", async (t) => {
  const app = await startApp(t, { otherwise: say("Ok.") });
  const cases = [
    ["openai-chat", "/", "/chat/completions"],
    ["openai-chat", "/chat/completions/?v=1", "/chat/completions?v=1"],
    ["openai-responses", "/chat/completions", "/responses"],
    ["anthropic", "/messages", "/messages"],
    ["google", "/models/other:generateContent", "/models/m:streamGenerateContent?alt=sse"],
  ];
  for (const [format, ending, path] of cases) {
    app.sandbox.save("models.json", {
      models: [{ ...app.profile, format, baseUrl: app.model.baseUrl + ending }],
    });
    await app.chat();
    assert.equal(app.model.requests.at(-1)!.path, `/v1${path}`);
  }
});

test("a key in the address is kept out of errors too", async (t) => {
  const echoes: Step = ({ path }, response) =>
    void response.writeHead(404).end(`Cannot POST ${path}`);
  const app = await startApp(t, { script: [echoes] });
  app.sandbox.save("models.json", {
    models: [{ ...app.profile, baseUrl: `${app.model.baseUrl}?key=in-the-query-123` }],
  });
  assert.match(
    JSON.stringify((await app.chat()).error),
    /^(?!.*in-the-query).*key=\[redacted-key\]/,
  );
});

test("an engine that is still loading is waited for, with no attempt used up, as long as its time-out", async (t) => {
  const loading = httpFault(503, {
    error: { message: "Loading model", type: "unavailable_error" },
  });
  const app = await startApp(t, {
    script: [loading, loading, say("Loaded.")],
    otherwise: loading,
    config: { agent: { retryLimit: 1 } },
  });
  const { answer, events } = await app.chat();
  assert.deepEqual(
    [answer, ofType(events, "stream_reset").map(({ isLoading }) => isLoading)],
    ["Loaded.", [true]],
  );
  app.sandbox.save("models.json", { models: [{ ...app.profile, timeoutMs: 400 }] });
  assert.equal((await app.chat()).error.code, "loading");
});

test("maxConcurrent makes other sessions wait their turn, and one that is stopped gives up its place", async (t) => {
  const held = gate();
  const script = [{ text: "One", pause: held.opened }, say("Three"), say("Four")];
  const app = await startApp(t, {
    script,
    profile: { maxConcurrent: 1 },
    config: { agent: { titleTimeoutMs: 0 } },
  });
  const runs = [
    await app.begin("1"),
    await app.begin("2"),
    await app.begin("3"),
    await app.begin("4"),
  ];
  await runs[0]!.stream.next("token");
  await app.cancel(runs[1]!.sessionId);
  assert.equal(app.model.requests.length, 1);
  held.open();
  const answers = await Promise.all(runs.map(async (run) => (await run.finished()).answer));
  assert.deepEqual(answers, ["One", "", "Three", "Four"]);
});
