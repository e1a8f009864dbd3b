// What a conversation can let go of, so that a long session's memory stays flat. The log keeps it all.
import { isReadingTool } from "../protocol/call-summary.ts";
import type { EditRecord } from "../protocol/context.ts";
import type { Edits } from "./edits.ts";
import { idsOf, resultsOf, type Group } from "./groups.ts";

/** A call that succeeded, and may have changed something. */
export interface Deed {
  /** Of its result. */
  seq: number;
  name: string;
  path: string;
}

export interface Parting {
  groups: Group[];
  edits: EditRecord[];
  gone: Group[];
}

export function deedsIn(groups: readonly Group[]): Deed[] {
  return groups
    .flatMap(resultsOf)
    .filter(({ ok, meant }) => ok && !isReadingTool(meant.name))
    .map(({ id: seq, meant }) => ({ seq, name: meant.name, path: String(meant.args.path) }));
}

/**
 * What stays gives the same view: the last group of a hidden stretch marks where its gap is.
 * What the latest compaction hid stays too, for the recap of the next one.
 */
export function part(
  all: readonly Group[],
  records: readonly EditRecord[],
  { hidden, cuts }: Edits,
): Parting {
  const latest = cuts.at(-1);
  const isCut = (group?: Group): boolean =>
    group !== undefined && hidden.get(group.id)?.type === "transcript_divider";
  const canGo = (group: Group, index: number): boolean =>
    isCut(group) && isCut(all[index + 1]) && hidden.get(group.id) !== latest;
  const groups = all.filter((group, index) => !canGo(group, index));
  const ids = new Set(groups.flatMap(idsOf));
  const stillCounts = (record: EditRecord): boolean =>
    record.type === "context_edit" ||
    record === latest ||
    [...record.hidden, ...record.masked].some((id) => ids.has(id));
  return { groups, edits: records.filter(stillCounts), gone: all.filter(canGo) };
}
