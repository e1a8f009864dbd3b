// File contents, each stored once under its hash.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { makePrivateFolder, replacePrivateFile, syncPath } from "../platform/atomic-file.ts";
import { sha256 } from "../platform/hash.ts";
import { childOf, unlessMissing } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";

const SYNCS_AT_ONCE = 16;

/** Use one only while an activity is open: that is what keeps clean-up away from new content. */
export class Objects {
  private addedBytes = 0;
  private readonly madeFolders = new Set<string>();

  constructor(
    private readonly folder: string,
    private readonly maxAddedBytes = Infinity,
  ) {}

  /** False when there is no room for it. */
  put(bytes: Buffer, hash: string): boolean {
    const file = this.fileOf(hash);
    if (existsSync(file)) return true;
    if (this.addedBytes + bytes.length > this.maxAddedBytes) return false;
    if (!this.madeFolders.has(dirname(file))) makePrivateFolder(dirname(file));
    this.madeFolders.add(dirname(file));
    replacePrivateFile(file, bytes);
    this.addedBytes += bytes.length;
    return true;
  }

  /** `put`, in the form that a scan takes. */
  readonly keep = (bytes: Buffer, hash: string): object | undefined =>
    this.put(bytes, hash) ? {} : undefined;

  /** Undefined when it has been cleaned up, or is damaged. */
  find(hash: string): Buffer | undefined {
    const bytes = unlessMissing(() => readFileSync(this.fileOf(hash)));
    if (!bytes || sha256(bytes) === hash) return bytes;
    // Otherwise it would stand in the way of a good copy for ever.
    rmSync(this.fileOf(hash), { force: true });
    return undefined;
  }

  get(hash = ""): Buffer {
    const bytes = this.find(hash);
    if (bytes) return bytes;
    const message = "Content that this snapshot needs is missing or damaged, so it cannot be used.";
    throw new AppError("snapshot_missing", message);
  }

  async sync(hashes: readonly string[]): Promise<void> {
    for (let start = 0; start < hashes.length; start += SYNCS_AT_ONCE) {
      const batch = hashes.slice(start, start + SYNCS_AT_ONCE);
      await Promise.all(batch.map((hash) => syncPath(this.fileOf(hash))));
    }
  }

  private fileOf(hash: string): string {
    const name = hash.replace(/[^0-9a-f]/g, "").padEnd(64, "0");
    return childOf(childOf(this.folder, name.slice(0, 1)), name);
  }
}
