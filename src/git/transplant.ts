// Makes one file's change in another version of that file.
import { diffLines, splitLines } from "../platform/diff.ts";
import type { Version } from "../platform/git-patch.ts";

export const CLASH = Symbol("clash");

export function isSameVersion(first?: Version, second?: Version): boolean {
  if (!first || !second) return first === second;
  return first.mode === second.mode && first.bytes.equals(second.bytes);
}

export function linesOf(version?: Version): string[] {
  return splitLines(version?.bytes.toString("latin1") ?? "");
}

/**
 * Edits that touch clash, as in git's own merges. So does an edit that both sides have: it means
 * that the change has taken back some of the user's work.
 */
function mergeLines(before: string[], after: string[], target: string[]): string[] | undefined {
  const edits = [after, target]
    .flatMap((lines) => diffLines(before, lines).map((span) => ({ ...span, lines })))
    .sort((first, second) => first.oldStart - second.oldStart);
  const pieces: string[][] = [];
  let position = 0;
  for (const { oldStart, oldEnd, newStart, newEnd, lines } of edits) {
    if (pieces.length > 0 && oldStart <= position) return undefined;
    pieces.push(before.slice(position, oldStart), lines.slice(newStart, newEnd));
    position = oldEnd;
  }
  return [...pieces, before.slice(position)].flat();
}

function mergeBytes(before: Version, after: Version, target: Version): Buffer | undefined {
  if (before.bytes.equals(after.bytes)) return target.bytes;
  if (before.bytes.equals(target.bytes)) return after.bytes;
  if ([before, after, target].some(({ bytes }) => bytes.includes(0))) return undefined;
  const lines = mergeLines(linesOf(before), linesOf(after), linesOf(target));
  return lines && Buffer.from(lines.join(""), "latin1");
}

/** Undefined stands for no file, here and in the result. */
export function transplant(
  { before, after }: { before?: Version; after?: Version },
  target: Version | undefined,
): Version | undefined | typeof CLASH {
  if (isSameVersion(before, target)) return after;
  if (!before || !after || !target) return CLASH;
  if ([before, after, target].some(({ mode }) => mode === "120000")) return CLASH;
  const changesMode = before.mode !== after.mode;
  if (changesMode && target.mode !== before.mode) return CLASH;
  const bytes = mergeBytes(before, after, target);
  return bytes ? { bytes, mode: changesMode ? after.mode : target.mode } : CLASH;
}
