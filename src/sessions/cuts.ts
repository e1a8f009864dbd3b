// Which records a rewind has hidden. Nothing is removed, so a later rewind can bring them back.
import type { Cut, LogRecord } from "../protocol/records.ts";

export interface Rewind extends Cut {
  seq: number;
}

/** Between a queued prompt and its start lie an earlier run's records, which are not cut. */
export function isCutBy({ fromSeq, startSeq }: Cut, record: LogRecord): boolean {
  if (record.seq >= startSeq) return true;
  if (record.type === "done" || record.type === "prompt_edit") return record.promptSeq >= fromSeq;
  const comesWithPrompt = record.type === "notice" && record.code === "mention";
  return (record.type === "prompt" || comesWithPrompt) && record.seq >= fromSeq;
}

/** A rewind that has itself been cut no longer counts. That is all that a redo is. */
export function inForce(rewinds: readonly Rewind[]): Rewind[] {
  const kept: Rewind[] = [];
  for (const rewind of [...rewinds].reverse()) {
    if (rewind.seq < (kept.at(-1)?.startSeq ?? Infinity)) kept.push(rewind);
  }
  return kept;
}

export function hiddenTest(rewinds: readonly Rewind[]): (record: LogRecord) => boolean {
  const cuts = inForce(rewinds);
  // A new title or model stays in force whatever is cut.
  return (record) =>
    record.type !== "settings" && cuts.some((cut) => record.seq < cut.seq && isCutBy(cut, record));
}

/** For what a run has stored, whose seq alone tells. */
export function hiddenSeqTest(rewinds: readonly Rewind[]): (seq: number) => boolean {
  const cuts = inForce(rewinds);
  return (seq) => cuts.some((cut) => seq >= cut.startSeq && seq < cut.seq);
}
