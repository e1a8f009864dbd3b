// One open session: its log, the state projected from it, and the right to write it.
import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { Mutex } from "../platform/async.ts";
import { syncFolder } from "../platform/atomic-file.ts";
import type { SessionView } from "../protocol/api.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import { LOG_VERSION, type Entry, type LogRecord } from "../protocol/records.ts";
import { Feed } from "./feed.ts";
import { isLocked, takeLock } from "./lock.ts";
import { LOG_FILE, SessionLog } from "./log.ts";
import { readMeta, writeMeta, writeTasks } from "./meta.ts";
import { repairsFor } from "./repair.ts";
import { applyDamagedLine, applyRecord, blankState, type SessionState } from "./state.ts";
import { Trace } from "./trace.ts";
import { viewOf } from "./view.ts";

export interface Projection {
  apply(record: LogRecord): void;
}

export class Session {
  readonly feed = new Feed();
  readonly log: SessionLog;
  state: SessionState;
  /** Hears what happens here and now: nothing that is read, copied, imported or repaired. */
  onAppend: ((record: LogRecord) => void) | undefined;
  private readonly trace: Trace;
  private readonly projections: Projection[] = [];
  /** Reading on and taking the lock both move the log's offset, so they take turns. */
  private readonly turns = new Mutex();
  private writers = 0;
  private releaseLock: (() => void) | undefined;
  private metaBytes: number | undefined;
  private hasSynced = false;
  private readonly removal = new AbortController();

  /** Call `refresh` before use. */
  constructor(
    readonly id: string,
    readonly folder: string,
  ) {
    const file = join(folder, LOG_FILE);
    const stats = statSync(file);
    const meta = readMeta(folder, id, stats);
    // Should the log's first line be damaged, an old meta.json still knows the folders.
    const { folders, primary, modelKey, createdAt, needsConfirmation, charter } =
      meta?.state ?? blankState(id);
    const fromScratch = {
      ...blankState(id),
      folders,
      primary,
      modelKey,
      createdAt,
      needsConfirmation,
      charter,
    };
    this.state = meta?.isCurrent ? meta.state : fromScratch;
    this.metaBytes = meta?.isCurrent ? meta.logBytes : undefined;
    this.trace = new Trace(folder);
    this.log = new SessionLog(file, this.metaBytes, stats);
  }

  /** Aborts when the session is deleted. */
  get removed(): AbortSignal {
    return this.removal.signal;
  }

  get isWriting(): boolean {
    return this.writers > 0;
  }

  view(): SessionView {
    const view = viewOf(this.state, () => this.isWriting || isLocked(this.folder));
    return this.feed.isCompacting ? { ...view, state: "running" } : view;
  }

  /** Takes in what another process has written, and repairs what a dead one left. */
  async refresh(): Promise<void> {
    await this.turns.run(() => (this.isWriting ? Promise.resolve() : this.readOn()));
    const isBehind = this.metaBytes !== statSync(this.log.file).size;
    const needsWriting = !this.isWriting && (isBehind || this.repairs().length > 0);
    if (!needsWriting || isLocked(this.folder)) return;
    await this.write(() => {}).catch((error: unknown) => {
      // A session on a full or read-only disk can still be read. The next write reports the cause.
      if (toAppError(error).code === "internal") throw error;
    });
  }

  /** Feeds the projection the whole log once, and each new record from then on. */
  follow(projection: Projection): Promise<void> {
    return this.replay(projection, () => this.projections.push(projection));
  }

  /** Feeds the projection the whole log. No record can come between its last and `onCaughtUp`. */
  replay(projection: Projection, onCaughtUp: () => void): Promise<void> {
    return this.turns.run(async () => {
      for (let position = 0; position < this.log.offset;) {
        const end = this.log.offset;
        for await (const record of this.log.forwards(position, end)) projection.apply(record);
        position = end;
      }
      onCaughtUp();
    });
  }

  /** Runs `work` with the lock held. Calls may overlap; the last to end gives the lock back. */
  async write<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    await this.turns.run(() => this.acquire());
    try {
      return await work();
    } finally {
      this.release();
    }
  }

  /** From inside `write`: holds on to the lock until the returned function is called. */
  keepLock(): () => void {
    this.writers++;
    return () => this.release();
  }

  /** Stores the entries, and only then announces them. Gives the seq of the first. */
  append(...entries: Entry[]): number {
    const firstSeq = this.state.lastSeq + 1;
    const records = this.numbered(entries);
    this.appendRecords(records);
    for (const record of records) this.onAppend?.(record);
    return firstSeq;
  }

  /** For records that have their numbers already. */
  appendRecords(records: readonly LogRecord[]): void {
    this.log.append(records);
    for (const record of records) {
      this.trace.add(record);
      this.take(record);
    }
    if (records.some((record) => "tasks" in record)) writeTasks(this.folder, this.state);
    if (records.some(({ type }) => type === "run_start")) this.saveMeta();
  }

  /** Prompts that were left waiting when nothing is running get their ending, and will not run. */
  dropQueue(): void {
    for (const { promptSeq } of this.state.queue) {
      this.append({ type: "done", promptSeq, reason: "cancelled" });
    }
  }

  /** For records from elsewhere: whatever they left open is closed, and nothing of it will run. */
  closeUnfinished(): void {
    this.repair();
    this.dropQueue();
  }

  /** Makes what has been appended survive a power cut, the session's own folder included. */
  async sync(): Promise<void> {
    const folders = this.hasSynced ? [] : [this.folder, dirname(this.folder)];
    await Promise.all([this.log.sync(), ...folders.map(syncFolder)]);
    this.hasSynced = true;
  }

  markRemoved(): void {
    this.removal.abort();
    this.log.close();
  }

  private async acquire(): Promise<void> {
    if (this.removed.aborted) throw new AppError("not_found", "This session has been deleted.");
    if (this.writers > 0) {
      this.writers++;
      return;
    }
    this.releaseLock = await takeLock(this.folder);
    try {
      this.log.openForWriting();
      await this.readOn();
      this.repair();
      this.writers++;
    } finally {
      if (!this.isWriting) this.unlock();
    }
  }

  private repairs(): Entry[] {
    return repairsFor(this.state, (id) => existsSync(join(dirname(this.folder), id, LOG_FILE)));
  }

  private repair(): void {
    const repairs = this.repairs();
    if (repairs.length > 0) this.appendRecords(this.numbered(repairs));
  }

  private numbered(entries: Entry[]): LogRecord[] {
    const at = Date.now();
    return entries.map((entry, index) => ({ seq: this.state.lastSeq + 1 + index, at, ...entry }));
  }

  private release(): void {
    if (--this.writers > 0) return;
    if (!this.removed.aborted) this.saveMeta();
    this.unlock();
  }

  private unlock(): void {
    this.log.close();
    this.releaseLock?.();
  }

  private saveMeta(): void {
    if (this.metaBytes !== this.log.offset) writeMeta(this.folder, this.state, this.log.offset);
    this.metaBytes = this.log.offset;
  }

  private async readOn(): Promise<void> {
    await this.log.readOn((record) => {
      if (record) this.take(record);
      else this.state = applyDamagedLine(this.state);
    });
    if (this.state.logVersion > LOG_VERSION) {
      const message = `Session ${this.id} was written by a newer br0agent; upgrade to open it.`;
      throw new AppError("session_unreadable", message);
    }
  }

  private take(record: LogRecord): void {
    this.state = applyRecord(this.state, record);
    for (const projection of this.projections) projection.apply(record);
    this.feed.announce(record);
  }
}
