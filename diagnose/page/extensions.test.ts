import assert from "node:assert/strict";
import { mockServer } from "../harness/mcp.ts";
import { assertAccessible, startPage, test } from "../harness/page.ts";
import { lastPrompt } from "../harness/prompts.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { until } from "../harness/test.ts";
import { callTool, say } from "../model/replies.ts";

async function openTab({ page, button }, name: string) {
  if (!(await page.getByRole("dialog").isVisible())) await button("Settings").click();
  await page.getByRole("tab", { name }).click();
  return page.getByRole("tabpanel", { name });
}

test("the MCP tab shows each server's state, tools and last error; a prompt is a command", async (t) => {
  const server = mockServer(t);
  const mcpServers = { mock: server.entry, lost: { command: "<b>nowhere</b>" } };
  const script = [callTool("mcp__mock__echo", { count: 2 }), say("Reviewed.")];
  const { app, user, page } = await startPage(t, { script, config: { mcpServers } });
  const tab = await openTab(user, "MCP");
  await user.button("Start mock").click();
  await user.button("Start lost").click();
  await tab.getByText('"<b>nowhere</b>" was not found').waitFor();
  await tab.getByText("12 tools, 1 prompt").click();
  await tab.getByText("mcp__mock__echo").waitFor();
  await user.screenshot("mcp-tab");
  await assertAccessible(page, "the MCP tab");
  await tab.getByRole("checkbox", { name: "lost" }).click();
  await tab.getByText("Off", { exact: true }).waitFor();
  await page.keyboard.press("Escape");

  await user.message.pressSequentially("/rev");
  await page.getByRole("option", { name: "/mock:review" }).click();
  await user.message.pressSequentially("a.ts");
  await user.button("Send").click();
  await user.sees("Reviewed.");
  assert.match(lastPrompt(app), /Review {"file":"a.ts"}/);
  await user.log.getByText("mock: echo").click();
  await user.sees('"count": 2');
  await user.screenshot("mcp-row");
  assert.equal(server.pids().length, 1);
});

test("a plugin is added, used and turned off from the page, and its theme goes with it", async (t) => {
  const { app, sandbox, user, page } = await startPage(t, { script: [say("Hello, Ada.")] });
  writeFiles(sandbox.data, {
    "kit.mjs": `export default {
      description: "A kit",
      commands: [{ name: "greet", description: "Greets", argument: "name", run: ({ argument }) => "Greet " + argument }],
      themes: { Plum: { base: "dark", colors: { bg: "#201020" } } },
    };`,
  });
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const usual = await background();
  const tab = await openTab(user, "Plugins");
  for (const [entry, outcome] of [
    ["kat.mjs", /there is no module/],
    ["kit.mjs", "command /greet, theme Plum"],
  ] as const) {
    await tab.getByRole("textbox").fill(entry);
    await user.button("Add plugin").click();
    await tab.getByText(outcome).waitFor();
  }
  await user.screenshot("plugins-tab");
  await assertAccessible(page, "the Plugins tab");
  await (await openTab(user, "Page")).getByRole("radio", { name: "Plum" }).click();
  await page.reload();
  assert.equal(await background(), "rgb(32, 16, 32)");

  await user.send("/greet Ada");
  await user.sees("Hello, Ada.");
  assert.equal(lastPrompt(app), "/greet Ada\n\nGreet Ada");
  await (await openTab(user, "Plugins")).getByRole("checkbox", { name: "kit" }).click();
  await until(async () => (await background()) === usual);
  await user.button("Remove kit").click();
  await tab.getByText("kit.mjs").waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await user.send("/greet Ada");
  await page.getByText("There is no command /greet").waitFor();
});
