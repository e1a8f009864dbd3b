// Changes, conflicts and gaps as clients and the model are told of them.
import { dirname } from "node:path";
import { displayPath } from "../platform/paths.ts";
import type { ChangeView } from "../protocol/changes.ts";
import { gapOf, uniqueGaps, type Change, type Gap, type GapReason } from "./changes.ts";

const GAP_WORDS: Record<GapReason, string> = {
  too_large: "is larger than snapshot.maxFileBytes",
  store_full: "does not fit within snapshot.maxBytes",
  unreadable: "could not be read",
  special_file: "is a pipe, a socket or a device",
  ignored_folder: "is an ignored folder, so what commands did in it is unknown",
  scan_limit: "lies past the limit of snapshot.maxFiles",
  git_folder: "is a git repository's own data, which is not taken back",
  background_job: "may have been changed after the turn, by a process that it left running",
  git_head: "has a git HEAD that moved; commits and branches are not taken back",
  not_empty: "stays, because it holds other files",
  blocked: "has something else in its way",
};

export interface GapView extends Gap {
  message: string;
}

export function viewChange({ path, before, after }: Change, primary: string): ChangeView {
  const isDeleted = after.kind === "absent";
  const change = before.kind === "absent" ? "created" : isDeleted ? "deleted" : "modified";
  const { kind } = isDeleted ? before : after;
  return { path: displayPath(primary, path), change, kind: kind === "unstored" ? "file" : kind };
}

/** A folder that comes or goes with its files needs no mention of its own. */
export function viewChanges(changes: readonly Change[], primary: string): ChangeView[] {
  const parents = new Set(changes.map(({ path }) => dirname(path)));
  const isImplied = ({ path, before, after }: Change): boolean =>
    parents.has(path) && [before.kind, after.kind].sort().join() === "absent,folder";
  return changes
    .filter((change) => !isImplied(change))
    .map((change) => viewChange(change, primary));
}

export function viewGaps(gaps: readonly Gap[], primary: string): GapView[] {
  return uniqueGaps(gaps).map(({ path: file, reason }) => {
    const path = displayPath(primary, file);
    const name = path === "." ? "The project folder" : path;
    return { path, reason, message: `${name} ${GAP_WORDS[reason]}` };
  });
}

export interface ManifestView {
  files: ChangeView[];
  /** Changes that may be somebody else's. A restore asks about them. */
  uncertain: ChangeView[];
  gaps: GapView[];
}

export function viewManifest(
  { changes, gaps }: { changes: readonly Change[]; gaps: readonly Gap[] },
  primary: string,
): ManifestView {
  const covered = changes.filter((change) => !gapOf(change));
  const isUncertain = (change: Change): boolean => change.doubt === "unknown_author";
  return {
    files: viewChanges(
      covered.filter((change) => !isUncertain(change)),
      primary,
    ),
    uncertain: viewChanges(covered.filter(isUncertain), primary),
    gaps: viewGaps([...changes.flatMap((change) => gapOf(change) ?? []), ...gaps], primary),
  };
}
