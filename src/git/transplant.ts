// Makes one file's change in another version of that file.
import { isDeepStrictEqual } from "node:util";
import { diffLines, splitLines } from "../platform/diff.ts";
import type { Version } from "../platform/git-patch.ts";

export const CLASH = Symbol("clash");

interface Edit {
  start: number;
  end: number;
  text: string;
}

export function isSameVersion(first?: Version, second?: Version): boolean {
  if (!first || !second) return first === second;
  return first.mode === second.mode && first.bytes.equals(second.bytes);
}

export function linesOf(version?: Version): string[] {
  return splitLines(version?.bytes.toString("latin1") ?? "");
}

function editsOf(before: string[], after: string[]): Edit[] {
  return diffLines(before, after).map(({ oldStart, oldEnd, newStart, newEnd }) => {
    return { start: oldStart, end: oldEnd, text: after.slice(newStart, newEnd).join("") };
  });
}

/** How many lines a diff of the two removes and adds. */
export function distance(first?: Version, second?: Version): number {
  return diffLines(linesOf(first), linesOf(second)).reduce(
    (sum, { oldStart, oldEnd, newStart, newEnd }) =>
      sum + (oldEnd - oldStart) + (newEnd - newStart),
    0,
  );
}

/** Edits that touch clash, as in git's own merges. */
function mergeLines(
  before: string[],
  sides: string[][],
  mayShareEdits: boolean,
): string | undefined {
  const edits = sides
    .flatMap((lines) => editsOf(before, lines))
    .sort((first, second) => first.start - second.start);
  let merged = "";
  let last: Edit | undefined;
  for (const edit of edits) {
    if (mayShareEdits && isDeepStrictEqual(edit, last)) continue;
    if (last && edit.start <= last.end) return undefined;
    merged += before.slice(last?.end ?? 0, edit.start).join("") + edit.text;
    last = edit;
  }
  return merged + before.slice(last?.end ?? 0).join("");
}

function mergeBytes(
  [before, after, target]: [Version, Version, Version],
  mayShareEdits: boolean,
): Buffer | undefined {
  if (before.bytes.equals(after.bytes)) return target.bytes;
  if (before.bytes.equals(target.bytes)) return after.bytes;
  if ([before, after, target].some(({ bytes }) => bytes.includes(0))) return undefined;
  const text = mergeLines(linesOf(before), [after, target].map(linesOf), mayShareEdits);
  return text === undefined ? undefined : Buffer.from(text, "latin1");
}

/**
 * Undefined stands for no file, here and in the result. An edit that the target has already is a
 * clash unless `mayShareEdits`, since it can mean that the change took back some of the user's work.
 */
export function transplant(
  { before, after }: { before?: Version; after?: Version },
  target: Version | undefined,
  mayShareEdits: boolean,
): Version | undefined | typeof CLASH {
  if (isSameVersion(before, target)) return after;
  if (!before || !after || !target) return CLASH;
  if ([before, after, target].some(({ mode }) => mode === "120000")) return CLASH;
  const changesMode = before.mode !== after.mode;
  if (changesMode && target.mode !== before.mode) return CLASH;
  const bytes = mergeBytes([before, after, target], mayShareEdits);
  return bytes ? { bytes, mode: changesMode ? after.mode : target.mode } : CLASH;
}
