import assert from "node:assert/strict";
import { assertAccessible, startPage, test } from "../harness/page.ts";
import { startSite } from "../harness/site.ts";
import { POSIX_ONLY, until } from "../harness/test.ts";
import { write } from "../model/replies.ts";

const SHOP = `<body style="font: 40px sans-serif; background: #fed"><h1>Shop</h1>Two items
  <script>console.error("<b>no cart</b>")</script>`;

test(
  "each tool has its row: a picture, a page, a terminal, code and its calls, an edit's problems",
  async (t) => {
    const site = await startSite(t, { "/": SHOP });
    const config = { diagnostics: true, tools: { allowPrivateFetch: true } };
    const { session, user, page } = await startPage(
      t,
      { config },
      { viewport: { width: 1280, height: 1400 } },
    );
    await session.turn("Look around", [
      { name: "webfetch", args: { url: site.url } },
      { name: "screenshot", args: { url: site.url } },
      { name: "pty", args: { command: 'printf "Name? "; read name' } },
      { name: "pty", args: { command: "Ada" } },
      { name: "repl", args: { code: "const files = await tools.list_dir();\nfiles.length" } },
      write("a.json", '{\n"a": }'),
    ]);
    const picture = user.log.getByRole("img", { name: `Screenshot of ${site.url}` });
    await until(async () => (await picture.evaluate((image) => image.naturalWidth)) === 1280);
    for (const text of [
      "<b>no cart</b>",
      "1 console error",
      "still running",
      "→ List",
      "1 problem",
    ]) {
      await user.sees(text);
    }
    await user.log.getByText("Fetch", { exact: true }).click();
    await user.sees("# Shop");
    await user.screenshot("toolbox-rows");
    await assertAccessible(page, "the tools' rows");
    await user.button("a.json:2").click();
    await page.getByRole("complementary").getByText('"a": }').waitFor();
  },
  POSIX_ONLY,
);

test("a folder's config is shown before it is trusted, and trust can be taken back", async (t) => {
  const { app, sandbox, user, page } = await startPage(t);
  const isTrusted = async () =>
    (await app.ok("GET", `/api/trust?folder=${encodeURIComponent(sandbox.project)}`)).isTrusted;
  const configure = (program) =>
    sandbox.write({ ".br0agent/config.json": JSON.stringify({ shell: { program } }) });
  const banner = page.getByText("This folder is restricted");
  const dialog = page.getByRole("dialog", { name: "Folder trust" });
  configure("$HOME/<b>\u202esh");
  await user.button("Review").click();
  await dialog.getByText('"$HOME/<b>\\u{202e}sh"').waitFor();
  await user.screenshot("trust-dialog");
  await assertAccessible(page, "the trust dialog");
  await user.button("Trust this folder").click();
  await banner.waitFor({ state: "hidden" });
  assert.equal(await isTrusted(), true);

  configure("other");
  await page.getByText("because its config has changed").waitFor();
  await user.button("Review").click();
  await user.button("Keep restricted").click();
  await banner.waitFor({ state: "hidden" });
  assert.equal(await isTrusted(), false);

  for (const label of ["Trust this folder", "Stop trusting"]) {
    await user.message.fill("/trust");
    await page.keyboard.press("Enter");
    await user.button(label).click();
    await dialog.waitFor({ state: "hidden" });
    assert.equal(await isTrusted(), label === "Trust this folder");
  }
});
