import assert from "node:assert/strict";
import { startModel } from "../harness/app.ts";
import { startPage, test, visit } from "../harness/page.ts";
import { FOREVER, gate, POSIX_ONLY, until } from "../harness/test.ts";
import { sessionOf, startSession } from "../harness/undo.ts";
import { say, shell, write } from "../model/replies.ts";

test("the palette finds actions, sessions and files, and single keys move about", async (t) => {
  const { app, session, page, user } = await startPage(t, { files: { "src/cart.js": "the cart" } });
  await sessionOf(app, await app.newSession()).turn("Older work");
  for (const prompt of ["First", "Second", "Third"]) {
    await session.turn(`${prompt}\n${"more\n\n".repeat(20)}`);
  }
  await page.getByRole("link", { name: "Older work" }).waitFor();
  const { keyboard } = page;
  const firstOption = page.getByRole("dialog").getByRole("option").first();
  async function run(typed: string, expected: string) {
    await keyboard.press("Control+k");
    assert.match(await firstOption.innerText(), /^New session/);
    await keyboard.type(typed);
    await firstOption.getByText(expected).waitFor();
    await keyboard.press("Enter");
  }
  await run("cart.j", "src/cart.js");
  await page.getByRole("complementary").getByText("the cart").waitFor();
  await keyboard.press("Escape");
  await run("older", "Older work");
  await user.sees("Did: Older work");
  await keyboard.press("Escape");
  await keyboard.press("[");
  await user.sees("Did: Third");
  const isAtTop = async (text) =>
    Math.abs((await user.log.locator(".prompt", { hasText: text }).boundingBox())!.y - 72) < 4;
  for (const [key, text] of ["kThird", "kSecond", "jThird"].map((step) => [
    step[0]!,
    step.slice(1),
  ])) {
    await keyboard.press(key!);
    await until(() => isAtTop(text), text);
  }
  await keyboard.press("d");
  await page.getByRole("complementary").waitFor();
  await keyboard.press("i");
  await keyboard.type("dn?");
  assert.equal(await user.message.inputValue(), "dn?");
  await keyboard.press("Alt+n");
  await page.getByText("What shall we work on?").waitFor();
});

test("ten tabs all follow their runs, and each can stop its own", async (t) => {
  const started = await startSession(t, {
    otherwise: ({ body }) => ({
      text: `On ${String(body.messages.at(-1)!.content)}`,
      pause: FOREVER,
    }),
  });
  const { app } = started;
  const context = (await visit(t, started)).page.context();
  const tabs = [];
  for (let number = 0; number < 10; number++) {
    const [tab, sessionId] = [await context.newPage(), await app.newSession()];
    await tab.goto(`${app.server.url}/#/s/${sessionId}`);
    await tab.getByText("Nothing has been said").waitFor();
    await app.begin(`task ${number}`, { sessionId });
    tabs.push(tab);
  }
  for (const [number, tab] of tabs.entries()) {
    await tab.getByRole("log").getByText(`On task ${number}`).waitFor();
  }
  for (const tab of tabs) {
    await tab.getByRole("button", { name: "Stop", exact: true }).click();
    await tab.getByRole("log").getByText("Stopped").waitFor();
  }
});

test("a stream that drops in mid-reply is caught up with no gap and nothing twice", async (t) => {
  const words = Array.from({ length: 200 }, (_, index) => `w${index} `);
  const { page, user } = await startPage(t, { script: [{ text: words, paceMs: 15 }] });
  let drop = () => {};
  await page.routeWebSocket(/subscribe/, (socket) => {
    const server = socket.connectToServer();
    drop = () => void Promise.all([socket.close(), server.close()]);
  });
  await page.reload();
  await user.send("Go");
  await user.message.fill("A draft");
  for (const word of ["w10 ", "w190 "]) {
    await user.sees(word);
    drop();
  }
  await user.sees("Done");
  assert.deepEqual(
    [await user.log.locator(".answer").innerText(), await user.message.inputValue()],
    [words.join("").trim(), "A draft"],
  );
});

test(
  "a server that hangs gets the banner, which goes when it answers again",
  async (t) => {
    const { app, page } = await startPage(t);
    const banner = page.getByText("br0agent is not responding");
    t.defer(() => app.server.child.kill("SIGCONT"));
    app.server.child.kill("SIGSTOP");
    await banner.waitFor();
    app.server.child.kill("SIGCONT");
    await banner.waitFor({ state: "detached" });
  },
  POSIX_ONLY,
);

test("the tab tells of the run, and a notification comes only when asked for", async (t) => {
  const last = gate();
  const { app, session, page, user } = await startPage(t, {
    script: [say("First."), { text: "Second.", pause: last.opened }],
  });
  await page.evaluate(`
    document.hasFocus = () => false;
    window.shown = [];
    window.Notification = class extends EventTarget {
      static requestPermission = async () => "granted";
      constructor(title, { body }) { super(); shown.push(title + ": " + body); }
    };`);
  const tabShows = (title, icon) =>
    until(
      async () =>
        (await page.title()) === `${title} · br0agent` &&
        (await page.locator("link[rel=icon]").getAttribute("href")) === `icons/${icon}.svg`,
      title,
    );
  await app.chat("Work", { sessionId: session.id });
  await tabShows("Done: Work", "done");
  await user.button("Settings").click();
  await page.getByRole("tab", { name: "Page" }).click();
  await page.getByLabel("Notify me").check();
  await app.begin("More", { sessionId: session.id });
  await tabShows("Running: Work", "running");
  last.open();
  await until(() => page.evaluate("shown.length"));
  assert.deepEqual(await page.evaluate("shown"), ["Work: Done"]);
});

test(
  "markup from a model, a tool, a file name, a title or an upload stays text",
  async (t) => {
    const mock = await startModel(t, { expectsRefusals: true });
    const { origin } = new URL(mock.baseUrl);
    const markup = `<script>ran=1</script><img src=${origin}/a onerror="ran=1"> [link](javascript:ran=1) ![picture](${origin}/b)`;
    const name = '<img src=x onerror="ran=1">.svg';
    const { app, session, page, user } = await startPage(t);
    const svg = '<svg xmlns="http://www.w3.org/2000/svg"><script>ran=1</script></svg>';
    await app.call("POST", "/api/attachment", svg, {
      "content-type": "application/octet-stream",
      "x-session-id": session.id,
      "x-filename": encodeURIComponent(name),
    });
    await session.turn(`${markup} @file1`, [write(name, markup), shell(`cat '${name}'; false`)]);
    await session.attempt("PATCH", "", { title: markup });
    await user.button("Review").click();
    await page.getByRole("complementary").locator(".line", { hasText: "<script>" }).waitFor();
    await page.getByRole("heading", { name: "<script>" }).waitFor();
    assert.deepEqual(
      [
        await page.evaluate("window.ran"),
        await page.locator('body :is(img, script, [href^="javascript"])').count(),
        mock.lookups.length,
      ],
      [undefined, 0, 0],
    );
    assert.equal((await session.attempt("GET", "/attachments/file1")).status, 404);
    assert.match(
      String((await app.call("GET", "/")).headers["content-security-policy"]),
      /^default-src 'self'; (?!.*unsafe).*frame-ancestors 'none'/,
    );

    await user.log.getByRole("link", { name: /picture/ }).click();
    assert.equal((await until(() => mock.lookups[0])).path, "/b");
  },
  POSIX_ONLY,
);

test("Ctrl+K opens the palette with Caps Lock on", async (t) => {
  const { page } = await startPage(t);
  await page.keyboard.press("Control+K");
  await page.getByRole("dialog", { name: "Command palette" }).waitFor();
});
