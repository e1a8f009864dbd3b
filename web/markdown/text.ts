// Escapes, character references and trimming.
import { decodeReference } from "../../src/protocol/entities.ts";

export const ESCAPE = /\\[!-/:-@[-`{-~]|&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{2,8});/y;
const EVERY_ESCAPE = new RegExp(ESCAPE, "g");

function decodeEscape(escape: string): string {
  return escape.startsWith("\\") ? escape.slice(1) : decodeReference(escape);
}

export function decodeEscapes(text: string): string {
  return text.replace(EVERY_ESCAPE, decodeEscape);
}

/** What a sticky pattern matches at the offset, or the empty string. */
export function matchAt(pattern: RegExp, text: string, offset: number): string {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0] ?? "";
}

/** A pattern ending in `$` would take quadratic time on a long run that is not at the end. */
export function trimEnd(text: string, characters = " \t"): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** Unlike String.trim, this keeps no-break spaces. */
export function trim(text: string): string {
  return trimEnd(text.replace(/^[ \t]+/, ""));
}
