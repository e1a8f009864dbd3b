// Streamable HTTP: each message is a POST, which is answered whole or with a stream of events.
import type { IncomingMessage } from "node:http";
import type { PeerAddress } from "../../config/peers.ts";
import { MAX_TIMER_MS, sleep } from "../../platform/async.ts";
import { bodyOf, readUpTo, sendRequest, type HttpRequest } from "../../platform/http-client.ts";
import {
  FLOODED,
  FloodGauge,
  MAX_FRAME_BYTES,
  RpcError,
  RpcPeer,
} from "../../platform/json-rpc.ts";
import { VERSION } from "../../platform/package.ts";
import { SseParser } from "../../platform/sse.ts";
import { messageOf, systemCode } from "../../protocol/errors.ts";
import { asObject, field, listOf, textAt } from "../../protocol/loose.ts";
import { tryParseJson, type JsonObject } from "../../protocol/schema.ts";
import { routingHeaders, type Mirror } from "./headers.ts";
import { META, type Handlers, type Transport } from "./transport.ts";

const USUAL_RETRY_MS = 1000;
const MIN_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;
const FAREWELL_MS = 500;
/** How long a stream may stay open after its answer. One that ends by itself can be used again. */
const LINGER_MS = 500;
/** Each of our answers to a server's requests takes a connection. */
const MAX_OPEN_REPLIES = 100;
const MAX_ERROR_BYTES = 64_000;
const BROKE_OFF = "it closed the connection before it had answered";
const WANTS_OAUTH =
  'it wants you to sign in with OAuth, which br0agent cannot do; if it takes a token, put that in "headers"';

/** The server has not acted on the request, and will take it in a new session. */
export class SessionExpired extends Error {}

/** A status that says the request was not understood, as a newer one is by an older server. */
export class Rejected extends Error {}

function refusalOf({ statusCode = 0, headers }: IncomingMessage, body: unknown): Error {
  const { code, data } = asObject(field(body, "error"));
  const words = textAt(body, "error", "message");
  if (statusCode === 401 || statusCode === 403) {
    const isOAuth = /resource_metadata|scope=/.test(headers["www-authenticate"] ?? "");
    return new Error(
      isOAuth ? WANTS_OAUTH : `it answered ${statusCode}; check the token in "headers"`,
    );
  }
  // A redirect would take the headers, and the token in them, to another address.
  if (statusCode < 400) return new Error(`it has moved to ${headers.location}; correct its "url"`);
  if (typeof code === "number" && words) return new RpcError(code, words, data);
  const hint =
    statusCode === 404 || statusCode === 405 ? "; is that its streamable HTTP address?" : "";
  return new Rejected(`it answered ${statusCode}${hint}`);
}

function explained(error: unknown): unknown {
  if (systemCode(error) === undefined) return error;
  return new Error(`the connection failed (${messageOf(error) || systemCode(error)})`);
}

export class HttpTransport implements Transport {
  readonly rpc: RpcPeer;
  /** The revision that a handshake has agreed on. */
  version: string | undefined;
  readonly mirrors = new Map<unknown, Mirror[]>();
  private ending: string | undefined;
  private sessionId: string | undefined;
  private readonly ended = new AbortController();
  /** By the id of each request of ours that has no answer yet. */
  private readonly open = new Map<unknown, AbortController>();
  private handshakeEnd: Promise<unknown> = Promise.resolve();
  private readonly gauge = new FloodGauge();
  private openReplies = 0;

  constructor(
    private readonly address: PeerAddress,
    private readonly handlers: Handlers,
  ) {
    this.rpc = new RpcPeer({
      ...handlers,
      send: (message) => this.send(message),
      onAbandoned: (id) => {
        this.open.get(id)?.abort();
        // Without a session, closing the stream is the whole of a cancel.
        if (this.version) handlers.onAbandoned(id);
      },
    });
  }

  /** Follows the stream on which a server with sessions speaks unasked, if it has one. */
  async listen(): Promise<void> {
    const { signal } = this.ended;
    try {
      for (let lastId: string | undefined; !signal.aborted;) {
        const response = await this.dial("GET", lastId ? { "last-event-id": lastId } : {}, signal);
        if (response.statusCode !== 200) return void response.destroy();
        const stream = await this.readEvents(response, () => false);
        lastId = stream.lastId ?? lastId;
        await sleep(Math.max(retryMsOf(stream), USUAL_RETRY_MS), signal);
      }
    } catch {
      // Only news of changed lists comes this way. A fault that matters shows at the next call.
    }
  }

  async close(): Promise<void> {
    const hadSession = this.sessionId !== undefined && this.ending === undefined;
    this.end("it was shut down");
    if (!hadSession) return;
    const farewell = this.dial("DELETE", {}, AbortSignal.timeout(FAREWELL_MS));
    await farewell.then((response) => response.destroy()).catch(() => {});
  }

  private end(reason: string): void {
    if (this.ending !== undefined) return;
    this.ending = reason;
    this.rpc.close(new Error(reason));
    for (const controller of [this.ended, ...this.open.values()]) controller.abort();
    this.handlers.onEnd(reason);
  }

  private send(message: JsonObject): void {
    const { id, method } = message;
    if (method === undefined) return void this.reply(message);
    if (id === undefined) {
      const sent = this.post(message, AbortSignal.timeout(MAX_RETRY_MS)).catch(() => {});
      // No request may overtake the end of the handshake.
      if (method === "notifications/initialized") this.handshakeEnd = sent;
      return;
    }
    const controller = new AbortController();
    this.open.set(id, controller);
    void this.handshakeEnd
      .then(() => this.post(message, controller.signal))
      .catch((error: unknown) => this.rpc.fail(id, explained(error)))
      .finally(() => this.open.delete(id));
  }

  private async reply(message: JsonObject): Promise<void> {
    if (++this.openReplies > MAX_OPEN_REPLIES) return this.end(FLOODED);
    await this.post(message, AbortSignal.timeout(MAX_RETRY_MS)).catch(() => {});
    this.openReplies--;
  }

  private async post(message: JsonObject, signal: AbortSignal): Promise<void> {
    const stateless = textAt(message, "params", "_meta", `${META}protocolVersion`);
    const headers = {
      "content-type": "application/json",
      ...(stateless && { "mcp-protocol-version": stateless }),
      ...routingHeaders(message, this.mirrors),
    };
    let response = await this.dial("POST", headers, signal, Buffer.from(JSON.stringify(message)));
    if (message.method === "initialize") {
      this.sessionId = textAt(response.headers, "mcp-session-id");
    }
    const isOver = (): boolean => message.method === undefined || !this.open.has(message.id);
    let lastId: string | undefined;
    for (;;) {
      const stream = await this.read(response, isOver);
      if (isOver()) return;
      lastId = stream?.lastId ?? lastId;
      if (!stream) throw new Rejected("its answer was not JSON-RPC");
      if (!lastId || stateless) throw new Error(BROKE_OFF);
      await sleep(retryMsOf(stream), signal);
      response = await this.dial("GET", { "last-event-id": lastId }, signal);
      if (response.statusCode === 200) continue;
      response.destroy();
      throw new Error(BROKE_OFF);
    }
  }

  /** Gives the parser, for an answer that was a stream. */
  private async read(
    response: IncomingMessage,
    isOver: () => boolean,
  ): Promise<SseParser | undefined> {
    const { statusCode = 0, headers } = response;
    const isAccepted = statusCode < 300;
    if (isAccepted && headers["content-type"]?.includes("text/event-stream")) {
      return this.readEvents(response, isOver);
    }
    const bytes = await readUpTo(
      await bodyOf(response),
      isAccepted ? MAX_FRAME_BYTES : MAX_ERROR_BYTES,
    );
    if (bytes.length > MAX_FRAME_BYTES) throw new Error("it sent a message of over 64 MB");
    const body = tryParseJson(bytes.toString());
    if (!isAccepted) throw this.faultOf(response, body);
    this.take(body);
    return undefined;
  }

  private faultOf(response: IncomingMessage, body: unknown): Error {
    const { statusCode } = response;
    const refusal = refusalOf(response, body);
    // Many servers answer 400 where the protocol has 404.
    const isLost = statusCode === 404 || (statusCode === 400 && /session/i.test(refusal.message));
    return isLost && this.sessionId ? new SessionExpired("it has forgotten the session") : refusal;
  }

  private async readEvents(response: IncomingMessage, isOver: () => boolean): Promise<SseParser> {
    const parser = new SseParser((data) => this.take(tryParseJson(data)));
    let size = 0;
    let lingering: NodeJS.Timeout | undefined;
    try {
      for await (const bytes of (await bodyOf(response)) as AsyncIterable<Buffer>) {
        size += bytes.length;
        if (size > MAX_FRAME_BYTES) throw new Error("it sent a flood of over 64 MB");
        parser.push(bytes);
        if (isOver()) lingering ??= setTimeout(() => response.destroy(), LINGER_MS);
      }
      parser.end();
    } catch (error) {
      if (systemCode(error) !== "ECONNRESET") throw error;
    } finally {
      clearTimeout(lingering);
    }
    return parser;
  }

  private take(body: unknown): void {
    for (const message of listOf(body)) {
      if (this.gauge.overflows()) return this.end(FLOODED);
      if (field(message, "method") === undefined) this.open.delete(field(message, "id"));
      this.rpc.take(message);
    }
  }

  private dial(
    method: HttpRequest["method"],
    own: Record<string, string>,
    signal: AbortSignal,
    body?: Buffer,
  ): Promise<IncomingMessage> {
    const headers = {
      "user-agent": `br0agent/${VERSION}`,
      ...this.address.headers,
      accept: method === "GET" ? "text/event-stream" : "application/json, text/event-stream",
      ...(this.version && { "mcp-protocol-version": this.version }),
      ...(this.sessionId && { "mcp-session-id": this.sessionId }),
      ...own,
    };
    const url = new URL(this.address.url);
    // Whoever made the request keeps its time, since progress extends that.
    return sendRequest({ method, url, headers, body, signal, timeoutMs: MAX_TIMER_MS });
  }
}

function retryMsOf({ retryMs = USUAL_RETRY_MS }: SseParser): number {
  return Math.min(Math.max(retryMs, MIN_RETRY_MS), MAX_RETRY_MS);
}
