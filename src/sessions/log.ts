// messages.jsonl: one record a line, only ever added to.
import {
  closeSync,
  fstatSync,
  openSync,
  promises as fs,
  readSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
  type Stats,
} from "node:fs";
import * as disk from "../platform/atomic-file.ts";
import { linesBackwards, linesForwards } from "../platform/line-reader.ts";
import { fingerprint, statIfPresent } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";
import { parseRecord, type LogRecord } from "../protocol/records.ts";
import { tryParseJson } from "../protocol/schema.ts";

export const LOG_FILE = "messages.jsonl";

function readLine(text: string): LogRecord | undefined {
  return parseRecord(tryParseJson(text));
}

export function encodeRecords(records: readonly LogRecord[]): Buffer {
  return Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(""));
}

const WRITTEN_AT_ONCE_BYTES = 256 * 1024;

type Records = Iterable<LogRecord> | AsyncIterable<LogRecord>;

function rewrittenError(): AppError {
  return new AppError("session_locked", "This session has just been rewritten; try again.");
}

async function writeAndSync(file: string, records: Records): Promise<void> {
  const handle = await fs.open(file, "wx", disk.PRIVATE_FILE);
  try {
    let text = "";
    for await (const record of records) {
      text += `${JSON.stringify(record)}\n`;
      if (text.length < WRITTEN_AT_ONCE_BYTES) continue;
      await handle.writeFile(text);
      text = "";
    }
    await handle.writeFile(text);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Writes a whole log beside `file`, and renames it into place once it is safely on disk. */
export async function writeWholeLog(file: string, records: Records): Promise<void> {
  const replaced = fingerprint(statIfPresent(file));
  const temporary = disk.temporaryBeside(file);
  try {
    await writeAndSync(temporary, records);
    // A new session has no lock yet, and another process may be importing the same one.
    if (fingerprint(statIfPresent(file)) !== replaced) throw rewrittenError();
    renameSync(temporary, file);
  } catch (error) {
    disk.discard(temporary, file, error);
  }
}

export class SessionLog {
  private descriptor: number | undefined;

  /** `offset` is how much of the file has been read or written, always in whole lines. */
  constructor(
    readonly file: string,
    public offset = 0,
    private readonly opened: Stats = statSync(file),
  ) {}

  /** A log only grows. Another file in its place has been pruned or put back, and is read afresh. */
  isReplacedBy({ ino, size, birthtimeMs, ctimeMs }: Stats): boolean {
    const hasBirthTime = birthtimeMs !== ctimeMs && this.opened.birthtimeMs !== this.opened.ctimeMs;
    const isYounger = hasBirthTime && birthtimeMs !== this.opened.birthtimeMs;
    return ino !== this.opened.ino || isYounger || size < this.offset;
  }

  /** Reads what has been added since. A damaged line is reported as undefined. */
  async readOn(onLine: (record: LogRecord | undefined) => void): Promise<void> {
    const stats = statSync(this.file);
    if (this.isReplacedBy(stats)) throw rewrittenError();
    for await (const { text, end } of linesForwards(this.file, this.offset, stats.size)) {
      if (text.trim() !== "") onLine(readLine(text));
      this.offset = end;
    }
  }

  async *forwards(from: number, to: number): AsyncGenerator<LogRecord> {
    for await (const { text } of linesForwards(this.file, from, to)) {
      const record = readLine(text);
      if (record) yield record;
    }
  }

  async *backwards(to: number): AsyncGenerator<{ record: LogRecord; end: number }> {
    for await (const { text, end } of linesBackwards(this.file, to)) {
      const record = readLine(text);
      if (record) yield { record, end };
    }
  }

  /** Where the records from `seq` on begin. It searches from the end, where a resume usually is. */
  async offsetOf(seq: number, to: number): Promise<number> {
    if (seq <= 1) return 0;
    for await (const { record, end } of this.backwards(to)) {
      if (record.seq < seq) return end;
    }
    return 0;
  }

  /** Only for the holder of the lock. Half a line left by a crash is ended, never removed. */
  openForWriting(): void {
    const descriptor = openSync(this.file, "a+", disk.PRIVATE_FILE);
    this.descriptor = descriptor;
    const { size } = fstatSync(descriptor);
    const last = Buffer.from("\n");
    if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
    if (last.toString() !== "\n") writeFileSync(descriptor, "\n");
  }

  /** All of the records or none. */
  append(records: readonly LogRecord[]): void {
    const descriptor = this.writer();
    const bytes = encodeRecords(records);
    try {
      writeFileSync(descriptor, bytes);
    } catch (error) {
      truncateSync(this.file, this.offset);
      throw error;
    }
    this.offset += bytes.length;
  }

  sync(): Promise<void> {
    return disk.syncDescriptor(this.writer());
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private writer(): number {
    if (this.descriptor === undefined) throw new Error("the log was written without its lock");
    return this.descriptor;
  }
}
