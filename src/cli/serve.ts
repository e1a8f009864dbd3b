// `br0agent`: serves the page until it is told to stop.
import { App } from "../app.ts";
import type { Environment } from "../config/expand.ts";
import { notedInstance } from "../config/instances.ts";
import { listen, type Listening } from "../http/server.ts";
import { AppError, systemCode } from "../protocol/errors.ts";
import { isObject } from "../protocol/schema.ts";
import { namedFiles, type Arguments } from "./arguments.ts";
import { answersAsBr0agent, askInstance, describeStranger, leaveNote } from "./instance.ts";
import type { Address } from "./instance.ts";
import { onStopSignal, warn } from "./terminal.ts";

/** What is served: the user's own world, or the demo's. */
export interface Stage {
  files: { config?: string; models?: string };
  environment: Environment;
  folder: string;
  notices: string[];
  /** Gives the session to open at, in this instance or in the one that holds the port. */
  prepare?(app: App): Promise<string>;
  /** Runs once the server is up, and gives the part of the page's address to open at. */
  begin?(app: App): Promise<string>;
}

async function showPage(app: App, args: Arguments, address: Address, hash: string): Promise<void> {
  const { port, token } = address;
  const query = token === undefined ? "" : `?token=${encodeURIComponent(token)}`;
  const url = `http://127.0.0.1:${port}/${query}${hash}`;
  process.stdout.write(`br0agent is at ${url}\n`);
  if (args.flags.has("--no-browser") || !app.settings.configAtStart.openBrowser) return;
  const { openBrowser } = await import("../platform/browser.ts");
  if (!(await openBrowser(url))) warn("No browser could be opened; open that address yourself.");
}

/** An instance with another data folder has other sessions. */
async function requireSession(address: Address, sessionId: string): Promise<void> {
  const view = await askInstance(address, "GET", `/api/sessions/${sessionId}`);
  if (isObject(view) && view.id === sessionId) return;
  const problem = `The br0agent on port ${address.port} does not show session ${sessionId}`;
  throw new AppError("port_in_use", `${problem}; start another with "br0agent --port 0".`);
}

async function showOtherInstance(
  app: App,
  args: Arguments,
  address: Address,
  sessionId?: string,
): Promise<number> {
  const { port } = address;
  if (await answersAsBr0agent(address)) {
    warn(`Another instance is already running on port ${port}.`);
    if (sessionId) await requireSession(address, sessionId);
    const offer = `#/new?folder=${encodeURIComponent(process.cwd())}`;
    await showPage(app, args, address, sessionId ? `#/s/${sessionId}` : offer);
    return 0;
  }
  const { findPortOwner } = await import("../platform/port.ts");
  const message = notedInstance(app.settings.locations.homes.data, port)
    ? `The br0agent on port ${port} does not answer; end it with "br0agent stop".`
    : `${describeStranger(port, findPortOwner(port))}; choose another with --port.`;
  throw new AppError("port_in_use", message);
}

export async function serveStage(args: Arguments, stage: Stage): Promise<number> {
  const isPure = args.flags.has("--pure");
  const app = await App.open({
    ...stage,
    isPure,
    approvesAll: false,
    hasUser: true,
    hasPage: true,
  });
  const { configAtStart: config, locations } = app.settings;
  const wanted = { port: args.port ?? config.port, token: config.local.token };
  for (const warning of app.settings.warnings()) warn(warning);
  const sessionId = await stage.prepare?.(app);

  let shutDown = (): void => {};
  const stopRequested = new Promise<void>((resolve) => (shutDown = resolve));
  let listening: Listening;
  try {
    listening = await listen(wanted.port, { app, launch: stage, shutDown });
  } catch (error) {
    if (systemCode(error) === "EADDRINUSE") return showOtherInstance(app, args, wanted, sessionId);
    if (systemCode(error) !== "EACCES") throw error;
    const message = `This account may not use port ${wanted.port}; choose another with --port.`;
    throw new AppError("port_in_use", message);
  }

  onStopSignal(shutDown);
  app.services.ownPorts.add(listening.port);
  const removeNote = leaveNote(locations.homes.data, listening.port);
  const hash = sessionId ? `#/s/${sessionId}` : ((await stage.begin?.(app)) ?? "");
  await showPage(app, args, { ...wanted, port: listening.port }, hash);
  await stopRequested;
  // The port is kept to the last, so that a free port means that the children are gone too.
  await app.close();
  removeNote();
  return 0;
}

export function serve(args: Arguments): Promise<number> {
  const files = namedFiles(args);
  return serveStage(args, { files, environment: process.env, folder: process.cwd(), notices: [] });
}
