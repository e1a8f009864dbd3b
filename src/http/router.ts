// Guards each request, finds its route, and turns any failure into one sentence and a status.
import type { IncomingMessage, ServerResponse } from "node:http";
import { Pacer } from "../platform/async.ts";
import { AppError, ERROR_STATUS, toAppError } from "../protocol/errors.ts";
import { clip, parseUrl } from "../protocol/text.ts";
import * as guards from "./guards.ts";
import { readJsonBody } from "./json-body.ts";
import { servePageFile } from "./page-files.ts";
import { checkInput, type Route, type ServerContext } from "./route.ts";
import { agentRoutes } from "./routes/agents.ts";
import { artifactRoutes } from "./routes/artifacts.ts";
import { chatRoutes } from "./routes/chat.ts";
import { contextRoutes } from "./routes/context.ts";
import { extensionRoutes } from "./routes/extensions.ts";
import { fileRoutes } from "./routes/files.ts";
import { instanceRoutes } from "./routes/instance.ts";
import { wholeSessionRoutes } from "./routes/whole-sessions.ts";
import { memoryRoutes } from "./routes/memory.ts";
import { processRoutes } from "./routes/processes.ts";
import { searchRoutes } from "./routes/search.ts";
import { sessionRoutes } from "./routes/sessions.ts";
import { settingsRoutes } from "./routes/settings.ts";
import { setupRoutes } from "./routes/setup.ts";
import { trustRoutes } from "./routes/trust.ts";
import { undoRoutes } from "./routes/undo.ts";
import { workspaceRoutes } from "./routes/workspaces.ts";
import { sendJson } from "./send.ts";

export const ROUTES = [
  ...instanceRoutes,
  ...settingsRoutes,
  ...setupRoutes,
  ...extensionRoutes,
  ...agentRoutes,
  ...memoryRoutes,
  ...chatRoutes,
  ...sessionRoutes,
  ...searchRoutes,
  ...artifactRoutes,
  ...contextRoutes,
  ...processRoutes,
  ...wholeSessionRoutes,
  ...trustRoutes,
  ...undoRoutes,
  ...fileRoutes,
  ...workspaceRoutes,
];

const COMMON_HEADERS = {
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "content-security-policy": [
    "default-src 'self'",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
};

/** A burst of calls would otherwise hold up the streams, and the probe by which a page tells a hang. */
const pacer = new Pacer();
const HEALTH_PATH = "/api/health";

function findRoute(method: string, path: string): { route: Route; id: string; number: string } {
  const parts = path.split("/");
  for (const route of ROUTES) {
    const pattern = route.path.split("/");
    const fits = pattern.every((part, index) => part.startsWith("<") || part === parts[index]);
    if (route.method === method && fits && pattern.length === parts.length) {
      const partAt = (name: string): string => parts[pattern.indexOf(name)] ?? "";
      return { route, id: partAt("<id>"), number: partAt("<number>") };
    }
  }
  throw new AppError("not_found", `There is no route ${method} ${clip(path, 200)}.`);
}

async function serveApi(
  incoming: IncomingMessage,
  response: ServerResponse,
  url: URL,
  context: ServerContext,
): Promise<void> {
  const { local } = context.app.settings.configAtStart;
  const otherOrigin = guards.checkOrigin(incoming, local);
  const isQuery = incoming.method === "GET" || incoming.method === "DELETE";
  if (otherOrigin) response.setHeader("access-control-allow-origin", otherOrigin);
  if (incoming.method === "OPTIONS") return guards.answerPreflight(response);
  guards.checkToken(incoming, local.token);
  const { route, ...parts } = findRoute(incoming.method ?? "", url.pathname);
  // An empty value counts as none, except where leaving one out would delete more.
  const given = [...url.searchParams].filter(([, value]) => value || route.method === "DELETE");
  const hasJson = incoming.method !== "GET" && !route.hasRawBody;
  const body = hasJson ? await readJsonBody(incoming, route.maxBodyBytes) : undefined;
  const input =
    route.input && checkInput(route.input, isQuery ? Object.fromEntries(given) : body, isQuery);
  if (route.path !== HEALTH_PATH && !route.hasRawBody) await pacer.pass();
  const answer = await route.handle({ input, ...parts, incoming, response }, context);
  if (answer !== undefined) sendJson(response, 200, answer);
}

async function serve(
  incoming: IncomingMessage,
  response: ServerResponse,
  context: ServerContext,
): Promise<void> {
  const { token } = context.app.settings.configAtStart.local;
  guards.checkHost(incoming);
  await guards.checkAccount(incoming, token);
  const url = incoming.url?.startsWith("/") && parseUrl(`http://127.0.0.1${incoming.url}`);
  if (!url) throw new AppError("bad_request", "The address of the request is not valid.");
  if (/^\/api(\/|$)/.test(url.pathname)) return serveApi(incoming, response, url, context);
  if (incoming.method !== "GET" && incoming.method !== "HEAD") {
    throw new AppError("not_found", "The routes of br0agent are under /api.");
  }
  if (guards.acceptLaunchLink(incoming, response, url, token)) return;
  await servePageFile(url.pathname, response);
}

export async function handleRequest(
  incoming: IncomingMessage,
  response: ServerResponse,
  context: ServerContext,
): Promise<void> {
  for (const [name, value] of Object.entries(COMMON_HEADERS)) response.setHeader(name, value);
  try {
    await serve(incoming, response, context);
  } catch (error) {
    answerFailure(response, error);
  }
}

export function answerFailure(response: ServerResponse, error: unknown): void {
  const { code, message, details } = toAppError(error);
  if (code === "internal") console.error(error);
  if (response.headersSent) response.destroy();
  else sendJson(response, ERROR_STATUS[code], { error: message, code, ...details });
}
