// Each row of docs/limits.md, at its limit and just past it.
import assert from "node:assert/strict";
import fc from "fast-check";
import { readFrames } from "../../src/integrations/lsp/framing.ts";
import { checkSyntax } from "../../src/integrations/lsp/syntax.ts";
import { Shelf } from "../../src/knowledge/skills/shelf.ts";
import { expandBraces, globToRegExp } from "../../src/platform/glob.ts";
import { IgnoreRules } from "../../src/platform/ignore-rules.ts";
import { RpcPeer, splitFrames } from "../../src/platform/json-rpc.ts";
import { SseParser } from "../../src/platform/sse.ts";
import { excessIn } from "../../src/platform/json-extent.ts";
import { parseJsonc } from "../../src/protocol/jsonc.ts";
import { readArguments } from "../../src/tools/arguments.ts";
import { HunkFinder } from "../../src/tools/patch/hunks.ts";
import { parsePatch } from "../../src/tools/patch/parse.ts";
import { rulesToAllow, verdictFor } from "../../src/tools/permissions.ts";
import { findAll, parseHtml } from "../../src/tools/web/html-tree.ts";
import { htmlToMarkdown } from "../../src/tools/web/markdown.ts";
import { assertFailed, assertRefused, startApp } from "../harness/app.ts";
import { NEEDS_BROWSER } from "../harness/browser.ts";
import { skillFile } from "../harness/knowledge.ts";
import { toHtml } from "../harness/markdown-html.ts";
import { openMarkdownPage } from "../harness/markdown-page.ts";
import { Sandbox } from "../harness/sandbox.ts";
import { test } from "../harness/test.ts";
import { startSession } from "../harness/undo.ts";
import { cases, nested, PATIENT } from "./fuzz-inputs.ts";

const objectOfDepth = (depth: number) => `{"a":${nested(depth - 1)}}`;
const countOf = (part: string, text: string) => text.split(part).length - 1;
const range = (count: number) => [...Array(count).keys()];

test("an event of a stream may be 64 MB, whether or not its line ever ends", () => {
  const lengths: number[] = [];
  const parser = () => new SseParser((data) => lengths.push(data.length));
  const line = Buffer.alloc("data: ".length + 64_000_000, "data: a");
  for (const rest of ["a", "\ndata:\n"]) {
    const reader = parser();
    reader.push(line);
    assert.throws(() => reader.push(Buffer.from(rest)), /an event of over 64 MB/);
  }
  parser().push(Buffer.concat([line, Buffer.from("\n\n")]));
  assert.deepEqual(lengths, [64_000_000]);
});

test("a JSON-RPC message may be 64 MB and 500 deep, and the next is still read", async () => {
  const heard: unknown[] = [];
  const onTooLarge = () => heard.push("too large");
  const read = splitFrames("\n", (text) => heard.push(text.length), { onTooLarge });
  const most = Buffer.alloc(64_000_000, "a");
  for (const rest of ["\n", "a\nbc\n"]) [most, Buffer.from(rest)].forEach((bytes) => read(bytes));
  assert.deepEqual(heard, [64_000_000, "too large", 2]);

  const peer = new RpcPeer({ send() {} });
  const [first, second] = [peer.request("a"), peer.request("b")];
  peer.receive(`{"id":1,"result":${nested(499)}}`);
  peer.receive(`{"id":2,"result":${nested(500)}}`);
  await assert.rejects(second, /nested too deeply/);
  assert.equal(JSON.stringify(await first), nested(499));

  const announce = (size) => readFrames(() => {})(Buffer.from(`Content-Length: ${size}\r\n\r\n`));
  announce(64_000_000);
  assert.throws(() => announce(64_000_001), /too large/);
});

test("lenient JSON and a call's arguments may be 8 MB and 200 deep", () => {
  for (const comment of ["", "/**/"]) {
    assert.equal(JSON.stringify(parseJsonc(comment + nested(200, "1"))), nested(200, "1"));
    assert.throws(() => parseJsonc(comment + nested(201)), /nested too deeply/);
  }
  const problemOf = (text: string) => readArguments(text, false).problem ?? "none";
  const ofLength = (length: number) => `${'{"a":"'.padEnd(length - 2, "a")}"}`;
  assert.equal(problemOf(ofLength(8_000_000)), "none");
  assert.match(problemOf(ofLength(8_000_001)), /over 8 MB/);
  assert.match(problemOf(objectOfDepth(201)), /nested too deeply/);
  assert.equal(problemOf(JSON.stringify(objectOfDepth(200))), "none");
  assert.match(problemOf(JSON.stringify(objectOfDepth(201))), /must be a JSON object/);
});

test("a call's arguments may hold 100,000 values, where a raw line break is one", () => {
  const problemOf = (text: string) => readArguments(text, false).problem ?? "none";
  const zeros = (count: number) => `{"a":[${"0,".repeat(count - 3)}0]}`;
  const breaks = (count: number) => `{"a":"${"\n".repeat(count - 2)}"}`;
  for (const make of [zeros, breaks]) {
    assert.equal(problemOf(make(100_000)), "none");
    assert.match(problemOf(make(100_001)), /over 100000 values/);
  }
  assert.match(problemOf(JSON.stringify(zeros(100_002))), /must be a JSON object/);
  assert.equal(problemOf(JSON.stringify({ a: ",\n".repeat(200_000) })), "none");
  assert.match(problemOf('{"a":"b\\\nc"}'), /not valid JSON/, "a backslash gained an n");
});

test("a fault is looked for in edited JSON of up to 1 MB", async () => {
  const faultsIn = (length) => checkSyntax({ file: "a.json", after: "{".padEnd(length) }, {});
  assert.deepEqual([(await faultsIn(1_000_000)).length, await faultsIn(1_000_001)], [1, []]);
});

test("a body may be 8 MB and 1,000 deep, a name 10,000 characters, and a settings file 1 MB", async (t) => {
  const { app } = await startSession(t);
  const post = (body: string) => app.call("POST", "/api/agents/restore", body);
  assert.equal((await post("{}".padEnd(8 * 2 ** 20))).status, 200);
  assertRefused(await post("{}".padEnd(8 * 2 ** 20 + 1)), 413, "too_large", /over 8 MB/);
  assert.equal((await post(objectOfDepth(1000))).status, 200);
  assert.equal((await post(JSON.stringify({ a: `\\"${nested(2000)}` }))).status, 200);
  assertRefused(await post(objectOfDepth(1001)), 413, "too_large", /nested over 1,000 deep/);

  const create = (length) => app.call("POST", "/api/workspaces", { name: "a".repeat(length) });
  assert.equal((await create(10_000)).status, 200);
  assertRefused(await create(10_001), 400, "bad_request", /"name" is too long/);

  const save = (text: string) => app.call("POST", "/api/config", { text });
  assert.equal((await save("{}".padEnd(1_000_000))).status, 200);
  assertRefused(await save("{}".padEnd(1_000_001)), 400, "bad_config", /config.json is over 1 MB/);
  const deep = `{"port": "x", "a": ${nested(20_000)}}`;
  assertRefused(await save(deep), 400, "bad_config", /line 1: the values are nested too deeply/);
});

test(
  "an archive may be 256 MB, 1,000 deep and of 20 million values",
  async (t) => {
    const { app, session } = await startSession(t);
    await session.turn("One", [{ name: "list_dir", args: { path: "." } }]);
    const archive = JSON.stringify(await session.get("/export")).replace(session.id, "copy");
    const post = (body: string | Buffer) => app.call("POST", "/api/sessions/import", body);
    // A call's arguments lie inside five levels of the archive's own.
    const ofDepth = (depth: number) => archive.replace('{"path":"."}', objectOfDepth(depth - 5));
    assertRefused(await post(ofDepth(1001)), 413, "too_large", /nested over 1,000 deep/);
    app.sandbox.write({ "deep.json": ofDepth(1001) });
    assert.match((await app.sandbox.run(["import", "deep.json"])).stderr, /nested over 1,000 deep/);
    assert.equal((await post(ofDepth(1000))).body.imported, 1);
    app.model.script.push({ text: "Done." });
    assert.equal((await app.chat("Go on", { sessionId: "copy", modelId: "m" })).reason, "normal");

    // All of it is one string, which is the least work for both sides.
    const padded = Buffer.alloc(256 * 2 ** 20 + 1, "a");
    padded.write(`${archive.slice(0, -1)},"padding":"`);
    padded.write('"} ', padded.length - 3);
    assert.equal((await post(padded.subarray(0, -1))).status, 200);
    assertRefused(await post(padded), 413, "too_large", /over 256 MB/);

    const zeros = (count: number) => `[${"0,".repeat(count - 1)}0]`;
    assert.equal(excessIn(zeros(20_000_000), 1), undefined);
    assertRefused(await post(zeros(20_000_001)), 413, "too_large", /over 20,000,000 values/);
  },
  PATIENT,
);

test("a patch may have 100,000 lines, and name 1,000 files with 10,000 steps", () => {
  const deleting = (count) => range(count).map((index) => `*** Delete File: ${index}\n`);
  assert.equal(parsePatch(deleting(1000).join("")).length, 1000);
  assert.throws(() => parsePatch(deleting(1001).join("")), /may name 1000 files/);

  const ofLines = (count: number) => parsePatch(`*** Add File: a\n${"+\n".repeat(count - 1)}`);
  assert.equal(ofLines(100_000)[0]!.hunks[0]!.lines.length, 99_999);
  assert.throws(() => ofLines(100_001), /may have 100,000 lines/);

  const ofSteps = (count: number) =>
    parsePatch(`*** Update File: a\n*** Move to: ${"b/".repeat(count - 2)}c`);
  assert.equal(ofSteps(10_000).length, 1);
  assert.throws(() => ofSteps(10_001), /may have 10,000 steps/);
});

test("a patched file may have a million lines, and take 10 million comparisons", () => {
  const ofLines = (count: number) => new HunkFinder("a", "\n".repeat(count));
  ofLines(1_000_000);
  assert.throws(() => ofLines(1_000_001), /has over 1,000,000 lines/);

  // A hunk with no line number is looked for at each of the 50,000 lines.
  const finder = new HunkFinder("a", "\n".repeat(49_800) + range(200).join("\n"));
  const place = (line: number) => finder.replacementsFor({ lines: [`-${line}`], anchors: [] });
  for (const line of range(199)) assert.equal(place(line)[0]!.oldText, `${line}\n`);
  assert.throws(() => place(199), /take too long to place/);
});

test("long lines, and the search for a block's end, count as comparisons", () => {
  const refuses = (text: string, lines: string[], anchors: string[] = []) =>
    assert.throws(
      () => new HunkFinder("a", text).replacementsFor({ lines, anchors }),
      /take too long to place/,
    );
  const long = "a".repeat(1000);
  refuses(`${long}\n`.repeat(2000), [...range(1000).map(() => ` ${long}`), "-b"]);
  const stairs = range(200).map((depth) => `${" ".repeat(depth)}a\n`);
  refuses(stairs.join("") + "\n".repeat(100_000), ["-b"], ["a"]);
});

test("a patch of 1,000 files in one new folder is applied, and a path may have 4,096 characters", async (t) => {
  const { app, sandbox } = await startSession(t);
  const patch = range(1000).map((index) => `*** Add File: new/${index}\n+${index}\n`);
  assert.equal((await app.tool("apply_patch", { patch: patch.join("") })).ok, true);
  assert.equal(sandbox.read("new/999"), "999\n");

  const read = (length: number) => app.tool("read_file", { path: "new/7".padStart(length, "./") });
  assert.match((await read(4095)).output, /\|7/);
  assertFailed(await read(4097), /cannot have over 4096 characters/);
});

test("a glob may have 1,000 characters and 1,000 choices", async (t) => {
  const digit = `{${range(10).join()}}`;
  assert.equal(expandBraces(digit.repeat(3)).length, 1000);
  assert.throws(
    () => expandBraces(`{${digit.repeat(3).replace(/,/, ",a,")}}`),
    /over 1000 choices/,
  );
  const { app } = await startSession(t, { files: { a: "" } });
  assert.equal((await app.tool("find_files", { pattern: "*".repeat(1000) })).output, "a");
  assertFailed(
    await app.tool("find_files", { pattern: "*".repeat(1001) }),
    /^The glob has over 1000 characters/,
  );
});

test("a glob's shortcut through its stars finds all that trying every way does", () => {
  const textOf = (...units: string[]) =>
    fc.string({ unit: fc.constantFrom(...units), maxLength: 5 });
  const name = textOf("a", "b", "?", "*").map((text) => text.replace(/\*+/g, "*") || "**");
  const globs = fc.array(name, { minLength: 1, maxLength: 5 });
  const paths = fc.array(textOf("a", "b").filter(Boolean), { minLength: 1, maxLength: 6 });
  const property = fc.property(globs, fc.array(paths, { minLength: 10 }), (names, all) => {
    const plain = names.map((one) =>
      one === "**" ? "(.*/)?" : `${one.replaceAll("?", "[^/]").replaceAll("*", "[^/]*")}/`,
    );
    const everyWay = new RegExp(`^${plain.join("")}end$`);
    const pattern = globToRegExp(`${names.join("/")}/end`);
    for (const path of all.map((parts) => `${parts.join("/")}/end`)) {
      assert.equal(pattern.test(path), everyWay.test(path), path);
    }
  });
  fc.assert(property, cases(3));
});

test("of an ignore file, 10,000 lines in its first 1 MB count, with 1,000 characters each and 30,000 wildcards in all", (t) => {
  const sandbox = new Sandbox(t);
  function ignoresWith(text: string) {
    sandbox.write({ ".gitignore": text });
    const rules = IgnoreRules.above(sandbox.project, sandbox.project).enter(sandbox.project);
    return rules.ignores(sandbox.path("a"), false);
  }
  const texts = (extra: number) => [
    `${"\n".repeat(9999 + extra)}a`,
    `${"#".repeat(999_998 + extra)}\na`,
    `${"*".repeat(999 + extra)}a`,
    `${"b???\n".repeat(9000)}${`b${"?".repeat(600)}\n`.repeat(5)}${"*".repeat(extra)}a`,
  ];
  assert.deepEqual(texts(0).map(ignoresWith), [true, true, true, true]);
  assert.deepEqual(texts(1).map(ignoresWith), [false, false, false, false]);
  assert.equal(ignoresWith(`${"#".repeat(999_998)}\nab`), false, "half a rule was used");
});

test("a shell line is offered rules for up to 100 commands", () => {
  function offered(count: number) {
    const command = range(count).join(" && ");
    return rulesToAllow({ user: {} }, "run_command", { paths: [], command }, "ask")?.length;
  }
  assert.deepEqual([offered(100), offered(101)], [100, undefined]);
});

test("a shell line may have 131,072 characters", async (t) => {
  const config = { permissions: { run_command: { "rm *": "deny" } } };
  const app = await startApp(t, { config, profile: { contextLength: 1_000_000 } });
  const line = (length: number) => ";rm a".padStart(length, "a;");
  assertFailed(await app.tool("run_command", { command: line(131_072) }), /permission rules/);
  assertFailed(await app.tool("run_command", { command: line(131_073) }), /over 131,072 char/);
});

test("a line that is too long to split gets the strictest rule of its tool", () => {
  const subject = { paths: [], command: "ls ".padEnd(131_073, "a") };
  for (const verdict of ["allow", "ask", "deny"] as const) {
    const user = {
      run_command: { "rm *": verdict, "ls *": "allow" },
      grep: { "*": "deny" },
    } as const;
    assert.equal(verdictFor({ user }, "run_command", subject), verdict);
    assert.equal(verdictFor({ user: {}, project: user }, "pty", subject), verdict);
  }
  assert.equal(verdictFor({ user: {} }, "run_command", subject, "ask"), "ask");
  assert.equal(rulesToAllow({ user: {} }, "run_command", subject, "ask"), undefined);
});

test("a skill, with its front matter, may be 200 KB", (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write({
    ".agents/skills/a/SKILL.md": skillFile("a", "Fits").padEnd(200_000),
    ".agents/skills/b/SKILL.md": skillFile("b", "Does not").padEnd(200_001),
  });
  const shelf = new Shelf({ folders: [sandbox.project], primary: sandbox.project }, sandbox.data);
  assert.deepEqual(
    shelf.skills.map(({ name }) => name),
    ["a"],
  );
  assert.match(shelf.warnings.join(), /b.SKILL.md was skipped, because it is larger than 200/);
});

test("HTML nests 150 deep, and gains 20 MB of addresses and margins", () => {
  function depthOf(count: number) {
    let [element, depth] = [parseHtml(`${"<div>".repeat(count)}a`), 0];
    for (; element.children.at(-1) !== "a"; depth++) [element] = findAll(element, () => true);
    return depth;
  }
  assert.deepEqual([149, 150, 151].map(depthOf), [149, 150, 150]);

  // A link counts its base twice: once to see whether it is a link, and once to write it.
  const address = "http://site.invalid/".padEnd(1_000_000, "a");
  const page = htmlToMarkdown("<a href=/b>c</a> ".repeat(11), address);
  assert.equal(page, `${"[c](http://site.invalid/b) ".repeat(10)}c`);
});

test("Markdown nests 40 blocks and 20 spans deep, and a table has 64 columns", () => {
  const quotes = (count: number) => countOf("<blockquote>", toHtml(`${">".repeat(count)}a`));
  assert.deepEqual([38, 39, 40].map(quotes), [38, 39, 39]);
  const marks = (count: number) => "**".repeat(count);
  const spans = (count: number) => countOf("<strong>", toHtml(`${marks(count)}a${marks(count)}`));
  assert.deepEqual([19, 20, 21].map(spans), [19, 20, 20]);
  const tables = (count) =>
    countOf("<table>", toHtml(`${"|a".repeat(count)}\n${"|-".repeat(count)}`));
  assert.deepEqual([64, 65].map(tables), [1, 0]);
});

test(
  "Markdown of over 1 MB is shown as plain text",
  async (scope) => {
    const { page } = await openMarkdownPage(scope);
    const shown = await page.evaluate(() => {
      const view = window.newView();
      return [1_000_000, 1_000_001, 10].map((length) => {
        view.update("*a* ".padEnd(length, "b"));
        const { children, textContent } = view.element;
        return [[...children].map(({ tagName }) => tagName).join(), textContent.length];
      });
    });
    assert.deepEqual(shown, [
      ["P", 999_998],
      ["PRE", 1_000_001],
      ["P", 8],
    ]);
  },
  NEEDS_BROWSER,
);
