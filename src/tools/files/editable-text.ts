// A file's text as the model sees it, with plain line feeds, and the way back to its exact bytes.
import * as encodings from "../../platform/text-encoding.ts";
import { MARKS } from "../redaction.ts";
import { ToolError } from "../tool.ts";

export interface Replacement {
  /** An offset into `EditableText.text`. */
  start: number;
  oldText: string;
  newText: string;
}

export function withLineFeeds(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

export function countLineFeeds(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function countLines(text: string): number {
  return countLineFeeds(text) + (text === "" || text.endsWith("\n") ? 0 : 1);
}

/** Drops what the two texts share at either end, so that those lines keep their own endings. */
function narrow({ start, oldText, newText }: Replacement): Replacement {
  const shorter = Math.min(oldText.length, newText.length);
  let head = 0;
  while (head < shorter && oldText[head] === newText[head]) head++;
  let tail = 0;
  while (tail < shorter - head && oldText.at(-1 - tail) === newText.at(-1 - tail)) tail++;
  return {
    start: start + head,
    oldText: oldText.slice(head, oldText.length - tail),
    newText: newText.slice(head, newText.length - tail),
  };
}

function refuseMark(isNew: (mark: string) => boolean): void {
  const mark = MARKS.find(isNew);
  if (!mark) return;
  const problem = `${mark} marks hidden text, so it is never written`;
  throw new ToolError(`${problem}. Use str_replace on the text around it.`);
}

/** For a whole new text. It may keep the marks that the old one spelled out, and gain none. */
export function refuseRedactionMark(newText: string, oldText: string): void {
  refuseMark((mark) => newText.split(mark).length > oldText.split(mark).length);
}

export class EditableText {
  readonly text: string;
  readonly isLegacy: boolean;
  private readonly stored: encodings.DecodedText;

  constructor(bytes: Buffer) {
    this.stored = encodings.decodeText(bytes);
    this.text = withLineFeeds(this.stored.text);
    this.isLegacy = this.stored.encoding === "legacy";
  }

  /** For a part of `text` that is to be shown. */
  readable(part: string): string {
    return encodings.readable({ ...this.stored, text: part });
  }

  requireStorable(text: string): void {
    refuseMark((mark) => text.includes(mark) && !this.text.includes(mark));
    if (!this.isLegacy || encodings.isAscii(text)) return;
    throw new ToolError(
      "This file is not UTF-8 and its encoding cannot be told for sure, so only ASCII text can " +
        "be matched or written in it. Edit around the other characters, or convert the file.",
    );
  }

  /** In Shift-JIS, GBK and Big5, a character's second byte can look like an ASCII one. */
  mayBeInsideCharacter(offset: number): boolean {
    if (!this.isLegacy || this.text.charCodeAt(offset) < 0x40) return false;
    let highBytes = 0;
    while (this.text.charCodeAt(offset - highBytes - 1) >= 0x80) highBytes++;
    return highBytes % 2 === 1;
  }

  /** Line endings are taken as given. */
  replaceAllText(text: string): Buffer {
    return encodings.encodeText({ ...this.stored, text });
  }

  /** The replacements must be in order, and must not overlap. */
  replace(replacements: readonly Replacement[]): Buffer {
    const stored = this.stored.text;
    const toStored = this.offsetMapper();
    let result = "";
    let copied = 0;
    for (const { start, oldText, newText } of replacements.map(narrow)) {
      const from = toStored(start);
      const to = toStored(start + oldText.length);
      result += stored.slice(copied, from) + this.withEndingsOf(newText, from, to);
      copied = to;
    }
    return this.replaceAllText(result + stored.slice(copied));
  }

  /** Maps rising offsets in `text` to offsets in the stored text. */
  private offsetMapper(): (offset: number) => number {
    const stored = this.stored.text;
    let passed = 0;
    let next = stored.indexOf("\r\n");
    return (offset) => {
      while (next >= 0 && next < offset + passed) {
        passed++;
        next = stored.indexOf("\r\n", next + 2);
      }
      return offset + passed;
    };
  }

  /** New lines end as the lines that they replace did, and any further ones as the nearest. */
  private withEndingsOf(newText: string, from: number, to: number): string {
    if (!newText.includes("\n")) return newText;
    const stored = this.stored.text;
    const replaced = stored.slice(from, to).match(/\r?\n/g) ?? [];
    const following = stored.indexOf("\n", from);
    const nearestFeed = following >= 0 ? following : stored.lastIndexOf("\n");
    const usual = replaced.at(-1) ?? (stored[nearestFeed - 1] === "\r" ? "\r\n" : "\n");
    let line = 0;
    return newText.replaceAll("\n", () => replaced[line++] ?? usual);
  }
}
