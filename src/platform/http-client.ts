// node:http rather than fetch, which is slow to load and gives up after 300 s of silence.
import { Agent, type ClientRequest, type IncomingMessage, request } from "node:http";
import { isIP, type LookupFunction } from "node:net";
import { pipeline, type Readable } from "node:stream";
import { systemCode } from "../protocol/errors.ts";
import { isLoopback } from "./addresses.ts";

export interface HttpRequest {
  method: "GET" | "POST" | "DELETE";
  url: URL;
  headers: Record<string, string>;
  body?: Buffer;
  /** For connecting and for any one silence, never for the whole answer. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Dial only these, and do not look the host up again. */
  addresses?: readonly string[];
}

export const SILENCE_CODE = "BR0AGENT_SILENCE";

interface Transport {
  request: typeof request;
  agent: Agent;
}

/** "localhost" may resolve to an IPv6 address first, while the engine listens only on IPv4. */
const AGENT_OPTIONS = {
  keepAlive: true,
  autoSelectFamily: true,
  autoSelectFamilyAttemptTimeout: 2000,
};

const plain: Transport = { request, agent: new Agent(AGENT_OPTIONS) };
let secure: Transport | undefined;

async function secureTransport(): Promise<Transport> {
  const https = await import("node:https");
  return (secure ??= { request: https.request, agent: new https.Agent(AGENT_OPTIONS) });
}

interface Route {
  open(options: {
    method: string;
    headers: Record<string, string>;
    timeout: number;
  }): ClientRequest;
  blame(error: Error): Error;
}

const PROXY_VARIABLES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];

/** It takes no kept-alive connection, which may lead to some other address. */
function pinnedTo(addresses: readonly string[]): object {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  const [first = { address: "", family: 4 }] = all;
  const lookup: LookupFunction = (_host, options, done) =>
    options.all ? done(null, all) : done(null, first.address, first.family);
  return { ...AGENT_OPTIONS, keepAlive: false, agent: false, lookup };
}

async function routeTo({ url, addresses }: HttpRequest): Promise<Route> {
  if (!isLoopback(url) && PROXY_VARIABLES.some((name) => process.env[name])) {
    const { proxyFor, proxyError, requestThrough } = await import("./proxy.ts");
    const proxy = proxyFor(url, process.env);
    // A tunnel says for itself which faults are the proxy's.
    const isProxys = (error: Error): boolean =>
      url.protocol === "http:" && systemCode(error) !== SILENCE_CODE;
    if (proxy) {
      return {
        open: (options) => requestThrough(proxy, url, options),
        blame: (error) => (isProxys(error) ? proxyError(proxy, error) : error),
      };
    }
  }
  const transport = url.protocol === "https:" ? (secure ?? (await secureTransport())) : plain;
  const dialling = addresses ? pinnedTo(addresses) : { agent: transport.agent };
  return {
    open: (options) => transport.request(url, { ...options, ...dialling }),
    blame: (error) => error,
  };
}

/** Resolves with the headers. A later fault, a time-out too, is an error on the response. */
export async function sendRequest(options: HttpRequest): Promise<IncomingMessage> {
  const { method, headers, body, timeoutMs, signal } = options;
  const route = await routeTo(options);
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined;
    const outgoing = route.open({ method, headers, timeout: timeoutMs });
    function fail(error: Error): void {
      (response ?? outgoing).destroy(error);
      // A request that is still waiting for its tunnel would not say so until that had opened.
      reject(error);
    }
    const onAbort = (): void => fail(new Error("cancelled"));
    signal?.addEventListener("abort", onAbort);
    outgoing.on("close", () => signal?.removeEventListener("abort", onAbort));
    outgoing.on("timeout", () => fail(Object.assign(new Error("silence"), { code: SILENCE_CODE })));
    outgoing.on("response", (incoming) => resolve((response = incoming)));
    outgoing.on("error", (error) => {
      // The server closed a kept-alive connection just as we took it. That is no failed attempt.
      const wasStale = outgoing.reusedSocket && !response && systemCode(error) === "ECONNRESET";
      if (wasStale) resolve(sendRequest(options));
      else reject(route.blame(error));
    });
    outgoing.end(body);
  });
}

/** A response's body, with any compression undone. Some gateways compress without being asked. */
export async function bodyOf(response: IncomingMessage): Promise<Readable> {
  const encoding = response.headers["content-encoding"]?.trim().toLowerCase() ?? "";
  if (!/^(x-gzip|gzip|deflate|br)$/.test(encoding)) return response;
  const zlib = await import("node:zlib");
  // A fault of either stream reaches the reader as an error of the second.
  return pipeline(
    response,
    encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip(),
    () => {},
  );
}

/** Reads a whole stream, or stops with the chunk that takes it past `maxBytes`. */
export async function readUpTo(stream: Readable, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return Buffer.concat(chunks);
}
