// One screenshot, from starting the browser to the result that the model reads.
import { promises as fs } from "node:fs";
import { join } from "node:path";
import { bare, isLoopback, portOf } from "../../platform/addresses.ts";
import { TimeUp, withDeadline } from "../../platform/async.ts";
import { randomName } from "../../platform/atomic-file.ts";
import { RpcError } from "../../platform/json-rpc.ts";
import { systemCode } from "../../protocol/errors.ts";
import { TOOL } from "../../protocol/names.ts";
import { clip, formatDuration, oneLine } from "../../protocol/text.ts";
import { makeDataFolder, SCREENSHOTS } from "../../sessions/project-data.ts";
import { showMedia } from "../media.ts";
import { checkPermission } from "../permission-check.ts";
import { verdictFor } from "../permissions.ts";
import { isDisabled } from "../registry.ts";
import { ToolError, type ToolContext, type ToolOutput } from "../tool.ts";
import { admit, gateFor, Refused } from "../web/gate.ts";
import { webfetch } from "../webfetch.ts";
import { Browser } from "./browser.ts";
import { ConsoleErrors } from "./console-errors.ts";
import { ProjectSite } from "./project-site.ts";
import { startSocksServer, type Admit } from "./socks.ts";
import { MAX_HEIGHT, NotLoaded, photograph, type Framing, type Picture } from "./tab.ts";

const TIMEOUT_MS = 40_000;
const SHOWN_ERRORS = 12;

interface Sitting {
  url: URL;
  site?: ProjectSite;
  framing: Framing;
  errors: ConsoleErrors;
}

/** Beyond this machine, what holds for webfetch holds here, or this would be a way round it. */
function admitter({ url: page, errors }: Sitting, context: ToolContext): Admit {
  const { permissions } = context.config;
  const gate = gateFor(context, { allowsLoopback: true });
  function isPermitted(host: string, port: number): boolean {
    const name = host.includes(":") ? `[${bare(host)}]` : host;
    const url = new URL(`${port === 443 ? "https" : "http"}://${name}:${port}`);
    if (isLoopback(url)) return true;
    if (isDisabled(TOOL.webfetch, context.config)) return false;
    const verdict = verdictFor(permissions, TOOL.webfetch, { paths: [], url });
    return verdict === "allow" || url.hostname === page.hostname;
  }
  return async (host, port) => {
    try {
      if (isPermitted(host, port)) return await admit(gate, host, port);
      throw new Refused(`Refused: the user's settings for ${TOOL.webfetch} keep out ${host}.`);
    } catch (error) {
      if (error instanceof Refused) errors.add(error.message);
      throw error;
    }
  };
}

function explain(error: unknown, { errors }: Sitting): unknown {
  if (error instanceof TimeUp) {
    return new ToolError(`The page gave no picture within ${formatDuration(TIMEOUT_MS)}.`);
  }
  if (systemCode(error) === "ENOTFOUND") return new ToolError("There is no such host.");
  if (error instanceof RpcError) return new ToolError(`The browser failed: ${error.message}`);
  if (!(error instanceof NotLoaded)) return error;
  const refusal = [...errors.lines].find((line) => line.startsWith("Refused:"));
  const cause = error.message.includes("SOCKS") ? "nothing answers there" : error.message;
  return new ToolError(refusal ?? `The page did not load: ${cause}.`);
}

async function sit(sitting: Sitting, context: ToolContext): Promise<Picture> {
  const { url, site, framing, errors } = sitting;
  const admitted = admitter(sitting, context);
  if (!site) await admitted(url.hostname, Number(portOf(url)));
  const socks = await startSocksServer(admitted);
  const browser = new Browser();
  browser.listeners.push((event, facts) => errors.hear(event, facts));
  try {
    await browser.start(context.sessionId);
    return await withDeadline(TIMEOUT_MS + framing.waitMs, context.signal, async (signal) => {
      await browser.openTab(socks.port);
      await site?.serveTo(browser);
      return photograph(browser, url, framing, signal);
    });
  } finally {
    socks.close();
    await browser.close();
  }
}

function describeErrors({ errors, site }: Sitting): string {
  const lines = [...errors.lines].map((line) => (site ? line.replaceAll(site.origin, "") : line));
  if (lines.length === 0) return "No console errors.";
  const rest = lines.length > SHOWN_ERRORS ? [`and ${lines.length - SHOWN_ERRORS} more`] : [];
  return ["Console errors:", ...lines.slice(0, SHOWN_ERRORS), ...rest].join("\n- ");
}

function placeOf(target: URL | string, context: ToolContext): Pick<Sitting, "url" | "site"> {
  if (typeof target !== "string") {
    if (!isLoopback(target)) checkPermission(webfetch, { url: target.href }, context);
    return { url: target };
  }
  const site = new ProjectSite(target, context);
  return { url: site.url, site };
}

/** `target` is an address, or a path. */
export async function takeScreenshot(
  target: URL | string,
  framing: Framing,
  context: ToolContext,
): Promise<ToolOutput> {
  const sitting = { ...placeOf(target, context), framing, errors: new ConsoleErrors() };
  const picture = await sit(sitting, context).catch((error: unknown) =>
    Promise.reject(explain(error, sitting)),
  );
  const { bytes, format, height, title, hasLoaded } = picture;
  const name = `${randomName()}.${format}`;
  await fs.writeFile(join(makeDataFolder(context.files.primary, SCREENSHOTS), name), bytes);
  const [path, mediaType] = [`${SCREENSHOTS}/${name}`, `image/${format}`];
  const canSee = context.takesMedia(mediaType);
  const lines = [
    `Saved ${path} (${framing.width}x${height}).`,
    canSee ? "" : "This model cannot see images; the user can.",
    height === MAX_HEIGHT ? "The page goes on below the picture." : "",
    hasLoaded ? "" : "The page was still loading.",
    title && `Title: ${clip(oneLine(title), 200)}`,
    describeErrors(sitting),
  ];
  return {
    text: lines.filter(Boolean).join("\n"),
    details: { screenshot: name, consoleErrors: sitting.errors.lines.size },
    media: canSee ? showMedia(path, bytes, mediaType, true).media : undefined,
  };
}
