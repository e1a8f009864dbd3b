// A block is some messages, folded, one a line, after a line that says where in the log each is.
import { createHash } from "node:crypto";
import type { MessageKind } from "../../protocol/search.ts";
import { filterOf } from "./filter.ts";
import { foldToLine } from "./folding.ts";

/** A message, and its record's bytes in the log. */
export interface Place {
  seq: number;
  kind: MessageKind;
  /** Unlike a steer, it may have waited in the queue, and so a rewind cuts it from further back. */
  isPrompt?: boolean;
  start: number;
  end: number;
}

export interface Block {
  filter: Uint8Array;
  checksum: string;
  length: number;
  /** The bytes themselves until they are saved, and from then on their position in the file. */
  content: Buffer | number;
  isChecked?: boolean;
}

const BLOCK_LENGTH = 32 * 1024;
const LINE_FEED = 0x0a;

export function checksumOf(bytes: Uint8Array): string {
  return createHash("sha1").update(bytes).digest("hex");
}

export class BlockMaker {
  private readonly blocks: Block[] = [];
  private places: Place[] = [];
  private text = "";

  add(place: Place, text: string): void {
    this.places.push(place);
    this.text += `\n${foldToLine(text)}`;
    if (this.text.length >= BLOCK_LENGTH) this.close();
  }

  finish(): Block[] {
    if (this.places.length > 0) this.close();
    return this.blocks;
  }

  private close(): void {
    const table = JSON.stringify(this.places);
    const content = Buffer.from(table + this.text);
    const filter = filterOf(content.subarray(table.length));
    this.blocks.push({ filter, checksum: checksumOf(content), length: content.length, content });
    this.places = [];
    this.text = "";
  }
}

/** UTF-8 held one byte a character, which is as good for finding and spares the decoding. */
export function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** A block has passed its checksum, so this is what `BlockMaker` wrote. */
export function placesIn(content: Buffer): Place[] {
  return JSON.parse(content.toString("latin1", 0, content.indexOf(LINE_FEED))) as Place[];
}

function lineEnd(content: Buffer, offset: number): number {
  const end = content.indexOf(LINE_FEED, offset);
  return end < 0 ? content.length : end;
}

/**
 * The start of the first line from `start` on that holds every term. A term that a line lacks is
 * looked for further on, and the lines before the place where it is found are never read.
 */
function nextMatch(content: Buffer, terms: readonly Buffer[], start: number): number | undefined {
  let end = lineEnd(content, start);
  for (let turn = 0, heldCount = 0; heldCount < terms.length; turn++, heldCount++) {
    const found = content.indexOf(terms[turn % terms.length] ?? "", start);
    if (found < 0) return undefined;
    if (found < end) continue;
    start = content.lastIndexOf(LINE_FEED, found) + 1;
    end = lineEnd(content, found);
    heldCount = 0;
  }
  return start;
}

/** The messages that hold every term, with their lines as `asBytes` gives them. */
export function matchesIn(content: Buffer, terms: readonly Buffer[]): [Place, string][] {
  let end = lineEnd(content, 0);
  let wanted = nextMatch(content, terms, end + 1);
  if (wanted === undefined) return [];
  const matches: [Place, string][] = [];
  for (const place of placesIn(content)) {
    const start = end + 1;
    end = lineEnd(content, start);
    if (start !== wanted) continue;
    matches.push([place, content.toString("latin1", start, end)]);
    wanted = nextMatch(content, terms, end + 1);
    if (wanted === undefined) break;
  }
  return matches;
}
