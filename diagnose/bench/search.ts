// Search across 2,000 sessions and 200 MB. docs/performance.md has the method and the figures.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sleep } from "../../src/platform/async.ts";
import { startApp } from "../harness/app.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { ROOT } from "../harness/test.ts";
import { bytesUnder, filesUnder } from "../harness/undo.ts";
import { inScope, repeat, report, timeMs, watchingHealth } from "./measure.ts";

const SESSIONS = 2000;
const TEXT_BYTES = 200e6;
const SAMPLES = 15;
const UNTIL_IDLE_MS = 33_000;
const OLDEST_PROMPT = "Why does the quokkaflux gate leak? 饕餮缓存. Read the test file for it.";
const COMMON_HAN =
  "的一是在不了有和人这中大为上个我以要他时来用们生到作地于出就分对成会可主发年动同工也能下过子说产种面而方后多定行学法所得经文件错误测试";

const QUERIES: [label: string, query: string, isFound: boolean][] = [
  ["rare word, in the oldest session", "quokkaflux", true],
  ["part of that word", "kkafl", true],
  ["common word", "the", true],
  ["common name in code", "readFileSync", true],
  ["several common words", "read the test file", true],
  ["absent word", "zebrafish", false],
  ["absent word made of common parts", "sessioning", false],
  ["one letter", "e", true],
  ["two letters", "zq", true],
  ["one absent character", "ж", false],
  ["two absent characters", "q~", false],
  ["Chinese, one common character", "的", true],
  ["Chinese, one rare character", "饕", true],
  ["Chinese, a rare word", "饕餮缓存", true],
  ["Chinese, an absent word", "错误魑魅", false],
  ["worst case: common words that never meet", "const 的", false],
];

let seed = 1;
function random() {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return seed / 2 ** 32;
}
const below = (limit: number) => Math.floor(random() * limit);
const times = (count: number, make: () => string) => Array.from({ length: count }, make);

function textUnder(folders: string[], ending: string) {
  const files = folders.flatMap((folder) => filesUnder(join(ROOT, folder))).sort();
  const texts = files.filter((file) => file.endsWith(ending)).map((file) => readFileSync(file));
  // The queries above are in this very file, and must not be found for that reason.
  const others = texts.filter((text) => !/quokkaflux|饕餮/.test(text.toString()));
  return others.join("\n").replace(/[^\t-~]/g, "");
}

const PROSE = textUnder(["docs", "node_modules/playwright-core"], ".md");
const CODE = textUnder(["src", "web", "diagnose", "node_modules/@types/node"], ".ts");

/** Small ones are many, and large ones few. */
const around = (mean: number) => Math.ceil(-Math.log(1 - random()) * mean) + 20;

function stretchOf(corpus: string, mean: number) {
  const length = around(mean);
  const start = below(corpus.length - length);
  return corpus.slice(start, start + length);
}

function chinese(mean: number) {
  const rare = () => String.fromCodePoint(0x4e00 + Math.floor(random() ** 2 * 3500));
  const character = () => (random() < 0.5 ? COMMON_HAN[below(COMMON_HAN.length)]! : rare());
  return times(Math.ceil(around(mean) / 36), () => times(12, character).join("")).join("，");
}

function commandOutput() {
  const hash = () => below(2 ** 32).toString(36);
  const line = () => `${hash()} ${stretchOf(PROSE, 20)} (${below(5000)} ms)`;
  return times(1 + below(60), line).join("\n");
}

function turnOf(promptSeq: number, turn: number, say: (mean: number) => string) {
  const plan = { mode: "work", modelKey: "m" };
  const steps = Array.from({ length: 1 + below(5) }, (_, index) => {
    const call = { round: index + 1, id: `call_${promptSeq}_${index}`, name: "run_command" };
    const output = random() < 0.7 ? stretchOf(CODE, 3000) : commandOutput();
    return [
      { type: "tool_call", ...call, args: { command: stretchOf(CODE, 80) } },
      { type: "tool_result", ...call, ok: true, output },
    ];
  });
  return [
    { type: "prompt", text: say(200), ...plan },
    { type: "run_start", promptSeq, turn, ...plan },
    ...steps.flat(),
    { type: "token", round: steps.length + 1, text: say(900) },
    { type: "done", promptSeq, reason: "normal" },
  ];
}

/** Gives how many bytes of it are the text of messages. */
function writeSession(folder: string, project: string, number: number, wantedBytes: number) {
  const say = number % 5 === 4 ? chinese : (mean) => stretchOf(PROSE, mean);
  const place = { folders: [project], primary: project, mode: "work", modelKey: "m" };
  const records: Record<string, unknown>[] = [{ type: "session", version: 1, ...place }];
  let bytes = 0;
  for (let turn = 1; bytes < wantedBytes || turn === 1; turn++) {
    for (const record of turnOf(records.length, turn, say)) {
      const { text, output, args } = JSON.parse(JSON.stringify(record));
      bytes += Buffer.byteLength(text ?? output ?? args?.command ?? "");
      records.push(record);
    }
  }
  if (number === 0) records[1]!.text = OLDEST_PROMPT;
  const at = Date.UTC(2025, 0) + number * 3_600_000;
  const lines = records.map((record, seq) => `${JSON.stringify({ seq, at, ...record })}\n`);
  writeFiles(folder, { [`s${number}/messages.jsonl`]: lines.join("") });
  return bytes;
}

/** A process and its children. */
function family(pid: number) {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" });
  const rows = table.split("\n").map((row) => row.trim().split(/\s+/).map(Number));
  const own = rows.filter(([id, parent]) => id === pid || parent === pid);
  return own.map(([, , kibibytes]) => ({ rssBytes: kibibytes! * 1024 }));
}

async function main(scope) {
  const app = await startApp(scope);
  const folder = join(app.sandbox.data, "sessions");
  let textBytes = 0;
  for (let number = 0; number < SESSIONS; number++) {
    const share = (TEXT_BYTES - textBytes) / (SESSIONS - number);
    const wanted = number === SESSIONS - 1 ? share : around(share);
    textBytes += writeSession(folder, app.sandbox.project, number, wanted);
  }
  const logBytes = bytesUnder(folder);
  report(`text of messages in ${SESSIONS} sessions`, [textBytes / 1e6], "MB");
  report("their logs", [logBytes / 1e6], "MB");

  const search = (query) => app.ok("GET", `/api/search?q=${encodeURIComponent(query)}`);
  function reportMemory(when: string) {
    const bytes = family(app.server.child.pid!).reduce((sum, { rssBytes }) => sum + rssBytes, 0);
    report(`RSS of the server and its worker, ${when}`, [bytes / 1e6], "MB");
  }
  async function timeQueries() {
    for (const [label, query, isFound] of QUERIES) {
      const { hits } = await search(query);
      assert.equal(hits.length > 0, isFound, query);
      report(`${label}: ${query}`, await repeat(SAMPLES, () => timeMs(() => search(query))));
    }
  }
  function addAnswer() {
    const record = { seq: 1e6 + below(1e6), at: 0, type: "token", round: 1, text: chinese(900) };
    appendFileSync(join(folder, "s1", "messages.jsonl"), `${JSON.stringify(record)}\n`);
    return timeMs(() => search("quokkaflux"));
  }

  await watchingHealth(app, "a quiet second", () => sleep(1000));
  await watchingHealth(app, "the first search", async () => {
    report("first search, which builds every index", [await timeMs(() => search("quokkaflux"))]);
  });
  report("the indexes on disk", [(bytesUnder(folder) - logBytes) / 1e6], "MB");
  await watchingHealth(app, "the queries", timeQueries);
  report("a query after a session has grown", await repeat(SAMPLES, addAnswer));

  // Thousands of calls for health have left garbage of their own.
  await app.restart();
  reportMemory("before");
  report("first search of a new worker", [await timeMs(() => search("quokkaflux"))]);
  for (const [, query] of QUERIES) await search(query);
  reportMemory("while searching");
  await sleep(UNTIL_IDLE_MS);
  reportMemory("once idle");
}

void inScope(main);
