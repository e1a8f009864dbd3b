// Finds the committed changes that a session's undos have taken back. That difference between HEAD
// and the disk is br0agent's own, so the next commit of the file may include it.
import { isSame, type Change, type PathState } from "../snapshots/changes.ts";
import type { ManifestName, Manifests } from "../snapshots/manifests.ts";

/** Has each file that was restored after a commit, with the reversal if all of it is known to be ours. */
export type Reversals = ReadonlyMap<string, Change | undefined>;

interface FileStory {
  commits: Change[];
  /** What turns and restores have done after the last of those. */
  since: (Change & { isRestore: boolean })[];
}

/** Of a turn's committed changes, those whose reversal would bring back nothing of the user's. */
export const reversibleName = (turn: number): string => `${turn}-reversible`;

function leadsBackTo(commits: readonly Change[], target: PathState): boolean {
  let state = commits.at(-1)?.after;
  for (const { before, after, doubt } of [...commits].reverse()) {
    if (doubt || !state || !isSame(after, state)) continue;
    if (isSame(before, target)) return true;
    state = before;
  }
  return false;
}

function reversalIn({ commits, since }: FileStory, target: PathState): Change | undefined {
  const last = commits.at(-1);
  const arrival = since.find(
    ({ before, after }) => isSame(before, target) || isSame(after, target),
  );
  // Otherwise the user had put the file back first, by hand or with a command.
  const cameByRestore = arrival?.isRestore && isSame(arrival.after, target);
  if (!last || !cameByRestore || !leadsBackTo(commits, target)) return undefined;
  return { path: last.path, before: last.after, after: target };
}

/** `steps` are the session's turns and restores, in order. */
export function findReversals(
  manifests: Manifests,
  sessionId: string,
  steps: readonly ManifestName[],
): Reversals {
  const reversals = new Map<string, Change | undefined>();
  if (steps.every((step) => typeof step === "number")) return reversals;
  const changesOf = (name: ManifestName): Change[] =>
    manifests.read(sessionId, name)?.changes ?? [];
  const stories = new Map<string, FileStory>();
  for (const step of steps) {
    const isRestore = typeof step === "string";
    for (const change of changesOf(step)) {
      stories.get(change.path)?.since.push({ ...change, isRestore });
    }
    for (const change of isRestore ? [] : changesOf(reversibleName(step))) {
      const { commits = [] } = stories.get(change.path) ?? {};
      stories.set(change.path, { commits: [...commits, change], since: [] });
    }
  }
  for (const [path, story] of stories) {
    const restore = story.since.findLast(({ isRestore }) => isRestore);
    if (restore) reversals.set(path, reversalIn(story, restore.after));
  }
  return reversals;
}
