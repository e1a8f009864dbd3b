// Finishes the turns and restores that a dead process left open.
import { dirname } from "node:path";
import { removeAbandoned } from "../../platform/atomic-file.ts";
import { statIfPresent } from "../../platform/paths.ts";
import { killMarked } from "../../platform/process-tree.ts";
import { AppError, toAppError } from "../../protocol/errors.ts";
import { parseRecord } from "../../protocol/records.ts";
import { listSome } from "../../protocol/text.ts";
import type { Session } from "../../sessions/session.ts";
import type { SessionStore } from "../../sessions/store.ts";
import { Activity, readNotes, type Listed, type Note } from "../../snapshots/activity.ts";
import type { Change } from "../../snapshots/changes.ts";
import { finishRestore } from "../../snapshots/restore.ts";
import type { SnapshotStore } from "../../snapshots/store.ts";
import { Tracker } from "../../snapshots/tracker.ts";
import { HEARTBEAT_MS, saveManifest } from "../../snapshots/turn.ts";

async function isRecorded(session: Session, restoreId: string): Promise<boolean> {
  for await (const { record } of session.log.backwards(session.log.offset)) {
    if ("restoreId" in record && record.restoreId === restoreId) return true;
  }
  return false;
}

async function finishNotedRestore(
  store: SnapshotStore,
  session: Session,
  { restoreId, record }: Note<"restore">,
): Promise<void> {
  if (await isRecorded(session, restoreId)) return;
  const tell = (problem: string): number =>
    session.append({
      type: "notice",
      code: "restore_failed",
      text: `A restore was cut off, and ${problem}`,
    });
  try {
    // A restore's id begins with the number of the turn before it.
    const hasMovedOn = Number.parseInt(restoreId, 10) !== session.state.turnCount;
    if (hasMovedOn) throw new AppError("conflict", "the session has gone on since.");
    const skipped = await finishRestore(store, session.id, restoreId);
    const entry = parseRecord({ ...record, seq: session.state.lastSeq + 1, at: Date.now() });
    if (skipped && entry) session.appendRecords([entry]);
    if (skipped?.length) {
      tell(`these had changed meanwhile, so they stay: ${listSome(skipped, 5)}.`);
    }
  } catch (error) {
    // With its record in the log, the half that was done can be taken back by a redo.
    session.append({ type: "restore", restoreId, paths: [], note: "" });
    tell(`could not be finished: ${toAppError(error).message}`);
  }
  await session.sync();
}

/** A file tool that was cut off wrote beside its paths, or in the folders that it made. */
function clearAfterTool(notes: readonly Note[], changes: readonly Change[]): void {
  const roots = notes.findLast((note) => note.type === "tool")?.roots ?? [];
  const made = changes.filter(({ after }) => after.kind === "folder").map(({ path }) => path);
  new Set([...roots.map(dirname), ...made]).forEach(removeAbandoned);
}

async function finishTurn(
  store: SnapshotStore,
  activity: Activity,
  [first, ...rest]: [Note<"turn">, ...Note[]],
  lastAliveAt: number,
): Promise<void> {
  const tracker = new Tracker(store, activity, [first, ...rest]);
  try {
    await tracker.resume(rest, lastAliveAt);
    saveManifest(store, first, await tracker.finish());
  } catch {
    // With no manifest at all, nothing can claim to undo this turn.
    store.manifests.remove(first.sessionId, first.turn);
  } finally {
    tracker.close();
    // This comes last, since it moves on the folders' times, which tell whose a deletion was.
    clearAfterTool(rest, tracker.ledger.changes.list());
  }
}

async function recoverOne(
  store: SnapshotStore,
  sessions: SessionStore,
  orphan: Listed,
): Promise<void> {
  const lastAliveAt = (statIfPresent(orphan.file)?.mtimeMs ?? 0) + HEARTBEAT_MS;
  const [first, ...rest] = readNotes(orphan.file);
  const opening = first?.type === "turn" || first?.type === "restore" ? first : undefined;
  if (!opening || !sessions.has(opening.sessionId)) {
    return Activity.adopt(store.activityFolder, orphan)?.end();
  }
  const session = await sessions.open(opening.sessionId);
  await session.write(async () => {
    const activity = Activity.adopt(store.activityFolder, orphan);
    if (!activity) return;
    try {
      killMarked(`${orphan.owner}/${session.id}/`);
      if (opening.type === "restore") await finishNotedRestore(store, session, opening);
      else await finishTurn(store, activity, [opening, ...rest], lastAliveAt);
    } catch (error) {
      activity.abandon();
      throw error;
    }
    activity.end();
  });
}

export async function recoverOrphans(store: SnapshotStore, sessions: SessionStore): Promise<void> {
  // A file is made whole before a turn reads it, or a restore checks it.
  await store.writes.run(() => store.journal.finishTornWrites());
  // One that cannot be finished now, say on a full disk, stays for the next attempt.
  for (const orphan of store.orphans()) await recoverOne(store, sessions, orphan).catch(() => {});
}
