// Makes planned writes. Each is checked against the disk first and can safely be repeated, so the
// same code makes a restore, finishes one after a crash, and takes back one that failed.
import { chmodSync, lstatSync, mkdirSync, renameSync, rmdirSync } from "node:fs";
import { symlinkSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { TimeSlices } from "../platform/async.ts";
import { discard, temporaryBeside, writeNew } from "../platform/atomic-file.ts";
import { namesIn, native } from "../platform/file-names.ts";
import { isSame, type Change, type PathState } from "./changes.ts";
import type { Objects } from "./objects.ts";
import { WITHOUT_STORING } from "./plan.ts";
import { readEntry } from "./scan.ts";
import type { SnapshotStore } from "./store.ts";

const present = (path: string): PathState => readEntry(path, WITHOUT_STORING);

/** A folder's mode is set last, so until then any folder will do. */
function fits(state: PathState, expected: PathState): boolean {
  return isSame(state, expected) || (state.kind === "folder" && expected.kind === "folder");
}

/** Between two kinds, the old thing must go before the new can come. */
const needsRemoval = ({ before, after }: Change): boolean =>
  before.kind !== "absent" && before.kind !== after.kind;

const OWNER_MAY_CHANGE = 0o700;

const deepestFirst = ([first]: [string, number], [second]: [string, number]): number =>
  second.length - first.length;

/** Opens the read-only folders that are to be written in. Gives the modes that they had. */
function unlockFolders(writes: readonly Change[]): Map<string, number> {
  const modes = new Map<string, number>();
  for (const folder of new Set(writes.map(({ path }) => dirname(path)))) {
    const { kind, mode = 0 } = present(folder);
    if (kind !== "folder" || (mode & OWNER_MAY_CHANGE) === OWNER_MAY_CHANGE) continue;
    chmodSync(native(folder), mode | OWNER_MAY_CHANGE);
    modes.set(folder, mode);
  }
  return modes;
}

export class Writer {
  constructor(
    private readonly store: SnapshotStore,
    private readonly objects: Objects,
  ) {}

  /** Takes writes with parents first. Gives the paths left alone because they had changed. */
  async apply(writes: readonly Change[]): Promise<string[]> {
    const modes = unlockFolders(writes);
    try {
      const skipped = await this.writeAll(writes);
      for (const { path, after } of writes) {
        if (after.kind === "folder") modes.set(path, after.mode ?? 0o755);
      }
      return skipped;
    } finally {
      for (const [folder, mode] of [...modes].sort(deepestFirst)) {
        if (present(folder).kind === "folder") chmodSync(native(folder), mode);
      }
    }
  }

  private async writeAll(writes: readonly Change[]): Promise<string[]> {
    const slices = new TimeSlices();
    const skipped: string[] = [];
    for (const write of [...writes].reverse()) {
      if (needsRemoval(write)) this.remove(write);
      if (slices.isOver) await slices.next();
    }
    for (const write of writes) {
      if (!(await this.create(write))) skipped.push(write.path);
      if (slices.isOver) await slices.next();
    }
    return skipped;
  }

  private remove({ path, before }: Change): void {
    if (!fits(present(path), before)) return;
    if (before.kind !== "folder") unlinkSync(native(path));
    else if (namesIn(path).length === 0) rmdirSync(native(path));
  }

  private async create(write: Change): Promise<boolean> {
    const { path, before, after } = write;
    const state = present(path);
    if (fits(state, after)) return true;
    const isExpected = needsRemoval(write) ? state.kind === "absent" : isSame(state, before);
    // Only the mode was left to do.
    const hasContent = state.kind === "file" && state.id === after.id && state.mode === before.mode;
    if (!(isExpected || hasContent) || present(dirname(path)).kind !== "folder") return false;
    const target = native(after.id ?? "");
    if (after.kind === "folder") mkdirSync(native(path));
    else if (after.kind === "link") await this.replace(path, (link) => symlinkSync(target, link));
    else await this.writeFile(path, state, after);
    return true;
  }

  private async writeFile(path: string, state: PathState, after: PathState): Promise<void> {
    const mode = after.mode ?? 0o644;
    const stats = state.kind === "file" ? lstatSync(native(path)) : undefined;
    // Other names for the file go back with it only if they were its names then, too.
    const keepsLinks = state.hasOtherNames && after.hasOtherNames && state.inode === after.inode;
    const isAlone = !state.hasOtherNames;
    if (state.id === after.id && (isAlone || keepsLinks)) return chmodSync(native(path), mode);
    const bytes = this.objects.get(after.id);
    if (keepsLinks && native(path) === path) {
      await this.store.journal.writeInPlace(path, this.objects.get(state.id), bytes);
      return chmodSync(path, mode);
    }
    await this.replace(path, async (temporary) => {
      await writeNew(temporary, bytes, stats, mode);
      chmodSync(temporary, mode);
    });
  }

  private async replace(
    path: string,
    make: (temporary: string | Buffer) => unknown,
  ): Promise<void> {
    const temporary = native(temporaryBeside(path));
    try {
      await make(temporary);
      renameSync(temporary, native(path));
    } catch (error) {
      discard(temporary, path, error);
    }
  }
}
