// The snapshots of the turns that are under way. A chat's run and its sub-agents' runs share one,
// and the last of them to end writes the manifest.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isInside, outermost, resolveLinks } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";
import { listSome } from "../protocol/text.ts";
import { DATA_FOLDERS } from "../sessions/project-data.ts";
import type { Session } from "../sessions/session.ts";
import type { Timeline } from "../sessions/timeline.ts";
import type { Gap } from "../snapshots/changes.ts";
import type { SnapshotStore } from "../snapshots/store.ts";
import { TurnSnapshot } from "../snapshots/turn.ts";
import { viewGaps } from "../snapshots/views.ts";
import { AutoCommit, type RunEnding } from "./auto-commit.ts";

export interface Chat {
  session: Session;
  timeline: Timeline;
}

export interface TurnShare {
  snapshot: TurnSnapshot;
  /** Gives whether that closed the turn. A run says how it has ended. */
  leave(ending?: RunEnding): Promise<boolean>;
}

interface OpenTurn {
  snapshot: TurnSnapshot;
  userCount: number;
  commit: AutoCommit;
  closing?: Promise<unknown>;
}

const NAMED_GAPS = 5;
/** These are in most projects, and are named where they matter: in a plan to go back. */
const USUAL_GAPS: readonly Gap["reason"][] = ["ignored_folder", "special_file"];

function tellOfGaps({ session, timeline }: Chat, gaps: Gap[]): void {
  const { primary } = session.state;
  const isOwnData = (path: string): boolean =>
    DATA_FOLDERS.some((name) => isInside(join(primary, name), path));
  const unusual = gaps.filter(
    ({ path, reason }) => !USUAL_GAPS.includes(reason) && !isOwnData(path),
  );
  const messages = viewGaps(unusual, primary).map(({ message }) => message);
  const text = `Undo does not cover everything: ${listSome(messages, NAMED_GAPS, "; ")}.`;
  if (unusual.length === 0 || text === timeline.lastCoverageNotice) return;
  session.append({ type: "notice", code: "undo_gaps", text });
}

async function close({ session }: Chat, turn: number, open: OpenTurn): Promise<void> {
  const failure = await open.snapshot.finish();
  const text = `This turn cannot be undone, because its snapshot failed: ${failure}`;
  if (failure) session.append({ type: "notice", code: "snapshot_failed", text, turn });
  await open.commit.conclude();
}

export class OpenTurns {
  private readonly turns = new Map<string, OpenTurn>();

  constructor(private readonly store: SnapshotStore) {}

  /** The last turn goes on only if no files have gone back since, and its snapshot is still there. */
  canGoOn({ session, timeline }: Chat, turn: number): boolean {
    const last = timeline.turns.at(-1);
    const isUndisturbed =
      last?.turn === turn && last.startSeq > (timeline.reversals.at(-1)?.startSeq ?? 0);
    return (
      isUndisturbed && (this.turns.has(`${session.id} ${turn}`) || this.isSaved(session, turn))
    );
  }

  /** `hasBegun` says that a part of the turn lies before this, which must not have been lost. */
  async join(chat: Chat, turn: number, hasBegun: boolean): Promise<TurnShare> {
    const key = `${chat.session.id} ${turn}`;
    while (this.turns.get(key)?.closing) await this.turns.get(key)?.closing;
    const open = this.turns.get(key) ?? {
      snapshot: this.open(chat, turn, hasBegun),
      userCount: 0,
      commit: new AutoCommit(chat, turn),
    };
    this.turns.set(key, open);
    open.userCount++;
    const leave = async (ending?: RunEnding): Promise<boolean> => {
      if (ending) open.commit.note(ending);
      if (--open.userCount > 0) return false;
      const closed = close(chat, turn, open).finally(() => this.turns.delete(key));
      // A failure is for the run that leaves to report, and not for one that waits to join.
      open.closing = closed.catch(() => {});
      await closed;
      return true;
    };
    return { snapshot: open.snapshot, leave };
  }

  private isSaved(session: Session, turn: number): boolean {
    return existsSync(this.store.manifests.fileOf(session.id, turn));
  }

  private open(chat: Chat, turn: number, hasBegun: boolean): TurnSnapshot {
    const { session } = chat;
    const folders = outermost(session.state.folders.map((folder) => resolveLinks(folder)));
    const facts = { sessionId: session.id, turn, folders };
    const snapshot = new TurnSnapshot(this.store, facts, (gaps) => tellOfGaps(chat, gaps));
    if (hasBegun && !this.isSaved(session, turn)) {
      snapshot.fail(new AppError("snapshot_missing", "The part from before the question is gone."));
    }
    return snapshot;
  }
}
