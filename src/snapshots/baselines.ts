// A project's files as last seen: an index of paths, and packs that hold their contents end to end.
// One write for each file makes a first scan several times faster than a file for each would.
// It is only a cache. What a manifest needs is copied out of it, into the objects.
import { closeSync, openSync, readdirSync, readSync, renameSync, rmSync } from "node:fs";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TimeSlices } from "../platform/async.ts";
import { makePrivateFolder, PRIVATE_FILE, randomName } from "../platform/atomic-file.ts";
import { sha256 } from "../platform/hash.ts";
import { linesForwards } from "../platform/line-reader.ts";
import { statIfPresent, unlessMissing } from "../platform/paths.ts";
import { isArray, tryParse, tryParseJson } from "../protocol/schema.ts";
import { entrySchema, visitAll, type Entry, type Tree } from "./tree.ts";

const INDEX_HEADER = '{"version":1}';
const MAX_PACKS = 200;
const TOLERATED_WASTE_BYTES = 1_000_000;

/** Names sort by age. */
function newName(extension: string): string {
  return `${Date.now()}-${randomName()}.${extension}`;
}

export function latestIndex(folder: string): string | undefined {
  const names = unlessMissing(() => readdirSync(folder)) ?? [];
  return names
    .filter((name) => name.endsWith(".index"))
    .sort()
    .at(-1);
}

export class Baselines {
  readonly folder: string;
  private pack: { name: string; descriptor: number; size: number } | undefined;

  constructor(root: string, folders: readonly string[]) {
    this.folder = join(root, sha256(Buffer.from(folders.join("\0"))).slice(0, 16));
  }

  add(bytes: Buffer): Pick<Entry, "pack" | "offset"> {
    if (!this.pack) {
      const name = newName("pack");
      this.pack = { name, descriptor: this.create(name), size: 0 };
    }
    const offset = this.pack.size;
    writeFileSync(this.pack.descriptor, bytes);
    this.pack.size += bytes.length;
    return { pack: this.pack.name, offset };
  }

  /** Undefined when the pack is damaged. No later turn will rely on it then. */
  read({ pack = "", offset = 0, size = 0, id }: Entry): Buffer | undefined {
    const bytes = Buffer.alloc(size);
    const descriptor = unlessMissing(() => openSync(join(this.folder, pack), "r"));
    if (descriptor === undefined) return undefined;
    try {
      readSync(descriptor, bytes, 0, size, offset);
    } finally {
      closeSync(descriptor);
    }
    if (sha256(bytes) === id) return bytes;
    this.forget();
    return undefined;
  }

  /** Undefined when it is missing or damaged. */
  async load(index: string): Promise<Tree | undefined> {
    const file = join(this.folder, index);
    const tree: Tree = new Map();
    const size = statIfPresent(file)?.size ?? 0;
    const slices = new TimeSlices();
    for await (const { text, start } of linesForwards(file, 0, size)) {
      if (slices.isOver) await slices.next();
      if (start === 0 && text === INDEX_HEADER) continue;
      const row = tryParseJson(text);
      const entry = isArray(row) ? tryParse(entrySchema, row[1]) : undefined;
      if (!entry || !isArray(row)) return undefined;
      tree.set(String(row[0]), entry);
    }
    return size > 0 ? tree : undefined;
  }

  /** The latest index, unless its packs are short or mostly waste, when a fresh start is better. */
  async loadLatest(): Promise<{ index: string; tree: Tree } | undefined> {
    const index = latestIndex(this.folder);
    const tree = index === undefined ? undefined : await this.load(index);
    if (index === undefined || !tree) return undefined;
    return (await this.isWorthKeeping(tree)) ? { index, tree } : undefined;
  }

  /** Gives the index's name. */
  async save(tree: Tree, signal?: AbortSignal): Promise<string> {
    const packs = await packsOf(tree);
    const index = newName("index");
    const descriptor = this.create(`${index}.part`);
    const slices = new TimeSlices(signal);
    try {
      let text = `${INDEX_HEADER}\n`;
      for (const row of tree) {
        text += `${JSON.stringify(row)}\n`;
        if (!slices.isOver) continue;
        writeFileSync(descriptor, text);
        text = "";
        await slices.next();
      }
      writeFileSync(descriptor, text);
    } finally {
      closeSync(descriptor);
    }
    renameSync(join(this.folder, `${index}.part`), join(this.folder, index));
    writeFileSync(join(this.folder, `${index}.packs`), [...packs.keys()].join("\n"));
    return index;
  }

  close(): void {
    if (this.pack) closeSync(this.pack.descriptor);
    this.pack = undefined;
  }

  private create(name: string): number {
    makePrivateFolder(this.folder);
    return openSync(join(this.folder, name), "wx", PRIVATE_FILE);
  }

  private forget(): void {
    for (const name of readdirSync(this.folder).filter((other) => other.endsWith(".index"))) {
      rmSync(join(this.folder, name), { force: true });
    }
  }

  private async isWorthKeeping(tree: Tree): Promise<boolean> {
    const packs = await packsOf(tree);
    let waste = 0;
    for (const [name, { end, used }] of packs) {
      const size = statIfPresent(join(this.folder, name))?.size ?? -1;
      if (size < end) return false;
      waste += size - 2 * used;
    }
    return packs.size <= MAX_PACKS && waste <= TOLERATED_WASTE_BYTES;
  }
}

async function packsOf(tree: Tree): Promise<Map<string, { end: number; used: number }>> {
  const packs = new Map<string, { end: number; used: number }>();
  await visitAll(tree, ({ pack, offset = 0, size = 0 }) => {
    if (pack === undefined) return;
    const { end, used } = packs.get(pack) ?? { end: 0, used: 0 };
    packs.set(pack, { end: Math.max(end, offset + size), used: used + size });
  });
  return packs;
}
