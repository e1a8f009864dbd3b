// Has a chat answer its sub-agents' reports afresh, as long as the user has written nothing since.
import { AppError } from "../../protocol/errors.ts";
import type { RewindScope } from "../../protocol/records.ts";
import type { Session } from "../../sessions/session.ts";
import type { Timeline } from "../../sessions/timeline.ts";
import type { Prompt } from "../queue.ts";

/** Putting the files back as they were before the answer would take back that undo as well. */
function refuseAfterUndo(timeline: Timeline): void {
  const { startSeq = 0, turn } = timeline.visibleTurns().at(-1) ?? {};
  const undoesEarlierWork = timeline
    .reversalsInForce()
    .some(
      ({ record }) => record.seq > startSeq && record.type === "restore" && record.turn !== turn,
    );
  if (!undoesEarlierWork) return;
  throw new AppError(
    "nothing_to_regenerate",
    "You have undone changes since this answer, so its reports are out of date. Send a message instead.",
  );
}

/** The prompt that brought the reports. */
export async function lastResults(
  session: Session,
  timeline: Timeline,
  scope: RewindScope | undefined,
): Promise<Prompt & { seq: number }> {
  const promptSeq = timeline.visibleTurns().at(-1)?.promptSeq ?? Infinity;
  const { mode, modelKey, queue } = session.state;
  for await (const { record } of session.log.backwards(session.log.offset)) {
    if (record.seq > promptSeq) continue;
    if (record.type !== "prompt" || !record.results || !record.context || queue.length > 0) break;
    if (scope !== "chat") refuseAfterUndo(timeline);
    const { seq, text, context, results } = record;
    return { seq, text, context, results, mode, modelKey };
  }
  throw new AppError(
    "nothing_to_regenerate",
    "The last answer is not one from sub-agents' results.",
  );
}
