// Finds where a file's hunks apply. Lines must match exactly, and in one place only.
import { clip, formatCount } from "../../protocol/text.ts";
import { countLines, type Replacement } from "../files/editable-text.ts";
import { MARKS } from "../redaction.ts";
import { newLines, oldLines, refuse, type Hunk } from "./parse.ts";

const ADD_LINES = "Add lines around it.";
const COPY_EXACTLY = "Read the file, copy its lines exactly, and keep hunks in order.";
/** In a file of lines that are all alike, placing a hunk takes the product of the two lengths. */
const MAX_COMPARISONS = 10_000_000;
/** A long line counts as several. */
const CHARACTERS_PER_COMPARISON = 50;
const MAX_FILE_LINES = 1_000_000;

export function addedText(name: string, hunks: readonly Hunk[]): string {
  if (hunks.some((hunk) => oldLines(hunk).length > 0)) {
    refuse(`every line of the new file ${name} must begin with +.`);
  }
  const text = hunks.flatMap((hunk) => newLines(hunk).map((line) => `${line}\n`)).join("");
  return hunks.at(-1)?.endsInBreak === false ? text.slice(0, -1) : text;
}

const depthOf = (line: string): number => line.search(/\S/);

export class HunkFinder {
  private readonly lines: string[];
  /** Where each line begins in the text, and then where the text ends. */
  private readonly offsets = [0];
  /** Hunks come in the file's order, and do not overlap. */
  private cursor = 0;
  /** Once one hunk was not at its line number, the others' numbers prove nothing. */
  private hasDrifted = false;
  private comparisons = 0;
  private trimmedLines: string[] | undefined;
  private depths: number[] | undefined;

  constructor(
    private readonly name: string,
    private readonly text: string,
  ) {
    if (countLines(text) > MAX_FILE_LINES) {
      refuse(`${name} has over ${formatCount(MAX_FILE_LINES)} lines. Use str_replace.`);
    }
    this.lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
    let offset = 0;
    for (const { length } of this.lines) {
      this.offsets.push(Math.min((offset += length + 1), text.length));
    }
  }

  replacementsFor(hunk: Hunk): Replacement[] {
    const replacements: Replacement[] = [];
    let first = this.placeOf(hunk);
    let end = first;
    let added = "";
    // Each run of changed lines is replaced by itself, so the lines between keep their own endings.
    for (const line of [...hunk.lines, " "]) {
      if (line.startsWith("+")) added += `${line.slice(1)}\n`;
      if (line.startsWith("-")) end++;
      if (!line.startsWith(" ")) continue;
      if (end > first || added !== "") {
        replacements.push(this.replacement(first, end, added, hunk));
        // The file's last line break is settled by one change alone.
        this.cursor = end < this.lines.length ? end : Infinity;
      }
      first = ++end;
      added = "";
    }
    return replacements;
  }

  private replacement(first: number, end: number, added: string, hunk: Hunk): Replacement {
    const { text, offsets } = this;
    const start = offsets[first] ?? text.length;
    const oldText = text.slice(start, offsets[end]);
    if (end < this.lines.length) return { start, oldText, newText: added };
    const hadBreak = text === "" || text.endsWith("\n");
    const joined = oldText === "" && !hadBreak ? `\n${added}` : added;
    return {
      start,
      oldText,
      newText: (hunk.endsInBreak ?? hadBreak) ? joined : joined.slice(0, -1),
    };
  }

  private spend(comparisons: number): void {
    this.comparisons += comparisons;
    if (this.comparisons <= MAX_COMPARISONS) return;
    refuse(`the hunks for ${this.name} take too long to place. Send fewer, with line numbers.`);
  }

  private placesWhere(accepts: (at: number) => boolean): number[] {
    this.spend(this.lines.length);
    const places: number[] = [];
    for (let at = 0; at < this.lines.length; at++) if (accepts(at)) places.push(at);
    return places;
  }

  private linesLike(start: string): number[] {
    const lines = (this.trimmedLines ??= this.lines.map((line) => line.trim()));
    return this.placesWhere((at) => {
      const line = lines[at] ?? "";
      this.spend(Math.min(line.length, start.length) / CHARACTERS_PER_COMPARISON);
      return line.startsWith(start);
    });
  }

  /** The first and last line of what a line heads: its indented block, or with none the rest of the file. */
  private blockAt(head: number): [number, number] {
    const depths = (this.depths ??= this.lines.map(depthOf));
    const depth = depths[head] ?? 0;
    let hasBody = false;
    for (let at = head + 1; at < depths.length; at++) {
      this.spend(1);
      const own = depths[at] ?? 0;
      if (own >= 0 && own <= depth) return [head, hasBody ? at : depths.length];
      hasBody ||= own > depth;
    }
    return [head, depths.length];
  }

  private holds(old: readonly string[], at: number): boolean {
    return old.every((line, offset) => {
      const own = this.lines[at + offset];
      if (own?.length !== line.length) return false;
      this.spend(1 + line.length / CHARACTERS_PER_COMPARISON);
      return own === line;
    });
  }

  /** Keeps the places that lie under every anchor. */
  private under(anchors: readonly string[], places: number[]): number[] {
    return anchors.reduce((left, anchor) => {
      const blocks = this.linesLike(anchor).map((head) => this.blockAt(head));
      if (blocks.length === 0) refuse(`${this.name} has no line "${clip(anchor, 120)}".`);
      this.spend(left.length * blocks.length);
      return left.filter((at) => blocks.some(([first, last]) => at >= first && at <= last));
    }, places);
  }

  private isBelievable(index: number, heading = ""): boolean {
    const [firstHead = 0] = heading ? this.linesLike(heading) : [];
    return !this.hasDrifted && firstHead <= index;
  }

  private placeOf(hunk: Hunk): number {
    const { lines, name, cursor } = this;
    const { index, heading, anchors, isAtEnd } = hunk;
    const old = oldLines(hunk);
    const last = lines.length - old.length;
    const fits = (at: number): boolean =>
      at >= cursor && at <= last && (!isAtEnd || at === last) && this.holds(old, at);
    if (index !== undefined && fits(index) && this.isBelievable(index, heading)) return index;
    this.hasDrifted ||= index !== undefined;
    const [place, ...others] =
      old.length > 0
        ? this.under(anchors, this.placesWhere(fits))
        : this.gapsFor(hunk).filter(fits);
    if (place !== undefined && others.length === 0) return place;
    if (old.length === 0) {
      refuse(`a hunk for ${name} only adds lines, and has no sure place. ${ADD_LINES}`);
    }
    const which = `the hunk that begins "${clip(old[0] ?? "", 120)}"`;
    if (place !== undefined) {
      refuse(`${which} fits ${name} in ${others.length + 1} places. ${ADD_LINES}`);
    }
    const mark = MARKS.find((one) => old.some((line) => line.includes(one)));
    const advice = mark ? `Leave out the lines that hold ${mark}.` : COPY_EXACTLY;
    return refuse(`${which} does not match ${name}. ${advice}`);
  }

  /** Where a hunk with no old lines could go. */
  private gapsFor({ anchors, isAtEnd }: Hunk): number[] {
    if (isAtEnd || this.lines.length === 0) return [this.lines.length];
    const anchor = anchors.at(-1);
    return anchor ? this.under(anchors, this.linesLike(anchor)).map((at) => at + 1) : [];
  }
}
