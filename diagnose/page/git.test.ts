import assert from "node:assert/strict";
import { startPage, test } from "../harness/page.ts";
import { initRepository } from "../harness/repository.ts";
import { say, write } from "../model/replies.ts";

test("the transcript names a turn's commit, and the header follows the branch", async (t) => {
  const script = [{ calls: [write("a.txt", "a\n")] }, say("Written.")];
  const { page, user, sandbox } = await startPage(t, {
    script,
    config: { git: { autoCommit: true } },
  });
  initRepository(sandbox);
  await user.send("Write a.txt");
  await page
    .getByRole("log")
    .getByText(/^Committed 1 file as \w{8} on main\.$/)
    .waitFor();
  await page.locator("main header").getByText("main").waitFor();
  sandbox.git("switch", "-c", "fix/<b>cents");
  await page.locator("main header").getByTitle("fix/<b>cents").getByText("fix/<b>cents").waitFor();
  await user.screenshot("git");
  sandbox.write({ ".git/HEAD": "ref: refs/heads/.invalid\n" });
  await page.locator("main header").getByText("fix/<b>cents").waitFor({ state: "hidden" });
  assert.doesNotMatch(await page.locator("main header").innerText(), /invalid/);
});
