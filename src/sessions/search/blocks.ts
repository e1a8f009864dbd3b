// A block is some messages, folded, one a line, after a line that says where in the log each is.
import { createHash } from "node:crypto";
import {
  array,
  boolean,
  integer,
  object,
  optional,
  parse,
  type Infer,
} from "../../protocol/schema.ts";
import { messageKindSchema } from "../../protocol/search.ts";
import { filterOf } from "./filter.ts";
import { foldToLine } from "./folding.ts";

const placeSchema = object({
  seq: integer(),
  kind: messageKindSchema,
  /** Unlike a steer, it may have waited in the queue, and so a rewind cuts it from further back. */
  isPrompt: optional(boolean()),
  start: integer(),
  end: integer(),
});
/** A message, and its record's bytes in the log. */
export type Place = Infer<typeof placeSchema>;
const placesSchema = array(placeSchema);

export interface Block {
  filter: Uint8Array;
  checksum: string;
  length: number;
  /** The bytes themselves until they are saved, and from then on their position in the file. */
  content: Buffer | number;
  isChecked?: boolean;
}

const BLOCK_LENGTH = 32 * 1024;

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

export function placesIn(content: Buffer): Place[] {
  const end = content.indexOf("\n");
  return parse(placesSchema, JSON.parse(content.toString("latin1", 0, end)));
}

/** The messages that hold every word. Words and lines are as `asBytes` gives them. */
export function matchesIn(content: Buffer, words: readonly string[]): [Place, string][] {
  const lines = content.toString("latin1", content.indexOf("\n") + 1).split("\n");
  let places: Place[] | undefined;
  const matches: [Place, string][] = [];
  for (const [index, line] of lines.entries()) {
    if (!words.every((word) => line.includes(word))) continue;
    const place = (places ??= placesIn(content))[index];
    if (place) matches.push([place, line]);
  }
  return matches;
}
