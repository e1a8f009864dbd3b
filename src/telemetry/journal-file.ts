// errors.jsonl on disk. docs/telemetry.md is the reference.
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE, replacePrivateFile } from "../platform/atomic-file.ts";
import { unlessMissing } from "../platform/paths.ts";
import {
  integer,
  object,
  optional,
  string,
  tryParse,
  tryParseJson,
  type Infer,
} from "../protocol/schema.ts";

const JOURNAL_VERSION = 1;
const MAX_JOURNAL_BYTES = 256 * 1024;
const LINE_FEED = 10;
const LATEST_TIME = 8.64e15;

const entrySchema = object({
  sessionId: string(),
  chatId: optional(string()),
  seq: integer(),
  at: integer({ min: 0 }),
  tool: string(),
  model: string(),
  kind: string(),
  target: optional(string()),
  message: optional(string()),
});
export type JournalEntry = Infer<typeof entrySchema>;

const versionSchema = object({ version: integer() });

function parseEntry(line: string): JournalEntry | undefined {
  const value = tryParseJson(line);
  if (tryParse(versionSchema, value)?.version !== JOURNAL_VERSION) return undefined;
  const entry = tryParse(entrySchema, value);
  return entry && entry.at <= LATEST_TIME ? entry : undefined;
}

/** Whoever changes it holds the lock of its folder. */
export class JournalFile {
  readonly path: string;

  constructor(readonly folder: string) {
    this.path = join(folder, "errors.jsonl");
  }

  /** Oldest first, without the lines that are damaged or of another version. */
  entries(): JournalEntry[] {
    return this.lines().flatMap((line) => parseEntry(line) ?? []);
  }

  append(entries: readonly JournalEntry[]): void {
    const old = this.bytes();
    const isTorn = old.length > 0 && old.at(-1) !== LINE_FEED;
    const lines = entries.map((entry) => JSON.stringify({ version: JOURNAL_VERSION, ...entry }));
    const added = Buffer.from(`${isTorn ? "\n" : ""}${lines.join("\n")}\n`);
    if (old.length + added.length <= MAX_JOURNAL_BYTES) {
      return appendFileSync(this.path, added, { mode: PRIVATE_FILE });
    }
    const newerHalf = Buffer.concat([old, added]).subarray(-MAX_JOURNAL_BYTES / 2);
    replacePrivateFile(this.path, newerHalf.subarray(newerHalf.indexOf(LINE_FEED) + 1));
  }

  /** By text, so that a damaged line goes too. An entry names its session before any words. */
  remove(sessionId: string): void {
    const mark = `Id":${JSON.stringify(sessionId)}`;
    if (!this.bytes().includes(mark)) return;
    const kept = this.lines().filter((line) => line !== "" && !line.includes(mark));
    try {
      replacePrivateFile(this.path, kept.map((line) => `${line}\n`).join(""));
    } catch {
      // With no room for a copy, losing the rest is better than keeping what was deleted.
      rmSync(this.path, { force: true });
    }
  }

  private bytes(): Buffer {
    return unlessMissing(() => readFileSync(this.path)) ?? Buffer.alloc(0);
  }

  private lines(): string[] {
    return this.bytes().toString().split("\n");
  }
}
