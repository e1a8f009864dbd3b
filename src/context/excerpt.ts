// Shortens text to a number of bytes, which track tokens better than characters do in any script.
const HEAD_SHARE = 0.6;

function wholeCharacters(bytes: Buffer): string {
  return bytes.toString().replace(/^\ufffd{1,3}|\ufffd$/g, "");
}

export function startOf(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  return wholeCharacters(Buffer.from(text.slice(0, maxBytes)).subarray(0, maxBytes));
}

/** Keeps both ends, cut at line breaks where there are any. `omission` is told what lies between. */
export function endsOf(
  text: string,
  maxBytes: number,
  omission: (offset: number, length: number) => string = () => "[…]",
): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const headBytes = Math.floor(maxBytes * HEAD_SHARE);
  const start = startOf(text, headBytes);
  const end = wholeCharacters(Buffer.from(text.slice(-maxBytes)).subarray(headBytes - maxBytes));
  const [headEnd, tailStart] = [start.lastIndexOf("\n"), end.indexOf("\n") + 1];
  const head = headEnd > start.length / 2 ? start.slice(0, headEnd) : start;
  const tail = tailStart < end.length / 2 ? end.slice(tailStart) : end;
  return `${head}\n${omission(head.length, text.length - head.length - tail.length)}\n${tail}`;
}

/** The largest size that all can be cut to, and together stay within the room. */
export function fairShare(sizes: readonly number[], roomBytes: number): number {
  const ascending = [...sizes].sort((first, second) => first - second);
  let left = roomBytes;
  for (const [index, size] of ascending.entries()) {
    const share = left / (ascending.length - index);
    if (size > share) return Math.floor(share);
    left -= size;
  }
  return Infinity;
}
