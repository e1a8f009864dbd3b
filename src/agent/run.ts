// One run from its first record to its last, with its turn's snapshot around it.
import { existsSync } from "node:fs";
import type { Ask } from "../protocol/asks.ts";
import type { RunPlan, StopReason } from "../protocol/records.ts";
import type { Timeline } from "../sessions/timeline.ts";
import type { Depth } from "../snapshots/clean-up.ts";
import type { SnapshotStore } from "../snapshots/store.ts";
import type { RunEnding } from "./auto-commit.ts";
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
const UNCONFIRMED =
  "This session came from an archive, so no tool runs until you have confirmed its folders.";

/** A resumed run goes on with its turn where it can. A sub-agent's runs are all in its chat's. */
function turnNumber(context: RunContext, promptSeq: number): number {
  const { services, session, timeline, post } = context;
  if (post) return post.turn;
  const last = timeline.turns.at(-1);
  const canGoOn = last?.promptSeq === promptSeq && services.turns.canGoOn(context, last.turn);
  return canGoOn ? last.turn : session.state.turnCount + 1;
}

/** A clean-up that fails loses nothing, and the next turn tries again. */
export async function tidyStore(store: SnapshotStore, depth: Depth): Promise<void> {
  if (!existsSync(store.objectsFolder) && !existsSync(store.baselinesFolder)) return;
  const { cleanUp } = await import("../snapshots/clean-up.ts");
  await cleanUp(store, depth).catch(() => {});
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

/** Goes to the run's end, or to a question. After the answer, the same call carries it on. */
export async function performRun(
  context: RunContext,
  asked: RunPlan,
  signal: AbortSignal,
): Promise<void> {
  const { services, session, conversation, titles, post } = context;
  const plan = post ? { ...asked, mode: post.mode } : asked;
  const held = heldCalls(context, plan);
  if (!held) begin(context, plan);
  try {
    const turn = post?.turn ?? session.state.run?.turn ?? 0;
    const share = await services.turns.join(post?.chat ?? context, turn, held !== undefined);
    let askForTitle = (): void => {};
    const command = conversation.usersCommand;
    const loop = async (): Promise<StopReason | Ask> => {
      if (session.state.charter?.isRemote && command === undefined) {
        return services.runRemotely(context, share.snapshot, signal);
      }
      const steps = new RunSteps(context, share.snapshot, plan, signal);
      if (command !== undefined) return steps.runUsersCommand(command);
      askForTitle = titles.schedule(steps, conversation, signal);
      return runLoop(steps, signal, held);
    };
    const leave = async (reason: RunEnding["reason"]): Promise<void> => {
      // What the user's own command changes is the user's to commit.
      const hasClosed = await share.leave(command === undefined ? { context, reason } : undefined);
      const depth = share.snapshot.wasUsed ? "routine" : "quiet";
      if (hasClosed && !signal.aborted) await tidyStore(services.snapshots, depth);
    };
    const outcome = await loop().catch(async (error: unknown) => {
      await leave("error");
      throw error;
    });
    const pause = signal.aborted ? "cancelled" : "question";
    await leave(typeof outcome === "string" ? outcome : pause);
    if (typeof outcome !== "string" && !signal.aborted) {
      return void session.append({ type: "ask", ...outcome });
    }
    post?.allowance.checkTime();
    endRun(context, plan.promptSeq, typeof outcome === "string" ? outcome : "cancelled");
    askForTitle();
  } catch (error) {
    failRun(context, plan.promptSeq, error);
  }
}
