// The part of a message that shows why it was found.
import { escapeRegExp } from "../../platform/glob.ts";
import type { Hit, Span } from "../../protocol/search.ts";
import { fold, originsIn, unfoldSpan } from "./folding.ts";

/** Of the room around a match, this much goes before it. */
const LEAD_SHARE = 0.2;
const NO_SPACE = /^\S*/;

/** Never between the halves of a surrogate pair. */
export function wholeAt(text: string, offset: number): number {
  return /[\udc00-\udfff]/.test(text.charAt(offset)) ? offset - 1 : offset;
}

function spanOf(match: RegExpMatchArray): Span {
  const { index: start = 0 } = match;
  return { start, end: start + match[0].length };
}

/** Cuts snippets for one query. */
export class Snippets {
  /** The best kind of match first. */
  private readonly anchors: RegExp[];
  private readonly anyWord: RegExp;

  constructor(
    private readonly words: readonly string[],
    private readonly length: number,
  ) {
    const phrase = words.map(escapeRegExp).join(String.raw`\s+`);
    const byLength = [...words].sort((first, second) => second.length - first.length);
    const escaped = byLength.map(escapeRegExp);
    const sources = [String.raw`(?<![a-z\d])${phrase}(?![a-z\d])`, phrase, ...escaped.slice(0, 1)];
    this.anchors = sources.map((source) => new RegExp(source));
    this.anyWord = new RegExp([phrase, ...escaped].join("|"), "g");
  }

  /** Undefined when the text lacks one of the words. */
  of(text: string): Pick<Hit, "snippet" | "marks" | "offset"> | undefined {
    const folded = fold(text);
    if (!this.words.every((word) => folded.includes(word))) return undefined;
    const anchor = this.anchors.find((pattern) => pattern.test(folded))?.exec(folded);
    if (!anchor) return undefined;
    const { start, end } = this.around(text, unfoldSpan(text, spanOf(anchor)));
    const part = text.slice(start, end).replace(/[\s\p{Cc}]+/gu, " ");
    const snippet = `${start > 0 ? "…" : ""}${part.trim()}${end < text.length ? "…" : ""}`;
    return { snippet, marks: this.marksIn(snippet), offset: start };
  }

  private around(text: string, match: Span): Span {
    const earliest = Math.max(0, match.start - Math.round(this.length * LEAD_SHARE));
    const lead = text.slice(earliest, match.start);
    const brokenWord = earliest > 0 ? (NO_SPACE.exec(lead)?.[0].length ?? 0) : 0;
    const start = wholeAt(text, earliest + (brokenWord < lead.length / 2 ? brokenWord : 0));
    const end = Math.min(text.length, Math.max(match.end, start + this.length));
    return { start, end: wholeAt(text, end) };
  }

  private marksIn(snippet: string): Span[] {
    const marks: Span[] = [];
    const origins = originsIn(snippet);
    const beyond = { start: snippet.length, end: snippet.length };
    for (const match of fold(snippet).matchAll(this.anyWord)) {
      const { start, end } = spanOf(match);
      const span = {
        start: (origins[start] ?? beyond).start,
        end: (origins[end - 1] ?? beyond).end,
      };
      const last = marks.at(-1);
      if (last && span.start <= last.end) last.end = span.end;
      else marks.push(span);
    }
    return marks;
  }
}
