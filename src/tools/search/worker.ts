// The search itself. It blocks freely, because it has a thread of its own.
import { readFileSync, statSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { displayPath } from "../../platform/paths.ts";
import { isBinary, readableText } from "../../platform/text-encoding.ts";
import type { FileList } from "../../protocol/api.ts";
import { parse } from "../../protocol/schema.ts";
import { clip, formatBytes, plural } from "../../protocol/text.ts";
import { withoutPrivateKeys } from "../private-keys.ts";
import { holdsSecrets } from "../secrets.ts";
import { candidates } from "./candidates.ts";
import { compilePattern, querySchema, type ContentQuery, type Query } from "./query.ts";
import { ruleOut } from "./ripgrep.ts";
import { withheldTest } from "./withheld.ts";

const MAX_ROWS = 300;
const MAX_OUTPUT_LENGTH = 30_000;
const MAX_ROW_LENGTH = 300;
const MAX_SEARCHED_BYTES = 32_000_000;
const LISTED_SKIPS = 3;
const MAX_LISTED_FILES = 100_000;

type OnSkip = (path: string) => void;

/** On a long line, shows the part around the match. */
function excerpt(line: string, pattern: RegExp): string {
  const matchStart = line.length > MAX_ROW_LENGTH ? line.search(pattern) : 0;
  const start = Math.max(0, matchStart - MAX_ROW_LENGTH / 3);
  return (start > 0 ? "…" : "") + clip(line.slice(start), MAX_ROW_LENGTH);
}

function* rowsOfFile(
  name: string,
  text: string,
  pattern: RegExp,
  contextLines: number,
): Generator<string> {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  const isMatch = lines.map((line) => pattern.test(line));
  let nextLine = 0;
  for (let match = isMatch.indexOf(true); match >= 0; match = isMatch.indexOf(true, match + 1)) {
    const first = Math.max(nextLine, match - contextLines);
    if (contextLines > 0 && nextLine > 0 && first > nextLine) yield "--";
    const end = Math.min(lines.length, match + contextLines + 1);
    for (nextLine = first; nextLine < end; nextLine++) {
      const mark = isMatch[nextLine] ? ":" : "-";
      yield `${name}${mark}${nextLine + 1}${mark}${excerpt(lines[nextLine] ?? "", pattern)}`;
    }
  }
}

function attempt<Result>(file: string, onSkip: OnSkip, read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    onSkip(file);
    return undefined;
  }
}

function* searchableFiles(query: Query, onSkip: OnSkip): Generator<string> {
  const isWithheld = withheldTest(query);
  for (const { path, isRegular } of candidates(query, onSkip)) {
    const size = isRegular ? attempt(path, onSkip, () => statSync(path).size) : undefined;
    // One that the search names itself has been approved.
    const isNamed = query.starts.some((start) => start.path === path);
    const isClosed = !isNamed && (holdsSecrets(path) || isWithheld(path));
    if (size && (isClosed || size > MAX_SEARCHED_BYTES)) onSkip(path);
    else if (size) yield path;
  }
}

function* contentRows(query: Query, content: ContentQuery, onSkip: OnSkip): Generator<string> {
  const pattern = compilePattern(content);
  for (const file of ruleOut(searchableFiles(query, onSkip), content, query.ripgrep)) {
    const bytes = attempt(file, onSkip, () => readFileSync(file));
    if (!bytes || isBinary(bytes)) continue;
    const name = displayPath(query.primary, file);
    // A row from within a key could not be known for one later.
    const text = withoutPrivateKeys(readableText(bytes));
    yield* rowsOfFile(name, text, pattern, content.contextLines);
  }
}

function* nameRows(query: Query, onSkip: OnSkip): Generator<string> {
  for (const { path } of candidates(query, onSkip)) yield displayPath(query.primary, path);
}

function describeSkips(names: string[]): string {
  const why = `secret, kept out by the user's rules, unreadable or over ${formatBytes(MAX_SEARCHED_BYTES)}`;
  const listed = names.sort().slice(0, LISTED_SKIPS).join(", ");
  return `(Skipped ${plural(names.length, "path")}, ${why}, such as ${listed}.)`;
}

function answer(query: Query): string {
  const skipped: string[] = [];
  const onSkip: OnSkip = (path) => skipped.push(displayPath(query.primary, path));
  const found = query.content ? contentRows(query, query.content, onSkip) : nameRows(query, onSkip);
  const rows: string[] = [];
  let length = 0;
  for (const row of found) {
    if (rows.length === MAX_ROWS || length > MAX_OUTPUT_LENGTH) {
      return [...rows, "(There are more. Narrow the pattern or the path.)"].join("\n");
    }
    rows.push(row);
    length += row.length;
  }
  if (rows.length === 0) rows.push(query.content ? "No matches." : "No files match.");
  if (skipped.length > 0) rows.push(describeSkips(skipped));
  return rows.join("\n");
}

function listing(query: Query): FileList {
  const files: string[] = [];
  for (const path of nameRows(query, () => {})) {
    if (files.length === MAX_LISTED_FILES) return { files, hasMore: true };
    files.push(path);
  }
  return { files, hasMore: false };
}

const asked = parse(querySchema, workerData);
parentPort?.postMessage(asked.isListing ? listing(asked) : answer(asked));
