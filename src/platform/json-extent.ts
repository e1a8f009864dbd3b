// Measures JSON before it is parsed. JSON.parse has no limits: what it builds may exhaust the heap,
// or overflow the stack of whoever writes it out again.
import { formatCount } from "../protocol/text.ts";

const MAX_VALUES = 20_000_000;

function isEscaped(text: string, offset: number): boolean {
  let start = offset;
  while (text[start - 1] === "\\") start--;
  return (offset - start) % 2 === 1;
}

/** The offset of the quote that closes a string, or else the text's length. */
function closingQuote(text: string, opening: number): number {
  let end = text.indexOf('"', opening + 1);
  while (end >= 0 && isEscaped(text, end)) end = text.indexOf('"', end + 1);
  return end < 0 ? text.length : end;
}

/** Which limit the text is past, as the rest of a sentence. */
export function excessIn(
  text: string,
  maxDepth: number,
  maxValues = MAX_VALUES,
): string | undefined {
  let depth = 0;
  let values = 0;
  for (let offset = 0; offset < text.length; offset++) {
    const character = text[offset];
    const opens = character === "[" || character === "{";
    if (character === '"') offset = closingQuote(text, offset);
    else if (character === "]" || character === "}") depth--;
    else if (opens && ++depth > maxDepth) return `is nested over ${formatCount(maxDepth)} deep`;
    else if ((opens || character === ",") && ++values > maxValues) {
      return `holds over ${formatCount(maxValues)} values`;
    }
  }
  return undefined;
}
