// The state of many paths at one time, and the differences between two such times.
import { dirname } from "node:path";
import { TimeSlices } from "../platform/async.ts";
import { integer, object, optional, string, type Infer } from "../protocol/schema.ts";
import { ABSENT, isSame, stateFields, type Gap, type PathState } from "./changes.ts";

export const entrySchema = object({
  ...stateFields,
  /** While the file's stat gives this, its content need not be read again. */
  stamp: optional(string()),
  size: optional(integer()),
  /** Where a baseline keeps the content. Without these it is among the objects. */
  pack: optional(string()),
  offset: optional(integer()),
});
export type Entry = Infer<typeof entrySchema>;

/** By real, absolute path. */
export type Tree = Map<string, Entry>;

export interface Difference {
  path: string;
  before: Entry;
  after: Entry;
}

export function updateTree(tree: Tree, entries: Record<string, Entry>): void {
  for (const [path, entry] of Object.entries(entries)) {
    if (entry.kind === "absent") tree.delete(path);
    else tree.set(path, entry);
  }
}

export function stateOf({ kind, id, mode, inode, hasOtherNames, gap }: Entry): PathState {
  return { kind, id, mode, inode, hasOtherNames, gap };
}

/** Asking the time costs more than most visits do. */
const VISITS_PER_LOOK = 256;

/** A tree may hold hundreds of thousands of paths, so going through it shares the event loop. */
export async function visitAll(
  tree: Tree,
  visit: (entry: Entry, path: string) => void,
): Promise<void> {
  const slices = new TimeSlices();
  let count = 0;
  for (const [path, entry] of tree) {
    visit(entry, path);
    if (++count % VISITS_PER_LOOK === 0 && slices.isOver) await slices.next();
  }
}

/** Whether the tree can tell what is at the path. Inside a folder that was not entered it cannot. */
export function isKnown(tree: Tree, path: string): boolean {
  if (tree.has(path)) return true;
  for (let step = dirname(path); dirname(step) !== step; step = dirname(step)) {
    const entry = tree.get(step);
    if (entry) return entry.kind !== "folder" || entry.gap === undefined;
  }
  return true;
}

export async function gapsIn(tree: Tree): Promise<{ all: Gap[]; ofFolders: Gap[] }> {
  const all: Gap[] = [];
  await visitAll(tree, ({ gap }, path) => {
    if (gap) all.push({ path, reason: gap });
  });
  return { all, ofFolders: all.filter(({ path }) => tree.get(path)?.kind === "folder") };
}

export async function isSameTree(first: Tree, second: Tree): Promise<boolean> {
  let isEqual = first.size === second.size;
  await visitAll(second, (entry, path) => {
    const old = first.get(path);
    isEqual &&= old === entry || JSON.stringify(old) === JSON.stringify(entry);
  });
  return isEqual;
}

/** Only where both trees know the path: what merely came into view has not been created. */
export async function differences(before: Tree, after: Tree): Promise<Difference[]> {
  const found: Difference[] = [];
  function compare(path: string, old: Entry, now: Entry): void {
    if (isSame(old, now) || !isKnown(before, path) || !isKnown(after, path)) return;
    found.push({ path, before: old, after: now });
  }
  await visitAll(after, (now, path) => compare(path, before.get(path) ?? ABSENT, now));
  await visitAll(before, (old, path) => {
    if (!after.has(path)) compare(path, old, ABSENT);
  });
  return found;
}
