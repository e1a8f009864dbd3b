// Reads a file's lines in either direction, holding one line and one chunk at a time.
// Only lines that end in a line feed count: the rest may be a write in progress.
import { promises as fs } from "node:fs";
import { readRange } from "./file-range.ts";

export interface Line {
  text: string;
  start: number;
  /** Just past the line feed. */
  end: number;
}

const CHUNK_BYTES = 256 * 1024;
/** Up to this size a blocking call is quicker than three trips through the thread pool. */
const SMALL_BYTES = 32 * 1024;
const LINE_FEED = 0x0a;

async function* chunksOf(
  file: string,
  from: number,
  to: number,
  direction: "forwards" | "backwards",
): AsyncGenerator<{ bytes: Buffer; position: number }> {
  if (from >= to) return;
  if (to - from <= SMALL_BYTES) {
    yield { bytes: readRange(file, from, to), position: from };
    return;
  }
  const handle = await fs.open(file);
  try {
    for (let done = 0; done < to - from; done += CHUNK_BYTES) {
      const length = Math.min(CHUNK_BYTES, to - from - done);
      const position = direction === "forwards" ? from + done : to - done - length;
      const { buffer, bytesRead } = await handle.read(Buffer.alloc(length), 0, length, position);
      yield { bytes: buffer.subarray(0, bytesRead), position };
    }
  } finally {
    await handle.close();
  }
}

export async function* linesForwards(file: string, from: number, to: number): AsyncGenerator<Line> {
  let pieces: Buffer[] = [];
  let start = from;
  for await (const { bytes, position } of chunksOf(file, from, to, "forwards")) {
    let used = 0;
    for (let feed = bytes.indexOf(LINE_FEED); feed >= 0; feed = bytes.indexOf(LINE_FEED, used)) {
      const text = Buffer.concat([...pieces, bytes.subarray(used, feed)]).toString();
      used = feed + 1;
      yield { text, start, end: position + used };
      start = position + used;
      pieces = [];
    }
    pieces.push(bytes.subarray(used));
  }
}

/** From the line that ends at `to`, back to the first. */
export async function* linesBackwards(file: string, to: number): AsyncGenerator<Line> {
  let pieces: Buffer[] = [];
  let end = to;
  for await (const { bytes, position } of chunksOf(file, 0, to - 1, "backwards")) {
    let rest = bytes;
    for (let feed = rest.lastIndexOf(LINE_FEED); feed >= 0; feed = rest.lastIndexOf(LINE_FEED)) {
      const text = Buffer.concat([rest.subarray(feed + 1), ...pieces]).toString();
      const start = position + feed + 1;
      yield { text, start, end };
      end = start;
      rest = rest.subarray(0, feed);
      pieces = [];
    }
    pieces.unshift(rest);
  }
  if (end > 0) yield { text: Buffer.concat(pieces).toString(), start: 0, end };
}
