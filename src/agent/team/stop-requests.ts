// How one process asks another to stop a sub-agent: by a file in that one's folder.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const fileOf = (sessionsFolder: string, id: string): string => join(sessionsFolder, id, "stop");

export function requestStop(sessionsFolder: string, id: string): void {
  writeFileSync(fileOf(sessionsFolder, id), "");
}

/** Gives whether there was a request. */
export function takeStopRequest(sessionsFolder: string, id: string): boolean {
  const file = fileOf(sessionsFolder, id);
  const isThere = existsSync(file);
  if (isThere) rmSync(file, { force: true });
  return isThere;
}
