// Any web page can send requests to 127.0.0.1. These checks keep all but our own page out.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Config } from "../config/config.ts";
import { findCaller } from "../platform/socket-table.ts";
import { AppError } from "../protocol/errors.ts";

const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];

function ownHosts({ socket: { localPort } }: IncomingMessage, names: string[]): string[] {
  return names.flatMap((name) => [`${name}:${localPort}`, ...(localPort === 80 ? [name] : [])]);
}

/** A foreign name that resolves to this machine must not pass for us. */
export function checkHost(incoming: IncomingMessage): void {
  const hosts = ownHosts(incoming, LOOPBACK_NAMES);
  if (hosts.includes(incoming.headers.host?.toLowerCase() ?? "")) return;
  throw new AppError("forbidden", `br0agent answers only at http://${hosts[0]}/.`);
}

const checkedSockets = new WeakMap<Socket, Promise<boolean>>();

async function isOwnAccount({ localPort, remotePort, remoteAddress }: Socket): Promise<boolean> {
  if (!localPort || !remotePort || !remoteAddress) return false;
  const ends = { serverPort: localPort, clientPort: remotePort, clientAddress: remoteAddress };
  return [0, process.geteuid?.(), "elsewhere"].includes(await findCaller(ends));
}

/** A token, where one is set, is the user's own way of saying who may come in. */
export async function checkAccount(
  { socket }: IncomingMessage,
  token: string | undefined,
): Promise<void> {
  if (process.platform !== "linux" || token !== undefined) return;
  const verdict = checkedSockets.get(socket) ?? isOwnAccount(socket);
  checkedSockets.set(socket, verdict);
  if (await verdict) return;
  const message =
    "This br0agent belongs to another account. Its owner can share it by local.token.";
  throw new AppError("forbidden", message);
}

/** Gives the origin when it is an allowed one other than our own, which needs CORS headers. */
export function checkOrigin(incoming: IncomingMessage, local: Config["local"]): string | undefined {
  const { origin, "sec-fetch-site": site } = incoming.headers;
  if (origin === undefined) {
    if (site !== "cross-site" && site !== "same-site") return undefined;
    throw new AppError("forbidden", "Requests from other sites are refused.");
  }
  const own = ownHosts(incoming, ["127.0.0.1", "localhost"]).map((host) => `http://${host}`);
  const listed = local.allowedOrigins.map((allowed) => allowed.replace(/\/$/, ""));
  // Any site can send "null", from a sandboxed frame, so not even the config can allow it.
  if (origin !== "null" && [...own, ...listed].includes(origin)) {
    return origin === `http://${incoming.headers.host}` ? undefined : origin;
  }
  const message = "This origin may not use br0agent; to allow one, see local.allowedOrigins.";
  throw new AppError("forbidden", message);
}

export function answerPreflight(response: ServerResponse): void {
  response.writeHead(204, {
    "access-control-allow-methods": "GET, POST, PATCH, DELETE",
    "access-control-allow-headers":
      "content-type, authorization, last-event-id, x-session-id, x-filename",
    "access-control-max-age": "600",
  });
  response.end();
}

/** Cookies ignore the port, so the name carries it. */
function cookieFor({ socket }: IncomingMessage, token: string): string {
  return `br0agent-${socket.localPort}=${encodeURIComponent(token)}`;
}

/** Takes the same time wherever the two differ. */
function isSameSecret(offered: string, secret: string): boolean {
  let difference = offered.length ^ secret.length;
  for (let index = 0; index < secret.length; index++) {
    difference |= offered.charCodeAt(index) ^ secret.charCodeAt(index);
  }
  return difference === 0;
}

export function checkToken(incoming: IncomingMessage, token: string | undefined): void {
  if (token === undefined) return;
  const { authorization = "", cookie = "" } = incoming.headers;
  const expectedCookie = cookieFor(incoming, token);
  const hasCookie = cookie.split(/; */).some((offered) => isSameSecret(offered, expectedCookie));
  if (hasCookie || isSameSecret(authorization, `Bearer ${token}`)) return;
  const message = "br0agent needs its token; open the link that it printed when it started.";
  throw new AppError("unauthorized", message);
}

/** Swaps the launch link's token for a cookie. Gives whether it has answered the request. */
export function acceptLaunchLink(
  incoming: IncomingMessage,
  response: ServerResponse,
  url: URL,
  token: string | undefined,
): boolean {
  if (token === undefined || !isSameSecret(url.searchParams.get("token") ?? "", token)) {
    return false;
  }
  const cookie = `${cookieFor(incoming, token)}; HttpOnly; SameSite=Strict; Path=/`;
  response.writeHead(303, { location: "/", "set-cookie": cookie }).end();
  return true;
}
