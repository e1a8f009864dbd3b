// Finds where an edit applies. The only liberty taken is tabs for spaces; all else must be exact.
import { clip, plural } from "../../protocol/text.ts";
import { withoutPrivateKeys } from "../private-keys.ts";
import { ToolError } from "../tool.ts";
import { countLineFeeds, type EditableText, type Replacement } from "./editable-text.ts";

export interface Edit {
  oldText: string;
  newText: string;
  count: number;
  /** A failure then quotes nothing of the file. */
  isSecret: boolean;
}

export interface Match {
  replacements: Replacement[];
  /** What the model should know about how it matched. */
  note: string;
}

const INSIDE_CHARACTER =
  "Nothing changed: this file is not UTF-8, and a match may begin inside another character. " +
  "Give a longer old_str, which starts at a space or at the start of a line.";
const TAB_WIDTHS = [4, 2, 8, 3];
const MAX_LISTED_LINES = 20;
const MAX_SHOWN_LINES = 40;
const MAX_SHOWN_LINE_LENGTH = 300;
const MIN_LIKENESS = 0.5;

/** Overlapping places count too, since either could be the one meant. */
function placesOf(file: EditableText, { oldText, newText }: Edit, step: number): Replacement[] {
  const places: Replacement[] = [];
  const { text } = file;
  for (let start = text.indexOf(oldText); start >= 0;) {
    if (file.mayBeInsideCharacter(start)) throw new ToolError(INSIDE_CHARACTER);
    places.push({ start, oldText, newText });
    start = text.indexOf(oldText, start + step);
  }
  return places;
}

export function describeLines(file: EditableText, places: readonly Replacement[]): string {
  const numbers = places
    .slice(0, MAX_LISTED_LINES)
    .map(({ start }) => countLineFeeds(file.text.slice(0, start)) + 1);
  const more = places.length > numbers.length ? ", …" : "";
  return `${places.length === 1 ? "line" : "lines"} ${numbers.join(", ")}${more}`;
}

type Reindent = (text: string, width: number) => string;

const toTabs: Reindent = (text, width) =>
  text.replace(/^[ \t]+/gm, (indent) => indent.replaceAll(" ".repeat(width), "\t"));
const toSpaces: Reindent = (text, width) =>
  text.replace(/^\t+/gm, (indent) => " ".repeat(indent.length * width));

function placesIfReindented(file: EditableText, edit: Edit, reindent: Reindent): Replacement[] {
  const places = new Map<number, Replacement>();
  for (const width of TAB_WIDTHS) {
    const oldText = reindent(edit.oldText, width);
    if (oldText === edit.oldText) continue;
    const variant = { ...edit, oldText, newText: reindent(edit.newText, width) };
    for (const place of placesOf(file, variant, oldText.length)) {
      const isWholeIndent =
        !/^[ \t]/.test(oldText) || (file.text[place.start - 1] ?? "\n") === "\n";
      if (isWholeIndent && !places.has(place.start)) places.set(place.start, place);
    }
  }
  return [...places.values()].sort((first, second) => first.start - second.start);
}

function matchReindented(file: EditableText, edit: Edit): Match | undefined {
  const usesTabs = !/^\t/m.test(edit.oldText);
  const replacements = placesIfReindented(file, edit, usesTabs ? toTabs : toSpaces);
  if (replacements.length === 0) return undefined;
  const [has, sent] = usesTabs ? ["tabs", "spaces"] : ["spaces", "tabs"];
  const difference = `The file is indented with ${has} where old_str has ${sent}`;
  if (replacements.length === 1 && edit.count === 1) {
    return { replacements, note: ` ${difference}; its ${has} were kept.` };
  }
  const places = describeLines(file, replacements);
  throw new ToolError(`Nothing changed. ${difference}. Copy the text exactly from ${places}.`);
}

const wordsOf = (line: string): string[] => line.match(/[\p{L}\p{N}_]+|\S/gu) ?? [];

/** The run of lines that shares the most words with the old text, found in one pass. */
function nearestBlock(lines: string[], oldLines: string[]): number | undefined {
  const oldWords = oldLines.flatMap(wordsOf);
  const unmatched = new Map<string, number>();
  for (const word of oldWords) unmatched.set(word, (unmatched.get(word) ?? 0) + 1);
  let shared = 0;
  let size = 0;
  function slide(line: string, direction: 1 | -1): void {
    for (const word of wordsOf(line)) {
      size += direction;
      const before = unmatched.get(word);
      if (before === undefined) continue;
      unmatched.set(word, before - direction);
      if (Math.max(before, before - direction) > 0) shared += direction;
    }
  }
  let best: { first?: number; likeness: number } = { likeness: MIN_LIKENESS };
  for (const [last, line] of lines.entries()) {
    slide(line, 1);
    slide(lines[last - oldLines.length] ?? "", -1);
    const likeness = (2 * shared) / (size + oldWords.length);
    const first = Math.max(0, last - oldLines.length + 1);
    if (likeness > best.likeness) best = { first, likeness };
  }
  return best.first;
}

const MAX_COMPARED_LENGTH = 2_000_000;

function notFound(file: EditableText, { oldText, isSecret }: Edit): ToolError {
  const problem = "Nothing changed: old_str was not found.";
  const lines = withoutPrivateKeys(file.text.slice(0, MAX_COMPARED_LENGTH)).split("\n");
  const oldLines = oldText.trim().split("\n");
  const first = isSecret ? undefined : nearestBlock(lines, oldLines);
  if (first === undefined) return new ToolError(`${problem} Read the file, and copy from it.`);
  const block = lines
    .slice(first, first + Math.min(oldLines.length, MAX_SHOWN_LINES))
    .map((line, index) => `${first + index + 1}|${clip(line, MAX_SHOWN_LINE_LENGTH)}`);
  const shown = file.readable(block.join("\n"));
  return new ToolError(`${problem} The closest text, as it stands now:\n${shown}`);
}

export function matchEdit(file: EditableText, edit: Edit): Match {
  const replacements = placesOf(file, edit, edit.count === 1 ? 1 : edit.oldText.length);
  if (replacements.length === edit.count) return { replacements, note: "" };
  if (replacements.length === 0) {
    const match = matchReindented(file, edit);
    if (match) return match;
    throw notFound(file, edit);
  }
  const found = `${plural(replacements.length, "time")} (${describeLines(file, replacements)})`;
  throw new ToolError(
    `Nothing changed: old_str occurs ${found}, and count is ${edit.count}. ` +
      "Add the lines around it to single one out, or set count to replace them all.",
  );
}
