// Works out what of a turn can be committed. Each change is made both in HEAD's version of a file and
// in the index's, so that what lies between them, and between the index and the disk, stays the same.
import { TimeSlices } from "../platform/async.ts";
import { pathBytes } from "../platform/file-names.ts";
import type { Version } from "../platform/git-patch.ts";
import { committedContents } from "../platform/git.ts";
import type { Change, PathState } from "../snapshots/changes.ts";
import type { Objects } from "../snapshots/objects.ts";
import { attributesOf, Conversion, isRewritten, type Attributes } from "./conversion.ts";
import { foldersOf, refusal, type Entry, type Repository } from "./repository.ts";
import type { Reversals } from "./reversals.ts";
import { CLASH, distance, isSameVersion, linesOf, transplant } from "./transplant.ts";

export const REASONS = {
  overlap: "because other uncommitted changes are in the way",
  undone:
    "because an undo or other uncommitted changes are in the way, until you commit or discard them",
  movedHead: "because the turn moved HEAD, and its own lines cannot be told from the rest",
  untracked: "because git was not tracking it",
  moved: "because it holds uncommitted work from a file that is gone",
  doubt: "because it may not be this turn's work alone",
  ignored: "because git ignores it",
  rewritten: "because git's attributes give it a filter or an encoding",
  unstored: "because the snapshot does not have its content",
  reserved: "because git does not allow its name",
};
export type Reason = keyof typeof REASONS;

export interface Trees {
  committed: ReadonlyMap<string, Entry>;
  staged: ReadonlyMap<string, Entry>;
}

/** A file, and what HEAD and the index are to hold for it. */
export interface Chosen {
  change: Change;
  name: string;
  committed?: Version;
  staged?: Version;
  /** Taking the change back would bring back only what HEAD had. */
  isReversible?: boolean;
}

export interface Selection {
  chosen: Chosen[];
  leftOut: { path: string; reason: Reason }[];
}

interface Sides {
  before?: Version;
  after?: Version;
}

interface Candidate extends Chosen, Sides {
  /** HEAD's version. `committed` and `staged` are what the change is to be made in. */
  inHead?: Version;
  /** An undo has touched the file, and is not to be committed with it. */
  hasStrayUndo?: boolean;
}

const MAX_FILES = 5000;
const MODES = ["100644", "100755", "120000"] as const;
const RESERVED_NAME = /(^|\/)(\.git|git~1)[. ]*([/\\:]|$)/i;

export function isFile({ kind }: PathState): boolean {
  return kind !== "absent" && kind !== "folder";
}

function wordyLines(version?: Version): string[] {
  return linesOf(version).flatMap((line) => line.trim() || []);
}

export class Selector {
  private readonly leftOut: Selection["leftOut"] = [];
  private readonly slices = new TimeSlices();

  constructor(
    private readonly repository: Repository,
    private readonly trees: Trees,
    private readonly objects: Objects,
    private readonly reversals: Reversals,
  ) {}

  async select(changes: readonly Change[]): Promise<Selection> {
    const candidates = await this.load(await this.withoutIgnored(changes));
    const deleted = candidates.filter(({ before, after }) => before && !after);
    const usersGone = deleted.filter((one) => !isSameVersion(one.before, one.committed));
    const usersLines = new Set(usersGone.flatMap(({ before }) => wordyLines(before)));
    const chosen: Chosen[] = [];
    for (const candidate of candidates) {
      if (this.slices.isOver) await this.slices.next();
      const { before, after, committed, inHead, change } = candidate;
      // The model may have made a commit itself.
      if (isSameVersion(before, after) || isSameVersion(committed, after)) continue;
      const outcome = holdsMovedWork(candidate, usersLines) ? "moved" : choose(candidate, deleted);
      if (typeof outcome === "string") this.leaveOut(change, outcome);
      else if (!isSameVersion(outcome.committed, inHead)) chosen.push(outcome);
    }
    return { chosen: this.withoutBlocked(chosen), leftOut: this.leftOut };
  }

  private leaveOut({ path }: Change, reason: Reason): void {
    this.leftOut.push({ path, reason });
  }

  private async withoutIgnored(changes: readonly Change[]): Promise<Chosen[]> {
    const { repository, trees } = this;
    const files = changes.map((change) => ({ change, name: repository.nameOf(change.path) }));
    const untracked = files.filter(
      ({ change, name }) =>
        isFile(change.after) && !trees.committed.has(name) && !trees.staged.has(name),
    );
    const ignored = await repository.ignored(untracked.map(({ name }) => name));
    const kept = files.filter(({ name }) => !ignored.has(name));
    if (kept.length > MAX_FILES) throw refusal(`The turn changed more than ${MAX_FILES} files.`);
    for (const { name, change } of files) if (ignored.has(name)) this.leaveOut(change, "ignored");
    return kept;
  }

  private async load(files: readonly Chosen[]): Promise<Candidate[]> {
    const { repository, trees } = this;
    const names = files.map(({ name }) => name);
    const attributes = await attributesOf(repository, names);
    const entries = names.flatMap((name) => [trees.committed.get(name), trees.staged.get(name)]);
    const ids = new Set(entries.flatMap((entry) => entry?.id ?? []));
    const blobs = await committedContents(repository.root, [...ids]);
    const candidates: Candidate[] = [];
    for (const file of files) {
      if (this.slices.isOver) await this.slices.next();
      const loaded = this.loadOne(file, attributes.get(file.name) ?? {}, blobs);
      if (typeof loaded === "string") this.leaveOut(file.change, loaded);
      else candidates.push(loaded);
    }
    return candidates;
  }

  private loadOne(
    { change, name }: Chosen,
    attributes: Attributes,
    blobs: ReadonlyMap<string, Buffer>,
  ): Candidate | Reason {
    if (RESERVED_NAME.test(name)) return "reserved";
    if (isRewritten(attributes)) return "rewritten";
    const entries = [this.trees.committed.get(name), this.trees.staged.get(name)];
    const [committed, staged] = entries.map((entry) => entry && versionIn(blobs, entry));
    if (committed === CLASH || staged === CLASH) return "overlap";
    const conversion = new Conversion(this.repository, attributes, staged);
    const states = [change.before, change.after];
    if (states.some(({ kind }) => kind === "unstored")) return "unstored";
    const sides = this.sidesOf(change, conversion);
    const candidate = { change, name, ...sides, committed, staged, inHead: committed };
    const reversal = this.reversals.get(change.path);
    const widened = reversal && withReversal(candidate, this.sidesOf(reversal, conversion));
    return widened ?? { ...candidate, hasStrayUndo: this.reversals.has(change.path) };
  }

  private sidesOf(change: Change, conversion: Conversion): Sides {
    const [before, after] = [change.before, change.after].map((state) =>
      isFile(state) ? conversion.of(this.versionOf(state)) : undefined,
    );
    return { before, after };
  }

  private versionOf({ kind, id = "", mode = 0 }: PathState): Version {
    if (kind === "link") return { bytes: pathBytes(id), mode: "120000" };
    return { bytes: this.objects.get(id), mode: mode & 0o100 ? "100755" : "100644" };
  }

  /** To make room for a file, git would silently drop a folder of that name, and the other way round. */
  private withoutBlocked(chosen: readonly Chosen[]): Chosen[] {
    const { committed, staged } = this.trees;
    const staying = new Set([...committed.keys(), ...staged.keys()]);
    const hasNewNames = chosen.some(({ name }) => !staying.has(name));
    for (const one of chosen) if (!one.committed) staying.delete(one.name);
    const folders = new Set(hasNewNames ? [...staying].flatMap(foldersOf) : []);
    return chosen.filter((one) => {
      const isBlocked = folders.has(one.name) || foldersOf(one.name).some((up) => staying.has(up));
      if (isBlocked && one.committed) this.leaveOut(one.change, "overlap");
      return !(isBlocked && one.committed);
    });
  }
}

/** A submodule, a hidden entry and a blob that a partial clone lacks are not ours to change. */
function versionIn(blobs: ReadonlyMap<string, Buffer>, entry: Entry): Version | typeof CLASH {
  const [bytes, mode] = [blobs.get(entry.id), MODES.find((known) => known === entry.mode)];
  return bytes && mode && !entry.isHidden ? { bytes, mode } : CLASH;
}

/** Undefined unless the turn found the reversal on the disk, and neither HEAD nor the index has it. */
function withReversal(candidate: Candidate, reversal: Sides): Candidate | undefined {
  const redo = { before: reversal.after, after: reversal.before };
  if (transplant(redo, candidate.before, false) === CLASH) return undefined;
  const committed = reverted(candidate.committed, reversal, candidate.before);
  const staged = reverted(candidate.staged, reversal, candidate.before);
  return committed === CLASH || staged === CLASH ? undefined : { ...candidate, committed, staged };
}

/** Among repeated lines a reversal can merge twice, so all of it must lead towards what is on the disk. */
function reverted(
  target: Version | undefined,
  reversal: Sides,
  onDisk?: Version,
): Version | undefined | typeof CLASH {
  const result = transplant(reversal, target, false);
  if (result === CLASH) return CLASH;
  const gain = distance(target, onDisk) - distance(result, onDisk);
  return gain === distance(reversal.before, reversal.after) ? result : CLASH;
}

/** A snapshot knows no renames, so the user's work is recognised by its lines. */
function holdsMovedWork({ before, after }: Candidate, usersLines: ReadonlySet<string>): boolean {
  if (usersLines.size === 0) return false;
  const old = new Set(wordyLines(before));
  const added = wordyLines(after).filter((line) => !old.has(line));
  const moved = added.filter((line) => usersLines.has(line));
  return moved.length > 0 && moved.length * 2 >= added.length;
}

/** By `git add`, or for a new file by `git add -N` or `git mv`. */
function wasStagedByTurn({ before, after, staged }: Candidate, deleted: Candidate[]): boolean {
  if (isSameVersion(staged, after)) return true;
  if (before || !staged) return false;
  return staged.bytes.length === 0 || deleted.some((one) => isSameVersion(one.committed, staged));
}

function choose(candidate: Candidate, deleted: Candidate[]): Chosen | Reason {
  const { change, name, before, after } = candidate;
  if (change.doubt) return "doubt";
  if (before && !candidate.committed && !candidate.staged) return "untracked";
  // A turn's own commit, pull or switch puts some of its edits in HEAD. With nothing staged for the
  // file, the index has no work of the user's that sharing them could drop.
  const mayShareEdits = isSameVersion(candidate.committed, candidate.staged);
  const committed = transplant(candidate, candidate.committed, mayShareEdits);
  const staged = wasStagedByTurn(candidate, deleted)
    ? after
    : transplant(candidate, candidate.staged, mayShareEdits);
  if (committed === CLASH || staged === CLASH) return candidate.hasStrayUndo ? "undone" : "overlap";
  const isReversible = transplant(candidate, candidate.committed, false) !== CLASH;
  return { change, name, committed, staged, isReversible };
}
