// HTTP_PROXY, HTTPS_PROXY and NO_PROXY, as curl reads them. Loopback is never sent through a proxy.
import { request as plainRequest, type ClientRequest, type RequestOptions } from "node:http";
import { Agent, request as secureRequest } from "node:https";
import { isIP } from "node:net";
import { unescape } from "node:querystring";
import type { Duplex } from "node:stream";
import { connect } from "node:tls";
import { messageOf, systemCode } from "../protocol/errors.ts";
import { parseUrl } from "../protocol/text.ts";
import { bare, isLoopback, portOf, PROXY_CODE } from "./addresses.ts";

const CONNECT_TIMEOUT_MS = 30_000;

type Options = Omit<RequestOptions, "headers"> & { headers: Record<string, string> };
type Variables = Record<string, string | undefined>;

function isInRange(address: string, range: string): boolean {
  const toNumber = (text: string): number =>
    text.split(".").reduce((sum, part) => sum * 256 + Number(part), 0);
  const [start = "", bits] = range.split("/");
  const size = 2 ** (32 - Number(bits));
  return (
    isIP(address) === 4 &&
    isIP(start) === 4 &&
    Math.floor(toNumber(address) / size) === Math.floor(toNumber(start) / size)
  );
}

function isExempt(url: URL, entry: string): boolean {
  const host = bare(url.hostname);
  if (entry.includes("/")) return isInRange(host, entry);
  const [, name = entry, port] = isIP(entry) ? [] : (/^(.*):(\d+)$/.exec(entry) ?? []);
  const domain = bare(name).replace(/^\*?\./, "");
  const isHost = entry === "*" || host === domain || host.endsWith(`.${domain}`);
  return isHost && (port === undefined || port === portOf(url));
}

export function proxyFor(url: URL, variables: Variables): URL | undefined {
  const read = (name: string): string => variables[name] || variables[name.toUpperCase()] || "";
  const named = read(url.protocol === "https:" ? "https_proxy" : "http_proxy").trim();
  const exemptions = read("no_proxy")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  if (named === "" || isLoopback(url) || exemptions.some((entry) => isExempt(url, entry))) {
    return undefined;
  }
  const proxy = parseUrl(named.includes("://") ? named : `http://${named}`);
  if (proxy?.protocol === "http:" || proxy?.protocol === "https:") return proxy;
  throw Object.assign(new Error("its address must begin with http:// or https://"), {
    code: PROXY_CODE,
    isFinal: true,
  });
}

/** It names the proxy's host, and never its password. */
export function proxyError(proxy: URL, cause: unknown, isFinal = false): Error {
  return Object.assign(new Error(`${proxy.host}: ${systemCode(cause) ?? messageOf(cause)}`), {
    code: PROXY_CODE,
    isFinal,
  });
}

function askProxy(proxy: URL, options: Options): ClientRequest {
  const login = unescape(`${proxy.username}:${proxy.password}`);
  const authorization = proxy.username
    ? { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` }
    : {};
  const host = bare(proxy.hostname);
  const target = {
    host,
    port: portOf(proxy),
    servername: isIP(host) ? "" : host,
    headers: { ...options.headers, ...authorization },
  };
  return (proxy.protocol === "https:" ? secureRequest : plainRequest)({ ...options, ...target });
}

type Connected = (error: Error | null, socket?: Duplex) => void;

function tunnel(proxy: URL, url: URL, timeout: number, done: Connected): void {
  const address = `${url.hostname}:${portOf(url)}`;
  const host = bare(url.hostname);
  const asking = askProxy(proxy, {
    method: "CONNECT",
    path: address,
    headers: { host: address },
    agent: false,
    timeout: Math.min(timeout, CONNECT_TIMEOUT_MS),
  });
  asking.on("timeout", () => asking.destroy(new Error("it did not answer")));
  asking.on("error", (error) => done(proxyError(proxy, error)));
  asking.on("connect", ({ statusCode = 0 }, socket) => {
    socket.setTimeout(0);
    if (statusCode === 200) {
      return done(null, connect({ socket, host, servername: isIP(host) ? undefined : host }));
    }
    socket.destroy();
    done(proxyError(proxy, `it answered ${statusCode}`, statusCode < 500));
  });
  asking.end();
}

const tunnels = new Map<string, Agent>();

/** A tunnel is kept alive as any other connection is. */
function tunnelAgent(proxy: URL, url: URL): Agent {
  const createConnection = ({ timeout = Infinity }: RequestOptions, done: Connected): void =>
    tunnel(proxy, url, timeout, done);
  const agent =
    tunnels.get(url.origin) ?? Object.assign(new Agent({ keepAlive: true }), { createConnection });
  tunnels.set(url.origin, agent);
  return agent;
}

export function requestThrough(proxy: URL, url: URL, options: Options): ClientRequest {
  if (url.protocol === "https:") {
    return secureRequest(url, { ...options, agent: tunnelAgent(proxy, url) });
  }
  const path = url.origin + url.pathname + url.search;
  return askProxy(proxy, { ...options, path, headers: { host: url.host, ...options.headers } });
}
