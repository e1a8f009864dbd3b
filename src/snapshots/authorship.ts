// Decides whose a change is, from when it happened and from what other turns were doing.
import { lstatSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { native } from "../platform/file-names.ts";
import { ancestry, isInside } from "../platform/paths.ts";
import { DATA_FOLDERS } from "../sessions/project-data.ts";
import { ChangeSet, isSame } from "./changes.ts";
import type { Ledger, Period } from "./ledger.ts";
import { clockErrorMs } from "./scan.ts";
import type { Difference, Tree } from "./tree.ts";

export type Author = "us" | "other" | "unknown";

interface Moment {
  at: number;
  /** A folder's time tells only of the last thing done in it, so the change may be older. */
  isUpperBound: boolean;
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(native(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function isDuring(periods: readonly Period[], at: number): boolean {
  return periods.some(({ from, to }) => at + clockErrorMs(at) >= from && at <= to);
}

export class Authorship {
  private readonly commands: Period[];
  private readonly othersTools: ChangeSet;
  private readonly dataFolders: string[];
  private inodes: Set<number | undefined> | undefined;

  constructor(
    private readonly own: Ledger,
    private readonly others: readonly Ledger[],
    private readonly baseline: Tree,
  ) {
    this.commands = own.pendingCommands;
    this.dataFolders = own.folders.flatMap((root) => DATA_FOLDERS.map((name) => join(root, name)));
    const recent = others
      .flatMap((other) => other.toolChanges)
      .filter(({ at }) => at >= own.settledAt);
    recent.sort((first, second) => first.at - second.at);
    this.othersTools = new ChangeSet(recent.map(({ change }) => change));
  }

  /** br0agent adds screenshots and uploads at any time. Only a command's certain harm to one counts. */
  of(difference: Difference): Author {
    const author = this.likelyAuthor(difference);
    const isHarm = author === "us" && difference.before.kind !== "absent";
    return isHarm || !this.isProjectData(difference) ? author : "other";
  }

  /** In one of our data folders, or the folder that was made to hold it. */
  private isProjectData({ path, before }: Difference): boolean {
    const isMadeFor = (folder: string): boolean =>
      before.kind === "absent" && isInside(path, folder) && statsOf(folder) !== undefined;
    return this.dataFolders.some((folder) => isInside(folder, path) || isMadeFor(folder));
  }

  private likelyAuthor({ path, before, after }: Difference): Author {
    const claimed = this.othersTools.get(path);
    const isAllTheirs = claimed && isSame(claimed.before, before) && isSame(claimed.after, after);
    if (isAllTheirs && !claimed.doubt) return "other";
    const stats = after.kind === "absent" ? undefined : statsOf(path);
    const isByCommand = stats?.isFile() && isDuring(this.commands, stats.ctimeMs);
    const moved = isByCommand ? undefined : this.movedFolder(path, stats);
    const moment = moved ? { at: moved.ctimeMs, isUpperBound: true } : this.momentOf(path, stats);
    const author = this.authorAt(moment);
    if (author !== "us") return author;
    const isShared = this.others.some((other) => wasBusyAt(other, path, moment.at));
    const isMixed = moved && stats && this.isTouchedByOther(stats);
    return claimed || isShared || isMixed ? "unknown" : "us";
  }

  /** A file that is older than the turn, and came from where no snapshot reaches. */
  wasBroughtIn({ path, after }: Difference): boolean {
    if (after.kind !== "file" || after.hasOtherNames || this.knowsInode(after.inode)) return false;
    const bornAt = statsOf(path)?.birthtimeMs ?? 0;
    return bornAt > 0 && bornAt + clockErrorMs(bornAt) < (this.own.baseline?.at ?? 0);
  }

  private authorAt({ at, isUpperBound }: Moment): Author {
    if (isDuring(this.commands, at)) return "us";
    const hadCommand = this.commands.some(({ from }) => from <= at);
    // Our own file tools move a folder's time on, too.
    if (isUpperBound && hadCommand) return isDuring(this.own.tools, at) ? "us" : "unknown";
    return at > this.own.unattendedSince ? "unknown" : "other";
  }

  /**
   * A file carries the time of its last change. A new folder carries that of its birth, unless a
   * command has worked in one that somebody else made. A deletion leaves its time on the folder.
   */
  private momentOf(path: string, stats: Stats | undefined): Moment {
    if (!stats) return this.lastChangeIn(dirname(path));
    const { ctimeMs, birthtimeMs } = stats;
    if (!stats.isDirectory()) return { at: ctimeMs, isUpperBound: false };
    const isNewborn = !this.baseline.has(path) && this.isRecent(birthtimeMs);
    const isTakenOver = isDuring(this.commands, ctimeMs) && !isDuring(this.commands, birthtimeMs);
    if (isNewborn && !isTakenOver) return { at: birthtimeMs, isUpperBound: false };
    return { at: ctimeMs, isUpperBound: true };
  }

  /** A move leaves its time on the folder that was moved, and on nothing inside it. */
  private movedFolder(path: string, stats: Stats | undefined): Stats | undefined {
    const isUntouched = stats !== undefined && !this.isRecent(stats.ctimeMs);
    const isInSession = (step: string): boolean =>
      this.own.folders.some((root) => isInside(root, step));
    for (const step of ancestry(path).filter(isInSession)) {
      const folder = statsOf(step);
      if (!folder?.isDirectory() || this.baseline.get(step)?.inode === folder.ino) continue;
      const isOlder = !this.isRecent(folder.birthtimeMs) || this.knowsInode(folder.ino);
      if (isOlder || isUntouched) return folder;
    }
    return undefined;
  }

  private knowsInode(inode: number | undefined): boolean {
    this.inodes ??= new Set([...this.baseline.values()].map((entry) => entry.inode));
    return this.inodes.has(inode) || this.own.formerInodes.has(inode);
  }

  private isTouchedByOther({ ctimeMs }: Stats): boolean {
    return this.isRecent(ctimeMs) && !isDuring([...this.commands, ...this.own.tools], ctimeMs);
  }

  private lastChangeIn(folder: string): Moment {
    const stats = statsOf(folder);
    if (stats && this.isRecent(stats.ctimeMs)) return { at: stats.ctimeMs, isUpperBound: true };
    const isTop = dirname(folder) === folder;
    return isTop ? { at: 0, isUpperBound: true } : this.lastChangeIn(dirname(folder));
  }

  private isRecent(at: number): boolean {
    return at > 0 && at + clockErrorMs(at) >= this.own.settledAt;
  }
}

function wasBusyAt(other: Ledger, path: string, at: number): boolean {
  if (other.openTool?.roots.some((root) => isInside(root, path))) return true;
  const couldWrite = isDuring(other.commands, at) || at > other.unattendedSince;
  return couldWrite && other.folders.some((folder) => isInside(folder, path));
}
