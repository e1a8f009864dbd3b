// Puts files back. The present is stored first and the plan is journalled, so a restore can itself
// be taken back, and a crash in the middle of one loses nothing.
import { dirname } from "node:path";
import { TimeSlices } from "../platform/async.ts";
import { removeAbandoned, syncPath } from "../platform/atomic-file.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import type { JsonObject } from "../protocol/schema.ts";
import { Activity, ACTIVITY_VERSION } from "./activity.ts";
import { Writer } from "./apply.ts";
import { reversed, type Change } from "./changes.ts";
import { Objects } from "./objects.ts";
import { MAX_PRESENT_BYTES, planUndo, type Plan } from "./plan.ts";
import type { SnapshotStore } from "./store.ts";

export interface RestoreRequest {
  sessionId: string;
  restoreId: string;
  keepsConflicts: boolean;
  /** The changes to take back. Any content that they add to the objects is safe from clean-up. */
  changes(objects: Objects): Change[];
  /** Gives the record for the session's log, or throws to refuse the plan. */
  approve(plan: Plan): JsonObject;
  commit(): void;
}

const hashesOf = (changes: readonly Change[], side: "before" | "after"): string[] =>
  changes.flatMap((change) => (change[side].kind === "file" ? (change[side].id ?? []) : []));

class Restore {
  /** The files are neither as they were nor as they should be. */
  isTorn = false;
  private readonly objects: Objects;

  constructor(
    private readonly store: SnapshotStore,
    private readonly activity: Activity,
    private readonly request: RestoreRequest,
  ) {
    this.objects = new Objects(store.objectsFolder);
  }

  async run(): Promise<Plan> {
    const { request, objects } = this;
    const reading = { maxFileBytes: MAX_PRESENT_BYTES, keep: objects.keep };
    const plan = await planUndo(request.changes(objects), request.keepsConflicts, reading);
    await this.journal(plan, request.approve(plan));
    const skipped = new Set(await this.write(plan.writes));
    const late = [...skipped].map((path) => ({ path, reason: "blocked" }) as const);
    const writes = plan.writes.filter(({ path }) => !skipped.has(path));
    return { ...plan, writes, gaps: [...plan.gaps, ...late] };
  }

  private async journal({ writes }: Plan, record: JsonObject): Promise<void> {
    const { sessionId, restoreId } = this.request;
    const { manifests } = this.store;
    // Reading proves that both sides are whole, before anything is written.
    const slices = new TimeSlices();
    for (const hash of [...hashesOf(writes, "after"), ...hashesOf(writes, "before")]) {
      this.objects.get(hash);
      if (slices.isOver) await slices.next();
    }
    await this.objects.sync(hashesOf(writes, "before"));
    manifests.write(sessionId, restoreId, { changes: writes, gaps: [] });
    await syncPath(manifests.fileOf(sessionId, restoreId));
    this.activity.write({
      type: "restore",
      version: ACTIVITY_VERSION,
      sessionId,
      restoreId,
      record,
    });
    await this.activity.sync();
  }

  private async write(writes: Change[]): Promise<string[]> {
    const { activity, request } = this;
    const writer = new Writer(this.store, this.objects);
    // To a turn that runs meanwhile, these writes are somebody else's, like a file tool's.
    const roots = writes.map(({ path }) => path);
    activity.write({ type: "tool", at: activity.clock(), roots, entries: {} });
    try {
      const skipped = await writer.apply(writes);
      activity.write({ type: "tool_end", at: Date.now() + 1, changes: writes });
      request.commit();
      return skipped;
    } catch (error) {
      await writer.apply(writes.map(reversed)).catch(() => this.giveUp(error));
      this.store.manifests.remove(request.sessionId, request.restoreId);
      throw error;
    }
  }

  private giveUp(cause: unknown): never {
    this.isTorn = true;
    const { code, message } = toAppError(cause);
    const state = "Only some files have gone back; the rest will before the session is next used.";
    throw new AppError(code, `${message} ${state}`);
  }
}

export async function restore(store: SnapshotStore, request: RestoreRequest): Promise<Plan> {
  const activity = Activity.open(store.activityFolder);
  const job = new Restore(store, activity, request);
  try {
    await store.waitForCleanUp();
    return await store.writes.run(() => job.run());
  } finally {
    if (job.isTorn) activity.abandon();
    else activity.end();
  }
}

/** Gives the paths left alone because they had changed. Undefined if the restore was taken back. */
export async function finishRestore(
  store: SnapshotStore,
  sessionId: string,
  restoreId: string,
): Promise<string[] | undefined> {
  const manifest = store.manifests.read(sessionId, restoreId);
  if (!manifest) return undefined;
  new Set(manifest.changes.map(({ path }) => dirname(path))).forEach(removeAbandoned);
  const writer = new Writer(store, new Objects(store.objectsFolder));
  return store.writes.run(() => writer.apply(manifest.changes));
}
