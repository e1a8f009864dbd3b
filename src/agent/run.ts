// One run from its first record to its last, with its turn's snapshot around it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isInside, outermost, resolveLinks } from "../platform/paths.ts";
import type { Ask } from "../protocol/asks.ts";
import { AppError } from "../protocol/errors.ts";
import type { RunPlan, StopReason } from "../protocol/records.ts";
import { listSome } from "../protocol/text.ts";
import { DATA_FOLDERS } from "../sessions/project-data.ts";
import type { Timeline } from "../sessions/timeline.ts";
import type { Gap } from "../snapshots/changes.ts";
import type { SnapshotStore } from "../snapshots/store.ts";
import { TurnSnapshot } from "../snapshots/turn.ts";
import { viewGaps } from "../snapshots/views.ts";
import { runLoop, type Held } from "./loop.ts";
import { endRun, failRun } from "./run-ending.ts";
import { RunSteps } from "./run-steps.ts";
import type { SessionContext } from "./services.ts";
import type { TitleWriter } from "./title.ts";

export interface RunContext extends SessionContext {
  timeline: Timeline;
  titles: TitleWriter;
}

const UNREADABLE = "The arguments were not whole, valid JSON.";
const NAMED_GAPS = 5;
/** These are in most projects, and are named where they matter: in a plan to go back. */
const USUAL_GAPS: readonly Gap["reason"][] = ["ignored_folder", "special_file"];
const UNCONFIRMED =
  "This session came from an archive, so no tool runs until you have confirmed its folders.";

/** A resumed run goes on with its turn, unless files have gone back since, or its snapshot is gone. */
function turnNumber({ services, session, timeline }: RunContext, promptSeq: number): number {
  const last = timeline.turns.at(-1);
  const isUndisturbed =
    last?.promptSeq === promptSeq && last.startSeq > (timeline.reversals.at(-1)?.startSeq ?? 0);
  const canGoOn =
    isUndisturbed && existsSync(services.snapshots.manifests.fileOf(session.id, last.turn));
  return canGoOn ? last.turn : session.state.turnCount + 1;
}

function tellOfGaps({ session, timeline }: RunContext, gaps: Gap[]): void {
  const isOwnData = (path: string): boolean =>
    DATA_FOLDERS.some((name) => isInside(join(session.state.primary, name), path));
  const unusual = gaps.filter(
    ({ path, reason }) => !USUAL_GAPS.includes(reason) && !isOwnData(path),
  );
  const messages = viewGaps(unusual, session.state.primary).map(({ message }) => message);
  const text = `Undo does not cover everything: ${listSome(messages, NAMED_GAPS, "; ")}.`;
  if (unusual.length === 0 || text === timeline.lastCoverageNotice) return;
  session.append({ type: "notice", code: "undo_gaps", text });
}

/** A clean-up that fails loses nothing, and the next turn tries again. */
export async function tidyStore(
  store: SnapshotStore,
  depth: "routine" | "now" | "everything",
): Promise<void> {
  if (!existsSync(store.objectsFolder) && !existsSync(store.baselinesFolder)) return;
  const { cleanUp } = await import("../snapshots/clean-up.ts");
  await cleanUp(store, depth).catch(() => {});
}

async function finishSnapshot(
  context: RunContext,
  snapshot: TurnSnapshot,
  signal: AbortSignal,
): Promise<void> {
  const failure = await snapshot.finish();
  if (failure !== undefined) {
    const text = `This turn cannot be undone, because its snapshot failed: ${failure}`;
    context.session.append({ type: "notice", code: "snapshot_failed", text });
  }
  if (!signal.aborted) await tidyStore(context.services.snapshots, "routine");
}

function begin(context: RunContext, plan: RunPlan): void {
  const { services, session, repeats } = context;
  repeats.reset();
  session.append({ type: "run_start", ...plan, turn: turnNumber(context, plan.promptSeq) });
  if (session.state.needsConfirmation && !services.approvesAll) {
    session.append({ type: "notice", code: "unconfirmed", text: UNCONFIRMED });
  }
}

/** Undefined for a run that has yet to begin. */
function heldCalls({ session, conversation }: RunContext, plan: RunPlan): Held | undefined {
  const { run } = session.state;
  if (run?.promptSeq !== plan.promptSeq) return undefined;
  const calls = conversation.openCalls.map(({ id, name, args, rawArgs }) => {
    return { id, name, args, problem: rawArgs === undefined ? undefined : UNREADABLE };
  });
  return { round: run.round, calls };
}

function openSnapshot(context: RunContext, hasWaited: boolean): TurnSnapshot {
  const { services, session } = context;
  const turn = session.state.run?.turn ?? 0;
  const folders = outermost(session.state.folders.map((folder) => resolveLinks(folder)));
  const facts = { sessionId: session.id, turn, folders };
  const snapshot = new TurnSnapshot(services.snapshots, facts, (gaps) => tellOfGaps(context, gaps));
  if (hasWaited && !existsSync(services.snapshots.manifests.fileOf(session.id, turn))) {
    snapshot.fail(new AppError("snapshot_missing", "The part from before the question is gone."));
  }
  return snapshot;
}

/** Goes to the run's end, or to a question. After the answer, the same call carries it on. */
export async function performRun(
  context: RunContext,
  plan: RunPlan,
  signal: AbortSignal,
): Promise<void> {
  const { session, conversation, titles } = context;
  const held = heldCalls(context, plan);
  if (!held) begin(context, plan);
  try {
    const snapshot = openSnapshot(context, held !== undefined);
    let askForTitle = (): void => {};
    const loop = async (): Promise<StopReason | Ask> => {
      const steps = new RunSteps(context, snapshot, plan, signal);
      const command = conversation.usersCommand;
      if (command !== undefined) return steps.runUsersCommand(command);
      askForTitle = titles.schedule(steps, conversation, signal);
      return runLoop(steps, signal, held);
    };
    const outcome = await loop().finally(() => finishSnapshot(context, snapshot, signal));
    if (typeof outcome === "string") endRun(context, plan.promptSeq, outcome);
    else if (signal.aborted) endRun(context, plan.promptSeq, "cancelled");
    else return void session.append({ type: "ask", ...outcome });
    askForTitle();
  } catch (error) {
    failRun(context, plan.promptSeq, error);
  }
}
