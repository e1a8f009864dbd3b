// One session's index, which follows its log. Only the filters stay in memory.
import { closeSync, fstatSync, openSync, readSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { readAt, readRange } from "../../platform/file-range.ts";
import { linesForwards } from "../../platform/line-reader.ts";
import { fingerprint, statIfPresent, unlessMissing } from "../../platform/paths.ts";
import { systemCode } from "../../protocol/errors.ts";
import { LOG_VERSION, parseRecord } from "../../protocol/records.ts";
import { tryParseJson } from "../../protocol/schema.ts";
import { inForce } from "../cuts.ts";
import { LOG_FILE } from "../log.ts";
import { applyRecord, blankState, type SessionState } from "../state.ts";
import { BlockMaker, checksumOf, type Block, type Place } from "./blocks.ts";
import * as disk from "./index-file.ts";
import { messageIn, type Hiding, type Message } from "./messages.ts";

const SEAM_BYTES = 256;
/** Saving copies the whole file, so a log may get this far ahead of it first. */
const MAX_UNSAVED_BYTES = 256 * 1024;
const REPLACING = new Set(["prompt_edit", "prompt_withdrawn", "steer"]);

/** A search reads thousands of blocks, and fresh memory for each costs as much as the reading. */
const scratch = Buffer.allocUnsafe(256 * 1024);

function readBlock(descriptor: number, position: number, length: number): Buffer {
  if (length > scratch.length) return readAt(descriptor, position, length);
  return scratch.subarray(0, readSync(descriptor, scratch, 0, length, position));
}

function isSameFile(first: Stats, second: Stats): boolean {
  const { ino, size, mtimeMs, ctimeMs } = first;
  return (
    ino === second.ino &&
    size === second.size &&
    mtimeMs === second.mtimeMs &&
    ctimeMs === second.ctimeMs
  );
}

function nothingOf(id: string): disk.Saved {
  const coverage = { stamp: "", logBytes: 0, seam: "", state: blankState(id), replacedAt: {} };
  return { coverage, blocks: [], fingerprint: fingerprint(undefined) };
}

function unlessDamaged<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof disk.DamagedIndex) return undefined;
    throw error;
  }
}

export class SessionIndex {
  readonly logFile: string;
  private readonly file: string;
  private known: disk.Saved;
  private savedLogBytes = 0;
  /** The log as it was when it last matched `known`. Making a fingerprint costs more than a stat. */
  private matched: { log: Stats; known: disk.Saved } | undefined;

  constructor(
    readonly id: string,
    folder: string,
  ) {
    this.logFile = join(folder, LOG_FILE);
    this.file = disk.indexFileOf(folder);
    this.known = nothingOf(id);
  }

  get state(): SessionState {
    return this.known.coverage.state;
  }

  get blocks(): readonly Block[] {
    return this.known.blocks;
  }

  isCurrent(log: Stats): boolean {
    const { known, matched } = this;
    if (matched?.known === known && isSameFile(matched.log, log)) return true;
    if (known.coverage.stamp !== fingerprint(log)) return false;
    this.matched = { log, known };
    return true;
  }

  async catchUp(log: Stats, secrets: string[]): Promise<void> {
    if (this.known.fingerprint !== fingerprint(statIfPresent(this.file))) {
      this.adopt(disk.loadIndex(this.file));
    }
    if (this.isCurrent(log)) return;
    const { logBytes, seam } = this.known.coverage;
    if (log.size <= logBytes || seam !== this.seamAt(logBytes)) this.adopt(undefined);
    await this.readOn(log, secrets);
    const unsavedBytes = this.known.coverage.logBytes - this.savedLogBytes;
    const isDue = this.savedLogBytes === 0 || unsavedBytes > MAX_UNSAVED_BYTES;
    if (isDue && this.state.logVersion <= LOG_VERSION) this.save(log);
  }

  /** Runs `read`, and again should the file turn out to be replaced, gone or damaged. */
  async mending<Result>(secrets: string[], read: () => Result[]): Promise<Result[]> {
    const first = unlessDamaged(read);
    if (first) return first;
    const log = statIfPresent(this.logFile);
    if (!log) return [];
    await this.catchUp(log, secrets);
    const second = unlessDamaged(read);
    if (second) return second;
    this.adopt(undefined);
    await this.readOn(log, secrets);
    const third = read();
    this.save(log);
    return third;
  }

  /** The bytes of these blocks, which must be this index's own. Each overwrites the one before. */
  *contents(blocks: readonly Block[]): Generator<Buffer> {
    let descriptor: number | undefined;
    try {
      for (const block of blocks) {
        if (typeof block.content !== "number") {
          yield block.content;
          continue;
        }
        descriptor ??= this.openFile();
        const bytes = readBlock(descriptor, block.content, block.length);
        block.isChecked ||= checksumOf(bytes) === block.checksum;
        if (!block.isChecked) throw new disk.DamagedIndex();
        yield bytes;
      }
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  /** Whether a message is in the transcript. A redo can bring one back, so all are kept in the index. */
  shownTest(): (place: Place) => boolean {
    const { replacedAt } = this.known.coverage;
    const cuts = inForce(this.state.rewinds);
    return ({ seq, isPrompt, start }) =>
      start >= (replacedAt[seq] ?? 0) &&
      !cuts.some((cut) => seq < cut.seq && seq >= (isPrompt ? cut.fromSeq : cut.startSeq));
  }

  /** From the log itself, so that nothing is shown on the word of an index. */
  message({ seq, start, end }: Place, hiding: Hiding): Message | undefined {
    const line = unlessMissing(() => readRange(this.logFile, start, end));
    const record = parseRecord(tryParseJson(line?.toString() ?? ""));
    const message = record && messageIn(record, hiding);
    return message?.seq === seq ? message : undefined;
  }

  private adopt(saved: disk.Saved = nothingOf(this.id)): void {
    this.known = saved;
    this.savedLogBytes = saved.coverage.logBytes;
  }

  private openFile(): number {
    const descriptor = unlessMissing(() => openSync(this.file, "r"));
    if (descriptor === undefined) throw new disk.DamagedIndex();
    if (fingerprint(fstatSync(descriptor)) === this.known.fingerprint) return descriptor;
    closeSync(descriptor);
    throw new disk.DamagedIndex();
  }

  private seamAt(offset: number): string {
    const last = readRange(this.logFile, Math.max(0, offset - SEAM_BYTES), offset);
    return `${statIfPresent(this.logFile)?.ino} ${checksumOf(last)}`;
  }

  private async readOn(log: Stats, secrets: string[]): Promise<void> {
    let { logBytes, state } = this.known.coverage;
    const replacedAt = { ...this.known.coverage.replacedAt };
    const maker = new BlockMaker();
    for await (const { text, start, end } of linesForwards(this.logFile, logBytes, log.size)) {
      logBytes = end;
      const record = parseRecord(tryParseJson(text));
      if (!record) continue;
      state = applyRecord(state, record);
      if (REPLACING.has(record.type) && "promptSeq" in record) replacedAt[record.promptSeq] = start;
      const message = messageIn(record, { secrets, patterns: [] });
      if (!message) continue;
      const isPrompt = record.type === "prompt" || record.type === "prompt_edit" || undefined;
      maker.add({ seq: message.seq, kind: message.kind, isPrompt, start, end }, message.text);
    }
    const stamp = fingerprint(log);
    const coverage = { stamp, logBytes, seam: this.seamAt(logBytes), state, replacedAt };
    this.known = { ...this.known, coverage, blocks: this.known.blocks.concat(maker.finish()) };
  }

  private save(log: Stats): void {
    try {
      this.adopt(disk.saveIndex(this.file, this.known, this.contents(this.blocks)));
      // A prune has come in between, and what it dropped must not stay here.
      if (statIfPresent(this.logFile)?.ino !== log.ino) rmSync(this.file, { force: true });
    } catch (error) {
      // On a full or read-only disk the blocks stay in memory. Damage is mended when it is next met.
      if (!systemCode(error) && !(error instanceof disk.DamagedIndex)) throw error;
    }
  }
}
