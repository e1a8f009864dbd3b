// The client's parts alone: seeded properties, and a server's life with short times.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import fc from "fast-check";
import { frame, readFrames } from "../../src/integrations/lsp/framing.ts";
import { newProblems } from "../../src/integrations/lsp/new-problems.ts";
import { ServerPool } from "../../src/integrations/lsp/pool.ts";
import { applyTextEdits } from "../../src/integrations/lsp/positions.ts";
import { checkWithServer } from "../../src/integrations/lsp/server-check.ts";
import { TIMES } from "../../src/integrations/lsp/timing.ts";
import { WatchedFiles } from "../../src/integrations/lsp/watched-files.ts";
import { encodeText } from "../../src/platform/text-encoding.ts";
import { ProjectFiles } from "../../src/tools/files/project-files.ts";
import { MOCK_SERVER, mockLog, mockStarts } from "../harness/language-servers.ts";
import { isRunning, Sandbox } from "../harness/sandbox.ts";
import { POSIX_ONLY, SEED, test, until } from "../harness/test.ts";

const RUNS = { seed: SEED, numRuns: 300 };
const NEVER = new AbortController().signal;
const text = fc.string({ unit: fc.constantFrom("a", " ", "é", "😀", "\n"), maxLength: 8 });

test("messages come through however the stream is cut, and past stray output", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });
  const noise = fc.constantFrom("", "Starting\n", "Content-Type: x\r\n", "log\r\n\r\n");
  const property = fc.property(fc.array(fc.tuple(noise, text)), sizes, (sent, cuts) => {
    const bytes = Buffer.from(sent.map(([stray, body]) => stray + frame({ body })).join(""));
    const received: string[] = [];
    const read = readFrames((json) => received.push(JSON.parse(json).body));
    for (let offset = 0, turn = 0; offset < bytes.length; turn++) {
      read(bytes.subarray(offset, (offset += cuts[turn % cuts.length]!)));
    }
    assert.deepEqual(
      received,
      sent.map(([, body]) => body),
    );
  });
  fc.assert(property, RUNS);
  const huge = Buffer.from("Content-Length: 99999999999\r\n\r\n");
  assert.throws(() => readFrames(() => {})(huge), /too large/);
});

function endOf(start: string) {
  const lines = start.split("\n");
  return { line: lines.length - 1, character: lines.at(-1)!.length };
}

test("text edits land in any order, encoding and line ending", () => {
  const encodings = fc.constantFrom("utf-8", "utf-8-bom", "utf-16le", "utf-16be");
  const pieces = fc.array(fc.tuple(text, text, text));
  const property = fc.property(pieces, encodings, fc.boolean(), (parts, encoding, isCrlf) => {
    let [before, after] = ["\n", "\n"];
    const edits = parts.map(([kept, removed, newText]) => {
      const start = endOf((before += `${kept}.`));
      after += `${kept}.${newText}`;
      return { range: { start, end: endOf((before += removed)) }, newText };
    });
    const stored = (plain: string) =>
      encodeText({ text: isCrlf ? plain.replaceAll("\n", "\r\n") : plain, encoding });
    assert.deepEqual(applyTextEdits(stored(before), edits.reverse()), stored(after));
  });
  fc.assert(property, RUNS);
  const whole = { range: { start: endOf(""), end: { line: 9, character: 9 } }, newText: "b" };
  assert.equal(String(applyTextEdits(Buffer.from("a\na"), [whole])), "b");
  assert.throws(() => applyTextEdits(Buffer.from("a"), [whole, whole]), /overlap/);
});

test("problems that only move are not new, however alike they are", () => {
  const lines = fc.array(fc.record({ isNew: fc.boolean(), kind: fc.constantFrom("a", "b") }));
  const diagnosed = (rows) => ({
    text: rows.map(({ id }) => id).join("\n"),
    diagnostics: rows.map(({ id, kind }, line) => ({
      range: { start: { line, character: 0 }, end: { line, character: 1 } },
      severity: 1,
      message: `${kind}, as on line ${line}`,
      original: id,
    })),
  });
  const property = fc.property(lines, (given) => {
    const rows = given.map((row, id) => ({ ...row, id }));
    const found = newProblems(diagnosed(rows.filter(({ isNew }) => !isNew)), diagnosed(rows));
    assert.deepEqual(
      found.map(({ original }) => original),
      rows.filter(({ isNew }) => isNew).map(({ id }) => id),
    );
  });
  fc.assert(property, RUNS);
});

test("the walk sees generated code that is ignored, and tells of each change once", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write({ ".gitignore": "made\n*.made.ts\nnode_modules\n.cache\n", "made/a.ts": "" });
  const watched = new WatchedFiles(sandbox.project, [".ts"]);
  const changes = async () =>
    (await watched.changes(new Set(), NEVER)).map(
      ({ uri, type }) => `${uri.split("/").at(-1)} ${type}`,
    );
  await changes();
  sandbox.write({
    "made/a.ts": "new",
    "b.made.ts": "",
    "node_modules/c.ts": "",
    ".cache/d.ts": "",
  });
  assert.deepEqual(await changes(), ["a.ts 2", "b.made.ts 1"]);
  watched.note(sandbox.path(".cache/d.ts"), true);
  await changes();
  assert.deepEqual(await changes(), []);
});

function poolOf(t, trait: string, times: Partial<typeof TIMES> = {}) {
  const sandbox = new Sandbox(t);
  const pool = new ServerPool({ ...TIMES, ...times });
  const mock = { command: process.execPath, args: [MOCK_SERVER, trait], extensions: [".mock"] };
  const scope = { folders: [sandbox.project], primary: sandbox.project };
  const wanted: string[] = [];
  const context = {
    config: { lsp: { mock }, shell: {} },
    files: new ProjectFiles(scope as never, undefined as never),
    trust: { isGranted: () => false, want: (name) => wanted.push(name) },
  };
  const file = sandbox.path("a.mock");
  async function choose() {
    const { server } = await pool.choose(file, context as never);
    t.defer(() => server?.shutDown());
    return server;
  }
  const change = { file, after: "ERROR new" };
  const check = (server) => checkWithServer(server, [change], NEVER);
  return { sandbox, context, wanted, choose, check };
}

test("an idle server is shut down, and the next edit starts another", async (t) => {
  const { sandbox, choose, check } = poolOf(t, "pull", { idleMs: 50 });
  assert.equal((await check(await choose())).found.length, 1);
  await until(() => !isRunning(mockStarts(sandbox.project)[0].pid));
  const last = mockLog(sandbox.project).slice(-2);
  assert.deepEqual(
    last.map(({ method }) => method),
    ["shutdown", "exit"],
  );
  assert.equal((await check(await choose())).found.length, 1);
});

test("a server that failed is tried again later", async (t) => {
  const { sandbox, choose, check } = poolOf(t, "crash", { retryMs: 300 });
  const first = await choose();
  await check(first);
  assert.equal(await choose(), undefined);
  await check(await until(choose));
  assert.equal(mockStarts(sandbox.project).length, 2);
});

test("a late answer with no version is not taken for one about the present text", async (t) => {
  const times = { checkMs: 400, warmUpMs: 0 };
  const { sandbox, choose } = poolOf(t, "behind", times);
  const server = (await choose())!;
  await server.connection.ready;
  const file = sandbox.path("a.mock");
  for (const [before, after] of [
    ["WARNING old", "ERROR first"],
    ["ERROR first", "mended"],
  ]) {
    const outcome = await checkWithServer(server, [{ file, before, after }], NEVER);
    assert.deepEqual([outcome.found, outcome.hasFinished], [[], false]);
  }
});

test("installing packages restarts a server", async (t) => {
  const { sandbox, choose, check } = poolOf(t, "pull");
  const site = ".venv/lib/python3.12/site-packages";
  sandbox.write({ [`${site}/old.py`]: "" });
  for (const installed of ["node_modules/new/index.js", "pnpm-lock.yaml", `${site}/new.py`]) {
    const earlier = await choose();
    await check(earlier);
    assert.equal(await choose(), earlier);
    sandbox.write({ [installed]: "" });
    assert.notEqual(await choose(), earlier, installed);
  }
});

test("a slow server is waited for briefly for a while, and a mute one is given up", async (t) => {
  const times = { checkMs: 40, warmUpMs: 0, briefCheckMs: 1, briefSpellMs: 300, handshakeMs: 800 };
  const { choose, check } = poolOf(t, "mute", times);
  const server = (await choose())!;
  await check(server);
  assert.equal(server.patienceMs, 40);
  await check(server);
  assert.equal(server.patienceMs, 1);
  await until(() => server.patienceMs === 40);
  assert.equal((await until(() => server.connection.ending)).reason, "it did not answer");
});

test(
  "the project's own server asks for trust, and runs once it has it",
  async (t) => {
    const { sandbox, context, wanted, choose, check } = poolOf(t, "pull");
    sandbox.write({ "node_modules/.bin/own": `#!/bin/sh\nexec "${process.execPath}" "$@"\n` });
    fs.chmodSync(sandbox.path("node_modules/.bin/own"), 0o755);
    context.config.lsp.mock.command = "own";
    assert.deepEqual([await choose(), wanted], [undefined, ["own"]]);
    context.trust.isGranted = () => true;
    assert.equal((await check(await choose())).found.length, 1);
  },
  POSIX_ONLY,
);

test("a server that refuses a file is not taken for a slow one", async (t) => {
  const { choose, check } = poolOf(t, "refusing", { warmUpMs: 0 });
  const server = (await choose())!;
  await server.connection.ready;
  const outcomes = [await check(server), await check(server)];
  assert.deepEqual(
    outcomes.map(({ hasFinished }) => hasFinished),
    [false, false],
  );
  assert.equal(server.patienceMs, TIMES.checkMs);
});

test(
  "a server that hangs is ended, and one that has woken is not",
  async (t) => {
    const times = { checkMs: 300, warmUpMs: 0, briefSpellMs: 0, silenceMs: 200 };
    const { sandbox, choose, check } = poolOf(t, "pull", times);
    const server = (await choose())!;
    await server.connection.ready;
    const [{ pid }] = mockStarts(sandbox.project);
    process.kill(pid, "SIGSTOP");
    await check(server);
    process.kill(pid, "SIGCONT");
    await server.connection.request("ping", {}, NEVER).catch(() => {});
    process.kill(pid, "SIGSTOP");
    await check(server);
    assert.equal(server.connection.ending, undefined);
    await check(server);
    assert.equal(server.connection.ending?.reason, "it has stopped answering");
    await until(() => !isRunning(pid));
  },
  POSIX_ONLY,
);
