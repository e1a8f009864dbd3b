import assert from "node:assert/strict";
import { assertAccessible, test, visit } from "../harness/page.ts";
import { a2aAgent, acpAgent, startRemotes } from "./agents/harness.ts";

test("the page shows remote agents in the dock, their approvals, their steps and their types", async (t) => {
  const [program, server] = [acpAgent(t), await a2aAgent(t)];
  const files = { "cart.js": "exports.total = (prices) => prices.length;\n" };
  const mender = { ...program.entry, description: "mends carts" };
  const remoteAgents = { mender, shell: program.entry, scholar: server.entry, broken: {} };
  const team = await startRemotes(t, remoteAgents, { files });
  const user = await visit(t, team);
  const { page } = user;
  await team.start("mend", "mender");
  await team.start("research", "scholar");
  await team.start("touch a.txt", "shell");
  await page.locator(".team summary").click();
  const dock = page.locator(".team .agents");
  await dock.getByText("Run npm test").waitFor();
  await dock.getByText("Reading the sources").waitFor();
  await page
    .getByRole("region", { name: "Approval for shell" })
    .getByText("touch a.txt", { exact: true })
    .waitFor();
  await user.screenshot("remote-dock");
  await user.button("Allow once").click();
  await dock.getByText("finished").waitFor();

  await user.button("Open mender").click();
  await user.sees("npm test");
  program.tell("go");
  await user.sees("The cart adds up.");
  await user.log.locator(".ending").waitFor();
  assert.doesNotMatch(await user.log.locator(".ending").innerText(), /Scripted/);
  assert.equal(await page.getByRole("combobox", { name: "Model" }).count(), 0);
  await user.screenshot("remote-transcript");
  await assertAccessible(page, "a remote agent's transcript");

  await user.message.fill("/agents");
  await user.message.press("Enter");
  const row = page.locator(".definitions li").filter({ hasText: "mends carts" });
  await row.getByText("from remoteAgents").waitFor();
  assert.equal(await row.getByRole("button").count(), 0);
  await page.getByText(/broken is not used/).scrollIntoViewIfNeeded();
  await user.screenshot("remote-types");
});
