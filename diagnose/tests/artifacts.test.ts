import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { ownIdentity } from "../../src/platform/process-identity.ts";
import { assertAsked, assertFailed, assertRefused } from "../harness/app.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { calling, spawn, startTeam, use } from "../harness/team.ts";
import { test, until } from "../harness/test.ts";
import { filesUnder, holds, sessionOf, startSession } from "../harness/undo.ts";
import { say, shell, write } from "../model/replies.ts";

const KEY = "key-of-the-profile-0123456789";
const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

const artifact = (args: object) => use("artifact", args);
const save = (name: string, content: string) => artifact({ op: "save", name, content });
const keep = (path: string) => artifact({ op: "save", path });

const listed = async (session) =>
  (await session.get("/artifacts")).versions.map(({ name, version }) => `${name} ${version}`);
const textOf = async (session, name: string, version = "") =>
  (await session.get(`/artifacts/text?name=${encodeURIComponent(name)}&version=${version}`)).text;
const remove = (app, { id }, query = "") =>
  app.ok("DELETE", `/api/sessions/${id}${query && `/artifacts?${query}`}`);
const storeOf = (sandbox) => join(sandbox.data, "snapshots");

test("the tool saves, lists and reads versions, and the routes serve them", async (t) => {
  const { app, sandbox, session } = await startSession(t, {
    files: {
      "out/chart.png": PNG,
      "data.bin": "a\0b",
      "setup.py": `key = "${KEY}"\n`,
      "key.svg": `<svg>${KEY}</svg>`,
    },
    profile: { apiKey: KEY },
  });
  sandbox.write({ "huge.txt": "" });
  fs.truncateSync(sandbox.path("huge.txt"), 16_000_001);
  const odd = `../"季报" & <b>'s`;
  const results = await app.runCalls(
    [
      save("plan.md", "one\ntwo\n"),
      artifact({ op: "save", name: " plan.md ", path: "", content: "one\nthree\n", version: 0 }),
      save("plan.md", "one\nthree\n"),
      keep("out/chart.png"),
      artifact({ op: "list" }),
      artifact({ op: "read", name: "plan.md", version: "1", offset: 2 }),
      artifact({ op: "read", name: "plan.md", version: 0 }),
    ],
    { sessionId: session.id },
  );
  assert.deepEqual(
    results.map(({ output }) => output),
    [
      "Saved plan.md as version 1 (8 bytes).",
      "Saved plan.md as version 2 (10 bytes).",
      "plan.md is the same as version 2, so no version was added.",
      "Saved chart.png as version 1 (16 bytes).",
      "chart.png (image, 16 bytes): versions 1\nplan.md (markdown, 10 bytes): versions 2, 1",
      "plan.md, version 1:\n2|two",
      "plan.md, version 2:\n1|one\n2|three",
    ],
  );
  await session.turn("More", [
    ...["data.bin", "setup.py", "key.svg"].map(keep),
    save(odd, "<!DOCTYPE html>Hi"),
  ]);
  const mistakes = [
    [artifact({ op: "save", name: "a" }), /either path .* or content/],
    [artifact({ op: "save", content: "a" }), /name must be one line/],
    [save("a\nb", "a"), /name must be one line/],
    [keep("out"), /is a folder/],
    [keep("absent"), /does not exist/],
    [keep("huge.txt"), /may be 16.0 MB/],
    [artifact({ op: "read", name: "plan" }), /no artifact "plan". There are: plan.md, chart.png/],
    [artifact({ op: "read", name: "plan.md", version: 3 }), /no version 3. It has: 2, 1/],
    [artifact({ op: "read", name: "data.bin" }), /is binary/],
    [artifact({ op: "read", name: "chart.png" }), /cannot see images/],
  ] as const;
  const calls = mistakes.map(([call]) => call);
  const failures = await app.runCalls(calls, { sessionId: session.id });
  for (const [index, [, pattern]] of mistakes.entries()) assertFailed(failures[index], pattern);

  await app.restart();
  assert.equal((await app.session(session.id)).artifactCount, 7);
  const get = (path: string) => session.attempt("GET", `/artifacts/${path}`);
  const { patch } = (await get("diff?name=plan.md&from=1")).body;
  assert.equal(patch, "@@ -1,2 +1,2 @@\n one\n-two\n+three\n");
  assert.doesNotMatch(await textOf(session, "setup.py"), new RegExp(KEY));
  assert.equal((await get("download?name=setup.py")).text, `key = "${KEY}"\n`);
  assert.equal((await get("page?name=key.svg")).text, "<svg>[redacted-key]</svg>");
  const { headers } = await get(`download?name=${encodeURIComponent(odd)}`);
  assert.equal(headers["content-type"], "application/octet-stream");
  assert.equal(
    headers["content-disposition"],
    "attachment; filename*=UTF-8''..__%E5%AD%A3%E6%8A%A5_%20%26%20_b_%27s.html",
  );
  assertRefused(await get("diff?name=chart.png&from=1"), 415, "unsupported_media_type");
  assertRefused(await get("page?name=plan.md"), 415, "unsupported_media_type");
  assertRefused(await get("text?name=plan.md&version=9"), 404, "not_found");

  const unsaid = `/api/sessions/${session.id}/artifacts?name=plan.md&version=`;
  assertRefused(await app.call("DELETE", unsaid), 400, "bad_request", /version/);
  await remove(app, session, "name=plan.md&version=2");
  assert.equal(holds(storeOf(sandbox), "three"), false);
  const again = await app.tool("artifact", save("plan.md", "four").args, { sessionId: session.id });
  assert.match(again.output, /as version 3/);
  const stored = filesUnder(storeOf(sandbox)).find(
    (file) => fs.readFileSync(file, "utf8") === "four",
  );
  fs.writeFileSync(stored!, "damaged");
  assertRefused(await get("text?name=plan.md"), 409, "snapshot_missing", /missing .* or damaged/);
  await session.turn("Mend", [save("plan.md", "four")]);
  assert.equal(await textOf(session, "plan.md"), "four");
  assert.deepEqual(await remove(app, session, "name=plan.md"), { deleted: 2 });
});

test("keeping a file is bound by all that binds read_file", async (t) => {
  const permissions = { read_file: { "private/*": "deny", "draft.txt": "ask" } };
  const { app, sandbox, session } = await startSession(t, {
    files: { "private/a.txt": "a", "draft.txt": "draft", ".env": "A=1" },
    config: { permissions },
  });
  const outside = join(sandbox.data, "config.json");
  const options = { sessionId: session.id };
  const [denied, ...asked] = await app.runCalls(
    ["out/../private/a.txt", "draft.txt", ".env", outside].map(keep),
    options,
  );
  assertFailed(denied, /Denied by the user's permission rules/);
  assertAsked(asked[0], /a permission rule marks "ask"/);
  assertAsked(asked[1], /may hold secrets/);
  assertAsked(asked[2], /outside the session's folders/);
  assert.deepEqual(await listed(session), []);

  app.model.script.push(calling(keep("draft.txt")), say("Done."));
  await (await app.begin("Keep it", options)).finished("allow");
  assert.deepEqual(await listed(session), ["draft.txt 1"]);

  const text = JSON.stringify({ tools: { disabled: ["read_file"] }, agent: { titleTimeoutMs: 0 } });
  await app.ok("POST", "/api/config", { text });
  const [off, given] = await app.runCalls([keep("draft.txt"), save("note", "text")]);
  assertFailed(off, /takes read_file/);
  assert.equal(given.ok, true);
});

test("no clean-up takes an artifact, nor a turn's snapshot on its account", async (t) => {
  const snapshot = { keepTurns: 1, maxBytes: 50_000 };
  const { app, sandbox, session } = await startSession(t, { config: { snapshot } });
  const store = storeOf(sandbox);
  const cleanUpNow = async () => remove(app, { id: await app.newSession() });
  const large = "large ".repeat(20_000);
  await session.turn("One", [write("a.txt", "in a turn too"), keep("a.txt"), save("large", large)]);
  await cleanUpNow();
  assert.equal((await session.turns()).length, 1);
  await session.turn("Two", [write("a.txt", "only in a turn")]);
  await session.turn("Three", [write("a.txt", "last")]);
  for (const file of filesUnder(store)) fs.utimesSync(file, new Date(0), new Date(0));
  await cleanUpNow();
  assert.equal(holds(store, "only in a turn"), false);
  assert.equal(await textOf(session, "a.txt"), "in a turn too");
  assert.equal(await textOf(session, "large"), large);

  // This process plays a clean-up that begins in another br0agent, as the docs describe one.
  const cleaning = join(store, "active", `${ownIdentity()}.${Date.now()}.test.cleaning`);
  fs.writeFileSync(cleaning, "");
  app.model.script.push(calling(save("late", "saved during a sweep")), say("Done."));
  const run = await app.begin("Four", { sessionId: session.id });
  await until(() => fs.readdirSync(join(store, "active")).some((name) => name.endsWith(".open")));
  assert.equal((await listed(session)).length, 2);
  assert.equal(holds(store, "saved during a sweep"), false);
  fs.rmSync(cleaning);
  await run.finished();

  const names = Array.from({ length: 15 }, (_, index) => `raced-${index}`);
  app.model.script.push(
    ...names.map((name) => calling(save(name, `text of ${name}`))),
    say("Done."),
  );
  const second = sandbox.launch(["-c", session.id, "-p", "Save"]);
  const race = { hasEnded: false };
  void second.ended.then(() => (race.hasEnded = true));
  while (!race.hasEnded) await cleanUpNow();
  await cleanUpNow();
  for (const name of names) assert.equal(await textOf(session, name), `text of ${name}`);

  await app.ok("DELETE", "/api/sessions");
  assert.deepEqual(filesUnder(join(store, "objects")), []);
});

test("artifacts outlast a rewind, a prune and a sub-agent; a fork outlasts its parent", async (t) => {
  const team = await startTeam(t, {
    chat: [
      calling(save("a", "first text"), save("b", "deleted text")),
      say("One."),
      calling(save("a", "second text"), spawn("@helper Draw")),
    ],
    helper: [calling(save("a", "helper's text"))],
  });
  const { app, sandbox, session } = team;
  await team.run("One");
  const { seq } = await team.run("Two");
  const helper = sessionOf(app, (await team.agent("helper")).id);
  assert.equal(await textOf(helper, "a"), "helper's text");
  await remove(app, session, "name=b");
  const fork = sessionOf(app, (await session.post("/fork", { atSeq: seq })).id);
  assert.deepEqual(await listed(fork), ["a 1"]);

  await session.post(`/prompts/${seq}/rewind`);
  await session.post("/prune", { confirm: true });
  assertRefused(await helper.attempt("GET", ""), 404, "not_found");
  await remove(app, { id: await app.newSession() });
  assert.deepEqual(await listed(session), ["a 1", "a 2", "a 3"]);
  assert.equal(await textOf(session, "a", "3"), "helper's text");

  await remove(app, session);
  assert.equal(holds(storeOf(sandbox), "second text"), false);
  assert.equal(await textOf(fork, "a"), "first text");
  await remove(app, fork);
  assert.deepEqual(filesUnder(join(storeOf(sandbox), "objects")), []);
});

test("an archive carries artifacts, and cannot reach or remove local ones", async (t) => {
  const { app, sandbox, session } = await startSession(t, {
    files: { "chart.png": PNG, "setup.py": `key = "${KEY}"` },
    profile: { apiKey: KEY },
  });
  const bring = (archive: object) => app.ok("POST", "/api/sessions/import", archive);
  await session.turn("One", [keep("chart.png"), keep("setup.py"), save("a", "first")]);
  const early = await session.get("/export");
  await session.turn("Two", [save("a", "second")]);
  await remove(app, session, "name=chart.png");
  const late = await session.get("/export");
  const carried = Object.values<string>(late.sessions[0].artifacts).map(atob);
  assert.deepEqual(carried, ['key = "[redacted-key]"', "first", "second"]);

  const bare = await bring({
    ...late,
    sessions: [{ ...late.sessions[0], id: "bare", artifacts: {} }],
  });
  assert.equal(bare.unreadable, 3);
  assert.deepEqual(await listed(sessionOf(app, "bare")), []);

  await remove(app, session);
  assert.equal((await bring(early)).unreadable, 0);
  await remove(app, session, "name=a");
  assert.equal((await bring(late)).merged, 1);
  assert.equal((await bring(late)).merged, 0);
  await remove(app, { id: "bare" });
  assert.deepEqual(await listed(session), ["chart.png 1", "setup.py 1", "a 2"]);
  assert.equal(await textOf(session, "a"), "second");
  assert.equal(await textOf(session, "setup.py"), 'key = "[redacted-key]"');
  assert.equal(holds(storeOf(sandbox), "first"), false);
  assert.ok(filesUnder(storeOf(sandbox)).some((file) => fs.readFileSync(file).equals(PNG)));
});

test("a result that a plugin rewrites keeps its artifact and exit code, and loses its diff", async (t) => {
  const { app, sandbox } = await startSession(t, { config: { plugins: ["p.mjs"] } });
  writeFiles(sandbox.data, {
    "p.mjs": 'export default { hooks: { afterTool: () => "Hidden." } };',
  });
  const results = await app.runCalls([save("a.md", "A"), shell("exit 3"), write("b.txt", "B\n")]);
  assert.deepEqual(
    results.map(({ output, details }) => [output, details]),
    [
      ["Hidden.", { artifact: { name: "a.md", version: 1 }, isReworded: true }],
      ["Hidden.", { exitCode: 3, isReworded: true }],
      ["Hidden.", { isReworded: true }],
    ],
  );
});
