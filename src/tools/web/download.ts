// Gets one address's content, following redirects, with every step held against the gate.
import type { IncomingMessage } from "node:http";
import { portOf } from "../../platform/addresses.ts";
import { TimeUp, withDeadline } from "../../platform/async.ts";
import { bodyOf, readUpTo, sendRequest } from "../../platform/http-client.ts";
import { VERSION } from "../../platform/package.ts";
import { proxyFor } from "../../platform/proxy.ts";
import { messageOf, systemCode } from "../../protocol/errors.ts";
import { formatDuration, oneLine, parseUrl } from "../../protocol/text.ts";
import { ToolError } from "../tool.ts";
import { requireWebUrl } from "./address.ts";
import { admit, Refused, type Gate } from "./gate.ts";

export const MAX_DOWNLOAD_BYTES = 5_000_000;
const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

const HEADERS = {
  "user-agent": `Mozilla/5.0 (compatible; br0agent/${VERSION})`,
  accept: "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5",
  "accept-encoding": "gzip, br",
};

const CAUSES: Record<string, string> = {
  ENOTFOUND: "there is no such host",
  EAI_AGAIN: "its name could not be looked up",
  ECONNREFUSED: "nothing is listening there",
  ECONNRESET: "the connection broke off",
};

export interface Errand {
  gate: Gate;
  /** Throws for a redirect that is not to be followed. */
  checkRedirect(target: URL): void;
  signal: AbortSignal;
  timeoutMs?: number;
}

export interface Download {
  url: URL;
  status: number;
  contentType: string;
  bytes: Buffer;
  isCut: boolean;
}

/** Behind a proxy, a name that this machine cannot look up is left to the proxy. */
async function addressesOf(url: URL, gate: Gate): Promise<string[]> {
  try {
    return await admit(gate, url.hostname, Number(portOf(url)));
  } catch (error) {
    if (error instanceof Refused || !proxyFor(url, process.env)) throw error;
    return [];
  }
}

async function read(url: URL, response: IncomingMessage): Promise<Download> {
  const bytes = await readUpTo(await bodyOf(response), MAX_DOWNLOAD_BYTES);
  return {
    url,
    status: response.statusCode ?? 0,
    contentType: response.headers["content-type"] ?? "",
    bytes: bytes.subarray(0, MAX_DOWNLOAD_BYTES),
    isCut: bytes.length > MAX_DOWNLOAD_BYTES,
  };
}

async function follow(start: URL, errand: Errand): Promise<Download> {
  const { gate, signal } = errand;
  let url = start;
  for (let count = 0; count <= MAX_REDIRECTS; count++) {
    const addresses = await addressesOf(url, gate);
    const request = { url, addresses, headers: HEADERS, timeoutMs: TIMEOUT_MS, signal };
    const response = await sendRequest({ method: "GET", ...request });
    const { location } = response.headers;
    if (!location || !REDIRECTS.includes(response.statusCode ?? 0)) return read(url, response);
    response.destroy();
    const target = Buffer.from(location, "latin1").toString();
    url = requireWebUrl(parseUrl(target, url), target);
    errand.checkRedirect(url);
  }
  throw new ToolError(`${start.href} redirects more than ${MAX_REDIRECTS} times.`);
}

export async function download(url: URL, errand: Errand): Promise<Download> {
  const { timeoutMs = TIMEOUT_MS } = errand;
  try {
    return await withDeadline(timeoutMs, errand.signal, (signal) =>
      follow(url, { ...errand, signal }),
    );
  } catch (error) {
    if (error instanceof ToolError || errand.signal.aborted) throw error;
    const cause =
      error instanceof TimeUp
        ? `it took more than ${formatDuration(timeoutMs)}`
        : (CAUSES[systemCode(error) ?? ""] ?? oneLine(messageOf(error)));
    throw new ToolError(`${url.href} could not be fetched: ${cause}.`);
  }
}
