// HTTP for A2A. No redirect is followed, so the user's headers reach only the address that is given.
import type { IncomingMessage } from "node:http";
import { MAX_TIMER_MS } from "../../platform/async.ts";
import { bodyOf, readUpTo, sendRequest } from "../../platform/http-client.ts";
import { SseParser } from "../../platform/sse.ts";
import { messageOf, systemCode } from "../../protocol/errors.ts";
import { tryParseJson, type JsonObject } from "../../protocol/schema.ts";

export interface Target {
  url: URL;
  headers: Record<string, string>;
}

const MAX_BODY_BYTES = 32_000_000;
const MAX_EVENTS = 200_000;

function lost(error: unknown): unknown {
  const code = systemCode(error);
  return code ? new Error(`its answer broke off (${code})`) : error;
}

export async function send(
  { url, headers }: Target,
  signal: AbortSignal,
  message?: JsonObject,
): Promise<IncomingMessage> {
  const accept =
    message?.method === "SendStreamingMessage" ? "text/event-stream" : "application/json";
  const own = {
    accept,
    "a2a-version": "1.0",
    ...(message && { "content-type": "application/json" }),
  };
  return sendRequest({
    method: message ? "POST" : "GET",
    url,
    headers: { ...headers, ...own },
    body: message && Buffer.from(JSON.stringify(message)),
    // The caller watches for silence, which a stream's keep-alive comments would hide from the socket.
    timeoutMs: MAX_TIMER_MS,
    signal,
  }).catch((error: unknown) => {
    throw new Error(`${url.origin} cannot be reached (${systemCode(error) ?? messageOf(error)})`);
  });
}

export function faultOf({ statusCode = 0 }: IncomingMessage, expected: string): Error {
  if (statusCode === 200) return new Error(`what it sends is not ${expected}`);
  const isRedirect = statusCode >= 300 && statusCode < 400;
  const advice = isRedirect ? "; redirects are not followed, so correct its url" : "";
  const isUnwelcome = statusCode === 401 || statusCode === 403;
  return new Error(`it answered HTTP ${statusCode}${isUnwelcome ? "; check its headers" : advice}`);
}

/** Undefined for what is not JSON. */
export async function readJson(response: IncomingMessage): Promise<unknown> {
  const bytes = await readUpTo(await bodyOf(response), MAX_BODY_BYTES).catch((error: unknown) => {
    throw lost(error);
  });
  if (bytes.length > MAX_BODY_BYTES) throw new Error("it sent a flood of data");
  return tryParseJson(bytes.toString());
}

/** The body's JSON, or that of each of its events. */
export async function* messagesIn(response: IncomingMessage): AsyncGenerator<unknown, void, void> {
  if (!response.headers["content-type"]?.includes("text/event-stream")) {
    return yield await readJson(response);
  }
  const events: string[] = [];
  const parser = new SseParser((data) => {
    if (data.trim() !== "") events.push(data);
  });
  let [bytes, count] = [0, 0];
  try {
    for await (const chunk of (await bodyOf(response)) as AsyncIterable<Buffer>) {
      parser.push(chunk);
      bytes += chunk.length;
      count += events.length;
      if (bytes > MAX_BODY_BYTES || count > MAX_EVENTS) throw new Error("it sent a flood of data");
      yield* events.splice(0).map(tryParseJson);
    }
    parser.end();
    yield* events.map(tryParseJson);
  } catch (error) {
    // A stream that breaks off is like one that ends early: its task may still be asked about.
    if (!systemCode(error)) throw error;
  }
}
