// The form in which texts are compared, and the way back from it to the original.
import type { Span } from "../../protocol/search.ts";

const NOT_ASCII = /[\u0080-\uffff]/;
/** Accents, Hebrew and Arabic vowel points, and what is invisible. U+0338 stays: it makes = into ≠. */
const IGNORED =
  /[\u0300-\u0337\u0339-\u036f\u05b0-\u05bd\u064b-\u0652]|\p{Default_Ignorable_Code_Point}/gu;
/** What may combine with the character before it, so that no cut is made in front of it. */
const JOINING = String.raw`[\p{M}\u1160-\u11ff\uff9e\uff9f]*`;
const STRETCHES = new RegExp(`[^]{1,256}${JOINING}`, "gu");
const CHARACTERS = new RegExp(`[^]${JOINING}`, "gu");

/** A change here must raise the index's version. */
export function fold(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  const plain = text.normalize("NFKD").replace(IGNORED, "");
  // The trip through upper case is what makes ß and ss, or ı and i, the same.
  return plain.toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFC");
}

/** Folded, with one space between words. */
export function foldToLine(text: string): string {
  return fold(text).replace(/[\s\0]{2,}|[^\S ]|\0/g, " ");
}

export function wordsOfQuery(query: string): string[] {
  return foldToLine(query).split(" ").filter(Boolean);
}

/** The piece of `text` that holds this offset of its folded form, and the offset within the piece. */
function pieceAt(text: string, offset: number, pieces: RegExp): Span & { rest: number } {
  let rest = offset;
  for (const { 0: piece, index: start } of text.matchAll(pieces)) {
    const { length } = fold(piece);
    if (rest < length) return { start, end: start + piece.length, rest };
    rest -= length;
  }
  return { start: text.length, end: text.length, rest: 0 };
}

function characterAt(text: string, offset: number): Span {
  const stretch = pieceAt(text, offset, STRETCHES);
  const { start, end } = pieceAt(text.slice(stretch.start, stretch.end), stretch.rest, CHARACTERS);
  return { start: stretch.start + start, end: stretch.start + end };
}

/** For each offset of a short text's folded form, the character that it comes from. */
export function originsIn(text: string): Span[] {
  const origins: Span[] = [];
  for (const { 0: character, index: start } of text.matchAll(CHARACTERS)) {
    const origin = { start, end: start + character.length };
    for (let left = fold(character).length; left > 0; left--) origins.push(origin);
  }
  return origins;
}

/** Folding changes lengths, so a span of the folded text is somewhere else in the original. */
export function unfoldSpan(text: string, { start, end }: Span): Span {
  if (!NOT_ASCII.test(text)) return { start, end };
  return { start: characterAt(text, start).start, end: characterAt(text, end - 1).end };
}
