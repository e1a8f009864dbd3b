// Where one project's memory is kept. It is outside the project, so no clone can bring its own.
import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Homes } from "../../config/expand.ts";
import { memoryRoot } from "../../config/locations.ts";
import { makePrivateFolder, replacePrivateFile } from "../../platform/atomic-file.ts";
import { sha256 } from "../../platform/hash.ts";
import * as paths from "../../platform/paths.ts";
import { AppError } from "../../protocol/errors.ts";
import { takeLock } from "../../sessions/lock.ts";

const MAX_NAME_LENGTH = 40;
const HASH_LENGTH = 10;

/** The path that one of git's small files names. */
function pathIn(file: string): string | undefined {
  if (!paths.statIfPresent(file)?.isFile()) return undefined;
  const named = readFileSync(file, "utf8").replace(/^gitdir: /, "");
  return paths.resolveLinks(resolve(dirname(file), named.trim()));
}

/** A folder counts as a linked worktree only if the repository names it in turn. */
function mainWorktreeOf(root: string): string {
  const gitFolder = pathIn(join(root, ".git"));
  if (!gitFolder || basename(dirname(gitFolder)) !== "worktrees") return root;
  if (pathIn(join(gitFolder, "gitdir")) !== join(root, ".git")) return root;
  const common = dirname(dirname(gitFolder));
  return basename(common) === ".git" ? dirname(common) : common;
}

/** All the folders of a repository are one project, unless that is the user's whole home. */
function projectOf(primary: string, { user }: Homes): string {
  const folder = paths.resolveLinks(primary);
  const root = paths.repositoryRoot(folder);
  return root && !paths.isInside(root, paths.resolveLinks(user)) ? mainWorktreeOf(root) : folder;
}

export class MemoryFolder {
  readonly project: string;
  readonly path: string;

  constructor(primary: string, homes: Homes) {
    this.project = projectOf(primary, homes);
    const name = basename(this.project)
      .replace(/[^\w-]+/g, "_")
      .slice(0, MAX_NAME_LENGTH);
    const hash = sha256(Buffer.from(this.project)).slice(0, HASH_LENGTH);
    this.path = join(memoryRoot(homes), `${name}-${hash}`);
  }

  read(name: string): Buffer | undefined {
    return paths.unlessMissing(() => readFileSync(join(this.path, name)));
  }

  /** Through a link, where the user has put one in the file's place. */
  write(name: string, content: string | Buffer): void {
    const file = paths.resolveLinks(join(this.path, name));
    makePrivateFolder(dirname(file));
    replacePrivateFile(file, content);
  }

  /** No other process changes the folder meanwhile. */
  async locked<Result>(change: () => Result | Promise<Result>): Promise<Result> {
    makePrivateFolder(this.path);
    const release = await takeLock(this.path).catch((error: unknown) => {
      if (!(error instanceof AppError)) throw error;
      throw new AppError("conflict", "This project's memory is being changed; try again.");
    });
    try {
      return await change();
    } finally {
      release();
    }
  }
}
