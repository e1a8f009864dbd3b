// A bad line between the server and the scripted model, in each wire format.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { sleep } from "../../src/platform/async.ts";
import { call, ofType } from "../harness/client.ts";
import { test, until } from "../harness/test.ts";
import { startSession } from "../harness/undo.ts";
import { edit, say } from "../model/replies.ts";
import { seeded } from "./seeded.ts";

type Fault = (response: Buffer, socket: Socket) => Promise<unknown>;

const FORMATS = ["openai-chat", "openai-responses", "anthropic", "google"];
const WORDS = ["Grüße, ", "世界 ", "🙂"];
const RESET_COUNT = 4;

const send = (socket: Socket, bytes: Buffer) => new Promise((done) => socket.write(bytes, done));

function resetAt(share: number): Fault {
  return async (response, socket) => {
    await send(socket, response.subarray(0, Math.floor(share * response.length)));
    // A reset discards what has not been read, so the server is given a chance to.
    await sleep(40);
    socket.resetAndDestroy();
  };
}

/** A few bytes at a time, and each byte of a wide character apart. */
function trickle(random: () => number): Fault {
  return async (response, socket) => {
    for (let start = 0; start < response.length;) {
      const piece = response.subarray(start, start + Math.ceil(random() * 24));
      const length = piece.findIndex((byte) => byte > 127) + 1 || piece.length;
      await send(socket, piece.subarray(0, length));
      await sleep(1);
      start += length;
    }
    socket.end();
  };
}

function rawResponse({ status, headers, text }) {
  const head = [
    `HTTP/1.1 ${status} OK`,
    `content-type: ${headers["content-type"]}`,
    "connection: close",
    "transfer-encoding: chunked",
  ];
  const chunk = [Buffer.byteLength(text).toString(16), text, "0"];
  return Buffer.from([...head, "", ...chunk, "", ""].join("\r\n"));
}

/** Each request uses up one fault. The model asks for an edit until it sees a result. */
async function startOnBadLine(t, format: string) {
  const faults: Fault[] = [];
  const otherwise = ({ text }) =>
    text.includes("Marker") ? say(WORDS) : { text: "Marker. ", calls: [edit("a", "!", "é!")] };
  const started = await startSession(t, { otherwise, files: { a: "!" } });
  const { app, sandbox } = started;
  async function relay(incoming) {
    const url = new URL(incoming.url!, app.model.baseUrl).href;
    const response = rawResponse(await call(url, "POST", await buffer(incoming), incoming.headers));
    await (faults.shift()?.(response, incoming.socket) ?? incoming.socket.end(response));
  }
  const line = createServer((incoming) => void relay(incoming));
  await once(line.listen(0, "127.0.0.1"), "listening");
  t.defer(() => line.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${line.address().port}/v1`;
  sandbox.save("models.json", { models: [{ ...app.profile, format, baseUrl }] });
  return { ...started, faults };
}

async function assertRunsOnce({ app, sandbox }) {
  sandbox.write({ a: "!" });
  const { reason, answer, error, results, events } = await app.chat();
  assert.equal(reason, "normal", error?.message);
  assert.equal(answer, `Marker. ${WORDS.join("")}`);
  assert.deepEqual([results.length, sandbox.read("a")], [1, "é!"]);
  return ofType(events, "stream_reset").filter(({ attempt }) => attempt).length;
}

for (const format of FORMATS) {
  test(`${format}: a reset at any byte, or a trickle, gives the answer and the edit once`, async (t) => {
    const random = seeded(format);
    const line = await startOnBadLine(t, format);
    let retryCount = 0;
    for (let count = 0; count < RESET_COUNT; count++) {
      const share = count === 0 ? 0 : random();
      const whole: Fault = async (response, socket) => socket.end(response);
      line.faults.push(...(count % 2 === 1 ? [whole] : []), resetAt(share));
      retryCount += await assertRunsOnce(line);
    }
    assert.ok(retryCount > 0);
    line.faults.push(trickle(random), trickle(random));
    assert.equal(await assertRunsOnce(line), 0);
  });
}

test("a backend that drips for ever holds up no other session, and a cancel hangs up", async (t) => {
  const { app, session } = await startSession(t);
  app.model.script.push((_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    const timer = setInterval(() => response.write(": waiting\n\n"), 5);
    response.on("close", () => clearInterval(timer));
  });
  const dripping = await app.begin();
  const request = await until(() => app.model.requests[0]);
  await session.turn("Meanwhile");
  await app.cancel(dripping.sessionId);
  await request.closed;
  assert.equal((await dripping.finished()).reason, "cancelled");
});

test("an event of over 64 MB ends the run, with that as the cause", async (t) => {
  const { app } = await startSession(t, { config: { agent: { retryLimit: 0 } } });
  app.model.script.push((_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(Buffer.alloc(65_000_000, "data: "));
  });
  const { reason, error } = await app.chat();
  assert.deepEqual([reason, error.code], ["error", "broken_stream"]);
  assert.match(error.message, /an event of over 64 MB/);
  await app.model.requests[0]!.closed;
});
