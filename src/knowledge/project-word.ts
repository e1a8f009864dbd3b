// Which files may speak for a project, as its rules or its skills.
import { isInside, resolveLinks, statIfPresent } from "../platform/paths.ts";

/** Above the project, a folder such as /tmp lets anyone plant a file. */
function isPlanted(file: string): boolean {
  const owner = statIfPresent(file)?.uid;
  return ![0, process.getuid?.() ?? owner].includes(owner);
}

/** For a file in the session's folders or above them. Gives why it may not be read, if so. */
export function objectionToReading(file: string, folders: readonly string[]): string | undefined {
  const target = resolveLinks(file);
  if (folders.some((folder) => isInside(folder, target))) return undefined;
  if (target !== file) return "it links outside the session's folders";
  return isPlanted(file) ? "it belongs to another account" : undefined;
}
