// What can be at a path, a change from one such state to another, and how changes add up.
import {
  boolean,
  integer,
  number,
  object,
  oneOf,
  optional,
  string,
  type Infer,
} from "../protocol/schema.ts";

export const gapReasonSchema = oneOf([
  "too_large",
  "store_full",
  "unreadable",
  "special_file",
  "ignored_folder",
  "scan_limit",
  "git_folder",
  "git_head",
  "background_job",
  "not_empty",
  "blocked",
]);
export type GapReason = Infer<typeof gapReasonSchema>;

export const gapSchema = object({ path: string(), reason: gapReasonSchema });
/** Something that undo does not cover. */
export type Gap = Infer<typeof gapSchema>;

export const stateFields = {
  kind: oneOf(["absent", "file", "link", "folder", "unstored"]),
  /** A file's hash, a link's target, or the size and time of what could not be stored. */
  id: optional(string()),
  mode: optional(integer()),
  /** These two tell where a thing has come from. States are the same whatever they say. */
  inode: optional(number()),
  hasOtherNames: optional(boolean()),
  /** Why the content is unknown: of an unstored file, or of a folder that was not entered. */
  gap: optional(gapReasonSchema),
};
export const stateSchema = object(stateFields);
export type PathState = Infer<typeof stateSchema>;

export const ABSENT: PathState = { kind: "absent" };

export const changeSchema = object({
  path: string(),
  before: stateSchema,
  after: stateSchema,
  /** Why taking it back could lose somebody's work. */
  doubt: optional(oneOf(["unknown_author", "edited_between", "only_copy"])),
  /** When it was made. A turn whose sub-agents outlast it overlaps the next, so order is not enough. */
  period: optional(object({ from: number(), to: number() })),
});
export type Change = Infer<typeof changeSchema>;

export function isSame(first: PathState, second: PathState): boolean {
  return first.kind === second.kind && first.id === second.id && first.mode === second.mode;
}

/** Names a pair of versions, so that a client can say which diff it means. */
export function versionOfChange({ before, after }: Change): string {
  return [before, after].map(({ id = "", mode = 0 }) => `${id.slice(-16)}/${mode}`).join("..");
}

export function reversed({ path, before, after }: Change): Change {
  return { path, before: after, after: before };
}

/** Why a change cannot be taken back: its old content is unknown, or it made what we cannot keep. */
export function gapOf({ path, before, after }: Change): Gap | undefined {
  const reason = before.gap ?? (before.kind === "absent" ? after.gap : undefined);
  return reason && { path, reason };
}

export function uniqueGaps(gaps: readonly Gap[]): Gap[] {
  return [...new Map(gaps.map((gap) => [`${gap.reason} ${gap.path}`, gap])).values()];
}

/** A parent sorts before all that is inside it. */
export function byPath(first: { path: string }, second: { path: string }): number {
  return first.path < second.path ? -1 : 1;
}

/** The net effect of changes that are added in the order in which they happened. */
export class ChangeSet {
  private readonly changes = new Map<string, Change>();

  constructor(changes: Iterable<Change> = []) {
    for (const change of changes) this.add(change);
  }

  get(path: string): Change | undefined {
    const change = this.changes.get(path);
    return change && hasEffect(change) ? change : undefined;
  }

  list(): Change[] {
    return [...this.changes.values()].filter(hasEffect).sort(byPath);
  }

  /** Changes that cancel out keep their doubt, since a redo can bring back what it was about. */
  add(next: Change): void {
    const earlier = this.changes.get(next.path);
    if (earlier && isOutOfOrder(earlier, next)) {
      this.changes.set(next.path, inOrderOfTime(earlier, next));
      return;
    }
    const wasPutBack = earlier && hasEffect(earlier) && isSame(earlier.before, next.before);
    const net = earlier && !wasPutBack ? combine(earlier, next) : next;
    if (hasEffect(net) || net.doubt) this.changes.set(next.path, net);
    else this.changes.delete(next.path);
  }
}

function hasEffect({ before, after }: Change): boolean {
  return !isSame(before, after);
}

function combine(earlier: Change, next: Change): Change {
  const between = isSame(earlier.after, next.before) ? undefined : "edited_between";
  const period = next.period && { ...next.period, from: (earlier.period ?? next.period).from };
  return { ...next, before: earlier.before, doubt: earlier.doubt ?? next.doubt ?? between, period };
}

function isOutOfOrder(added: Change, next: Change): boolean {
  if (!added.period || !next.period || isSame(added.after, next.before)) return false;
  return next.period.from < added.period.from || next.period.to < added.period.to;
}

function inOrderOfTime(one: Change, other: Change): Change {
  const [first, second] =
    (one.period?.from ?? 0) <= (other.period?.from ?? 0) ? [one, other] : [other, one];
  const isAround = (first.period?.to ?? 0) > (second.period?.to ?? 0);
  return isAround ? { ...first, doubt: first.doubt ?? "edited_between" } : combine(first, second);
}
