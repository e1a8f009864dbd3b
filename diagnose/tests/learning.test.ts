import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { assertRefused, startModel } from "../harness/app.ts";
import { sent } from "../harness/context.ts";
import { loadSkill, memoryOf, skillFile } from "../harness/knowledge.ts";
import { lastPrompt } from "../harness/prompts.ts";
import { test, until } from "../harness/test.ts";
import { holds, startSession } from "../harness/undo.ts";
import { httpFault, say, silence } from "../model/replies.ts";

const TEACHING = "Always use pnpm here";
const FACT = "Packages are installed with pnpm";
const TOKEN = `ghp_${"a1".repeat(18)}`;
const SKILL = ".br0agent/skills/release/SKILL.md";
const lessons = (facts, skills = []) => say(JSON.stringify({ facts, skills }));

/** The reviewing models are on a server of their own. */
async function startLearning(t, learning, setup = {}) {
  const started = await startSession(t, { ...setup, config: { learning } });
  const { app, sandbox, session } = started;
  const reviewer = await startModel(t);
  const others = ["first", "second"].map((id) => ({
    "model-id": id,
    label: id,
    baseUrl: reviewer.baseUrl,
  }));
  sandbox.save("models.json", { models: [app.profile, ...others] });
  const stream = await app.listen(session.id);
  const notice = (code) => stream.next("notice", (event) => event.code === code);
  return { ...started, reviewer, notice, memory: memoryOf(app) };
}

test("no review is made unless the user has turned it on, or of a trivial turn", async (t) => {
  const learning = { enabled: true, models: ["first"] };
  const files = { ".br0agent/config.json": JSON.stringify({ learning }) };
  const { app, sandbox, session, reviewer, notice } = await startLearning(
    t,
    { models: ["first"] },
    { files },
  );
  await session.turn("Never mind this one");
  sandbox.save("config.json", { learning, agent: { titleTimeoutMs: 0 } });
  app.model.script.push(say("Nobody is there."));
  assert.equal((await sandbox.run(["-p", "Always unattended"])).code, 0);
  await session.turn("Thanks");
  reviewer.script.push(lessons([FACT]));
  await session.turn(TEACHING);
  await notice("proposals");
  assert.deepEqual(
    reviewer.requests.map((request) => sent(request).match(/^User: .*/gm)),
    [[`User: ${TEACHING}`]],
  );
});

test("proposals wait for the user, survive a restart, and are not made twice", async (t) => {
  const old = `\ufeff${skillFile("release", "Ships\nlicense: MIT", "Old steps")}`.replaceAll(
    "\n",
    "\r\n",
  );
  const lint = (ending) => ({ name: "lint", content: `${"Tidy. ".repeat(200)}\n${ending}` });
  const { app, sandbox, session, reviewer, notice, memory } = await startLearning(
    t,
    { enabled: true, models: ["gone", "first", "second"] },
    {
      files: {
        [SKILL]: old,
        ".claude/skills/lint/SKILL.md": skillFile("lint", "Tidies", lint("Once").content),
      },
    },
  );
  const skills = [
    { name: "release", content: "New steps" },
    { name: "../out", description: "d", content: "c" },
  ];
  const json = JSON.stringify({
    facts: [FACT, "Dull", `Use ${TOKEN}`, "x".repeat(600), 7],
    skills,
  });
  reviewer.script.push(httpFault(500, {}), say(`Here:\n\`\`\`json\n${json}\n\`\`\``));
  await session.turn(`${TEACHING}, with ${TOKEN}`, [loadSkill("release")]);
  assert.match((await notice("proposals")).text, /3 things/);
  assert.deepEqual(
    reviewer.requests.map(({ body }) => body.model),
    ["first", "second"],
  );
  assert.match(sent(reviewer.requests[1]), /release now reads:]\nOld steps/);
  assert.doesNotMatch(sent(reviewer.requests[1]), /ghp_/);
  await session.turn("Packages?");
  assert.deepEqual([lastPrompt(app), sandbox.read(SKILL)], ["Packages?", old]);

  await app.restart();
  const [fact, dull, skill] = (await memory.view()).proposals;
  const settle = ({ id }, action, text?) => memory.post(`/proposals/${id}`, { action, text });
  assert.match(skill.skill.patch, /\n \n-Old steps\n\+New steps/);
  assertRefused(await settle(fact, "accept", " "), 400, "bad_request");
  await settle(fact, "accept");
  await settle(dull, "dismiss");
  assertRefused(await settle(dull, "accept"), 404, "not_found");
  sandbox.write({ [SKILL]: `${old}Mine` });
  assertRefused(await settle(skill, "accept"), 409, "conflict", /has changed since/);
  sandbox.write({ [SKILL]: old });
  const { facts, proposals, path } = (await settle(skill, "accept")).body;
  assert.deepEqual([facts, proposals], [[FACT], []]);
  assert.equal(sandbox.read(SKILL), old.replace("Old", "New"));
  assert.ok(holds(join(dirname(path), "replaced"), "Old steps"));

  async function proposedAfter(reply) {
    reviewer.script.push(reply);
    await session.turn(TEACHING);
    await until(async () => (await memory.view()).proposals.length > 0);
    const waiting = (await memory.view()).proposals;
    for (const proposal of waiting) await settle(proposal, "dismiss");
    return waiting.map((proposal) => proposal.skill?.patch.match(/^[-+].*/gm) ?? proposal.text);
  }
  assert.deepEqual(await proposedAfter(lessons([FACT, "Dull", "Fresh"], [lint("Twice")])), [
    "Fresh",
    ["-Once", "+Twice"],
  ]);
  sandbox.save("config.json", {
    learning: { enabled: true, models: ["first"] },
    disabledPlugins: ["memory"],
  });
  assert.deepEqual(await proposedAfter(lessons(["Unwanted"], [lint("Twice"), lint("Thrice")])), [
    ["-Once", "+Thrice"],
  ]);
  assert.ok(!sent(reviewer.requests.at(-1)).includes(FACT));
});

test("a review gives way to a prompt on a model with one slot, and is made afterwards", async (t) => {
  const { app, session, notice } = await startLearning(
    t,
    { enabled: true },
    { profile: { maxConcurrent: 1 } },
  );
  const { script, requests } = app.model;
  script.push(say("Noted."), silence, say("Second answer."), silence, lessons([FACT]));
  await app.chat(TEACHING, { sessionId: session.id });
  await until(() => requests.length === 2);
  assert.equal((await app.chat("Hi")).answer, "Second answer.");
  await requests[1].closed;
  await until(() => requests.length === 4);
  await app.ok("POST", "/api/compress", { sessionId: session.id });
  await notice("proposals");
  assert.deepEqual([requests[3].text, requests.length], [requests[1].text, 5]);
});

test("when every model fails, the user is told, and the session goes on", async (t) => {
  const learning = { enabled: true, models: ["first", "second"], timeoutMs: 1500 };
  const { session, reviewer, notice } = await startLearning(t, learning);
  reviewer.script.push(say("I learned a lot."), silence);
  await session.turn(TEACHING);
  assert.match(
    (await notice("learning")).text,
    /first did not reply with the JSON.*second gave no answer in 1.5 s/,
  );
  await session.turn("Thanks");
});
