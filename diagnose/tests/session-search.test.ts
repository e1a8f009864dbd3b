import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { filterOf, mayHold, probesOfAll } from "../../src/sessions/search/filter.ts";
import { fold, unfoldSpan } from "../../src/sessions/search/folding.ts";
import { assertFailed, assertRefused } from "../harness/app.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { calling, spawn, startTeam } from "../harness/team.ts";
import { gate, SEED, test } from "../harness/test.ts";
import { holds, sessionOf, startSession } from "../harness/undo.ts";
import { read, say } from "../model/replies.ts";

const KEY = "Made-Up-Key-0123456789";
const TOKEN = `ghp_${"aB3".repeat(12)}`;

const line = (seq, record) => `${JSON.stringify({ seq, at: Date.UTC(2025, 2, 4), ...record })}\n`;
const answer = (text) => ({ type: "token", round: 1, text });

/** As another process would write it. A string is an answer. */
function writeLog(app, id: string, messages: (string | object)[], header = {}) {
  const { project, data } = app.sandbox;
  const place = { folders: [project], primary: project, mode: "work", modelKey: "m" };
  const records = messages.map((one) => (typeof one === "string" ? answer(one) : one));
  const lines = [{ type: "session", version: 1, ...place, ...header }, ...records].map(
    (record, seq) => line(seq, record),
  );
  writeFiles(join(data, "sessions", id), { "messages.jsonl": lines.join("") });
}

function searcherOf(app) {
  const hits = async (q: string, rest = {}) =>
    (await app.ok("GET", `/api/search?${new URLSearchParams({ q, ...rest }).toString()}`)).hits;
  return {
    hits,
    places: async (q, rest?) => (await hits(q, rest)).map((hit) => `${hit.sessionId} ${hit.seq}`),
    snippets: async (q) => (await hits(q)).map(({ snippet }) => snippet),
    marked: async (q) =>
      (await hits(q)).flatMap(({ snippet, marks }) =>
        marks.map(({ start, end }) => snippet.slice(start, end)),
      ),
  };
}

test("words and parts of words are found in any script, marked, and ranked", async (t) => {
  const { app } = await startSession(t, { profile: { apiKey: KEY } });
  const { hits, places, marked, snippets } = searcherOf(app);
  const result = { type: "tool_result", round: 1, id: "1", name: "screenshot", ok: true };
  const media = [{ mediaType: "image/png", base64: "iVBORw0KGgo" }];
  writeLog(app, "scripts", [
    "请修复购物车的总价",
    "Die Straße, ΟΔΟΣ, İstanbul, Привет, ＦＵＬＬ, ｶﾞｲﾄﾞ, 👩‍💻",
    `${"ﬃ ß e\u0301 😀 ".repeat(300)}cafe\u0301 ${"한국어".normalize("NFD")}`,
    'a.*b (x[ "q" C:\\dir 100% NOT -v\nnext',
    { ...result, media, output: "\u001b[31mred\u001b[0mder data:image/png;base64,R0lGODlh" },
    `Deploy by ${KEY} or ${TOKEN}`,
  ]);
  const cases = {
    购物: ["购物"],
    价: ["价"],
    STRASSE: ["Straße"],
    οδός: ["ΟΔΟΣ"],
    istanbul: ["İstanbul"],
    РИВ: ["рив"],
    full: ["ＦＵＬＬ"],
    ガイド: ["ｶﾞｲﾄﾞ"],
    "👩‍💻": ["👩‍💻"],
    CAFÉ: ["cafe\u0301"],
    국어: ["국어".normalize("NFD")],
    "总价 修复": ["修复", "总价"],
    "-v  next": ["-v next"],
    redder: ["redder"],
    ...Object.fromEntries([".*", "(x[", '"q"', "C:\\dir", "0%", "NOT"].map((q) => [q, [q]])),
  };
  for (const [query, marks] of Object.entries(cases)) assert.deepEqual(await marked(query), marks);
  for (const query of [
    "",
    " \u200b",
    "\0",
    "a.b",
    "购物 Straße",
    "iVBOR",
    "R0lG",
    "31m",
    "made-up",
    "aB3aB3",
  ]) {
    assert.deepEqual(await hits(query), [], query);
  }
  assert.deepEqual(await snippets("deploy"), ["Deploy by [redacted-key] or [redacted-key]"]);
  assert.ok(!holds(app.sessionFile("scripts", "search"), KEY.toLowerCase()));

  const prompt = { type: "prompt", mode: "work", modelKey: "m", text: "The cart total" };
  writeLog(app, "old", [{ ...prompt, at: 1 }, "total of carts", "total of a cart", "cart total"]);
  writeLog(app, "new", ["cart total"], { at: Date.now() });
  assert.deepEqual(await places("cart total"), ["old 1", "new 1", "old 4", "old 3", "old 2"]);
  assert.deepEqual(await places("cart total", { sessionId: "new" }), ["new 1"]);
  for (let number = 0; number < 60; number++) {
    writeLog(app, `many${number}`, Array(4).fill("total in my cart"), { at: Date.now() + 1000 });
  }
  const crowded = await app.ok("GET", "/api/search?q=cart+total&limit=2");
  assert.deepEqual([crowded.hits[0].title, crowded.hasMore], ["The cart total", true]);
  assertRefused(await app.call("GET", `/api/search?q=${"a".repeat(1001)}`), 400, "bad_request");
  assertRefused(await app.call("GET", "/api/search?q=a&sessionId=.."), 404, "not_found");
});

test("a filter rules out no part of its text, and a match maps back to its characters", () => {
  const parts = fc.array(fc.string({ unit: "grapheme", maxLength: 80 }), { minLength: 2 });
  const property = fc.property(parts, (texts) => {
    const filter = filterOf(Buffer.from(texts.join("")));
    assert.ok(mayHold(filter, probesOfAll(texts)));
    const text = `${texts.join("")} Größe ${texts[0]}`;
    const start = fold(text).indexOf("grosse");
    const span = unfoldSpan(text, { start, end: start + "grosse".length });
    assert.equal(text.slice(span.start, span.end), "Größe");
  });
  fc.assert(property, { seed: SEED });
});

test("only what the transcript shows is found, and a prune or a delete leaves no text", async (t) => {
  const { app, sandbox, session } = await startSession(t);
  const { hits, snippets } = searcherOf(app);
  const last = gate();
  app.model.script.push({ text: "Done.", pause: last.opened }, say("Done."));
  const run = await app.begin("Keep walrus", { sessionId: session.id });
  const queue = async (message) =>
    (await app.ok("POST", "/api/chat", { sessionId: session.id, message })).seq;
  const [withdrawn, edited] = [await queue("yak withdrawn"), await queue("yak before")];
  assert.equal((await hits("yak")).length, 2);
  await session.attempt("DELETE", `/queue/${withdrawn}`);
  await session.attempt("PATCH", `/queue/${edited}`, { message: "yak afterwards" });
  last.open();
  await run.stream.next("done", ({ promptSeq }) => promptSeq === edited);
  assert.deepEqual(
    (await hits("yak")).map(({ seq, snippet }) => [seq, snippet]),
    [[edited, "yak afterwards"]],
  );

  await session.post(`/prompts/${edited}/rewind`);
  assert.deepEqual(await snippets("yak"), []);
  await session.post("/redo");
  assert.deepEqual(await snippets("yak"), ["yak afterwards"]);
  await session.post(`/prompts/${edited}/rewind`);
  await session.post("/prune", { confirm: true });
  assert.ok(!holds(sandbox.data, "yak before"));
  assert.deepEqual([await snippets("yak"), await snippets("walrus")], [[], ["Keep walrus"]]);

  const archive = await session.get("/export");
  assert.ok(holds(sandbox.data, "keep walrus"));
  await app.ok("DELETE", `/api/sessions/${session.id}`);
  assert.ok(!holds(sandbox.data, "walrus"));
  assert.deepEqual(await snippets("walrus"), []);
  await app.ok("POST", "/api/sessions/import", archive);
  assert.deepEqual(await snippets("walrus"), ["Keep walrus"]);
});

test("an index follows another process's writes, and mends itself", async (t) => {
  const { app } = await startSession(t);
  const { places } = searcherOf(app);
  const [log, index] = ["messages.jsonl", "search/index"].map((name) => app.sessionFile("a", name));
  writeLog(app, "a", ["first otter"]);
  writeLog(app, "newer", ["otter"], { version: 2 });
  assert.deepEqual(await places("otter"), ["a 1"]);
  const sound = fs.readFileSync(index!, "latin1");
  assert.match(sound, /^br0agent-search 1 /);
  if (process.platform !== "win32") assert.equal(fs.statSync(index!).mode & 0o777, 0o600);

  const damages = [
    sound.replace(/otter$/, "ottex"),
    sound.replace('"logBytes"', '"logBites"'),
    sound.replace("search 1", "search 0"),
    sound.slice(0, -3),
    undefined,
  ];
  for (const damaged of damages) {
    if (damaged) fs.writeFileSync(index!, damaged, "latin1");
    else fs.rmSync(index!);
    assert.deepEqual(await places("otter"), ["a 1"]);
    assert.equal(fs.readFileSync(index!, "latin1"), sound);
  }

  const next = line(2, answer(`second otter ${"and more ".repeat(40_000)}`));
  fs.appendFileSync(log!, `not a record\n${next.slice(0, 70)}`);
  assert.deepEqual(await places("otter"), ["a 1"]);
  fs.appendFileSync(log!, next.slice(70));
  assert.deepEqual(await places("otter"), ["a 2", "a 1"]);
  const { ino } = fs.statSync(index!);
  fs.appendFileSync(log!, line(3, answer("third otter")));
  await app.restart();
  assert.deepEqual(await places("otter"), ["a 3", "a 2", "a 1"]);
  assert.equal(fs.statSync(index!).ino, ino);

  writeLog(app, "a", ["beaver ".repeat(60_000)]);
  assert.deepEqual([await places("otter"), await places("beaver")], [[], ["a 1"]]);
  fs.rmSync(app.sessionFile("a", ""), { recursive: true });
  writeLog(app, "unwritable", ["beaver"]);
  fs.writeFileSync(app.sessionFile("unwritable", "search"), "");
  assert.deepEqual(await places("beaver"), ["unwritable 1"]);
});

test("a sub-agent's messages are found until its turn is taken back", async (t) => {
  const team = await startTeam(t, {
    chat: [calling(spawn("@scout Look"))],
    scout: [{ text: "I saw a heron", calls: [read("none")] }],
  });
  const { app, session } = team;
  const { hits } = searcherOf(app);
  const { seq } = await team.run();
  const sessionId = (await team.agent("scout")).id;
  const [hit] = await hits("heron", { sessionId });
  assert.deepEqual([hit.sessionId, hit.chatId], [sessionId, session.id]);
  assert.match(hit.title, /^Do the job › /);
  await session.post(`/prompts/${seq}/rewind`);
  assert.deepEqual(await hits("heron"), []);
});

test("the tool searches and reads the sessions of its own folders, and no others", async (t) => {
  const { app, sandbox, session } = await startSession(t, {
    files: { "sub/a": "" },
    config: { personalData: { email: true } },
  });
  const long = `${"filler ".repeat(3000)}ibis ${"x ".repeat(110)}somebody@example.com ${"y ".repeat(9000)}`;
  writeLog(app, "shared", ["Before it", long, "After it"], {
    folders: [sandbox.home, sandbox.project],
  });
  writeLog(app, "foreign", ["ibis"], { folders: [sandbox.home] });
  writeLog(app, "unconfirmed", ["ibis"], { needsConfirmation: true });
  await sessionOf(app, await app.newSession()).turn("The ibis nests in May");
  const use = async (args) => {
    const call = { name: "use_tool", args: { name: "session_search", arguments: args } };
    return (await session.turn("Recall", [call])).results[0];
  };

  await use({ query: "ibis" });
  const call = { name: "session_search", args: { query: "IBIS" } };
  const [{ output }] = (await session.turn("What of the ibis?", [call])).results;
  assert.match(output, /seq=1 prompt, \d{4}-\d\d-\d\d, in "The ibis nests in May"\n {2}The ibis/);
  assert.equal(output.match(/^sessionId=/gm).length, 3);
  assert.doesNotMatch(output, /foreign|unconfirmed|What of/);
  const [, offset] = /sessionId=shared offset=(\d+) seq=2 answer, 2025-03-04/.exec(output)!;
  const page = await use({ sessionId: "shared", seq: 2, offset });
  assert.match(page.output, /ibis [x ]+\[redacted-personal\][^]*goes on at offset=\d+/);
  assert.match(
    (await use({ sessionId: "shared", seq: 2 })).output,
    /Before it[^]*filler[^]*After it/,
  );
  assert.match((await use({ query: "somebody" })).output, /^No message/);
  assert.match((await use({ query: "ibis", sessionId: "foreign" })).output, /^No message/);
  assertFailed(await use({ sessionId: "foreign", seq: 1 }), /no such message/);
  assertFailed(await use({ sessionId: "../sessions/shared", seq: 1 }), /no such message/);
  assertFailed(await use({}), /Give a "query"/);

  app.model.script.push({ calls: [call] }, say("In May."));
  assert.equal((await sandbox.run(["-p", "When?"])).stdout, "In May.\n");
  assert.match(JSON.stringify(app.model.requests.at(-1)!.body), /nests in May/);
});
