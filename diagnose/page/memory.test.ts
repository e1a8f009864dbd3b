import assert from "node:assert/strict";
import { sent } from "../harness/context.ts";
import { memoryOf, remember, skillFile, writeSkill } from "../harness/knowledge.ts";
import { openPage } from "../harness/browser.ts";
import { assertAccessible, startPage, test } from "../harness/page.ts";
import { until } from "../harness/test.ts";
import { say } from "../model/replies.ts";

const FACT = "Releases are cut from the <b>stable</b> branch";
const STEPS = "Bump the version, then tag it.";

test("a fact and a skill taught in one session reach the model in a new one, after a restart", async (t) => {
  const { app, user } = await startPage(t);
  const skill = writeSkill({ name: "release", description: "Cuts a release", content: STEPS });
  app.model.script.push({ calls: [remember(FACT), skill] }, say("Learned."));
  await user.send("Remember how we release");
  await user.sees("Learned.");
  await user.screenshot("memory-taught");
  await user.page.close();
  await app.restart();

  const next = await openPage(t, app.server.url);
  app.model.script.push(say("Released."));
  await next.message.pressSequentially("/rele");
  await next.page.getByRole("option", { name: /\/release.*Cuts a release/ }).click();
  await next.message.pressSequentially("the stable one");
  await next.button("Send").click();
  await next.sees("Released.");
  await next.sees(FACT);
  await next.sees("Skill release");
  await next.screenshot("memory-recalled");
  const request = sent(app.model.requests.at(-1)!);
  for (const part of ["- release: Cuts a release", STEPS, FACT]) {
    assert.ok(request.includes(part), part);
  }
  assert.doesNotMatch(request, /Remember how/);
});

test("the Memory screen adds, edits, filters and forgets facts, and lists skills", async (t) => {
  const files = {
    ".claude/skills/lint/SKILL.md": skillFile("lint", "Tidies the code"),
    ".claude/skills/broken/SKILL.md": "No front matter",
  };
  const { app, page, user } = await startPage(t, { files });
  const facts = async () => (await memoryOf(app).view()).facts;
  await memoryOf(app).add("Tests need Docker");
  await user.button("Memory").click();
  const [field, rows] = [
    page.getByLabel("New fact"),
    page.getByRole("tabpanel").getByRole("listitem"),
  ];
  await field.fill("x".repeat(501));
  await field.press("Enter");
  await page.getByRole("alert").getByText("500 characters").waitFor();
  assert.equal((await field.inputValue()).length, 501);
  await field.fill(FACT);
  await field.press("Enter");
  await user.button("Edit: Tests need Docker").click();
  await page.getByRole("textbox", { name: "Fact", exact: true }).fill("Tests need Podman");
  await user.button("Save").click();
  await user.button(`Forget: ${FACT}`).click();
  await user.button("Put back").waitFor();
  await user.button("Forget: Tests need Podman").dispatchEvent("click", { detail: 2 });
  await user.screenshot("memory-facts");
  await assertAccessible(page, "facts");
  assert.deepEqual(await facts(), ["Tests need Podman"]);
  await user.button("Put back").click();
  await until(async () => (await rows.count()) === 2);
  await page.getByLabel("Filter the facts").fill("STABLE");
  assert.deepEqual(await rows.allInnerTexts(), [FACT]);

  await page.getByRole("tab", { name: "Skills" }).click();
  assert.match(await rows.innerText(), /^lint Tidies the code/);
  assert.match(
    await page.getByRole("dialog").getByRole("alert").innerText(),
    /broken.*was skipped/,
  );
  await assertAccessible(page, "skills");
});

test("proposals are opened from the transcript, and accepted or dismissed", async (t) => {
  const { app, sandbox, page, user } = await startPage(t, {
    config: { learning: { enabled: true } },
  });
  const skills = [{ name: "release", description: "Cuts a release", content: STEPS }];
  app.model.script.push(
    say("I will."),
    say(JSON.stringify({ facts: [FACT, "Du\u200bll"], skills })),
  );
  await user.send("Always release from stable");
  await user.button("Look at them").waitFor();
  await user.screenshot("memory-notice");
  await user.button("Look at them").click();
  await page.getByRole("tab", { name: "Proposals (3)" }).waitFor();
  await user.screenshot("memory-proposals");
  await assertAccessible(page, "proposals");
  await page.setViewportSize({ width: 375, height: 700 });
  await user.screenshot("memory-proposals-narrow");
  await page
    .getByRole("listitem")
    .filter({ hasText: "Du\\u{200b}ll" })
    .getByText("Dismiss")
    .click();
  await page.locator("dialog p:focus").waitFor();
  await user.button(`Edit: ${FACT}`).click();
  await page.getByRole("textbox", { name: "Fact", exact: true }).fill("Release from stable");
  await user.button("Accept").click();
  await user.button("Accept: the skill release").click();
  await page.getByText("Nothing is waiting").waitFor();
  assert.deepEqual((await memoryOf(app).view()).facts, ["Release from stable"]);
  assert.equal(
    sandbox.read(".br0agent/skills/release/SKILL.md"),
    skillFile("release", "Cuts a release", STEPS),
  );
});
