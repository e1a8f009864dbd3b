import assert from "node:assert/strict";
import { longSession } from "../harness/long-session.ts";
import { assertAccessible, startPage, test } from "../harness/page.ts";
import { gate, until } from "../harness/test.ts";
import { sessionOf } from "../harness/undo.ts";

function partsOf(page) {
  const hits = page.getByRole("list", { name: "Matching messages" }).getByRole("link");
  const marked = () => page.evaluate("String([...(CSS.highlights.get('found') ?? [])])");
  const isInView = (text) =>
    page.evaluate((wanted) => {
      const row = document.querySelector(".slot.found");
      const top = row?.getBoundingClientRect().top ?? -1;
      return Boolean(row?.textContent?.includes(wanted)) && top > 0 && top < innerHeight;
    }, text);
  return { box: page.getByLabel("Search sessions"), hits, marked, isInView };
}

test("a hit opens its session at the message, many pages back, by mouse or by keys", async (t) => {
  const started = await startPage(t);
  const { page, user } = started;
  const { box, hits, marked, isInView } = partsOf(page);
  await longSession(started, 2400);
  await box.fill("answer 17.");
  await hits.first().locator("mark", { hasText: "Answer 17." }).click();
  await until(() => isInView("Answer 17."));
  assert.equal(await marked(), "Answer 17.");
  await user.screenshot("session-search");
  await assertAccessible(page, "search results");

  await user.button("Jump to latest").click();
  await user.sees("Answer 600.");
  await hits.first().click();
  await until(() => isInView("Answer 17."));
  await page.reload();
  await until(() => isInView("Answer 17."));

  await box.fill("question 300.");
  await hits.getByText("Question 300.").waitFor();
  for (const key of ["ArrowDown", "ArrowUp", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await until(() => isInView("Question 300."));
  await box.fill("question 44.");
  await hits.getByText("Question 44.").waitFor();
  await box.press("Enter");
  await until(() => isInView("Question 44."));
});

test("hits are text, follow the latest query, and go with their session", async (t) => {
  const { app, sandbox, page } = await startPage(t);
  const { box, hits, marked } = partsOf(page);
  const other = sessionOf(app, await app.newSession());
  sandbox.write({ "a.txt": "İİİ <img src=x> 购物车" });
  await other.turn("Slow one", [{ name: "read_file", args: { path: "a.txt" } }]);
  const [asked, released] = [gate(), gate()];
  const answered = gate();
  await page.route("**/api/search?q=slow", async (route) => {
    const response = await route.fetch();
    asked.open();
    await released.opened;
    await route.fulfill({ response });
    answered.open();
  });
  await box.fill("slow");
  await asked.opened;
  await box.fill("购物");
  await hits.getByText("<img src=x> 购物车").waitFor();
  released.open();
  await answered.opened;
  await hits.click();
  await until(async () => (await marked()) === "购物");
  assert.deepEqual(await hits.locator("mark").allInnerTexts(), ["购物"]);

  await app.ok("DELETE", `/api/sessions/${other.id}`);
  await page.getByText("No message matches.").waitFor();
  await box.fill("");
  await page.getByRole("heading", { name: "Messages" }).waitFor({ state: "hidden" });
});
