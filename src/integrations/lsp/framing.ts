// Messages on a byte stream, each behind a Content-Length header.
import type { JsonObject } from "../../protocol/schema.ts";

const HEADER_END = "\r\n\r\n";
const MAX_HEADER_BYTES = 65_536;
const MAX_BODY_BYTES = 64_000_000;

export function frame(message: JsonObject): string {
  const body = JSON.stringify(message);
  return `Content-Length: ${Buffer.byteLength(body)}${HEADER_END}${body}`;
}

/** Stray output before a header is passed over. The reader throws on a stream that is past saving. */
export function readFrames(onBody: (text: string) => void): (bytes: Buffer) => void {
  let pieces: Buffer[] = [];
  let size = 0;
  let bodySize: number | undefined;

  function joined(): Buffer {
    const [first] = pieces;
    return first && pieces.length === 1 ? first : Buffer.concat(pieces);
  }

  function take(count: number): Buffer {
    const all = joined();
    pieces = [all.subarray(count)];
    size -= count;
    return all.subarray(0, count);
  }

  function readHeader(): boolean {
    const end = joined().indexOf(HEADER_END);
    if (end < 0 && size > MAX_HEADER_BYTES) throw new Error("its output is not LSP");
    if (end < 0) return false;
    const length = /content-length: *(\d+)/i.exec(take(end + HEADER_END.length).toString("latin1"));
    bodySize = length ? Number(length[1]) : undefined;
    if ((bodySize ?? 0) > MAX_BODY_BYTES) throw new Error("it sent a message that is too large");
    return true;
  }

  function readBody(count: number): boolean {
    if (size < count) return false;
    bodySize = undefined;
    onBody(take(count).toString());
    return true;
  }

  return (bytes) => {
    pieces.push(bytes);
    size += bytes.length;
    while (bodySize === undefined ? readHeader() : readBody(bodySize)) continue;
  };
}
