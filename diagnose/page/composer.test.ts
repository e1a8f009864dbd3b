import assert from "node:assert/strict";
import { openPage } from "../harness/browser.ts";
import { ofType } from "../harness/client.ts";
import { startPage, test } from "../harness/page.ts";
import { lastPrompt, PNG } from "../harness/prompts.ts";
import { FOREVER, gate, until } from "../harness/test.ts";
import { startSession } from "../harness/undo.ts";
import { say } from "../model/replies.ts";

/** A paste or a drop of one file. */
function deliver(field, type: "paste" | "drop", name: string, bytes: Buffer) {
  return field.evaluate(
    (element, [eventType, fileName, content]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(content)], fileName));
      const options = {
        bubbles: true,
        cancelable: true,
        clipboardData: transfer,
        dataTransfer: transfer,
      };
      element.dispatchEvent(
        eventType === "paste"
          ? new ClipboardEvent("paste", options)
          : new DragEvent("drop", options),
      );
    },
    [type, name, [...bytes]],
  );
}

test("each session keeps its draft, and Up recalls prompts", async (t) => {
  const { session, page, user } = await startPage(t);
  const { message } = user;
  for (const prompt of ["One", "Two"]) await session.turn(prompt);
  await user.sees("Did: Two");
  const after = async (key) => (await message.press(key), message.inputValue());
  assert.deepEqual(
    [
      await after("ArrowUp"),
      await after("ArrowUp"),
      await after("ArrowUp"),
      await after("ArrowDown"),
      await after("ArrowDown"),
    ],
    ["Two", "One", "One", "Two", ""],
  );
  await message.fill("Mine");
  assert.deepEqual([await after("Shift+Enter"), await after("ArrowUp")], ["Mine\n", "Mine\n"]);
  await page.getByRole("link", { name: "New session" }).click();
  await until(async () => (await message.inputValue()) === "");
  await page.goBack();
  await until(async () => (await message.inputValue()) === "Mine\n");
});

test("@ finds a file and inlines it", async (t) => {
  const files = { "src/cart total.js": "the total", "src/other.js": "", "catalog.md": "" };
  const { app, page, user } = await startPage(t, { files, script: [say("Seen.")] });
  await user.message.pressSequentially("Fix @cartto");
  await until(async () => (await page.getByRole("listbox").getByRole("option").count()) === 1);
  await user.message.press("Enter");
  assert.equal(await user.message.inputValue(), 'Fix @"src/cart total.js" ');
  await user.message.press("Enter");
  await user.sees("Seen.");
  assert.match(lastPrompt(app), /holds:\]\nthe total/);
  await user.log.getByRole("listitem").getByText("src/cart total.js").waitFor();
});

test("slash commands run in the page, and a mistyped one is not sent", async (t) => {
  const { app, session, page, user } = await startPage(t, { script: [say("A path.")] });
  await user.send("/mode plan");
  await until(async () => (await session.get("")).mode === "plan");
  await user.send("/rename A <b>name</b>");
  await page.getByRole("heading", { name: "A <b>name</b>" }).waitFor();
  await user.message.pressSequentially("/pi");
  await user.message.press("Enter");
  await page.getByRole("heading", { name: "Pinned" }).waitFor();
  for (const [typed, problem] of [
    ["/udno", 'did you mean "undo"|There is no command /udno'],
    ["/redo", "nothing to redo"],
    ["/mode fast", "The modes are"],
    ["/new fix the login", "takes nothing after it"],
  ]) {
    await user.send(typed!);
    await page.getByRole("alert").getByText(new RegExp(problem!)).waitFor();
    assert.equal(await user.message.inputValue(), typed);
  }
  await user.send("/usr/bin is what?");
  await user.sees("A path.");
  assert.equal(app.model.requests.length, 1);
});

test("! runs a command, whose output joins the conversation", async (t) => {
  const { app, user } = await startPage(t, { script: [say("I see.")] });
  await user.send("!echo from the shell");
  await user.sees(/^from the shell\s+\[exit 0\]$/);
  await user.send("Look");
  await user.sees("I see.");
  assert.match(lastPrompt(app), /from the shell\n\[exit 0\]\n\nLook$/);
});

test("pasted and dropped files become chips, also on the new-session screen", async (t) => {
  const { app } = await startSession(t, {
    profile: { vision: true },
    script: [say("A blue dot.")],
  });
  const { page, message, ...user } = await openPage(t, app.server.url);
  await message.fill("What is this?");
  await deliver(message, "paste", "dot.png", PNG);
  await user.button("Remove dot.png").waitFor();
  await deliver(message, "drop", "notes.txt", Buffer.from("unwanted"));
  await user.button("Remove notes.txt").click();
  await deliver(message, "drop", "setup.exe", Buffer.from("MZ"));
  await page.getByText("setup.exe was not attached. Programs are refused.").waitFor();
  await user.button("Send").click();
  await user.sees("A blue dot.");
  assert.equal(
    await page
      .getByRole("log")
      .locator("img")
      .evaluate((image: HTMLImageElement) => image.decode().then(() => image.naturalWidth)),
    1,
  );
  assert.match(JSON.stringify(lastPrompt(app)), /What is this\? @img1.*data:image\/png/);
  assert.doesNotMatch(app.model.requests[0]!.text, /unwanted|notes/);
});

test("an upload shows its progress, holds the message back, and can be cancelled", async (t) => {
  const { page, user } = await startPage(t);
  const held = gate();
  t.defer(held.open);
  await page.route("**/api/attachment", () => held.opened);
  await deliver(user.message, "drop", "slow.txt", Buffer.from("text"));
  await page.getByRole("progressbar", { name: "Uploading slow.txt" }).waitFor();
  await user.send("Too early");
  await page.getByText("Wait for the attachment").waitFor();
  await user.button("Cancel slow.txt").click();
  await page.locator(".chip").waitFor({ state: "detached" });
});

test("Enter and Esc that belong to an input method do nothing else", async (t) => {
  const { app, page, user } = await startPage(t, { script: [{ text: "Going", pause: FOREVER }] });
  await user.send("Go");
  await user.sees("Going");
  await user.message.fill("你好");
  async function composeKeys() {
    for (const key of ["Enter", "Escape", "Escape"]) {
      for (const mark of [{ isComposing: true }, { keyCode: 229 }]) {
        await user.message.dispatchEvent("keydown", { key, ...mark });
      }
    }
  }
  await composeKeys();
  await user.button("Changes").click();
  await composeKeys();
  await page.getByText("No file has changed.").waitFor();
  const {
    sessions: [{ state, id }],
  } = await app.ok("GET", "/api/sessions");
  assert.deepEqual([state, await user.message.inputValue()], ["running", "你好"]);
  for (const _ of [1, 2, 3]) await page.keyboard.press("Escape");
  await user.sees("Stopped");
  assert.equal(
    (await app.ok("GET", `/api/sessions/${id}/find?q=${encodeURIComponent("你好")}`)).hits.length,
    0,
  );
});

test("a recalled prompt that begins with ! is still a prompt", async (t) => {
  const { app, sandbox, session, user } = await startPage(t);
  await session.turn("!touch ran");
  await user.sees("Did: !touch ran");
  app.model.script.push(say("Only words."));
  await user.message.press("ArrowUp");
  await user.message.press("Enter");
  await user.sees("Only words.");
  assert.deepEqual([lastPrompt(app), sandbox.has("ran")], ["!touch ran", false]);
});

test("a prompt goes in the mode last picked, however slowly the picks are stored", async (t) => {
  const { session, page, user } = await startPage(t, { script: [say("Planned.")] });
  const [first, second] = [gate(), gate()];
  const holds = [first, second];
  await page.route(`**/api/sessions/${session.id}`, (route) =>
    holds.shift()!.opened.then(() => route.continue()),
  );
  for (const mode of ["Chat", "Plan"]) {
    await page.getByLabel("Mode", { exact: true }).selectOption(mode);
  }
  first.open();
  await until(() => holds.length === 0);
  await user.send("Go");
  await user.sees("Planned.");
  second.open();
  assert.equal(ofType(await session.records(), "prompt")[0].mode, "plan");
});

test("on the new-session screen a file holds the message back, and a refused one leaves no session", async (t) => {
  const { app } = await startSession(t);
  await app.ok("DELETE", "/api/sessions");
  const { page, message, ...user } = await openPage(t, app.server.url);
  const held = gate();
  await page.route("**/api/sessions", async (route) => {
    if (route.request().method() === "POST") await held.opened;
    await route.continue();
  });
  await deliver(message, "paste", "setup.exe", Buffer.from("MZ"));
  await user.send("Kept");
  await page.getByText("Wait for the attachment").waitFor();
  held.open();
  await page.getByText("setup.exe was not attached").waitFor();
  await until(async () => (await app.ok("GET", "/api/sessions")).sessions.length === 0);
  assert.deepEqual(
    [await user.button("Browse").isVisible(), await message.inputValue()],
    [true, "Kept"],
  );
});

test("two tabs share a session's draft, which outlives the session", async (t) => {
  const { app, session, page, user } = await startPage(t);
  const second = await page.context().newPage();
  await second.goto(page.url());
  await user.message.fill("From the first");
  const box = second.getByRole("textbox", { name: "Message" });
  await until(async () => (await box.inputValue()) === "From the first");
  await second.getByRole("navigation").getByRole("listitem").waitFor();
  await app.ok("DELETE", `/api/sessions/${session.id}`);
  await second.getByRole("button", { name: "Go on in a new session" }).click();
  await second.getByText("What shall we work on?").waitFor();
  assert.equal(await box.inputValue(), "From the first");
});

const hiddenHeight = (field) => field.scrollHeight - field.clientHeight;

test("the box grows with its text, also when the panel takes its width", async (t) => {
  const { user, page } = await startPage(t);
  const height = async () => (await user.message.boundingBox())!.height;
  assert.equal(await height(), 48);
  await user.message.fill("word ".repeat(70));
  await until(async () => (await height()) > 48);
  await user.button("Changes").click();
  await page.getByRole("complementary").waitFor();
  assert.equal(await user.message.evaluate(hiddenHeight), 0);
});

test("the box grows in a browser that cannot size a field by its content", async (t) => {
  const { user, page } = await startPage(t);
  await page.addInitScript("CSS.supports = () => false");
  await page.reload();
  await user.message.evaluate((field) => field.style.setProperty("field-sizing", "fixed"));
  await user.message.fill("line\n".repeat(6));
  await until(async () => (await user.message.evaluate(hiddenHeight)) === 0);
});
