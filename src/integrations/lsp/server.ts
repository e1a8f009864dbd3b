// A running server, which the sessions of its project use in turn.
import { sleep, Turnstile, unlessAborted } from "../../platform/async.ts";
import { Connection } from "./connection.ts";
import { Diagnostics } from "./diagnostics.ts";
import type { ServerLaunch } from "./discovery.ts";
import { Documents } from "./documents.ts";
import { fileOf } from "./shapes.ts";
import type { Times } from "./timing.ts";
import { CHANGED, WatchedFiles, type FileEvent } from "./watched-files.ts";

const TIME_OUTS_BORNE = 2;

export class LanguageServer {
  readonly name: string;
  readonly connection: Connection;
  readonly documents: Documents;
  readonly diagnostics: Diagnostics;
  readonly watched: WatchedFiles;
  private readonly startedAt = performance.now();
  private readonly turns = new Turnstile();
  private readonly idleTimer: NodeJS.Timeout;
  private users = 0;
  private timeOuts = 0;
  private briefUntil = 0;
  private caughtUpAt = 0;

  constructor(
    private readonly launch: ServerLaunch,
    readonly times: Times,
    onIdle: () => void,
  ) {
    this.name = launch.name;
    this.connection = new Connection(launch, times.handshakeMs);
    this.documents = new Documents(this.connection);
    this.diagnostics = new Diagnostics(this.connection, this.documents);
    this.watched = new WatchedFiles(launch.site.cwd, launch.extensions);
    this.idleTimer = setTimeout(() => {
      if (!this.isInUse) onIdle();
    }, times.idleMs).unref();
  }

  get isInUse(): boolean {
    return this.users > 0;
  }

  /** How long the next check may take. */
  get patienceMs(): number {
    const { checkMs, warmUpMs, briefCheckMs } = this.times;
    const now = performance.now();
    if (now < this.briefUntil) return briefCheckMs;
    return Math.max(checkMs, this.startedAt + warmUpMs - now);
  }

  noteCheck(wasInTime: boolean): void {
    const now = performance.now();
    this.timeOuts = wasInTime ? 0 : this.timeOuts + 1;
    if (wasInTime) this.briefUntil = 0;
    if (this.timeOuts >= TIME_OUTS_BORNE && now >= this.briefUntil) {
      this.briefUntil = now + this.times.briefSpellMs;
    }
  }

  /** Nobody else changes the server's documents while `work` runs. */
  async inTurn<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    this.users++;
    const leave = await this.turns.enter(1, signal);
    try {
      await unlessAborted(this.connection.ready, signal);
      this.connection.throwIfEnded();
      return await work().finally(() => this.documents.closeOldest());
    } finally {
      if (signal.aborted) this.connection.noteUnanswered(this.times.silenceMs);
      leave();
      this.users--;
      this.idleTimer.refresh();
    }
  }

  /** Tells the server what has changed on disk, apart from the files of the edit. */
  async prepareForCheck(edited: ReadonlySet<string>, signal: AbortSignal): Promise<void> {
    this.documents.reread(edited);
    if (!this.watched.isResting) this.announce(await this.watched.changes(edited, signal));
  }

  /** A rename must not miss a file, so this spares neither the walk nor the wait. */
  async prepareForQuery(signal: AbortSignal): Promise<void> {
    this.documents.reread(new Set());
    this.announce(await this.watched.changes(new Set(), signal));
    const lagMs = this.caughtUpAt - performance.now();
    if (lagMs > 0) await sleep(lagMs, signal);
  }

  announce(changes: FileEvent[]): void {
    if (changes.length === 0) return;
    this.documents.revision++;
    const isToldByText = ({ uri, type }: FileEvent): boolean =>
      type === CHANGED && this.documents.get(fileOf(uri) ?? "") !== undefined;
    if (!changes.every(isToldByText)) {
      this.caughtUpAt = performance.now() + (this.launch.watchLagMs ?? 0);
    }
    this.connection.notify("workspace/didChangeWatchedFiles", { changes });
  }

  shutDown(): Promise<void> {
    clearTimeout(this.idleTimer);
    return this.connection.shutDown();
  }
}
