import assert from "node:assert/strict";
import { firstLoadBytes, startPage, test } from "../harness/page.ts";
import { startSession } from "../harness/undo.ts";

test("a visit fetches under 250 KB of script and style", async (t) => {
  const bytes = await firstLoadBytes(t, await startSession(t));
  assert.ok(bytes > 100_000 && bytes < 250_000, String(bytes));
});

test("a visit fetches no script through another, and a screen fetched later shares its page", async (t) => {
  const { user, page } = await startPage(t);
  const scripts = () =>
    user.requested.map((url) => new URL(url).pathname).filter((path) => path.endsWith(".js"));
  assert.deepEqual(scripts().sort(), ["/app.js", "/forward.js", "/theme.js"]);
  await user.button("Settings").click();
  await page.getByRole("tab", { name: "Page" }).waitFor();
  assert.ok(scripts().length > 3);
  assert.equal(await page.locator("main").count(), 1);
});
