// The part of a session's past that an editor has asked to be shown.
import { toEvent, type StoredEvent } from "../../../protocol/events.ts";
import { SchemaError, type Schema } from "../../../protocol/schema.ts";
import { hiddenTest } from "../../../sessions/cuts.ts";
import type { Session } from "../../../sessions/session.ts";

/** How many exchanges, counted from the last. */
export const exchangesSchema: Schema<number> = {
  json: () => ({}),
  read(value, path) {
    if (value === undefined || value === null || value === "all") return Infinity;
    if (value === "last") return 1;
    if (typeof value === "number" && Number.isInteger(value) && value >= 0) return value;
    throw new SchemaError(path, 'must be "all", "last" or a number of exchanges');
  },
};

async function firstSeqOf(session: Session, exchanges: number, end: number): Promise<number> {
  if (exchanges === Infinity) return 0;
  const isHidden = hiddenTest(session.state.rewinds);
  const started = new Set<number>();
  let left = exchanges;
  for await (const { record } of session.log.backwards(end)) {
    if (isHidden(record)) continue;
    if (record.type === "run_start") started.add(record.promptSeq);
    const beginsOne = record.type === "prompt" && !record.results && started.has(record.seq);
    if (beginsOne && --left === 0) return record.seq;
  }
  return 0;
}

/** Of the log up to the offset `end`. */
export async function* pastEvents(
  session: Session,
  exchanges: number,
  end: number,
): AsyncGenerator<StoredEvent> {
  if (exchanges === 0) return;
  const isHidden = hiddenTest(session.state.rewinds);
  const fromSeq = await firstSeqOf(session, exchanges, end);
  for await (const record of session.log.forwards(await session.log.offsetOf(fromSeq, end), end)) {
    const event = record.seq >= fromSeq && !isHidden(record) && toEvent(record);
    if (event) yield event;
  }
}
