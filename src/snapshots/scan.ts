// Reads the state of paths, and of all that is below them. It follows no links and enters no .git.
import { closeSync, constants, lstatSync, openSync, readFileSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { TimeSlices } from "../platform/async.ts";
import { isTemporaryName } from "../platform/atomic-file.ts";
import { isRealPath, linkTarget, namesIn, native } from "../platform/file-names.ts";
import { sha256 } from "../platform/hash.ts";
import { IgnoreRules } from "../platform/ignore-rules.ts";
import { childOf, fingerprint, isMissing, repositoryRoot } from "../platform/paths.ts";
import { ABSENT, type GapReason } from "./changes.ts";
import type { Entry, Tree } from "./tree.ts";

type Location = Pick<Entry, "pack" | "offset">;

export interface ReadOptions {
  maxFileBytes: number;
  /** Stores a file's content and says where. Undefined when there is no room. */
  keep(bytes: Buffer, hash: string): Location | undefined;
}

export interface ScanOptions extends ReadOptions {
  roots: readonly string[];
  /** Files that have not changed since this tree are not read again. */
  previous: Tree;
  /** The file system's clock at the start. A file as new as this may change within the same tick. */
  startedAt: number;
  maxFiles: number;
  /** For a walk of whole folders. A file tool's own paths are read whatever is ignored. */
  project?: {
    excluded: readonly string[];
    maxTotalBytes: number;
    /** Enter exactly the folders that `previous` did, so that the two can be compared. */
    holdsScope: boolean;
    onRepository(folder: string): void;
  };
  signal?: AbortSignal;
}

/** Some disks keep times only to the second, or to two. */
export function clockErrorMs(time: number): number {
  return time % 1000 === 0 ? 2000 : 0;
}

function unstored(stats: Stats | undefined, gap: GapReason): Entry {
  return { kind: "unstored", id: stats && `${stats.size}:${stats.mtimeMs}`, gap };
}

const permissionsOf = (stats: Stats): number => stats.mode & 0o7777;

/** Should the file have become a pipe or a link this very moment, this neither waits nor follows. */
function readContent(path: string): Buffer | undefined {
  let descriptor: number | undefined;
  try {
    const flags = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;
    descriptor = openSync(native(path), flags);
    return readFileSync(descriptor);
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function readFile(path: string, stats: Stats, options: ReadOptions, old?: Entry): Entry {
  if (stats.size > options.maxFileBytes) return unstored(stats, "too_large");
  const bytes = readContent(path);
  if (!bytes) return unstored(stats, "unreadable");
  const id = sha256(bytes);
  const location = old?.kind === "file" && old.id === id ? old : options.keep(bytes, id);
  if (!location) return unstored(stats, "store_full");
  const { pack, offset } = location;
  const identity = { inode: stats.ino, hasOtherNames: stats.nlink > 1 || undefined };
  return {
    kind: "file",
    id,
    mode: permissionsOf(stats),
    ...identity,
    size: bytes.length,
    pack,
    offset,
  };
}

/** Looks at a path, and turns a failure to do so into the state that it implies. */
function look(path: string, describe: (stats: Stats) => Entry, mustBeReal: boolean): Entry {
  let stats: Stats | undefined;
  try {
    stats = lstatSync(native(path), { throwIfNoEntry: false });
    if (!stats) return ABSENT;
    if (mustBeReal && !isRealPath(stats.isSymbolicLink() ? dirname(path) : path)) return ABSENT;
    if (stats.isSymbolicLink()) return { kind: "link", id: linkTarget(path) };
  } catch (error) {
    return isMissing(error) ? ABSENT : unstored(undefined, "unreadable");
  }
  if (stats.isDirectory()) return { kind: "folder", mode: permissionsOf(stats), inode: stats.ino };
  return stats.isFile() ? describe(stats) : { kind: "unstored", gap: "special_file" };
}

/** One path alone. Where a link has taken a parent's place, nothing is there. */
export function readEntry(path: string, options: ReadOptions): Entry {
  return look(path, (stats) => readFile(path, stats, options), true);
}

/** For looking at a path without storing it. */
export function readWithContent(
  path: string,
  maxFileBytes: number,
): { entry: Entry; bytes?: Buffer } {
  let bytes: Buffer | undefined;
  const keep = (content: Buffer): Location => {
    bytes = content;
    return {};
  };
  const entry = readEntry(path, { maxFileBytes, keep });
  return { entry, bytes };
}

interface Pending {
  folder: string;
  entry: Entry;
  rules: IgnoreRules | undefined;
}

class Scan {
  readonly tree: Tree = new Map();
  /** Breadth first, so that a limit costs the deepest folders and not the last by name. */
  private readonly pending: Pending[] = [];
  private totalBytes = 0;

  constructor(private readonly options: ScanOptions) {}

  async run(): Promise<Tree> {
    const { roots, project, signal } = this.options;
    const slices = new TimeSlices(signal);
    for (const root of roots) {
      const rules = project && IgnoreRules.above(root, repositoryRoot(root) ?? root);
      this.visit(root, rules, true);
    }
    for (const { folder, entry, rules } of this.pending) {
      const names = this.namesToVisit(folder, entry);
      const inner = rules?.enter(folder, (name) => names.includes(name));
      for (const name of names) {
        this.visitChild(folder, name, inner);
        if (slices.isOver) await slices.next();
      }
    }
    return this.tree;
  }

  private visitChild(folder: string, name: string, rules: IgnoreRules | undefined): void {
    const { project } = this.options;
    const path = childOf(folder, name);
    if (name === ".git") {
      if (project) project.onRepository(folder);
      else this.tree.set(path, unstored(undefined, "git_folder"));
    } else if (!isTemporaryName(name) && !project?.excluded.includes(path)) {
      this.visit(path, rules, false);
    }
  }

  private visit(path: string, rules: IgnoreRules | undefined, isRoot: boolean): void {
    const entry = look(path, (stats) => this.fileEntry(path, stats), isRoot);
    if (entry.kind === "absent") return;
    this.tree.set(path, entry);
    this.totalBytes += entry.size ?? 0;
    if (entry.kind !== "folder") return;
    const held = this.heldScope(path);
    const isIgnored = !isRoot && rules?.ignores(path, true);
    entry.gap = held ? held.gap : isIgnored ? "ignored_folder" : undefined;
    if (!entry.gap) this.pending.push({ folder: path, entry, rules });
  }

  private heldScope(folder: string): Entry | undefined {
    const old = this.options.previous.get(folder);
    return this.options.project?.holdsScope && old?.kind === "folder" ? old : undefined;
  }

  /** A folder is read whole or not at all. */
  private namesToVisit(folder: string, entry: Entry): string[] {
    try {
      const names = namesIn(folder);
      const fits = this.tree.size + names.length <= this.options.maxFiles;
      if (fits || this.heldScope(folder)) return names;
      entry.gap = "scan_limit";
    } catch {
      entry.gap = "unreadable";
    }
    return [];
  }

  private fileEntry(path: string, stats: Stats): Entry {
    const { previous, startedAt, project, maxFileBytes } = this.options;
    const old = previous.get(path);
    const stamp = fingerprint(stats);
    if (old?.stamp === stamp) return old;
    const isOverBudget = this.totalBytes + stats.size > (project?.maxTotalBytes ?? Infinity);
    if (isOverBudget && stats.size <= maxFileBytes) return unstored(stats, "store_full");
    const entry = readFile(path, stats, this.options, old);
    const hasSettled = stats.ctimeMs + clockErrorMs(stats.ctimeMs) < startedAt;
    return entry.kind === "file" && hasSettled ? { ...entry, stamp } : entry;
  }
}

export function scan(options: ScanOptions): Promise<Tree> {
  return new Scan(options).run();
}
