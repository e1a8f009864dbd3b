// How a run ends: always in exactly one `done`, even when the log can no longer be written.
import { existsSync } from "node:fs";
import { toAppError } from "../protocol/errors.ts";
import type { Entry, StopReason } from "../protocol/records.ts";
import { RequestFailure } from "../providers/client.ts";
import { delegatedUsage } from "../sessions/members.ts";
import { closeOpenCalls } from "../sessions/repair.ts";
import type { Session } from "../sessions/session.ts";
import { NOT_RUN } from "../tools/pipeline.ts";
import { noticesOfStoppedWait } from "./auto-commit.ts";
import type { SessionContext } from "./services.ts";

type Ending = Pick<SessionContext, "services" | "session" | "conversation">;

/** Ends a run that could go on for ever, or not at all. The message says what to do next. */
export class RunFailure extends Error {
  constructor(
    readonly code: "context_overflow" | "prompt_too_long" | "repeating" | "limit_reached",
    message: string,
    readonly response?: string,
  ) {
    super(message);
  }
}

export function errorEntry(error: unknown): Entry<"error"> {
  const failure =
    error instanceof RequestFailure || error instanceof RunFailure ? error : undefined;
  const { code, message } = failure ?? toAppError(error);
  return { type: "error", message, code, response: failure?.response };
}

export function endRun(
  { services, session, conversation }: Ending,
  promptSeq: number,
  reason: StopReason,
): void {
  const gone = [...conversation.files.hashes.keys()].filter((file) => !existsSync(file));
  const totals = { ...session.state.usage, delegated: delegatedUsage(session.state.agents) };
  session.append(
    ...closeOpenCalls(session.state, NOT_RUN),
    ...noticesOfStoppedWait(services, session),
    { type: "session_usage", ...totals },
    { type: "done", promptSeq, reason, gone },
  );
}

export function failRun(ending: Ending, promptSeq: number, error: unknown): void {
  const { session } = ending;
  const round = session.state.run?.round ?? 1;
  // Half an answer that ended in a failure is no answer.
  const reset = session.feed.hasDraft() ? [{ type: "stream_reset", round } as const] : [];
  const skipped = error instanceof RunFailure ? `Not run. ${error.message}` : undefined;
  session.append(...reset, ...closeOpenCalls(session.state, skipped), errorEntry(error));
  endRun(ending, promptSeq, "error");
}

/** When nothing more can be stored. The next writer closes the run in the log, as after a crash. */
export function abandonRun(session: Session, promptSeq: number, error: unknown): void {
  session.feed.send(errorEntry(error));
  session.feed.send({ type: "done", promptSeq, reason: "error" });
}

/** The run is over and has said so, so a failure here is only reported. */
export async function syncRun(session: Session): Promise<void> {
  await session.sync().catch((error: unknown) => session.feed.send(errorEntry(error)));
}
