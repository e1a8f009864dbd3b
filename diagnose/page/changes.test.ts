import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { assertRefused } from "../harness/app.ts";
import { startPage, test } from "../harness/page.ts";
import { lastPrompt } from "../harness/prompts.ts";
import { gate, until } from "../harness/test.ts";
import { sessionOf } from "../harness/undo.ts";
import { edit, say, write } from "../model/replies.ts";

const LINES = Array.from({ length: 60 }, (_, index) => `line ${index + 1};\n`).join("");
const THREE_EDITS = [
  edit("a.js", "line 5;", "first"),
  edit("a.js", "line 25;", "second"),
  edit("a.js", "line 45;", "third"),
];

test("one hunk is rejected and a line commented on, and the next request tells of both", async (t) => {
  const { app, sandbox, session, page, user } = await startPage(t, { files: { "a.js": LINES } });
  await session.turn("Edit", THREE_EDITS);
  await user.button("Review").click();
  await user.button("Revert hunk").nth(1).click();
  await page.locator(".hunk.reverted", { hasText: "second" }).waitFor();
  assert.equal(
    sandbox.read("a.js"),
    LINES.replace("line 5;", "first").replace("line 45;", "third"),
  );

  const comment = page.getByRole("textbox", { name: "Comment" });
  await user.button("Comment on line 45").click();
  await comment.fill("Name it better");
  await comment.press("Enter");
  await user.button("Comment on line 3").click();
  await user.button("Comment on line 5").click({ modifiers: ["Shift"] });
  await comment.fill("And these");
  await user.button("Add comment").click();
  await page.reload();
  app.model.script.push(say("Will do."));
  await user.button("Remove the comment on a.js:3-5").waitFor();
  await user.send("Two remarks");
  await user.sees("Will do.");
  assert.match(
    lastPrompt(app),
    /rejected one part \(hunk 2\)[^]*Two remarks\n\nComment on a\.js:45\n> \+third\nName it better\n\nComment on a\.js:3-5\n(> .*\n){4}And these$/,
  );
  assert.equal(await page.locator(".chip").count(), 0);
});

test("the panel follows a running turn, and shows each scope", async (t) => {
  const { app, sandbox, session, page, user } = await startPage(t, {
    files: { "a.js": LINES, mine: "" },
  });
  for (const args of ["init -q", "add .", "commit -qm one"]) sandbox.git(...args.split(" "));
  await session.turn("One", [write("first.txt", "1\n")]);
  const panel = page.getByRole("complementary");
  const shows = (...paths) =>
    until(
      async () => String(await panel.locator(".file-head code").allInnerTexts()) === String(paths),
      String(paths),
    );
  await user.button("Changes").click();
  await shows("first.txt");
  await panel.getByLabel("Viewed").check();
  const last = gate();
  app.model.script.push({ calls: [THREE_EDITS[1]!] }, { pause: last.opened, text: "Done." });
  await user.send("Two");
  await shows("a.js");
  last.open();
  await user.button("Show 21 unchanged lines").click();
  await panel.getByText("line 1;").waitFor();
  await user.button("Show the lines below").click();
  await panel.getByText("line 60;").waitFor();

  await panel.getByLabel("Scope").selectOption("Whole session");
  await shows("a.js", "first.txt");
  assert.equal(await panel.getByLabel("Viewed").nth(1).isChecked(), true);
  await session.turn("Three", [write("first.txt", "2\n")]);
  await until(async () => !(await panel.getByLabel("Viewed").nth(1).isChecked()));
  await user.button("Revert first.txt").click();
  await shows("a.js");
  await panel.getByRole("button", { name: "Redo" }).click();
  await shows("a.js", "first.txt");
  sandbox.write({ mine: "by hand\n" });
  await panel.getByLabel("Scope").selectOption("Uncommitted");
  await shows("a.js", "first.txt", "mine");
  await panel.getByLabel("Filter files").fill("MIN");
  await shows("mine");
  fs.rmSync(sandbox.path("a.js"));
  await panel.getByLabel("Filter files").fill("a.js");
  await session.turn("Four", [write("first.txt", "3\n")]);
  await panel.getByText("Lines 1-60").waitFor();
});

test("the panel resizes, and splits only when it is wide", async (t) => {
  const { session, page, user } = await startPage(
    t,
    { files: { "a.js": LINES } },
    { viewport: { width: 1800, height: 800 } },
  );
  await session.turn("Edit", [edit("a.js", "line 5;", "line five;")]);
  await user.button("Review").click();
  await page.getByRole("complementary").locator("mark", { hasText: "five" }).waitFor();
  assert.equal(await page.getByLabel("Split").isVisible(), false);
  await page.getByRole("separator").hover();
  await page.mouse.down();
  await page.mouse.move(850, 400);
  await page.mouse.up();
  await page.getByLabel("Split").check();
  await page.locator(".pair", { hasText: /line 5;.*line five;/ }).waitFor();
  await user.screenshot("split");
  for (const _ of [1, 2]) {
    await page.getByRole("separator").press("ArrowRight");
    await page.evaluate(() => new Promise(requestAnimationFrame));
  }
  await page.locator(".pair").first().waitFor({ state: "detached" });
});

test("the pencil previews conflicts and gaps, rewrites the prompt, and Redo brings it all back", async (t) => {
  const files = { a: "old", b: "old", big: "x".repeat(200) };
  const { app, sandbox, session, page, user } = await startPage(t, {
    files,
    config: { snapshot: { maxFileBytes: 100 } },
  });
  await session.turn("First try", [
    write("a", "agent"),
    write("b", "agent"),
    edit("big", "x".repeat(200), "y".repeat(200)),
  ]);
  sandbox.write({ b: "mine" });
  await user.button("Edit prompt").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByText("goes back", { exact: true }).waitFor();
  assert.match(
    await dialog.innerText(),
    /b\s+changed by hand since\s+a\s+goes back\s+Not covered\s+big is larger/,
  );
  await dialog.getByLabel("Prompt").fill("Second try");
  await dialog.getByLabel("Overwrite them").check();
  app.model.script.push(say("Again."));
  await user.button("Go back and run").click();
  await user.sees("Again.");
  assert.doesNotMatch(await user.log.innerText(), /First try/);
  await user.sees("Not covered: big is larger");
  assert.deepEqual([sandbox.read("a"), sandbox.read("b")], ["old", "old"]);
  await user.button("Redo").click();
  await dialog.getByRole("button", { name: "Redo" }).click();
  await user.sees("Did: First try");
  assert.deepEqual([sandbox.read("a"), sandbox.read("b")], ["agent", "mine"]);
});

test("a change made after the preview, or before a revert, is asked about", async (t) => {
  const { sandbox, session, page, user } = await startPage(t, { files: { a: "old" } });
  await session.turn("Edit", [write("a", "agent")]);
  await user.button("Undo").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByText("goes back", { exact: true }).waitFor();
  sandbox.write({ a: "mine" });
  await dialog.getByRole("button", { name: "Undo" }).click();
  await dialog.getByText("A file has changed meanwhile").waitFor();
  await dialog.getByRole("button", { name: "Undo" }).click();
  await page.getByText("1 file with other work stayed as it was.").waitFor();
  assert.equal(sandbox.read("a"), "mine");
  await user.button("Review").click();
  await user.button("Revert a").click();
  await dialog.getByLabel("Overwrite them").check();
  await user.button("Go on").click();
  await until(() => sandbox.read("a") === "old");
});

test("with no snapshot left, only the conversation is offered", async (t) => {
  const { app, sandbox, session, page, user } = await startPage(t, { script: [] });
  await session.turn("First try", [write("a", "agent")]);
  fs.rmSync(join(sandbox.data, "snapshots", "manifests"), { recursive: true });
  await user.button("Edit prompt").click();
  await page.getByText("Only the conversation can.").waitFor();
  assert.equal(await page.getByLabel("Files only").isDisabled(), true);
  app.model.script.push(say("Again."));
  await user.button("Go back and run").click();
  await user.sees("Again.");
  assert.equal(sandbox.read("a"), "agent");
});

test("a double click, or a diff that has moved on, never reverts another hunk", async (t) => {
  const { sandbox, session, user } = await startPage(t, { files: { "a.js": LINES } });
  await session.turn("Edit", THREE_EDITS);
  const [{ version }] = (await session.get("/diff")).files;
  await user.button("Changes").click();
  await user.page.getByLabel("Scope").selectOption("Whole session");
  await user.button("Revert hunk").first().click();
  await until(async () => (await user.button("Revert hunk").count()) === 2);
  await user.button("Revert hunk").first().dispatchEvent("click", { detail: 2 });
  assertRefused(
    await session.attempt("POST", "/restore", { hunk: { path: "a.js", index: 0, version } }),
    409,
    "conflict",
  );
  assert.equal(
    sandbox.read("a.js"),
    LINES.replace("line 25;", "second").replace("line 45;", "third"),
  );
});

test("a comment that is being typed outlives the next edit of its file, and a reload", async (t) => {
  const { session, page, user } = await startPage(t, { files: { "a.js": LINES } });
  await session.turn("One", [THREE_EDITS[0]!]);
  await user.button("Changes").click();
  await user.button("Comment on line 5").click();
  await page.keyboard.type("this is ");
  await session.turn("Two", [THREE_EDITS[1]!]);
  await user.sees("Did: Two");
  await page.keyboard.type("not right");
  await page.reload();
  await page.locator(".chip", { hasText: "a.js:5 this is not right" }).waitFor();
});

test("a dialog acts on the session that it was opened for, and keeps a rewritten prompt", async (t) => {
  const { app, sandbox, session, page, user } = await startPage(t);
  const other = sessionOf(app, await app.newSession());
  await other.turn("Elsewhere", [write("other", "")]);
  await other.post("/snapshots/1/restore");
  const { seq } = await session.turn("First", [write("own", "")]);
  await session.turn("Second", [], { editSeq: seq });
  await user.button("Redo").waitFor();
  await user.sees("Did: Second");
  await user.button("Edit prompt").click();
  await page.getByRole("textbox", { name: "Prompt" }).fill("Rewritten");
  await page.keyboard.press("Escape");
  await user.button("Edit prompt").click();
  assert.equal(await page.getByRole("textbox", { name: "Prompt" }).inputValue(), "Rewritten");
  await page.keyboard.press("Escape");
  await user.button("Redo").click();
  await page.evaluate((id) => (location.hash = `#/s/${id}`), other.id);
  await page.getByText("Did: Elsewhere").waitFor();
  await page.getByRole("dialog").getByRole("button", { name: "Redo" }).click();
  await until(() => sandbox.has("own"));
  assert.equal(sandbox.has("other"), false);
});

test("lines that a double click has shown can be commented on", async (t) => {
  const { session, page, user } = await startPage(t, { files: { "a.js": LINES } });
  await session.turn("Edit", [THREE_EDITS[1]!]);
  await user.button("Review").click();
  const bothClicks = gate();
  let answered = 0;
  await page.route(/detail=texts/, (route) => bothClicks.opened.then(() => route.continue()));
  page.on("requestfinished", (request) => (answered += Number(/=texts/.test(request.url()))));
  await user.button("Show 21 unchanged lines").dblclick();
  bothClicks.open();
  await until(() => answered === 2);
  await user.button("Comment on line 2").click();
  await page.getByPlaceholder("Comment on a.js:2").waitFor();
});
