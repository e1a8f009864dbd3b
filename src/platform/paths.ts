import { existsSync, lstatSync, readlinkSync, realpathSync, statSync, type Stats } from "node:fs";
import {
  basename,
  delimiter,
  dirname,
  isAbsolute,
  join,
  posix,
  relative,
  resolve,
  sep,
  win32,
} from "node:path";
import { systemCode } from "../protocol/errors.ts";

export function isMissing(error: unknown): boolean {
  return systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR";
}

/** Runs a file operation, and gives undefined where its path does not exist. */
export function unlessMissing<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function statIfPresent(file: string): Stats | undefined {
  return unlessMissing(() => statSync(file, { throwIfNoEntry: false }));
}

/** Describes a symbolic link itself, not its target. */
export function lstatIfPresent(file: string): Stats | undefined {
  return unlessMissing(() => lstatSync(file, { throwIfNoEntry: false }));
}

export function isDirectory(file: string): boolean {
  return statIfPresent(file)?.isDirectory() ?? false;
}

export function isFile(file: string): boolean {
  return statIfPresent(file)?.isFile() ?? false;
}

/** Changes whenever the file does. */
export function fingerprint(stats: Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "missing";
}

/** No leading slash, or an empty, "." or ".." step. */
const IRREGULAR_STEP = /^(?!\/)|\/\.{0,2}(\/|$)/;

/** Such paths can be compared as text. That is done many times in each round, and `relative` is slow. */
function arePlain(folder: string, file: string, platform = process.platform): boolean {
  return platform !== "win32" && !IRREGULAR_STEP.test(folder) && !IRREGULAR_STEP.test(file);
}

/** Whether `file` is `folder` or lies below it. Both are absolute. */
export function isInside(folder: string, file: string, platform = process.platform): boolean {
  if (arePlain(folder, file, platform)) return file === folder || file.startsWith(`${folder}/`);
  const style = platform === "win32" ? win32 : posix;
  const route = style.relative(folder, file);
  return route !== ".." && !route.startsWith(`..${style.sep}`) && !style.isAbsolute(route);
}

/** Where a write to `file` would land: every link is followed, even one whose target is missing. */
export function resolveLinks(file: string, linksLeft = 40): string {
  return unlessMissing(() => realpathSync.native(file)) ?? resolveMissing(file, linksLeft);
}

function resolveMissing(file: string, linksLeft: number): string {
  const parent = dirname(file);
  if (parent === file) return file;
  // A failed `realpath` is slow, and a path may have thousands of missing steps.
  const realParent = (lstatIfPresent(parent) ? resolveLinks : resolveMissing)(parent, linksLeft);
  const candidate = childOf(realParent, basename(file));
  if (!lstatIfPresent(candidate)?.isSymbolicLink()) return candidate;
  if (linksLeft === 0) throw Object.assign(new Error("link loop"), { code: "ELOOP", path: file });
  return resolveLinks(resolve(realParent, readlinkSync(candidate)), linksLeft - 1);
}

/** `join`, for a folder and a name that need no tidying, which is most of what `join` costs. */
export function childOf(folder: string, name: string): string {
  return folder.endsWith(sep) ? folder + name : folder + sep + name;
}

/** From the file system's root down to `folder` itself. */
export function ancestry(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [...ancestry(parent), folder];
}

export function repositoryRoot(folder: string): string | undefined {
  return ancestry(folder).findLast((candidate) => existsSync(childOf(candidate, ".git")));
}

export function withForwardSlashes(file: string): string {
  return file.replaceAll(sep, "/");
}

/** Relative inside the primary folder, absolute outside it. */
export function displayPath(primary: string, file: string): string {
  if (!isInside(primary, file)) return file;
  if (arePlain(primary, file)) return file.slice(primary.length + 1) || ".";
  return withForwardSlashes(relative(primary, file)) || ".";
}

/** Windows takes these names for devices or data streams, so a write there would go astray. */
export function isReservedName(name: string, platform = process.platform): boolean {
  return platform === "win32" && /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|:|[. ]$/i.test(name);
}

/** Relative entries of PATH are passed over: they would find a program in the user's project. */
export function findProgram(name: string): string | undefined {
  const fileName = process.platform === "win32" ? `${name}.exe` : name;
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, fileName))
    .find((file) => existsSync(file) && !isDirectory(file));
}

/** Leaves out each folder that lies inside another. */
export function outermost(folders: readonly string[]): string[] {
  return folders.filter(
    (folder) => !folders.some((other) => other !== folder && isInside(other, folder)),
  );
}
