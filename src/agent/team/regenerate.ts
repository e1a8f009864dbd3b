// Has a chat answer its sub-agents' reports afresh, as long as the user has written nothing since.
import { AppError } from "../../protocol/errors.ts";
import type { Session } from "../../sessions/session.ts";
import type { Timeline } from "../../sessions/timeline.ts";
import type { Prompt } from "../queue.ts";

/** The prompt that brought the reports. */
export async function lastResults(
  session: Session,
  timeline: Timeline,
): Promise<Prompt & { seq: number }> {
  const promptSeq = timeline.visibleTurns().at(-1)?.promptSeq ?? Infinity;
  const { mode, modelKey, queue } = session.state;
  for await (const { record } of session.log.backwards(session.log.offset)) {
    if (record.seq > promptSeq) continue;
    if (record.type !== "prompt" || !record.results || !record.context || queue.length > 0) break;
    const { seq, text, context, results } = record;
    return { seq, text, context, results, mode, modelKey };
  }
  throw new AppError(
    "nothing_to_regenerate",
    "The last answer is not one from sub-agents' results.",
  );
}
