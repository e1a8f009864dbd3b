import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assertAccessible, test, visit } from "../harness/page.ts";
import { after, calling, lastText, spawn, startTeam, use } from "../harness/team.ts";
import { FOREVER, gate, POSIX_ONLY, until } from "../harness/test.ts";
import { edit, say, shell, write } from "../model/replies.ts";

const PROJECT = {
  "cart.js": "exports.total = (prices) => prices.length;\n",
  "test.js": 'require("assert").equal(require("./cart.js").total([2, 3]), 5);\n',
};
const card = (id, title, status, rest = {}) =>
  use("board", { cards: [{ id, title, status, ...rest }] });

test(
  "an overseer, a planner and coders change a project, and one undo takes it all back",
  async (t) => {
    const looked = gate();
    const team = await startTeam(
      t,
      {
        chat: [
          calling(spawn("@lead Mend the cart and add tax", "overseer")),
          say("The team is on it."),
          say("The cart adds up."),
          say("Said anew."),
        ],
        lead: [
          calling(card("1", "Checkout", "in_progress"), spawn("@plan Split the work", "planner")),
          say("Planning."),
          say("Verified."),
        ],
        plan: [
          calling(
            card("4", "Coupons", "backlog"),
            spawn("@sum Mend the total", "coder"),
            spawn("@tax Add tax", "coder"),
          ),
        ],
        sum: [
          calling(
            card("2", "Total", "in_progress", { parent: "1", worker: "me", priority: "high" }),
            edit("cart.js", "prices.length", "prices.reduce((a, b) => a + b)"),
          ),
          after(looked.opened, { calls: [shell("node test.js && echo passed > result.txt")] }),
        ],
        tax: [
          calling(
            use("board", { note: "Prices are in <b>cents</b>" }),
            write("tax/rate.js", "exports.rate = 0.2;\n"),
          ),
          say("Tax is in."),
        ],
      },
      { files: PROJECT },
    );
    const { sandbox } = team;
    const before = sandbox.tree();
    const user = await visit(t, team);
    const { page } = user;
    await page.getByRole("combobox", { name: "Approvals" }).selectOption("commands");
    await user.send("Get the checkout working");
    await page.getByText("4 sub-agents, 3 running").click();
    await page.getByText("Waiting for its sub-agents").nth(1).waitFor();
    await user.button("Board").click();
    await page
      .getByRole("region", { name: "in progress" })
      .getByText("high priority · part of #1 · coder, running")
      .waitFor();
    await page.getByRole("region", { name: "notes" }).getByText("<b>cents</b>").waitFor();
    await user.screenshot("team-dock");
    await assertAccessible(page, "the dock and the board");
    await user.button("Close panel").click();

    looked.open();
    const approval = page.getByRole("region", { name: "Approval for coder" });
    await approval.getByText("@sum Mend the total").waitFor();
    await user.screenshot("team-approval");
    await user.button("Allow once").click();
    await user.sees("The cart adds up.");
    await user.log.getByText("Results from 1 sub-agent").click();
    await user.sees("Verified.");
    execFileSync(process.execPath, ["test.js"], { cwd: sandbox.project });
    assert.equal(sandbox.read("result.txt"), "passed\n");
    await user.button("Regenerate").click();
    await user.sees("Said anew.");
    await user.sees("3 files");
    await user.screenshot("team-results");
    await assertAccessible(page, "the results");

    await user.button("Undo").click();
    await page.getByRole("dialog").getByRole("button", { name: "Undo" }).click();
    await until(() => !sandbox.has("tax"));
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    assert.deepEqual(sandbox.tree(), before);
  },
  POSIX_ONLY,
);

test("a child opens to its own transcript and composer, and can be stopped alone or with all", async (t) => {
  const steered = gate();
  const team = await startTeam(t, {
    chat: [
      calling(
        spawn("@a Look", "researcher"),
        spawn("@b Write", "coder"),
        spawn("@c Check", "verifier"),
      ),
    ],
    a: [after(steered.opened, say("Looking.")), after(FOREVER)],
    b: [after(FOREVER)],
    c: [after(FOREVER)],
  });
  const user = await visit(t, team, { viewport: { width: 390, height: 760 } });
  const { page } = user;
  await user.send("Go");
  await page.getByText("3 sub-agents, 3 running").click();
  await user.screenshot("team-narrow");
  await assertAccessible(page, "the narrow dock");
  await user.button("Open researcher").click();
  await page.getByText("Sub-agent: researcher").waitFor();
  await user.message.fill("Look in docs");
  await user.button("Steer").click();
  await user.waiting.getByText("Look in docs").waitFor();
  steered.open();
  assert.equal(lastText(await team.request("a", 2)), "Look in docs");
  await page.reload();
  await user.sees("Looking.");
  await page.getByText("Sub-agent: researcher").waitFor();
  await user.screenshot("team-child");
  assert.equal(await page.getByRole("combobox", { name: "Mode", exact: true }).isVisible(), false);

  await user.button("Back").click();
  await page.getByText("3 sub-agents, 3 running").click();
  await user.button("Stop coder").click();
  await page.getByText("3 sub-agents, 2 running").waitFor();
  await user.button("Stop all").click();
  await user.button("Stop").waitFor({ state: "hidden" });
  assert.deepEqual(
    [await team.states(), await team.dividers()],
    [["stopped", "stopped", "stopped"], []],
  );
});

test("the Agents screen edits, duplicates, deletes and restores definitions, and shows the runs", async (t) => {
  const team = await startTeam(t, { chat: [calling(spawn("@a Look around"))] });
  team.define("mine", { tools: ["read_file", "grep", "gone"] });
  await team.run();
  const user = await visit(t, team);
  const { page } = user;
  const fileOf = (name) => join(team.sandbox.data, "agents", `${name}.json`);
  await user.button("Agents").click();
  await page.getByText("2 of 3 tools available; missing: gone").waitFor();
  await user.screenshot("agents-definitions");
  await assertAccessible(page, "the definitions");
  const overflowOf = (element) => element.scrollHeight - element.clientHeight;
  assert.equal(await page.getByRole("dialog").evaluate(overflowOf), 0);

  await user.button("Duplicate mine").click();
  await user.button("Create").click();
  const editor = page.getByRole("textbox", { name: "mine-copy.json" });
  await until(async () => (await editor.inputValue()).includes("gone"));
  await editor.fill('{"description": 1}');
  await user.button("Save").click();
  await page.getByText('"description" must be a string').waitFor();
  await editor.fill('{"description": "a <b>copy</b>"}');
  await page.keyboard.press("Control+s");
  await page.getByText("Saved, and in use now.").waitFor();
  await user.screenshot("agents-editor");
  await page.keyboard.press("Escape");
  await page.getByText("mine-copy a <b>copy</b>").waitFor();
  assert.equal(readFileSync(fileOf("mine-copy"), "utf8"), '{"description": "a <b>copy</b>"}');

  await user.button("Delete coder").click();
  await user.button("Delete").click();
  await until(() => !existsSync(fileOf("coder")));
  await user.button("Restore missing starters").click();
  await user.button("Edit coder").waitFor();

  await page.getByRole("tab", { name: "Runs" }).click();
  await user.screenshot("agents-runs");
  await assertAccessible(page, "the runs");
  await page.getByRole("dialog").getByRole("button", { name: "Open general-purpose" }).click();
  await page.getByRole("heading", { name: "@a Look around" }).waitFor();
  assert.equal(await page.getByRole("dialog").count(), 0);
});
