// Posts a request and reads the answer as server-sent events. Every wire format starts here.
import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { bodyOf, readUpTo, sendRequest } from "../platform/http-client.ts";
import { rememberingLast } from "../platform/memo.ts";
import { SseParser } from "../platform/sse.ts";
import { httpError, networkError } from "./classify.ts";
import { addressOf, headersFor } from "./endpoint.ts";
import { ModelError } from "./model-error.ts";
import type { Profile } from "../config/models.ts";
import type { Exchange, Format, StreamReader } from "./provider.ts";
import { quirksOf } from "./quirks.ts";

const MAX_ERROR_BYTES = 64 * 1024;
const MAX_UNSTREAMED_BYTES = 16 * 1024 * 1024;
/** After the last event, how long to wait for a clean end, which lets the connection be reused. */
const END_GRACE_MS = 100;

const requestAddress = rememberingLast(addressOf);

function readEvents(response: Readable, reader: StreamReader): Promise<void> {
  const parser = new SseParser((data, name) => reader.read(data, name));
  let grace: NodeJS.Timeout | undefined;
  return new Promise((resolve, reject) => {
    function attempt(step: () => void): void {
      try {
        step();
      } catch (error) {
        reject(error);
        response.destroy();
      }
    }
    response.on("data", (bytes: Buffer) => {
      attempt(() => parser.push(bytes));
      if (reader.isClosed) grace ??= setTimeout(() => response.destroy(), END_GRACE_MS);
    });
    response.on("end", () => attempt(() => parser.end()));
    response.on("error", (error) => (reader.isClosed ? resolve() : reject(error)));
    response.on("close", () => {
      clearTimeout(grace);
      resolve();
    });
  });
}

/** Gives the body of a good answer, and throws for any other. */
export async function acceptedBody(response: IncomingMessage, profile: Profile): Promise<Readable> {
  const { statusCode = 0, headers } = response;
  const body = await bodyOf(response);
  if (statusCode < 200 || statusCode >= 300) {
    const text = String(await readUpTo(body, MAX_ERROR_BYTES).catch(() => ""));
    const isOverflow = statusCode === 400 && text === "" && quirksOf(profile).overflowsInSilence;
    throw isOverflow ? new ModelError("context_overflow") : httpError(statusCode, headers, text);
  }
  if (!headers["content-type"]?.includes("text/html")) return body;
  body.destroy();
  throw new ModelError("wrong_address", "it sent a web page");
}

/** Some gateways ignore `stream` and answer whole; others merely label their stream as JSON. */
async function readJson(body: Readable, reader: StreamReader): Promise<{ wasWhole: boolean }> {
  const bytes = await readUpTo(body, MAX_UNSTREAMED_BYTES);
  const wasWhole = /^\s*[{[]/.test(bytes.toString("utf8", 0, 64));
  const parser = new SseParser((data, name) => reader.read(data, name));
  if (wasWhole) reader.read(bytes.toString(), "");
  else parser.push(bytes);
  parser.end();
  return { wasWhole };
}

/** Resolves once the reply is complete. Any other ending is a ModelError. */
export async function streamReply(exchange: Exchange, format: Format): Promise<void> {
  const { request, credentials, reply, signal } = exchange;
  const { profile } = request;
  const { sessionHeader } = quirksOf(profile);
  const url = requestAddress(profile.baseUrl, format.path(profile["model-id"]));
  const affinity = sessionHeader ? { [sessionHeader]: request.sessionId } : {};
  const headers = {
    accept: "text/event-stream",
    ...affinity,
    ...headersFor(profile, format, credentials),
  };
  const body = format.encode(request);
  const reader = format.reader(exchange);
  reply.requestBytes = body.length;
  let response: IncomingMessage | undefined;
  try {
    response = await sendRequest({
      method: "POST",
      url,
      headers,
      body,
      timeoutMs: profile.timeoutMs,
      signal,
    });
    reply.server = response.headers.server?.toString();
    const answer = await acceptedBody(response, profile);
    if (response.headers["content-type"]?.includes("application/json")) {
      Object.assign(reply, await readJson(answer, reader));
    } else await readEvents(answer, reader);
  } catch (error) {
    throw networkError(error, profile, response !== undefined);
  }
  reader.finish();
}
