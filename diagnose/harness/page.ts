// A session of a real server, open in a real browser.
import assert from "node:assert/strict";
import axe from "axe-core";
import type { BrowserContextOptions, Page } from "playwright-core";
import type { Setup } from "./app.ts";
import { NEEDS_BROWSER, openPage } from "./browser.ts";
import { test as anyTest, type Scope, type TestOptions } from "./test.ts";
import { startSession } from "./undo.ts";

export function test(name: string, body: (scope: Scope) => unknown, options: TestOptions = {}) {
  anyTest(name, body, { ...NEEDS_BROWSER, ...options });
}

type Started = Awaited<ReturnType<typeof startSession>>;

export function visit(scope: Scope, { app, session }: Started, options?: BrowserContextOptions) {
  return openPage(scope, `${app.server.url}/#/s/${session.id}`, options);
}

export async function startPage(scope: Scope, setup: Setup = {}, options?: BrowserContextOptions) {
  const started = await startSession(scope, setup);
  const user = await visit(scope, started, options);
  await user.page.getByText("Nothing has been said here yet").waitFor();
  return { ...started, user, page: user.page };
}

/** The scripts and styles that a visit fetches, uncompressed. */
export async function firstLoadBytes(scope: Scope, started: Started) {
  const { page, requested } = await visit(scope, started);
  await page.getByText("Nothing has been said here yet").waitFor();
  const files = requested.filter((url) => /\.(js|css)$/.test(url));
  const answers = await Promise.all(
    files.map((url) => started.app.call("GET", new URL(url).pathname)),
  );
  await page.close();
  return answers.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
}

export async function assertAccessible(page: Page, screen: string) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    "axe.run({ resultTypes: ['violations'] })",
  );
  const faults = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(
      ({ id, nodes }) =>
        `${screen}: ${id} at ${nodes.map(({ target }) => target.join(" ")).join(", ")}`,
    );
  assert.deepEqual(faults, []);
}
