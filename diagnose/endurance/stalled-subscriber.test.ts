import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import type { Readable } from "node:stream";
import { SseParser } from "../../src/platform/sse.ts";
import { answerOf, ofType } from "../harness/client.ts";
import { heapOf, PROBED_SERVER } from "../harness/heap.ts";
import { gate, POSIX_ONLY, test, until } from "../harness/test.ts";
import { sessionOf, startSession } from "../harness/undo.ts";

const MEGABYTE = 1024 * 1024;
const PIECE = "x".repeat(64 * 1024);
const pieces = (megabytes: number) => Array((megabytes * MEGABYTE) / PIECE.length).fill(PIECE);
/** More than a socket's buffers hold, so that a replay of it stalls. */
const HISTORY_MEGABYTES = 12;
const REPLY_MEGABYTES = 4;
const REPLY_COUNT = 14;
const WEB_SOCKET = { connection: "Upgrade", upgrade: "websocket", "sec-websocket-key": "a2V5" };

/** Notices are not sent to the model, so the long history does not slow the runs. */
async function importLongSession(app, source) {
  const archive = await source.get("/export");
  const [header] = archive.sessions[0].records;
  const notices = pieces(HISTORY_MEGABYTES).map((text, index) => {
    return { seq: index + 1, at: header.at, type: "notice", code: "filler", text };
  });
  const sessions = [{ id: "long", records: [header, ...notices] }];
  await app.ok("POST", "/api/sessions/import", { ...archive, sessions });
  return sessionOf(app, "long");
}

async function subscribeAndStall(t, app, fromSeq: number, headers = {}): Promise<Readable> {
  const url = `${app.server.url}/api/chat/subscribe?sessionId=long&fromSeq=${fromSeq}`;
  const outgoing = request(url, { headers, agent: false }).end();
  const [response, socket] = await once(outgoing, headers.upgrade ? "upgrade" : "response");
  const stream = (socket ?? response).on("error", () => {});
  t.defer(() => stream.destroy());
  return stream;
}

/** A reply that fails is streamed and never stored, so only a subscriber could keep it in memory. */
async function streamAndDrop(app) {
  const heard = gate();
  app.model.script.push({ text: pieces(REPLY_MEGABYTES), pause: heard.opened, ending: "drop" });
  const run = await app.begin("Talk", { sessionId: "long" });
  await until(() => answerOf(run.stream.events).length === REPLY_MEGABYTES * MEGABYTE);
  heard.open();
  await run.finished();
}

test(
  "subscribers that stop reading hold up nobody, cost bounded memory, and can catch up",
  async (t) => {
    const command = PROBED_SERVER;
    const config = { agent: { titleTimeoutMs: 0, retryLimit: 1 } };
    const { app, session: source } = await startSession(t, { command, config });
    const session = await importLongSession(app, source);
    await session.turn("First");
    const { lastSeq } = await app.session(session.id);
    const inReplay = await subscribeAndStall(t, app, 0);
    await subscribeAndStall(t, app, 0, WEB_SOCKET);
    const live = [
      await subscribeAndStall(t, app, lastSeq + 1),
      await subscribeAndStall(t, app, lastSeq + 1, WEB_SOCKET),
    ];
    const bytesBefore = await heapOf(app.server);
    for (let count = 0; count < REPLY_COUNT; count++) await streamAndDrop(app);
    const { seq, answer } = await session.turn("Last");
    assert.equal(answer, "Did: Last");
    const grownMegabytes = ((await heapOf(app.server)) - bytesBefore) / MEGABYTE;
    t.note(`The server grew by ${grownMegabytes.toFixed(1)} MB.`);
    assert.ok(grownMegabytes < (REPLY_COUNT * REPLY_MEGABYTES) / 3, `${grownMegabytes} MB`);

    for (const stream of live) await until(() => stream.resume().destroyed, "the cut-off");
    const events = [];
    const parser = new SseParser((data) => events.push(JSON.parse(data)));
    inReplay.on("data", (bytes) => parser.push(bytes));
    await until(() => ofType(events, "done").some(({ promptSeq }) => promptSeq === seq));
    const seqsOf = (items) => items.flatMap((item) => item.seq ?? []);
    assert.deepEqual(seqsOf(events), seqsOf(await session.records()));
    assert.equal(answerOf(events), "Did: FirstDid: Last");
  },
  POSIX_ONLY,
);
