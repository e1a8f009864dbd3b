// The file tools' only door to the disk. It decides where they may go, and how a change is made.
import { accessSync, constants, type Stats } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { makeFolder, readBytes, replaceFile } from "../../platform/atomic-file.ts";
import * as paths from "../../platform/paths.ts";
import type { EditDetails } from "../../protocol/changes.ts";
import { formatBytes } from "../../protocol/text.ts";
import { PROJECT_CONFIG, PROJECT_SERVERS } from "../../protocol/trust.ts";
import type { Gap } from "../../snapshots/changes.ts";
import type { SnapshotStore } from "../../snapshots/store.ts";
import type { TurnSnapshot } from "../../snapshots/turn.ts";
import { viewGaps } from "../../snapshots/views.ts";
import type { Approval } from "../approval.ts";
import { holdsSecrets } from "../secrets.ts";
import { ToolError } from "../tool.ts";
import { editDetails, editPreview } from "./edit-details.ts";

/** All paths are real: absolute, with no links in them. */
export interface FileScope {
  folders: readonly string[];
  primary: string;
  /** Readable wherever it is, and never writable. */
  userRulesFile: string;
  /** What comes with one of the user's skills is readable too. */
  isOfUsersSkill(file: string): boolean;
  /** br0agent's own settings and sessions, which need approval even inside a session's folder. */
  ownFiles(): readonly string[];
  /** The hash of each file as the model last saw it. */
  seen: ReadonlyMap<string, string>;
  store: Pick<SnapshotStore, "journal" | "writes">;
  snapshot: TurnSnapshot;
  /** Why this agent may not change a file, as the rest of a sentence about it. */
  objectionTo(file: string): string | undefined;
}

export interface Existing {
  bytes: Buffer;
  /** Someone else has changed it since the model last saw it. */
  hasChanged: boolean;
}

/** With no `before` the file was created, and with no `after` deleted. A move is one of each. */
export interface Edit {
  file: string;
  before?: Buffer;
  after?: Buffer;
}

/** What is in git's folder, or in a project's config, can have a command run. */
const GUARDED = /(^|\/)(\.git(\/|$)|\.br0agent(\/config\.json)?$)/i;

export const MAX_EDITED_BYTES = 16_000_000;
/** Following the links in a path takes the square of its length. */
const MAX_PATH_LENGTH = 4096;

/** A change that loses what was there asks first, if undo could not store that. */
export type Loss = "keeps content" | "destroys content";

/** A write makes the folders above it that are missing, so the change begins at the first. */
export function firstMissing(file: string): string {
  const parent = dirname(file);
  return parent === file || paths.lstatIfPresent(parent) ? file : firstMissing(parent);
}

async function hashOf(bytes: Buffer): Promise<string> {
  return (await import("../../platform/hash.ts")).sha256(bytes);
}

/** One for each call. */
export class ProjectFiles {
  /** What this call has written, to be checked when it ends. */
  readonly edits: Edit[] = [];
  private readonly noted = new Map<string, string>();

  constructor(
    private readonly scope: FileScope,
    private readonly approval: Approval,
  ) {}

  get folders(): readonly string[] {
    return this.scope.folders;
  }

  get ownFiles(): readonly string[] {
    return this.scope.ownFiles();
  }

  get primary(): string {
    return this.scope.primary;
  }

  display(file: string): string {
    return paths.displayPath(this.primary, file);
  }

  shortenPaths(message: string): string {
    return message.replaceAll(this.primary + sep, "");
  }

  /** As written and as resolved, so that neither `..` nor a link gets past a permission rule. */
  namesOf(path: string): string[] {
    return [this.display(this.absolute(path)), this.display(this.resolved(path))];
  }

  folderOf(file: string): string | undefined {
    return this.folders.find((folder) => paths.isInside(folder, file));
  }

  resolved(path: string): string {
    return paths.resolveLinks(this.absolute(path));
  }

  /** Like `resolved`, but a link at the end is not followed. */
  entry(path: string): string {
    const file = this.absolute(path);
    return join(paths.resolveLinks(dirname(file)), basename(file));
  }

  /** The real path and kind of something that exists and may be read. */
  forReading(path: string): { file: string; stats: Stats } {
    const file = this.resolved(path);
    const { scope } = this;
    if (!this.folderOf(file) && file !== scope.userRulesFile && !scope.isOfUsersSkill(file)) {
      this.approval.need(`reading outside the session's folders (${file})`);
    }
    const stats = paths.statIfPresent(file);
    if (stats?.isFile() && this.isSecret(path, file)) this.needsSecrets("reading", path);
    this.approval.settle();
    if (!stats) throw this.missing(file);
    return { file, stats };
  }

  /** By its name as written, or by that of a link's target. */
  isSecret(path: string, target = this.resolved(path)): boolean {
    return holdsSecrets(target) || holdsSecrets(this.absolute(path));
  }

  /** Under an ordinary name, a secret file could be read unasked. */
  guardRename(source: string, target: string): void {
    if (holdsSecrets(source) && !holdsSecrets(target)) this.needsSecrets("renaming", source);
  }

  private needsSecrets(action: "reading" | "renaming", path: string): void {
    this.approval.need(
      `${action} a file that may hold secrets (${this.display(this.entry(path))})`,
    );
  }

  /** Where a write to `path` would land, if it may. */
  forWriting(path: string): string {
    return this.checkWritable(this.resolved(path));
  }

  /** Like `forWriting`, for the entry itself: a link is not followed. */
  entryForWriting(path: string): string {
    const entry = this.checkWritable(this.entry(path));
    if (this.folders.some((folder) => paths.isInside(entry, folder))) {
      throw new ToolError(`${this.display(entry)} is one of the session's own folders.`);
    }
    return entry;
  }

  missing(file: string): ToolError {
    return new ToolError(`${this.display(file)} does not exist. Look for it with find_files.`);
  }

  requireRegular(file: string, stats: Stats): void {
    if (stats.isFile()) return;
    const kind = stats.isDirectory() ? "a folder; see it with list_dir" : "not a regular file";
    throw new ToolError(`${this.display(file)} is ${kind}.`);
  }

  /** A part of a file says nothing of a change elsewhere in it, so it never clears one. */
  async noteRead(file: string, bytes: Buffer, wasWhole: boolean): Promise<void> {
    if (wasWhole || !this.scope.seen.has(file)) this.noted.set(file, await hashOf(bytes));
  }

  seenNow(): Record<string, string> | undefined {
    return this.noted.size > 0 ? Object.fromEntries(this.noted) : undefined;
  }

  /** Runs `work` in its turn among all sessions' changes. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.scope.store.writes.run(work);
  }

  /** From inside `inTurn`: makes a change to these paths, and to all below them, undoable. */
  capture(
    files: string[],
    loss: Loss,
    change: () => Promise<unknown>,
    preview?: () => EditDetails[],
  ): Promise<void> {
    if (this.approval.isNeeded) this.approval.settle({ diffs: preview?.() });
    const onUnstored = (gaps: Gap[] | "everything"): void => {
      if (loss === "keeps content") return;
      const [gap] = gaps === "everything" ? [] : viewGaps(gaps, this.primary);
      const why = gap?.message ?? "this turn's snapshot has failed";
      this.approval.need(`a change that could not be undone (${why})`);
      this.approval.settle({ diffs: preview?.() });
    };
    // Files in one new folder share a root, and each root is walked.
    const roots = [...new Set(files.map(firstMissing))];
    return this.scope.snapshot.aroundTool(roots, onUnstored, change);
  }

  /** Replaces a file's bytes, whole or not at all, with what `rewrite` makes of the old ones. */
  change(
    file: string,
    loss: Loss,
    rewrite: (existing?: Existing) => Buffer,
  ): Promise<EditDetails | undefined> {
    return this.inTurn(async () => {
      const stats = paths.statIfPresent(file);
      const existing = stats && (await this.readExisting(file, stats));
      const bytes = rewrite(existing);
      const write = (): Promise<void> =>
        stats && existing
          ? this.overwrite(file, stats, existing.bytes, bytes)
          : this.create(file, bytes);
      await this.capture([file], existing ? loss : "keeps content", write, () => [
        editPreview(this.display(file), existing?.bytes, bytes),
      ]);
      this.edits.push({ file, before: existing?.bytes, after: bytes });
      // After an edit on top of someone else's change, the model still has not seen that change.
      if (!existing?.hasChanged) await this.noteRead(file, bytes, true);
      // The diff goes into the log, and from there into an export.
      if (existing && holdsSecrets(file)) return undefined;
      return editDetails(this.display(file), existing?.bytes, bytes);
    });
  }

  async readExisting(file: string, stats: Stats): Promise<Existing> {
    this.requireRegular(file, stats);
    if (stats.size > MAX_EDITED_BYTES) {
      const size = formatBytes(stats.size);
      throw new ToolError(`${this.display(file)} is too large to edit (${size}); use a command.`);
    }
    // A rename would succeed where a write is forbidden.
    accessSync(file, constants.W_OK);
    const bytes = await readBytes(file, stats.size);
    const seen = this.scope.seen.get(file);
    return { bytes, hasChanged: seen !== undefined && seen !== (await hashOf(bytes)) };
  }

  /** This and `overwrite` are for use inside `capture` alone. */
  async create(file: string, bytes: Buffer): Promise<void> {
    makeFolder(dirname(file));
    await replaceFile(file, bytes, undefined, () => this.requireUntouched(file, undefined));
  }

  async overwrite(file: string, stats: Stats, old: Buffer, bytes: Buffer): Promise<void> {
    if (bytes.equals(old)) return;
    const check = (): void => this.requireUntouched(file, stats);
    if (stats.nlink <= 1) return replaceFile(file, bytes, stats, check);
    check();
    await this.scope.store.journal.writeInPlace(file, old, bytes);
  }

  requireUntouched(file: string, stats: Stats | undefined): void {
    if (paths.fingerprint(paths.statIfPresent(file)) === paths.fingerprint(stats)) return;
    const problem = "was changed by another program just now, so nothing was written";
    throw new ToolError(`${this.display(file)} ${problem}. Read it, then try again.`);
  }

  private absolute(path: string): string {
    if (path.includes("\0")) throw new ToolError("A path cannot hold a NUL character.");
    if (path.length > MAX_PATH_LENGTH) {
      throw new ToolError(`A path cannot have over ${MAX_PATH_LENGTH} characters.`);
    }
    const expanded = path.replace(/^~(?=$|[\\/])/, () => homedir());
    return resolve(this.primary, expanded);
  }

  /** The project's config may be a link to a file of another name. */
  private isProjectConfig(file: string): boolean {
    return [PROJECT_CONFIG, PROJECT_SERVERS]
      .map((name) => join(this.primary, name))
      .some((path) => file === (paths.lstatIfPresent(path) ? paths.resolveLinks(path) : path));
  }

  private checkWritable(file: string): string {
    const shown = this.display(file);
    const folder = this.folderOf(file);
    if (paths.isInside(file, this.scope.userRulesFile)) {
      throw new ToolError(`${shown} holds the user's rules, which only the user may change.`);
    }
    if (!folder) {
      throw new ToolError(`${file} is outside the session's folders, so it cannot be changed.`);
    }
    if (!paths.isDirectory(folder)) throw new ToolError(`The folder ${folder} has gone.`);
    const objection = this.scope.objectionTo(file);
    if (objection) throw new ToolError(`${shown} ${objection}.`);
    const names = paths.displayPath(folder, file).split("/");
    if (file !== folder && names.some((name) => paths.isReservedName(name))) {
      throw new ToolError(`${shown} is not a name that Windows allows.`);
    }
    const isOwn = (own: string): boolean => paths.isInside(own, file) || paths.isInside(file, own);
    const isGuarded = GUARDED.test(names.join("/")) || this.ownFiles.some(isOwn);
    if (isGuarded || this.isProjectConfig(file)) this.approval.need(`changing ${shown}`);
    return file;
  }
}
