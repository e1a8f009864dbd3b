// A writer announces itself with an empty file named after its process, then looks for others.
// Two that arrive together both see a rival and both step back, so there is never a second
// writer; and a dead owner's file can be removed with no race, since no one else has its name.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sleep } from "../platform/async.ts";
import {
  makePrivateFolder,
  PRIVATE_FILE,
  randomName,
  removeAbandoned,
} from "../platform/atomic-file.ts";
import { isAlive, ownIdentity, pidOf } from "../platform/process-identity.ts";
import { AppError } from "../protocol/errors.ts";

/** Long enough to outlast a rename, or the sync at the end of a run. */
const ATTEMPTS = 10;
const MAX_PAUSE_MS = 80;

function lockFiles(folder: string): string[] {
  return readdirSync(folder).filter((name) => name.startsWith("lock."));
}

function ownerOf(lockFile: string): string {
  return lockFile.split(".")[1] ?? "";
}

/** Our own locks that were given back, and whose files could not be removed. */
const stuck = new Set<string>();

function isHeld(lockFile: string): boolean {
  return isAlive(ownerOf(lockFile)) && !stuck.has(lockFile);
}

function giveBack(folder: string, name: string): void {
  try {
    rmSync(join(folder, name), { force: true });
  } catch {
    stuck.add(name);
  }
}

export function isLocked(folder: string): boolean {
  return lockFiles(folder).some(isHeld);
}

async function findRival(folder: string, ownName: string): Promise<string | undefined> {
  for (const name of lockFiles(folder).filter((other) => other !== ownName)) {
    if (isHeld(name)) return ownerOf(name);
    // A command can outlive the process that crashed under it, and would race the next run.
    const { killMarked } = await import("../platform/process-tree.ts");
    if (!isAlive(ownerOf(name))) killMarked(`${ownerOf(name)}/${basename(folder)}/`);
    rmSync(join(folder, name), { force: true });
  }
  return undefined;
}

/** Resolves with the function that gives the lock back. */
export async function takeLock(folder: string, what = "This session"): Promise<() => void> {
  const name = `lock.${ownIdentity()}.${randomName()}`;
  const release = (): void => giveBack(folder, name);
  removeAbandoned(folder);
  for (let attempt = 1; ; attempt++) {
    writeFileSync(join(folder, name), "", { mode: PRIVATE_FILE });
    const rival = await findRival(folder, name).catch((error: unknown) => {
      release();
      throw error;
    });
    if (rival === undefined) return release;
    release();
    if (attempt === ATTEMPTS) throw lockedError(what, pidOf(rival));
    await sleep(Math.random() * MAX_PAUSE_MS);
  }
}

/** For reading, changing and saving a file that every process on the data folder may change. */
export async function changeShared<Result>(
  dataFolder: string,
  change: () => Result,
): Promise<Result> {
  const folder = join(dataFolder, "run");
  makePrivateFolder(folder);
  const release = await takeLock(folder, "The data folder");
  try {
    return change();
  } finally {
    release();
  }
}

function lockedError(what: string, pid: number): AppError {
  const problem = `${what} is in use by another br0agent process (pid ${pid})`;
  return new AppError("session_locked", `${problem}; wait for it to finish, or stop it there.`);
}
