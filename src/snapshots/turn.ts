// One turn's snapshot, as the run sees it. It decides when the folders are walked, so that a round's
// cost does not grow with the project. A failure here never fails the run: it is reported at the end.
// Commands may overlap each other and file tools. Those that do are one period to the tracker.
import { Mutex, nowMs, sleep } from "../platform/async.ts";
import { toAppError } from "../protocol/errors.ts";
import { Activity, ACTIVITY_VERSION, type Note } from "./activity.ts";
import { ChangeSet, uniqueGaps, type Gap } from "./changes.ts";
import type { Manifest } from "./manifests.ts";
import type { SnapshotStore } from "./store.ts";
import type { Tracker } from "./tracker.ts";

export type TurnFacts = Omit<Note<"turn">, "type" | "version">;

/** A wait for the model that lasts this long is worth using for a walk. */
const LONG_WAIT_MS = 200;
/** After a command it is done sooner: an edit of the same file by the user would hide its change. */
const WAIT_AFTER_COMMAND_MS = 25;
const MIN_REFRESH_PAUSE_MS = 500;
/** Around a command, a walk is made only if it is small beside the time that has just passed. */
const PATHS_ALWAYS_WALKED = 64;
const PATHS_WALKED_PER_MS = 10;
const MAX_PATHS_WALKED = 20_000;
export const HEARTBEAT_MS = 500;

/** A resumed run adds to its turn's manifest. */
export function saveManifest(store: SnapshotStore, facts: TurnFacts, manifest: Manifest): void {
  const { sessionId, turn } = facts;
  const earlier = store.manifests.read(sessionId, turn) ?? { changes: [], gaps: [] };
  const changes = new ChangeSet([...earlier.changes, ...manifest.changes]).list();
  const gaps = uniqueGaps([...earlier.gaps, ...manifest.gaps]);
  store.manifests.write(sessionId, turn, { changes, gaps });
  store.manifests.trim(sessionId, turn - store.limits.keepTurns + 1);
}

export class TurnSnapshot {
  private failure: string | undefined;
  private activity: Activity | undefined;
  private tracker: Promise<Tracker> | undefined;
  private readonly first: Note<"turn">;
  private readonly ended = new AbortController();
  private warming: Promise<unknown> | undefined;
  private hasBaseline = false;
  private lastCommandEndedAt = 0;
  private readonly turns = new Mutex();
  private refresh: AbortController | undefined;
  private period: { commandCount: number; startedAt: number; hasLeftovers: boolean } | undefined;

  constructor(
    private readonly store: SnapshotStore,
    facts: TurnFacts,
    private readonly onUncovered: (gaps: Gap[]) => void,
  ) {
    this.first = { type: "turn", version: ACTIVITY_VERSION, ...facts };
    try {
      this.activity = Activity.open(store.activityFolder);
      this.activity.write(this.first);
    } catch (error) {
      this.fail(error);
    }
  }

  /** Whether it may have added anything to the store. */
  get wasUsed(): boolean {
    return this.tracker !== undefined;
  }

  /** Uses a long wait for the model to walk the folders. */
  async whileWaiting<Result>(wait: () => Promise<Result>): Promise<Result> {
    const timer = setTimeout(
      () => this.walk(),
      this.hasBaseline ? WAIT_AFTER_COMMAND_MS : LONG_WAIT_MS,
    );
    try {
      return await wait();
    } finally {
      clearTimeout(timer);
      await this.inTurn(async () => {});
    }
  }

  /** `onUnstored` hears what the change could destroy for good, and may throw to call it off. */
  aroundTool(
    roots: string[],
    onUnstored: (gaps: Gap[] | "everything") => void,
    change: () => Promise<unknown>,
  ): Promise<void> {
    return this.inTurn(async () => {
      const gaps = await this.use((tracker) => tracker.beginTool(roots));
      try {
        if (gaps?.length !== 0) onUnstored(gaps ?? "everything");
        await change();
      } finally {
        await this.use((tracker) => tracker.endTool());
      }
    });
  }

  async aroundCommand<Outcome extends { hasLeftovers: boolean }>(
    signal: AbortSignal,
    command: () => Promise<Outcome>,
  ): Promise<Outcome> {
    await this.awaitWarming(signal);
    await this.inTurn(() => this.beginCommand(signal));
    // After a crash, the journal's time says how long the command is known to have run.
    const heartbeat = setInterval(
      () => void this.use(async () => this.activity?.clock()),
      HEARTBEAT_MS,
    );
    let outcome: Outcome | undefined;
    try {
      return (outcome = await command());
    } finally {
      clearInterval(heartbeat);
      await this.inTurn(() => this.endCommand(outcome?.hasLeftovers ?? false));
    }
  }

  /** Writes the manifest. Resolves with why it could not be written, if so. */
  async finish(): Promise<string | undefined> {
    this.ended.abort();
    await this.warming;
    const found =
      this.tracker && (await this.inTurn(() => this.use((tracker) => tracker.finish())));
    try {
      if (this.failure) this.store.manifests.remove(this.first.sessionId, this.first.turn);
      else saveManifest(this.store, this.first, found ?? { changes: [], gaps: [] });
    } catch (error) {
      this.fail(error);
    }
    await this.release().catch((error: unknown) => this.fail(error));
    return this.failure;
  }

  private async release(): Promise<void> {
    this.activity?.end();
    (await this.tracker)?.close();
  }

  /** The tracker does one thing at a time. A walk that only uses up a wait gives way. */
  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    this.refresh?.abort();
    this.refresh = undefined;
    return this.turns.run(work);
  }

  private walk(): void {
    const { signal } = this.ended;
    if (!this.hasBaseline) this.warming ??= this.use((tracker) => tracker.warmUp(signal), signal);
    else if (!this.refresh) void this.keepRefreshing((this.refresh = new AbortController()).signal);
  }

  private async awaitWarming(signal: AbortSignal): Promise<void> {
    const stopWarming = (): void => this.ended.abort();
    signal.addEventListener("abort", stopWarming);
    // No walk may begin to warm up while the baseline is being taken.
    await (this.warming ??= Promise.resolve());
    signal.removeEventListener("abort", stopWarming);
  }

  private async beginCommand(signal: AbortSignal): Promise<void> {
    if (this.period) {
      this.period.commandCount++;
      return;
    }
    await this.prepareForCommand(signal);
    signal.throwIfAborted();
    await this.use(async (tracker) => tracker.beginCommand());
    this.period = { commandCount: 1, startedAt: nowMs(), hasLeftovers: false };
  }

  private async endCommand(hasLeftovers: boolean): Promise<void> {
    const { period } = this;
    if (!period) return;
    period.hasLeftovers ||= hasLeftovers;
    if (--period.commandCount > 0) return;
    this.period = undefined;
    await this.use(async (tracker) => tracker.endCommand(period.hasLeftovers));
    await this.compareIfCheap(nowMs() - period.startedAt);
    this.lastCommandEndedAt = nowMs();
  }

  private async prepareForCommand(signal: AbortSignal): Promise<void> {
    if (this.hasBaseline) return this.compareIfCheap(nowMs() - this.lastCommandEndedAt);
    const gaps = await this.use((tracker) => tracker.takeBaseline(signal), signal);
    this.hasBaseline = gaps !== undefined;
    if (gaps) this.onUncovered(gaps);
  }

  /** A walk on each side of a command makes its changes certain, with no need to trust times. */
  private async compareIfCheap(elapsedMs: number): Promise<void> {
    const affordable = Math.min(elapsedMs * PATHS_WALKED_PER_MS, MAX_PATHS_WALKED);
    await this.use(async (tracker) => {
      const size = tracker.baselineSize ?? Infinity;
      if (size <= Math.max(PATHS_ALWAYS_WALKED, affordable)) await tracker.compare();
    });
  }

  private async keepRefreshing(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const startedAt = nowMs();
      await this.turns.run(async () => {
        if (this.period || signal.aborted) return;
        await this.use((tracker) => tracker.compare(signal), signal);
      });
      await sleep(Math.max(MIN_REFRESH_PAUSE_MS, 10 * (nowMs() - startedAt)), signal);
    }
  }

  /** Undefined when the snapshot has failed, or the signal has ended the work. */
  private async use<Result>(
    work: (tracker: Tracker) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result | undefined> {
    if (this.failure !== undefined || !this.activity) return undefined;
    try {
      this.tracker ??= this.loadTracker(this.activity);
      return await work(await this.tracker);
    } catch (error) {
      if (!signal?.aborted || error !== signal.reason) this.fail(error);
      return undefined;
    }
  }

  private async loadTracker(activity: Activity): Promise<Tracker> {
    await this.store.waitForCleanUp();
    const { Tracker } = await import("./tracker.ts");
    return new Tracker(this.store, activity, [this.first]);
  }

  fail(error: unknown): void {
    this.failure ??= toAppError(error).message;
  }
}
