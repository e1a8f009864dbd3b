// The page's budgets, measured in a real Chromium.
import type { Browser, Page } from "playwright-core";
import { sleep } from "../../src/platform/async.ts";
import { openPage } from "../harness/browser.ts";
import { longSession } from "../harness/long-session.ts";
import { firstLoadBytes } from "../harness/page.ts";
import { FOREVER, type Scope } from "../harness/test.ts";
import { startSession } from "../harness/undo.ts";
import { shell } from "../model/replies.ts";
import { inScope, repeat, report, timeMs } from "./measure.ts";

const RUNS = 7;
/** A browser is at rest when it has used no more than IDLE_CPU_MS in IDLE_SPAN_MS. */
const IDLE_SPAN_MS = 800;
const IDLE_CPU_MS = 20;
const MAX_IDLE_SPANS = 30;
const STREAM_MS = 17_000;

/** Notes long tasks, and when each text of `awaited` was first on the page, at the frame that showed it. */
const PROBE = `
  window.longTasks = [];
  new PerformanceObserver((list) => longTasks.push(...list.getEntries().map((task) => task.duration))).observe({ type: "longtask" });
  window.whenShown = (test) => new Promise((resolve) => {
    const look = () => (test() ? resolve({ sinceLoad: performance.now(), at: Date.now() }) : requestAnimationFrame(look));
    look();
  });
  window.parsed = whenShown(() => document.readyState !== "loading");
  window.usable = whenShown(() => document.activeElement?.id === "message");
  window.opened = whenShown(() => document.querySelector(".slot:last-child .ending"));`;

const section = (number) => `## Step ${number}

The **total** is the sum of each \`price\` times its *quantity*, as [the guide](https://example.invalid) says of cart.js:${number}.

- Read the cart
- [x] Check the rounding

| Item | Price |
|---|--:|
| Pen | ${number} |

\`\`\`js
const sum = items.reduce((all, item) => all + item.price * ${number}, 0); // mark${number}x
\`\`\`

`;

/** A browser goes on starting for seconds after it has opened, and would be measured with the page. */
async function whenAtRest(browser: Browser) {
  const tools = await browser.newBrowserCDPSession();
  async function cpuMs() {
    const { processInfo } = await tools.send("SystemInfo.getProcessInfo");
    return processInfo.reduce((sum, { cpuTime }) => sum + 1000 * cpuTime, 0);
  }
  for (let span = 0; span < MAX_IDLE_SPANS; span++) {
    const before = await cpuMs();
    await sleep(IDLE_SPAN_MS);
    if (Math.abs((await cpuMs()) - before) <= IDLE_CPU_MS) return;
  }
  throw new Error("The browser never came to rest.");
}

async function openProbed(scope: Scope, url: string) {
  const user = await openPage(scope, "about:blank", { viewport: { width: 1440, height: 900 } });
  await user.page.addInitScript(PROBE);
  await whenAtRest(user.page.context().browser()!);
  await user.page.goto(url);
  return user;
}

const waitFor = (page: Page, promise: string) =>
  page.evaluate<{ sinceLoad: number; at: number }>(promise);

async function heapMegabytes(page: Page) {
  const tools = await page.context().newCDPSession(page);
  await tools.send("HeapProfiler.collectGarbage");
  return (await tools.send("Runtime.getHeapUsage")).usedSize / 1e6;
}

/** In a new browser, with nothing cached. */
async function coldLoad(url: string, promise: string) {
  const figures = { time: 0, heap: 0 };
  await inScope(async (scope) => {
    const { page } = await openProbed(scope, url);
    figures.time = (await waitFor(page, promise)).sinceLoad;
    figures.heap = await heapMegabytes(page);
  });
  return figures;
}

async function loading(scope: Scope) {
  const started = await startSession(scope);
  const { app } = started;
  const bytes = await firstLoadBytes(scope, started);
  report("JS and CSS", [bytes / 1000], "KB");
  report(
    "the browser's floor: cold load of 1 KB of text",
    await repeat(RUNS, async () => (await coldLoad(`${app.server.url}/common.js`, "parsed")).time),
  );
  report(
    "cold load to a usable composer",
    await repeat(RUNS, async () => (await coldLoad(app.server.url, "usable")).time),
  );
  for (const count of [1200, 12_000]) {
    const { id } = await longSession(started, count);
    const heaps: number[] = [];
    const times = await repeat(RUNS, async () => {
      await app.restart();
      const { time, heap } = await coldLoad(`${app.server.url}/#/s/${id}`, "opened");
      heaps.push(heap);
      return time;
    });
    report(`cold open of ${count} messages`, times);
    report(`  its heap`, heaps, "MB");
  }
}

async function reportLongTasks(page: Page) {
  const tasks = await page.evaluate<number[]>("longTasks.splice(0)");
  report("  tasks over 50 ms", [tasks.length], tasks.map(Math.round).join(" "));
}

async function streaming(scope: Scope) {
  const { app, session } = await startSession(scope);
  const { page, ...user } = await openProbed(scope, `${app.server.url}/#/s/${session.id}`);
  const sections = Array.from({ length: Math.ceil(25_000 / section(10).length) }, (_, index) =>
    section(index),
  );
  const pieces = sections.flatMap((text) => text.split(/(?<=\s)(?=\S)/));
  const lags: Promise<number>[] = [];
  await page.evaluate(`window.marks = [...Array(${sections.length}).keys()].reduce((all, number) =>
    [...all, Promise.resolve(all.at(-1)).then(() => whenShown(() => document.querySelector(".markdown")?.textContent.includes("mark" + number + "x")))], []), 0`);
  const sentAt: number[] = [];
  app.model.script.push(async (_request, response) => {
    const startedAt = Date.now();
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const [index, content] of pieces.entries()) {
      const waitMs = startedAt + (STREAM_MS * index) / pieces.length - Date.now();
      if (waitMs > 0) await sleep(waitMs);
      response.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
      if (content.startsWith("mark")) sentAt.push(Date.now());
    }
    response.end("data: [DONE]\n\n");
  });
  await user.message.fill("Stream");
  await page.evaluate("longTasks.length = 0");
  await page.keyboard.press("Enter");
  await waitFor(page, "opened");
  for (const [number, at] of sentAt.entries()) {
    lags.push(waitFor(page, `marks[${number}]`).then((shown) => shown.at - at));
  }
  report("25 KB of Markdown in 17 s: behind the model", await Promise.all(lags));
  await reportLongTasks(page);
}

async function underLoad(scope: Scope) {
  const started = await startSession(scope);
  const { app } = started;
  const session = await longSession(started, 5000);
  await session.turn("Generate", [shell("seq 100000 > big.txt")]);
  const { page, ...user } = await openProbed(scope, `${app.server.url}/#/s/${session.id}`);
  const code = Array.from(
    { length: 2000 },
    (_, index) => `const value${index} = compute(${index}, "text"); // note\n`,
  );
  app.model.script.push({ text: ["```js\n", ...code], paceMs: 2, pause: FOREVER });
  await waitFor(page, "opened");
  await user.button("Review").click();
  await user.button("Large diff. Show it").waitFor();
  await page.evaluate("longTasks.length = 0");
  await user.send("Write a lot");
  const nextFrame = () => page.evaluate("new Promise(requestAnimationFrame)");
  report(
    "5,000 messages, a 100,000-line diff, code streaming: a key",
    await repeat(200, () => timeMs(() => page.keyboard.press("a").then(nextFrame))),
  );
  const { closed } = app.model.requests.at(-1)!;
  const { x, y } = (await user.button("Stop").boundingBox())!;
  await reportLongTasks(page);
  report("  Stop, to the model's connection closed", [
    await timeMs(() => Promise.all([page.mouse.click(x + 5, y + 5), closed])),
  ]);

  const banner = `whenShown(() => document.querySelector(".banners p"))`;
  app.server.child.kill("SIGSTOP");
  report("a hung server, to the banner", [await timeMs(() => page.evaluate(banner))]);
  app.server.child.kill("SIGCONT");
}

async function main() {
  for (const measure of [loading, streaming, underLoad]) await inScope(measure);
}

void main();
