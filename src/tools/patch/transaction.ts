// Changes several files, and takes back what it has done if any change fails.
import { renameSync, rmdirSync, rmSync, statSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { makeFolder, temporaryBeside } from "../../platform/atomic-file.ts";
import { isDirectory, isInside } from "../../platform/paths.ts";
import { toAppError } from "../../protocol/errors.ts";
import { firstMissing, type ProjectFiles } from "../files/project-files.ts";
import { ToolError } from "../tool.ts";

/** With no `old` the file is created, and with no `bytes` deleted. */
export interface FileChange {
  file: string;
  old?: { stats: Stats; bytes: Buffer };
  bytes?: Buffer;
  movedTo?: string;
}

export class Transaction {
  private readonly reversals: (() => unknown)[] = [];
  /** Deleted files, which are only moved aside until all has succeeded. */
  private readonly discarded: string[] = [];

  constructor(private readonly files: ProjectFiles) {}

  async commit(changes: readonly FileChange[]): Promise<void> {
    try {
      for (const change of changes) await this.apply(change);
    } catch (error) {
      const outcome = (await this.rollBack())
        ? "Nothing changed"
        : "The patch is applied in part, and the user can undo the turn";
      const cause = error instanceof ToolError ? error.message : toAppError(error).message;
      throw new ToolError(`${outcome}: ${this.files.shortenPaths(cause)}`);
    }
    for (const file of this.discarded) rmSync(file, { force: true });
    for (const { file, old, bytes, movedTo } of changes) {
      this.files.edits.push({ file, before: old?.bytes, after: movedTo ? undefined : bytes });
      if (movedTo) this.files.edits.push({ file: movedTo, after: bytes });
    }
  }

  private async apply({ file, old, bytes, movedTo }: FileChange): Promise<void> {
    const { files, reversals } = this;
    if (!bytes) {
      files.requireUntouched(file, old?.stats);
      const aside = temporaryBeside(file);
      this.move(file, aside);
      this.discarded.push(aside);
    } else if (old) {
      await files.overwrite(file, old.stats, old.bytes, bytes);
      reversals.push(() => files.overwrite(file, statSync(file), bytes, old.bytes));
      if (movedTo) this.move(file, movedTo);
    } else {
      this.makeFolderFor(file);
      await files.create(file, bytes);
      reversals.push(() => rmSync(file));
    }
  }

  private move(source: string, target: string): void {
    this.makeFolderFor(target);
    this.files.requireUntouched(target, undefined);
    renameSync(source, target);
    this.reversals.push(() => renameSync(target, source));
  }

  private makeFolderFor(file: string): void {
    const top = firstMissing(file);
    this.reversals.push(() => {
      for (let folder = dirname(file); isInside(top, folder); folder = dirname(folder)) {
        if (isDirectory(folder)) rmdirSync(folder);
      }
    });
    makeFolder(dirname(file));
  }

  /** Gives whether all of it went back. One step that fails does not keep the others from it. */
  private async rollBack(): Promise<boolean> {
    let isWhole = true;
    for (const reverse of this.reversals.reverse()) {
      try {
        await reverse();
      } catch {
        isWhole = false;
      }
    }
    return isWhole;
  }
}
