// Loads one page and takes its picture.
import { isLoopback } from "../../platform/addresses.ts";
import { sleep, withinTime } from "../../platform/async.ts";
import { maxMediaBytes } from "../../platform/file-types.ts";
import { isObject, type JsonObject } from "../../protocol/schema.ts";
import type { Browser } from "./browser.ts";

const LOAD_MS = 15_000;
/** For what a page fetches once it has loaded. Some never fall quiet. */
const SETTLE_MS = 2000;
/** Some backends refuse a picture with a side of 8,000. */
export const MAX_HEIGHT = 7000;
const HEIGHT = 800;

export interface Framing {
  width: number;
  isFullPage: boolean;
  waitMs: number;
}

export interface Picture {
  bytes: Buffer;
  format: "png" | "jpeg";
  height: number;
  title: string;
  hasLoaded: boolean;
}

export class NotLoaded extends Error {}

async function prepare(browser: Browser, url: URL, width: number): Promise<void> {
  browser.listeners.push((event) => {
    if (event !== "Page.javascriptDialogOpening") return;
    browser.tell("Page.handleJavaScriptDialog", { accept: false });
  });
  const screen = { width, height: HEIGHT, deviceScaleFactor: 1, mobile: false };
  await Promise.all([
    ...["Page", "Runtime", "Log"].map((domain) => browser.send(`${domain}.enable`)),
    browser.send("Page.setLifecycleEventsEnabled", { enabled: true }),
    browser.send("Emulation.setDeviceMetricsOverride", screen),
    // A dev server's certificate is usually self-made.
    browser.send("Security.setIgnoreCertificateErrors", { ignore: isLoopback(url) }),
  ]);
}

/** Gives whether the page finished loading. A page that sends itself on counts with its last. */
async function load(browser: Browser, url: URL): Promise<boolean> {
  const { frameTree } = await browser.send("Page.getFrameTree");
  const blank = isObject(frameTree) && isObject(frameTree.frame) ? frameTree.frame : {};
  const stage = (wanted: string): Promise<void> =>
    new Promise((resolve) => {
      browser.listeners.push((event, { name, frameId, loaderId }) => {
        const isOfPage = frameId === blank.id && loaderId !== blank.loaderId;
        if (event === "Page.lifecycleEvent" && name === wanted && isOfPage) resolve();
      });
    });
  const [loaded, quiet] = [stage("load"), stage("networkIdle")];
  const { errorText } = await browser.send("Page.navigate", { url: url.href });
  if (typeof errorText === "string" && errorText !== "") throw new NotLoaded(errorText);
  if (!(await withinTime(loaded, LOAD_MS))) return false;
  await withinTime(quiet, SETTLE_MS);
  return true;
}

async function valueOf(browser: Browser, expression: string): Promise<unknown> {
  const { result } = await browser.send("Runtime.evaluate", { expression, returnByValue: true });
  return isObject(result) ? result.value : undefined;
}

async function fullHeight(browser: Browser): Promise<number> {
  const { cssContentSize: size } = await browser.send("Page.getLayoutMetrics");
  return Math.min(Math.ceil(Number(isObject(size) && size.height)) || HEIGHT, MAX_HEIGHT);
}

async function capture(
  browser: Browser,
  area: JsonObject,
): Promise<Pick<Picture, "bytes" | "format">> {
  async function take(format: Picture["format"]): Promise<Pick<Picture, "bytes" | "format">> {
    const { data } = await browser.send("Page.captureScreenshot", { format, ...area });
    return { format, bytes: Buffer.from(String(data), "base64") };
  }
  const lossless = await take("png");
  return lossless.bytes.length <= maxMediaBytes("image/png") ? lossless : take("jpeg");
}

export async function photograph(
  browser: Browser,
  url: URL,
  { width, isFullPage, waitMs }: Framing,
  signal: AbortSignal,
): Promise<Picture> {
  await prepare(browser, url, width);
  const hasLoaded = await load(browser, url);
  await sleep(waitMs, signal);
  const height = isFullPage ? await fullHeight(browser) : HEIGHT;
  const whole = { captureBeyondViewport: true, clip: { x: 0, y: 0, width, height, scale: 1 } };
  const picture = await capture(browser, isFullPage ? whole : {});
  const title = await valueOf(browser, "document.title");
  return { ...picture, height, title: typeof title === "string" ? title : "", hasLoaded };
}
