// What sessions keep inside a project, where git does not see it.
import { promises as fs, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder } from "../platform/atomic-file.ts";
import { lstatIfPresent, resolveLinks } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";

export const UPLOADS = ".br0agent/uploads";
export const SCREENSHOTS = ".br0agent/screenshots";
export const DATA_FOLDERS = [UPLOADS, SCREENSHOTS] as const;

export function makeDataFolder(primary: string, name: (typeof DATA_FOLDERS)[number]): string {
  const folder = join(resolveLinks(primary), name);
  if (resolveLinks(folder) !== folder) {
    throw new AppError("file_error", `${folder} is reached through a link; remove the link.`);
  }
  makeFolder(folder);
  const ignoreFile = join(folder, ".gitignore");
  const stats = lstatIfPresent(ignoreFile);
  // A crash or a full disk leaves it empty.
  if (stats?.size === 0) rmSync(ignoreFile);
  if (!stats?.size) writeFileSync(ignoreFile, "*\n", { flag: "wx" });
  return folder;
}

/** Nothing is reached through a link. */
export async function removeProjectData(project: string): Promise<void> {
  for (const name of DATA_FOLDERS) {
    const folder = join(project, name);
    const isOwnFolder = lstatIfPresent(folder)?.isDirectory() && resolveLinks(folder) === folder;
    if (isOwnFolder) await fs.rm(folder, { recursive: true, force: true });
  }
}
