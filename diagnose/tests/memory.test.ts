import assert from "node:assert/strict";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { byWords } from "../../src/knowledge/ranking.ts";
import {
  assertAsked,
  assertEachExtendsTheLast,
  assertFailed,
  assertRefused,
} from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { forget, lookFor, memoryOf, remember } from "../harness/knowledge.ts";
import { lastPrompt } from "../harness/prompts.ts";
import { startSite } from "../harness/site.ts";
import { test } from "../harness/test.ts";
import { holds, sessionOf, startSession } from "../harness/undo.ts";
import { callTool, say } from "../model/replies.ts";

const DEPLOY = "Deployments go through scripts/ship.sh";
const TESTS = "Run the tests with pnpm, never npm";
const KEY = "sk-test-0123456789abcdef";
const recalled = (app) => lastPrompt(app).match(/(?<=^- ).*/gm) ?? [];

test("words find a fact in any script, and filler words find none", () => {
  const facts = [
    DEPLOY,
    TESTS,
    "数据库迁移要先备份",
    "La migración se hace de noche",
    "getUserName is slow",
    "Тесты запускаются в Docker",
  ];
  const expected = {
    "how do I deploy this?": [DEPLOY],
    "Running a TEST": [TESTS],
    帮我迁移数据库: [facts[2]],
    "haz la migracion": [facts[3]],
    "rename the user": [facts[4]],
    "запускай тесты": [facts[5]],
    "what is the way to do it with this?": [],
    "(.*) [": [],
  };
  for (const [query, found] of Object.entries(expected)) {
    assert.deepEqual(byWords(facts, query, String), found, query);
  }
});

test("a saved fact is appended once to a prompt that it bears on, in its own project alone", async (t) => {
  const { app, sandbox, session } = await startSession(t, {
    files: { "lib/a": "" },
    profile: { apiKey: KEY },
  });
  sandbox.git("init");
  const { results } = await session.turn("Learn", [
    remember(DEPLOY),
    remember(`- ${TESTS}\n`),
    remember(`${DEPLOY.toUpperCase()}.`),
    remember("x".repeat(501)),
    remember(`The key is ${KEY}`),
    remember(" "),
    remember(`Push with ghp_${"a1".repeat(18)}`),
  ]);
  assert.deepEqual(
    results.slice(0, 3).map(({ output }) => output),
    ["Saved.", "Saved.", "That is known already."],
  );
  assertFailed(results[3], /500 characters/);
  assertFailed(results[4], /key is never saved/);
  assertFailed(results[5], /Give the fact/);
  assertFailed(results[6], /key is never saved/);
  const { path } = await memoryOf(app).view();
  assert.equal(
    readFileSync(path, "utf8"),
    `# Facts about ${sandbox.project}\n\n- ${DEPLOY}\n- ${TESTS}\n`,
  );
  if (process.platform !== "win32") assert.equal(statSync(path).mode & 0o077, 0);

  app.model.requests.length = 0;
  const later = sessionOf(app, await app.newSession({ projectRoot: sandbox.path("lib") }));
  await later.turn("Hello");
  assert.equal(lastPrompt(app), "Hello");
  const { events } = await later.turn("Please deploy");
  assert.deepEqual(recalled(app), [DEPLOY]);
  assert.equal(ofType(events, "note")[0].kind, "memory");
  await later.turn("Deploy again, and test");
  assert.deepEqual(recalled(app), [TESTS]);
  assertEachExtendsTheLast(app.model.requests);
  assert.doesNotMatch(JSON.stringify(await later.get("/export")), /ship\.sh/);

  const shorter = DEPLOY.split(" ").slice(0, 2).join(" ");
  await later.turn("Learn", [remember(shorter)]);
  await later.turn("Deploy once more");
  assert.deepEqual(recalled(app), [shorter]);

  const elsewhere = join(dirname(sandbox.project), "elsewhere");
  const linked = join(dirname(sandbox.project), "linked");
  sandbox.git("commit", "--allow-empty", "--message=First");
  sandbox.git("worktree", "add", linked);
  assert.equal((await memoryOf(app, linked).view()).path, path);
  mkdirSync(elsewhere);
  copyFileSync(join(linked, ".git"), join(elsewhere, ".git"));
  await sessionOf(app, await app.newSession({ projectRoot: elsewhere })).turn("Please deploy");
  assert.deepEqual(recalled(app), []);
  for (const config of [{ disabledPlugins: ["memory"] }, { permissions: { memory: "deny" } }]) {
    sandbox.save("config.json", config);
    await sessionOf(app, await app.newSession()).turn("Please deploy");
    assert.deepEqual(recalled(app), []);
  }
});

test("forgetting never guesses, and a change obeys the mode and the approvals", async (t) => {
  const { app, session } = await startSession(t);
  const ports = Array.from({ length: 7 }, (_, index) => `Service ${index} has port 80${index}`);
  await memoryOf(app).add(DEPLOY, ...ports);
  const { results } = await session.turn("Which port?", [
    forget("port"),
    forget("bananas"),
    lookFor("hip.s"),
    forget("ship.sh"),
    lookFor("deploy"),
    lookFor(),
  ]);
  assert.equal(recalled(app).length, 5);
  assertFailed(results[0], /Nothing was forgotten[^]*Service 6/);
  assertFailed(results[1], /No fact is like that/);
  assert.deepEqual([results[2].output, results[3].output], [`- ${DEPLOY}`, `Forgot: ${DEPLOY}`]);
  assert.match(results[4].output, /No match among 7 facts/);
  assert.equal(results[5].output.split("\n").length, 7);

  const calls = [remember(TESTS), forget(ports[0]), lookFor("803")];
  const planned = await app.runCalls(calls, { mode: "plan" });
  const asked = await app.runCalls(calls, { approvalLevel: "changes" });
  for (const result of planned.slice(0, 2)) assertFailed(result, /only be searched in plan mode/);
  for (const result of asked.slice(0, 2)) assertAsked(result, /every change/);
  assert.deepEqual([planned[2].output, asked[2].output], [`- ${ports[3]}`, `- ${ports[3]}`]);
  assert.deepEqual((await memoryOf(app).view()).facts, ports);
});

test("facts.md is read as people save it, and a change leaves its other lines alone", async (t) => {
  const { app, session } = await startSession(t);
  const memory = memoryOf(app);
  await memory.add("First");
  const { path } = await memory.view();
  const comments = "# Mine\r\n<!-- left open\r\n<!-- a note\r\n- Struck out\r\n-->\r\n\r\n";
  const typed = `${comments}* Café opens\r\n  late\r\n  1. Very\r\n     old\r\nA bare line`;
  const changed = `${typed.replace(/  1[^]*old/, "- Newer")}\r\n- 中文\r\n`;
  for (const encoding of ["utf8", "utf16le"]) {
    writeFileSync(path, `\ufeff${typed}`, encoding);
    assert.deepEqual((await memory.view()).facts, ["Café opens late", "Very old", "A bare line"]);
    await memory.post("", { text: "Newer", replaces: "Very old" });
    await memory.add("中文");
    assert.deepEqual(readFileSync(path), Buffer.from(`\ufeff${changed}`, encoding));
  }
  assertRefused(await memory.post("", { text: "x", replaces: "Very old" }), 404, "not_found");
  assertRefused(await memory.post("", { text: "\n" }), 400, "bad_request");
  assertRefused(await memory.post("/forget", { text: "Mine" }), 404, "not_found");

  writeFileSync(path, typed, "latin1");
  assert.match((await memory.view()).warnings.join(), /facts\.md cannot be read; save it as UTF-8/);
  rmSync(path);
  mkdirSync(path);
  assert.match((await memory.view()).warnings.join(), /is a folder/);
  const { events } = await session.turn("It still answers");
  assert.match(ofType(events, "notice")[0].text, /memory was not read/);
});

test("two processes that save at once lose no fact", async (t) => {
  const otherwise = ({ body: { messages } }) =>
    messages.length > 2
      ? say("Done.")
      : {
          calls: [0, 1, 2, 3, 4].map((index) =>
            remember(`${messages[1].content.slice(0, 3)}${index}`),
          ),
        };
  const { app, sandbox } = await startSession(t, { otherwise });
  const viaRoute = [0, 1, 2, 3, 4].map((index) => memoryOf(app).add(`web${index}`));
  await Promise.all([sandbox.run(["-p", "one"]), sandbox.run(["-p", "two"]), ...viaRoute]);
  assert.equal((await memoryOf(app).view()).facts.length, 15);
});

test("with an embeddings endpoint, meaning decides; without an answer, words do", async (t) => {
  const asked = [];
  const vectorOf = (text) => (/ship|release/.test(text) ? [1, 0.1] : [0, 1]);
  async function embed(request, response) {
    const { model, input } = JSON.parse(await textOf(request));
    asked.push([request.headers.authorization, model, ...input]);
    const data = input.map((text, index) => ({ index, embedding: vectorOf(text) }));
    response.end(JSON.stringify({ data: data.reverse() }));
  }
  const site = await startSite(t, { "/v1/embeddings": (...exchange) => void embed(...exchange) });
  const embeddings = { baseUrl: `${site.url}/v1`, model: "small", apiKey: "$EMBED_KEY" };
  const { app, sandbox } = await startSession(t, {
    env: { EMBED_KEY: KEY },
    files: { ".br0agent/config.json": JSON.stringify({ memory: { embeddings } }) },
  });
  await memoryOf(app).add(DEPLOY, TESTS);
  const turn = async (message) => sessionOf(app, await app.newSession()).turn(message);
  app.model.script.push(callTool("memory", { op: "search", query: "release" }), say("No."));
  await sandbox.run(["-p", "Cut a release", "--trust"]);
  assert.deepEqual([recalled(app), site.asked], [[], []], "a project cannot turn it on");

  sandbox.save("config.json", { memory: { embeddings } });
  await turn("Cut a release");
  assert.deepEqual(recalled(app), [DEPLOY]);
  await turn("Another release");
  assert.deepEqual(
    asked.map((call) => call.slice(2)),
    [["Cut a release"], [DEPLOY, TESTS], ["Another release"]],
  );
  assert.deepEqual(asked[0].slice(0, 2), [`Bearer ${KEY}`, "small"]);

  const faults = [
    [/a vector for each/, (_request, response) => response.end('{"data": [{"embedding": "x"}]}')],
    [/key/, (_request, response) => response.writeHead(401).end(`{"error": "Bad key ${KEY}"}`)],
    [/200 ms|0\.2 s/, () => {}],
  ];
  for (const [pattern, page] of faults) {
    const timeoutMs = page.length === 0 ? 200 : undefined;
    sandbox.save("config.json", { memory: { embeddings: { ...embeddings, timeoutMs } } });
    site.pages["/v1/embeddings"] = page;
    const [{ text }] = ofType((await turn("Fix the tests")).events, "notice").filter(
      ({ code }) => code === "memory",
    );
    assert.match(text, /by their words alone/);
    assert.match(text, pattern);
    assert.deepEqual(recalled(app), [TESTS]);
  }
  assert.ok(existsSync(join(dirname((await memoryOf(app).view()).path), "vectors.json")));
  assert.ok(!holds(sandbox.data, KEY));
});
