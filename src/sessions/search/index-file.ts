// A session's index on disk: a preamble, a summary in JSON, the blocks' filters, and the blocks.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { PRIVATE_FILE, PRIVATE_FOLDER, temporaryBeside } from "../../platform/atomic-file.ts";
import { readAt, withFile } from "../../platform/file-range.ts";
import { fingerprint, isDirectory } from "../../platform/paths.ts";
import {
  array,
  dictionary,
  integer,
  object,
  parse,
  string,
  type Infer,
} from "../../protocol/schema.ts";
import { stateSchema } from "../state.ts";
import { SEARCH_FOLDER } from "../store.ts";
import { checksumOf, type Block } from "./blocks.ts";

const INDEX_VERSION = 1;
const PREAMBLE = /^br0agent-search (\d+) (\d+) (\d+) (\w+)\n/;
const MAX_PREAMBLE_BYTES = 128;

const coverageSchema = object({
  /** The log's fingerprint when it was last read. */
  stamp: string(),
  logBytes: integer(),
  /** Tells a log that has only grown since from another in its place. */
  seam: string(),
  state: stateSchema,
  /** By a prompt's seq, where in the log it was last edited, withdrawn or turned into a steer. */
  replacedAt: dictionary(integer()),
});
export type Coverage = Infer<typeof coverageSchema>;

const summarySchema = object({
  coverage: coverageSchema,
  blocks: array(object({ checksum: string(), length: integer(), filterLength: integer() })),
});

export interface Saved {
  coverage: Coverage;
  blocks: Block[];
  /** The index file's own. Another process may put a new file in its place. */
  fingerprint: string;
}

export class DamagedIndex extends Error {}

export function indexFileOf(sessionFolder: string): string {
  return join(sessionFolder, SEARCH_FOLDER, "index");
}

function readSaved(descriptor: number): Saved {
  const stats = fs.fstatSync(descriptor);
  const [preamble = "", version, jsonLength, headLength, checksum] =
    PREAMBLE.exec(readAt(descriptor, 0, MAX_PREAMBLE_BYTES).toString("latin1")) ?? [];
  if (Number(version) !== INDEX_VERSION) throw new DamagedIndex();
  const head = readAt(descriptor, preamble.length, Math.min(Number(headLength), stats.size));
  if (checksumOf(head) !== checksum) throw new DamagedIndex();
  let filterEnd = Number(jsonLength);
  let blockEnd = preamble.length + head.length;
  const summary = parse(summarySchema, JSON.parse(head.toString("utf8", 0, filterEnd)));
  const blocks = summary.blocks.map(({ filterLength, ...block }) => {
    const filter = head.subarray(filterEnd, filterEnd + filterLength);
    const content = blockEnd;
    filterEnd += filterLength;
    blockEnd += block.length;
    return { ...block, filter, content };
  });
  if (blockEnd !== stats.size) throw new DamagedIndex();
  return { coverage: summary.coverage, blocks, fingerprint: fingerprint(stats) };
}

/** Whatever keeps an index from being read, the remedy is to make it again. */
export function loadIndex(file: string): Saved | undefined {
  try {
    return withFile(file, readSaved);
  } catch {
    return undefined;
  }
}

function headOf(coverage: Coverage, blocks: readonly Block[]): Buffer {
  const described = blocks.map(({ checksum, length, filter }) => ({
    checksum,
    length,
    filterLength: filter.length,
  }));
  const json = Buffer.from(JSON.stringify({ coverage, blocks: described }));
  const head = Buffer.concat([json, ...blocks.map(({ filter }) => filter)]);
  const fields = [INDEX_VERSION, json.length, head.length, checksumOf(head)];
  return Buffer.concat([Buffer.from(`br0agent-search ${fields.join(" ")}\n`), head]);
}

/** The session's own folder is never made, since it may just have been deleted. */
function prepareFolder(file: string): void {
  const folder = dirname(file);
  if (!isDirectory(folder)) return fs.mkdirSync(folder, PRIVATE_FOLDER);
  // These were left by a crash, or are a rival's, which then keeps its blocks in memory.
  for (const name of fs.readdirSync(folder)) {
    if (name !== basename(file)) fs.rmSync(join(folder, name), { force: true });
  }
}

export function saveIndex(
  file: string,
  { coverage, blocks }: Pick<Saved, "coverage" | "blocks">,
  contents: Iterable<Buffer>,
): Saved {
  prepareFolder(file);
  const temporary = temporaryBeside(file);
  const descriptor = fs.openSync(temporary, "wx+", PRIVATE_FILE);
  try {
    fs.writeFileSync(descriptor, headOf(coverage, blocks));
    for (const content of contents) fs.writeFileSync(descriptor, content);
    fs.renameSync(temporary, file);
    return readSaved(descriptor);
  } finally {
    fs.closeSync(descriptor);
    fs.rmSync(temporary, { force: true });
  }
}
