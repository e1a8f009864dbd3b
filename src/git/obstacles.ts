// git replaces an ignored file without a word when it checks a branch out, and keeps no copy of it.
import { lstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import { committedFiles } from "../platform/git.ts";
import { listSome, oneLine, spelledOut } from "../protocol/text.ts";
import { foldersOf, refusal } from "./repository.ts";

const NAMED_FILES = 5;

function lookAt(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** What would have to go to make room for a file of this name. */
function occupantOf(root: string, name: string): string | undefined {
  const nonFolder = foldersOf(name).find((up) => lookAt(join(root, up))?.isDirectory() === false);
  return nonFolder ?? (lookAt(join(root, name)) && name);
}

export async function requireRoomFor(root: string, names: readonly string[]): Promise<void> {
  const occupants = new Set(names.flatMap((name) => occupantOf(root, name) ?? []));
  if (occupants.size === 0) return;
  // On a disk that ignores case, a file that is renamed by case alone is found under its new name.
  const files = (await committedFiles(root)).map(({ path }) => path.toLowerCase());
  const tracked = new Set([...files, ...files.flatMap(foldersOf)]);
  const doomed = [...occupants].filter((name) => !tracked.has(name.toLowerCase()));
  if (doomed.length === 0) return;
  const list = oneLine(spelledOut(listSome(doomed, NAMED_FILES)));
  throw refusal(`The checkout would replace what git does not track (${list}); move that first.`);
}
