import {
  close,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fdatasync,
  fstatSync,
  mkdirSync,
  openSync,
  promises as fs,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  writeFile,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { AppError, systemCode } from "../protocol/errors.ts";
import { isObject } from "../protocol/schema.ts";
import { childOf } from "./paths.ts";
import { isAlive, ownIdentity } from "./process-identity.ts";

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/** Up to this size a blocking call is quicker than a trip through the thread pool. */
const SMALL_FILE_BYTES = 256 * 1024;

/** With its parents. Node's own way reports a read-only disk or a full quota as a missing folder. */
export function makeFolder(folder: string, mode?: number): void {
  try {
    mkdirSync(folder, { recursive: true, mode });
  } catch (error) {
    if (systemCode(error) !== "ENOENT" || dirname(folder) === folder) throw error;
    makeFolder(dirname(folder), mode);
    mkdirSync(folder, { mode });
  }
}

export function makePrivateFolder(folder: string): void {
  try {
    makeFolder(folder, PRIVATE_FOLDER);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
    throw new AppError("file_error", `${folder} must be a folder, but a file is in its place.`);
  }
}

export function randomName(): string {
  return Math.random().toString(36).slice(2, 10).padEnd(8, "0");
}

export async function readBytes(file: string, size: number): Promise<Buffer> {
  return size <= SMALL_FILE_BYTES ? readFileSync(file) : fs.readFile(file);
}

const TEMPORARY_OWNER = /^\.br0agent-(\d+-t?\d+)\.\w+\.tmp$/;

/** The name holds its owner, so that one left by a crash can be told from one being written. */
export function temporaryBeside(file: string): string {
  return childOf(dirname(file), `.br0agent-${ownIdentity()}.${randomName()}.tmp`);
}

/** After a failed write. The error then names the file that was meant, which a person knows. */
export function discard(temporary: string | Buffer, file: string, error: unknown): never {
  rmSync(temporary, { force: true });
  const namesTemporary = isObject(error) && error.path === String(temporary);
  throw namesTemporary ? Object.assign(error, { path: file }) : error;
}

/** Removes the temporary files that dead processes left in a folder. */
export function removeAbandoned(folder: string): void {
  try {
    for (const name of readdirSync(folder)) {
      const owner = TEMPORARY_OWNER.exec(name)?.[1];
      if (owner !== undefined && !isAlive(owner)) rmSync(join(folder, name), { force: true });
    }
  } catch {
    // Litter that stays does no harm to the work that came to clear it.
  }
}

export function isTemporaryName(name: string): boolean {
  return name.startsWith(".br0agent-") && name.endsWith(".tmp");
}

/** Replaces one of our own small files, so that a reader sees the old text or the new. */
export function replacePrivateFile(file: string, content: string | Buffer): void {
  const temporary = temporaryBeside(file);
  try {
    writeFileSync(temporary, content, { mode: PRIVATE_FILE, flag: "wx" });
    renameSync(temporary, file);
  } catch (error) {
    discard(temporary, file, error);
  }
}

function copyOwnership(descriptor: number, previous: Stats): void {
  try {
    fchownSync(descriptor, previous.uid, previous.gid);
    fchmodSync(descriptor, previous.mode & 0o7777);
  } catch (error) {
    // Only root may give a file away, and some disks have no owners at all.
    if (!["EPERM", "EINVAL", "ENOTSUP", "ENOSYS"].includes(systemCode(error) ?? "")) throw error;
    const isSameMode = fstatSync(descriptor).mode === previous.mode;
    if (!isSameMode) fchmodSync(descriptor, previous.mode & 0o777);
  }
}

/** Takes its owner and mode from the file that it is to replace, if there is one. */
export async function writeNew(
  file: string | Buffer,
  bytes: Buffer,
  previous?: Stats,
  mode = 0o666,
): Promise<void> {
  const descriptor = openSync(file, "wx", previous ? PRIVATE_FILE : mode);
  try {
    if (bytes.length <= SMALL_FILE_BYTES) writeFileSync(descriptor, bytes);
    else await promisify(writeFile)(descriptor, bytes);
    if (previous) copyOwnership(descriptor, previous);
  } finally {
    closeSync(descriptor);
  }
}

/** Half of a rename's time goes on freeing the old file. Held open, that is done by another thread. */
function renameOverHeld(temporary: string, file: string): void {
  const held = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    renameSync(temporary, file);
  } finally {
    close(held, () => {});
  }
}

/**
 * Replaces a user's file whole or not at all, keeping its mode and owner.
 * `beforeRename` may throw to call the write off at the last moment.
 */
export async function replaceFile(
  file: string,
  bytes: Buffer,
  previous: Stats | undefined,
  beforeRename: () => void,
): Promise<void> {
  const temporary = temporaryBeside(file);
  try {
    await writeNew(temporary, bytes, previous);
    beforeRename();
    if (previous && process.platform === "linux") renameOverHeld(temporary, file);
    else renameSync(temporary, file);
  } catch (error) {
    discard(temporary, file, error);
  }
}

export const syncDescriptor: (descriptor: number) => Promise<void> = promisify(fdatasync);

/** Makes a folder's new entries survive a power cut. Windows neither needs nor allows it. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const descriptor = openSync(folder, "r");
  try {
    await syncDescriptor(descriptor);
  } catch (error) {
    const isUnsupported = ["EINVAL", "ENOTSUP"].includes(systemCode(error) ?? "");
    if (!isUnsupported) throw error;
  } finally {
    closeSync(descriptor);
  }
}

export async function syncPath(file: string): Promise<void> {
  const descriptor = openSync(file, "r+");
  await syncDescriptor(descriptor).finally(() => closeSync(descriptor));
}
