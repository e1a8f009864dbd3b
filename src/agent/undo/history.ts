// What a session has done to files, read from its manifests. Nothing here writes.
import { resolve } from "node:path";
import { displayPath, isInside } from "../../platform/paths.ts";
import type { Diff, DiffDetail, PlanView, TurnList } from "../../protocol/changes.ts";
import { AppError } from "../../protocol/errors.ts";
import { isLive } from "../../sessions/members.ts";
import type { Session } from "../../sessions/session.ts";
import { manifestNameOf, type Step, type Timeline, type Turn } from "../../sessions/timeline.ts";
import { ChangeSet, type Change } from "../../snapshots/changes.ts";
import type { Manifest } from "../../snapshots/manifests.ts";
import { Objects } from "../../snapshots/objects.ts";
import { planUndo, type Plan } from "../../snapshots/plan.ts";
import type { SnapshotStore } from "../../snapshots/store.ts";
import { viewChanges, viewGaps, viewManifest } from "../../snapshots/views.ts";
import { diffChanges } from "./diff-view.ts";

export interface DiffQuery {
  path?: string;
  detail: DiffDetail;
}

const NOTHING: Manifest = { changes: [], gaps: [] };
const CHAT_ONLY = 'The conversation alone can still go back, with the scope "chat".';

export function isUnder(paths: readonly string[]): (item: { path: string }) => boolean {
  return ({ path }) => paths.some((chosen) => isInside(chosen, path));
}

export class FileHistory {
  constructor(
    readonly store: SnapshotStore,
    readonly session: Session,
    readonly timeline: Timeline,
  ) {}

  get primary(): string {
    return this.session.state.primary;
  }

  absolute(path: string): string {
    return resolve(this.primary, path);
  }

  list(): TurnList {
    const turns: TurnList["turns"] = [];
    const failed: TurnList["failed"] = [];
    for (const turn of this.timeline.visibleTurns()) {
      const manifest = this.find(turn);
      const ids = { turn: turn.turn, promptSeq: turn.promptSeq };
      if (manifest) turns.push({ ...ids, ...viewManifest(manifest, this.primary) });
      else if (turn.failure) failed.push({ ...ids, error: turn.failure });
    }
    return { turns, failed, redoSeq: this.timeline.findRedo()?.startSeq };
  }

  show(number: string): object {
    const turn = this.turn(number);
    const manifest = this.manifestOf(turn);
    const changes = manifest.changes.map(({ period: _period, ...change }) => ({
      ...change,
      path: displayPath(this.primary, change.path),
    }));
    return {
      turn: turn.turn,
      promptSeq: turn.promptSeq,
      ...viewManifest(manifest, this.primary),
      changes,
    };
  }

  async previewRewind(promptSeq: number): Promise<PlanView & { turns: number[] }> {
    const turn = this.timeline.turnOfPrompt(promptSeq);
    const { changes, gaps } = this.since(turn.startSeq);
    const turns = this.timeline.visibleTurns().filter((later) => later.turn >= turn.turn);
    const plan = this.viewPlan(await planUndo(changes, false), gaps);
    return { turns: turns.map((later) => later.turn), ...plan };
  }

  async previewRestore(number: string): Promise<PlanView> {
    const { changes, gaps } = this.remainderOf(this.turn(number));
    return this.viewPlan(await planUndo(changes, false), gaps);
  }

  turnDiff(number: string, query: DiffQuery): Promise<Diff> {
    const turn = this.turn(number);
    return this.diff(this.soFar(turn) ?? this.manifestOf(turn), query, []);
  }

  sessionDiff(query: DiffQuery): Promise<Diff> {
    const { manifest, missing } = this.whole();
    return this.diff(manifest, query, missing);
  }

  /** All that the session has done, as far as its snapshots reach. */
  whole(): { manifest: Manifest; missing: Turn[] } {
    const found = new Map(
      this.timeline.stepsSince(0).map((step) => [step, this.soFar(step) ?? this.find(step)]),
    );
    const missing = this.timeline.turns.filter((turn) => !found.get(turn));
    return { manifest: combine([...found.values()].map((one) => one ?? NOTHING)), missing };
  }

  turn(number: string): Turn {
    const turn = this.timeline.turns.find((candidate) => String(candidate.turn) === number);
    if (turn) return turn;
    throw new AppError("not_found", "This session has no such turn.");
  }

  manifestOf(step: Step, advice = ""): Manifest {
    const manifest = this.find(step);
    if (manifest) return manifest;
    if (this.isRunning(step)) {
      throw new AppError("session_busy", "This turn is still running; wait for it, or stop it.");
    }
    const subject = "turn" in step ? `Turn ${step.turn}` : "A restore";
    const why =
      "turn" in step && step.failure ? "it failed" : "it was cleaned up, or made elsewhere";
    const message = `${subject} has no snapshot (${why}), so its files cannot go back. ${advice}`;
    throw new AppError("snapshot_missing", message.trim());
  }

  /** All that the session has done from a point on: turns, hidden ones too, and restores. */
  since(seq: number): Manifest {
    return combine(this.timeline.stepsSince(seq).map((step) => this.manifestOf(step, CHAT_ONLY)));
  }

  /** A turn's changes, less those parts of them that have been taken back. */
  remainderOf(turn: Turn): Manifest {
    const manifest = this.manifestOf(turn);
    const net = new ChangeSet(manifest.changes);
    const partial = this.timeline.reversals.filter(
      ({ record }) => record.type === "restore" && record.turn === turn.turn,
    );
    for (const reversal of partial) {
      for (const change of this.find(reversal)?.changes ?? []) net.add(change);
    }
    const changes = manifest.changes.map((change): Change => {
      const left = net.get(change.path);
      return left ? { ...left, before: change.before } : change;
    });
    return { changes, gaps: manifest.gaps };
  }

  viewPlan({ writes, conflicts, gaps }: Plan, recorded: Manifest["gaps"]): PlanView {
    const { primary } = this;
    return {
      files: viewChanges(writes, primary),
      conflicts: conflicts.map(({ path, reason }) => ({
        path: displayPath(primary, path),
        reason,
      })),
      gaps: viewGaps([...gaps, ...recorded], primary),
    };
  }

  private async diff(
    manifest: Manifest,
    { path, detail }: DiffQuery,
    missing: Turn[],
  ): Promise<Diff> {
    const { primary, session, store } = this;
    const { changes } = manifest;
    const wanted = path === undefined ? changes : changes.filter(isUnder([this.absolute(path)]));
    const folders = [primary, ...session.state.folders] as const;
    const files = await diffChanges(wanted, { folders, detail }, new Objects(store.objectsFolder));
    const inPrimary = files.filter(({ folder }) => folder === primary);
    const { gaps } = viewManifest(manifest, primary);
    const patch = inPrimary.map((file) => file.patch).join("");
    return { files, patch, gaps, missingTurns: missing.map(({ turn }) => turn) };
  }

  private isRunning(step: Step): boolean {
    const { run, agents } = this.session.state;
    return "turn" in step && [run, ...agents.filter(isLive)].some((one) => one?.turn === step.turn);
  }

  private soFar(step: Step): Manifest | undefined {
    const isOpen = "turn" in step && this.isRunning(step);
    return isOpen ? this.store.soFar(this.session.id, step.turn) : undefined;
  }

  private find(step: Step): Manifest | undefined {
    if ("turn" in step && step.failure) return undefined;
    const name = manifestNameOf(step);
    if (name === undefined) return NOTHING;
    // A crash can come before a turn's snapshot is opened, and then there is none to recover.
    const didNothing = "turn" in step && step.wasInterrupted && !step.hasActed;
    return this.store.manifests.read(this.session.id, name) ?? (didNothing ? NOTHING : undefined);
  }
}

function combine(manifests: readonly Manifest[]): Manifest {
  const changes = new ChangeSet(manifests.flatMap((manifest) => manifest.changes)).list();
  return { changes, gaps: manifests.flatMap((manifest) => manifest.gaps) };
}
