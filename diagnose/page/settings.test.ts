import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startPage, test } from "../harness/page.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { until } from "../harness/test.ts";
import { say } from "../model/replies.ts";

async function openFile(t, tab: string, name: string, text?: string) {
  const started = await startPage(t);
  const { sandbox, page, user } = started;
  if (text) writeFiles(sandbox.data, { [name]: text });
  await user.button("Settings").click();
  await page.getByRole("tab", { name: tab }).click();
  const editor = page.getByRole("textbox", { name });
  await until(() => editor.isEditable());
  const says = (pattern) =>
    page.getByRole("tabpanel").getByRole("status").getByText(pattern).waitFor();
  return { ...started, editor, says, onDisk: () => readFileSync(join(sandbox.data, name), "utf8") };
}

test("the config is marked at a faulty line, stored as typed, and says what needs a restart", async (t) => {
  const original = "\ufeff{\r\n}\r\n";
  const { page, editor, says, onDisk } = await openFile(t, "Server", "config.json", original);
  const faulty = () => page.getByRole("tabpanel").locator(".faulty").innerText();
  await editor.fill('{\n  "port": 1,\n  oops\n}');
  await says(/^Line 3: expected a key/);
  assert.equal(await faulty(), "  oops");
  await editor.fill('{\n  "port": "high"\n}');
  await editor.press("Control+s");
  await says(/^Not saved\. Line 2: "port" must be/);
  assert.deepEqual([await faulty(), onDisk()], ['  "port": "high"', original]);
  const typed = '{ // mine\n\t"port": 4000,   "agent": { "retryLimit": 5 },\n}';
  await editor.fill(typed);
  await editor.press("Control+s");
  await says("Saved. Applied now: agent. Needs a restart: port.");
  assert.equal(onDisk(), `\ufeff${typed.replaceAll("\n", "\r\n")}`);
  assert.equal(await page.getByRole("tabpanel").locator(".syntax-comment").innerText(), "// mine");
});

test("saving the models refills the picker, which keeps its choice", async (t) => {
  const { app, page, user, editor, says } = await openFile(t, "Model", "models.json");
  await editor.fill(
    JSON.stringify({
      models: [{ ...app.profile, "model-id": "new", label: "Newer" }, app.profile],
    }),
  );
  await user.button("Save").click();
  await says("Saved, and in use now.");
  await page.keyboard.press("Escape");
  await until(async () => (await page.locator('#model option[value*="#"]').count()) === 2);
  assert.equal(await page.locator("#model option:checked").innerText(), "Scripted");
});

test("unsaved text, and another program's, are dropped only when the user says so", async (t) => {
  const { sandbox, page, user, editor, onDisk } = await openFile(t, "Server", "config.json");
  await editor.fill("{} // unsaved");
  for (const _ of [1, 2]) {
    await page.keyboard.press("Escape");
    await page
      .getByRole("dialog", { name: "Discard your changes?" })
      .getByRole("button", { name: "Cancel" })
      .click();
  }
  writeFiles(sandbox.data, { "config.json": "{} // theirs" });
  await editor.press("Control+s");
  await page
    .getByRole("dialog", { name: "Overwrite the file?" })
    .getByRole("button", { name: "Cancel" })
    .click();
  assert.deepEqual([await editor.inputValue(), onDisk()], ["{} // unsaved", "{} // theirs"]);
  await user.button("Reload").click();
  await user.button("Discard").click();
  await until(async () => (await editor.inputValue()) === "{} // theirs");

  await editor.fill("{} // unsaved again");
  const asking = page.waitForEvent("dialog");
  await page.evaluate("setTimeout(() => location.reload())");
  const question = await asking;
  await question.dismiss();
  assert.equal(question.type(), "beforeunload");
  assert.equal(await editor.inputValue(), "{} // unsaved again");
});

test("a chosen theme is in force before the page's own script runs, and Enter can be kept from sending", async (t) => {
  const { page, user } = await startPage(t, { script: [say("Sent.")] }, { colorScheme: "light" });
  await user.button("Settings").click();
  await page.getByRole("tab", { name: "Page" }).click();
  await page.getByLabel("Dark").check();
  await page.getByLabel("Enter sends").uncheck();
  await page.keyboard.press("Escape");
  await user.message.fill("One");
  await user.message.press("Enter");
  assert.equal(await user.message.inputValue(), "One\n");
  await user.message.press("Control+Enter");
  await user.sees("Sent.");
  await page.route("**/app.js", (route) => route.abort());
  await page.reload();
  assert.equal(
    await page.evaluate(() => getComputedStyle(document.body).backgroundColor),
    "rgb(21, 24, 23)",
  );
});

test("a tool is turned off for every session, and the config keeps its comments", async (t) => {
  const { app, user, page } = await startPage(t);
  await app.ok("POST", "/api/config", { text: "{\n  // Mine\n}" });
  const box = (name) => page.getByRole("checkbox", { name, exact: true });
  const editor = page.getByRole("textbox", { name: "config.json" });
  await user.button("Settings").click();
  await page.getByRole("tab", { name: "Tools" }).click();
  await box("run_command").uncheck();
  await until(() => box("bg_start").isDisabled());
  assert.match((await app.tool("run_command", { command: "true" })).output, /turned off/);

  await page.getByRole("tab", { name: "Server" }).click();
  assert.match(await editor.inputValue(), /\/\/ Mine[^]*"disabled": \[\s*"run_command"/);
  await editor.fill("{ }");
  await page.getByRole("tab", { name: "Tools" }).click();
  await box("run_command").click();
  await page.getByText("Save or reload the Server tab first").waitFor();
  await until(async () => !(await box("run_command").isChecked()));

  await app.ok("POST", "/api/tools", { name: "run_command", isEnabled: true });
  assert.equal((await app.tool("run_command", { command: "true" })).ok, true);
  assert.equal(
    (await app.call("POST", "/api/tools", { name: "nope", isEnabled: true })).status,
    400,
  );
});
