// A real Chromium, found on this machine. SCREENSHOTS=<folder> keeps pictures of what it showed.
import assert from "node:assert/strict";
import { join } from "node:path";
import { chromium, type Browser, type BrowserContextOptions } from "playwright-core";
import { findChrome } from "../../src/platform/chrome.ts";
import { PATIENCE_MS, needs, sharedCleanUps, type Scope } from "./test.ts";

const executablePath = findChrome();

export const NEEDS_BROWSER = needs(executablePath, "Chromium, Chrome or Edge");

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

let running: Browser | undefined;

/** Each test gets a profile of its own in it. */
async function sharedBrowser() {
  assert.ok(executablePath, "no Chromium, Chrome or Edge was found");
  if (running?.isConnected()) return running;
  const browser = await chromium.launch({ executablePath, args: FLAGS });
  sharedCleanUps.push(() => browser.close());
  return (running = browser);
}

export async function openPage(scope: Scope, url: string, options: BrowserContextOptions = {}) {
  const browser = await sharedBrowser();
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  scope.defer(() => context.close());
  const page = await context.newPage();
  context.setDefaultTimeout(PATIENCE_MS);
  const errors: string[] = [];
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    // The browser logs each refused request by itself, and some tests are about refusals.
    const isOurs =
      !/^(Failed to load resource|WebSocket connection to|Access to script at 'file:)/.test(
        message.text(),
      );
    if (message.type() === "error" && isOurs) errors.push(message.text());
  });
  scope.defer(() => assert.deepEqual(errors, []));
  await page.goto(url);

  const message = page.getByRole("textbox", { name: "Message" });
  const log = page.getByRole("log");
  const waiting = page.getByRole("list", { name: "Waiting messages" });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  return {
    page,
    message,
    log,
    waiting,
    requested,
    button,
    sees: (text: string | RegExp) => log.getByText(text).first().waitFor(),
    async send(text: string) {
      await message.fill(text);
      await button("Send").click();
    },
    async queue(text: string) {
      await message.fill(text);
      await button("Queue").click();
      await waiting.getByText(text).waitFor();
    },
    async screenshot(name: string) {
      const folder = process.env.SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
    },
  };
}
