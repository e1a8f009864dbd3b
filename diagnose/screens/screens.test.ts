// Walks through every screen, wide and narrow, and checks each in both themes.
import assert from "node:assert/strict";
import { openPage } from "../harness/browser.ts";
import { PAGES, startEngine, startFresh } from "../harness/engines.ts";
import { BOOK, ctx, readings } from "../harness/context.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { assertAccessible, test, visit } from "../harness/page.ts";
import { PNG } from "../harness/prompts.ts";
import { FOREVER, type Scope } from "../harness/test.ts";
import { sessionOf, startSession } from "../harness/undo.ts";
import { DEMO_PROJECT, DEMO_PROMPT, DEMO_SCRIPT } from "../model/demo.ts";
import { callTool, httpFault, read, say, shell, write } from "../model/replies.ts";

const ANSWER = `Fixed in \`cart.js:4\`: each price is now multiplied by its quantity.

| Cart | Before | After |
|---|--:|--:|
| 3 pens and a pad | 7 | 11 |

\`\`\`js
const due = total([{ price: 2, quantity: 3 }]); // 6
\`\`\``;
const TASKS = [
  { id: "1", title: "Add a discount", status: "done" },
  { id: "2", title: "Run the whole suite", status: "in_progress" },
  { id: "3", title: "Update the README" },
];
const COLOURED = String.raw`printf '\033[32mpass\033[0m cart\n\033[31mfail\033[0m discount\n'; sleep 600`;

function checker(user: Awaited<ReturnType<typeof openPage>>, width: number) {
  const { page } = user;
  return async (screen: string) => {
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      await assertAccessible(page, `${screen} in ${colorScheme}`);
      await user.screenshot(`${width}-${screen}-${colorScheme}`);
    }
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, screen);
  };
}

async function startShop(scope: Scope, width: number) {
  const started = await startSession(scope, {
    files: { ...DEMO_PROJECT, "docs/guide.md": "" },
    profile: { contextLength: 8192 },
  });
  const { app, sandbox, session } = started;
  for (const args of ["init -q -b main", "add .", "commit -qm start"]) {
    sandbox.git(...args.split(" "));
  }
  const { id } = await app.ok("POST", "/api/workspaces", { name: "Shop" });
  for (const route of ["folders", "primary"]) {
    await app.ok("POST", `/api/workspaces/${id}/${route}`, { path: sandbox.project });
  }
  const older = sessionOf(app, await app.newSession());
  await older.turn("Explain the checkout flow");
  await older.attempt("PATCH", "", { pinned: true });
  app.model.script.push(...DEMO_SCRIPT.slice(0, -1), say(ANSWER));
  await app.chat(DEMO_PROMPT, { sessionId: session.id });
  await session.attempt("PATCH", "", { title: "Fix the cart total" });
  const user = await visit(scope, started, {
    viewport: { width, height: 900 },
    reducedMotion: "reduce",
  });
  const { page } = user;

  const check = checker(user, width);
  async function checkAndClose(screen: string) {
    await check(screen);
    await page.keyboard.press("Escape");
  }
  await page.getByText("1 file +1 −1").waitFor();
  return { ...started, user, page, check, checkAndClose };
}

for (const width of [1440, 390]) {
  test(`at ${width} px, a session's screens have no serious fault`, async (t) => {
    const { app, sandbox, user, page, check, checkAndClose } = await startShop(t, width);
    await check("session");
    await user.log.locator("summary", { hasText: "exit 1" }).click();
    await user.button("Review").click();
    await user.button("Comment on line 4").waitFor();
    await check("changes");
    await user.button("Comment on line 4").click();
    await page.getByRole("textbox", { name: "Comment" }).fill("Round this to cents");
    await check("comment");
    await page.keyboard.press("Enter");
    await page.keyboard.press("Escape");
    await user.button("cart.js:4").click();
    await page.locator(".line.target").waitFor();
    await checkAndClose("file");

    sandbox.write({ "cart.js": `${sandbox.read("cart.js")}// mine\n` });
    await user.button("Edit prompt").click();
    await page.getByText("changed by hand since").waitFor();
    await checkAndClose("rewind");
    await user.message.pressSequentially("Look at @ca");
    await page.getByRole("option", { name: "cart.js" }).waitFor();
    await checkAndClose("mention");

    const picking = page.waitForEvent("filechooser");
    await user.button("Attach a file").click();
    await (await picking).setFiles({ name: "receipt.png", mimeType: "image/png", buffer: PNG });
    await page.getByText("@img1").waitFor();
    await user.message.fill("Add a discount like this one");
    await check("chips");
    app.model.script.push(callTool("tasklist", { tasks: TASKS }), {
      calls: [write("discount.js", "exports.rate = 0.1;\n"), shell(COLOURED)],
    });
    await user.button("Send").click();
    await user.sees("discount");
    await page.locator(".output .ink-danger").waitFor();
    await page.getByText("Plan 1/3").click();
    await user.queue("Then update the README with an example of the discount, and its rounding");
    await check("running");
    await user.button("Stop").click();
    await user.button("Undo").nth(1).click();
    await page.getByText("is removed").waitFor();
    await page.getByRole("dialog").getByRole("button", { name: "Undo" }).click();
    await user.button("Redo").waitFor();

    app.model.script.push({
      reasoning: "The rate is a share.\nSo multiply.\nThen round.\nThen test.",
      pause: FOREVER,
    });
    await user.send("Go on");
    await user.sees("Then test.");
    await check("thinking");
    await user.button("Stop").click();
    app.model.script.push(httpFault(401, { error: { message: "Invalid API key" } }));
    await user.send("Try again");
    await user.button("Edit key").waitFor();
    await check("error");
    await page.getByRole("button", { name: /^Notices/ }).click();
    await checkAndClose("notices");
  });

  test(`at ${width} px, the context's screens have no serious fault`, async (t) => {
    const { sandbox, session, user, page, check, checkAndClose } = await startShop(t, width);
    sandbox.write({ ...BOOK, "docs/AGENTS.md": "Write short sentences." });
    const { results } = await session.turn("Read the book", [
      read("docs/guide.md"),
      ...readings(2),
    ]);
    await session.turn("Tidy up", [
      ctx("rewrite", { ids: [results[2].seq], text: "Nothing but filler." }),
    ]);
    await check("notes");
    await user.button("Compress").click();
    await user.log.getByText(/^Compacted/).click();
    await check("divider");
    await page.getByRole("button", { name: /^Context \d+%/ }).click();
    await page.getByText("Tokens from the cache").waitFor();
    await check("context");
    await page.getByText("Tokens in this session").scrollIntoViewIfNeeded();
    await check("context-end");
    await user.button("Show the last request").click();
    await page.getByText("as it was sent").waitFor();
    await checkAndClose("request");
    await page.getByRole("combobox", { name: "Items to list" }).selectOption("shown");
    await user.button("Actions for Read the book").click();
    await page.getByRole("menuitem", { name: "Hide" }).click();
    await check("hide");
  });

  test(`at ${width} px, the other screens have no serious fault`, async (t) => {
    const { app, sandbox, user, page, check, checkAndClose } = await startShop(t, width);
    const showSidebar = () => width < 760 && user.button("Sessions").click();
    await page.keyboard.press("Control+k");
    await checkAndClose("palette");
    await user.send("/find quantity");
    await page.getByText(/^1 of \d+$/).waitFor();
    await checkAndClose("find");
    await page.keyboard.press("?");
    await checkAndClose("help");
    await showSidebar();
    await user.button("Options for Fix the cart total").click();
    await checkAndClose("menu");
    await user.button("Settings").click();
    await page.getByRole("tab", { name: "Page" }).click();
    await check("settings-page");
    await page.getByRole("tab", { name: "Tools" }).click();
    await page.getByRole("checkbox", { name: "grep" }).waitFor();
    await check("settings-tools");
    await page.getByRole("tab", { name: "Model" }).click();
    await page.getByText(/models\.json$/).waitFor();
    const editor = page.getByRole("textbox", { name: "models.json" });
    await editor.fill((await editor.inputValue()).replace('"Scripted",', '"Scripted"'));
    await checkAndClose("settings");
    await check("discard");
    await user.button("Discard").click();

    await page.getByRole("link", { name: "New session" }).click();
    await check("new");
    await user.button("Shop").click();
    await check("workspace");
    await user.button("Add folder").click();
    await user.button("docs").waitFor();
    await checkAndClose("browse");
    writeFiles(sandbox.data, { "config.json": "{" });
    await page.getByText(/last good copy/).waitFor();
    app.server.child.kill("SIGKILL");
    await page.getByText("br0agent is not responding").waitFor();
    await check("offline");
  });
}

for (const width of [1440, 390]) {
  test(`at ${width} px, the screens that set up a model have no serious fault`, async (t) => {
    const engines = [
      await startEngine(t, PAGES.lmstudio),
      await startEngine(t, PAGES.vllm, { apiKey: "sk-right-0123456789" }),
    ];
    const { app } = await startFresh(t, engines.slice(0, 1), {
      env: { OPENAI_API_KEY: "sk-dummy-0123456789" },
    });
    const user = await openPage(t, app.server.url, { viewport: { width, height: 900 } });
    const check = checker(user, width);
    await user.button("Connect warm").waitFor();
    await check("first-run");
    await user.button("Connect warm").click();
    await user.page.getByText("What shall we work on?").waitFor();
    await check("connected");
    await user.page.getByRole("combobox", { name: "Model" }).selectOption("add");
    await user.page.getByRole("dialog").getByLabel("Address").fill(engines[1]!.baseUrl);
    await user.button("List models").click();
    await user.button("Connect large").click();
    await user.page.getByText("needs an API key").waitFor();
    await check("add-model");
  });
}

test("at 320 px only code and tables scroll sideways", async (t) => {
  const { page } = await startShop(t, 320);
  const overflowing = await page.evaluate(() =>
    [...document.querySelectorAll("header, .transcript, .dock, .composer, .slot")]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .map((element) => element.outerHTML.slice(0, 80)),
  );
  assert.deepEqual(overflowing, []);
});

const PLAN = "## Discounts\n\n1. Add `discount.js`\n2. Apply it in `cart.js:4`\n3. Run the tests";
const ASKS = {
  question: callTool("ask_user", {
    question: "Should a discount apply before tax, or after it?",
    options: ["Before tax", "After tax, as the old till did it for customers with a loyalty card"],
  }),
  plan: callTool("plan_exit", { plan: PLAN }),
  "approve-command": { calls: [shell("npm install && npm test")] },
  "approve-edit": { calls: [write("cart.js", "exports.total = () => 0;\n".repeat(40))] },
};

for (const width of [1440, 390]) {
  test(`at ${width} px, questions and approvals have no serious fault`, async (t) => {
    const { app, session, page, check } = await startShop(t, width);
    for (const [screen, reply] of Object.entries(ASKS)) {
      app.model.script.push(reply);
      const mode = screen === "plan" ? "plan" : "work";
      await app.begin("Add a discount", { sessionId: session.id, mode, approvalLevel: "changes" });
      await page.locator(".ask").waitFor();
      await check(screen);
      await app.cancel(session.id);
      await page.locator(".ask").waitFor({ state: "detached" });
    }
  });
}

for (const width of [1440, 390]) {
  test(`at ${width} px, the Processes panel has no serious fault`, async (t) => {
    const { session, user, page, check } = await startShop(t, width);
    const start = (command: string) => ({ name: "bg_start", args: { command } });
    await session.turn("Start the shop", [
      shell("sleep 600 &"),
      start("exit 3"),
      start("seq 40; sleep 600"),
    ]);
    await user.button("Open in Processes").last().waitFor();
    await check("jobs");
    await user.button("Open in Processes").last().click();
    await page.getByText("left by a command").waitFor();
    await check("processes");
  });
}
