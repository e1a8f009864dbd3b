// Keeps the store within its age and size, and removes content that no manifest or artifact needs.
// It announces itself and then looks for open activities, which do the same in the other order.
// So either it sees them and steps back, or they see it and wait: new content is never swept.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { TimeSlices } from "../platform/async.ts";
import { replacePrivateFile } from "../platform/atomic-file.ts";
import { childOf, statIfPresent, unlessMissing } from "../platform/paths.ts";
import { number, object, tryParse, tryParseJson } from "../protocol/schema.ts";
import { Activity } from "./activity.ts";
import { KEPT_LIST, type SnapshotStore } from "./store.ts";

const DAY_MS = 86_400_000;
/** A large store takes long to go through, so that is given at most a twentieth of the time. */
const QUICK_MS = 100;
const REST_FACTOR = 20;
const QUIET_REST_MS = 3_600_000;

/** "quiet" is for the end of a turn that stored nothing, and "routine" for that of any other. */
export type Depth = "quiet" | "routine" | "now" | "everything";

const lastRunSchema = object({ at: number(), durationMs: number() });

interface Stored {
  file: string;
  size: number;
  modifiedAt: number;
}

/** They are found in the raw text, so a manifest that we cannot parse still keeps its content. */
export function hashesIn(file: string): Set<string> {
  return new Set(unlessMissing(() => readFileSync(file, "latin1"))?.match(/[0-9a-f]{64}/g));
}

class Sweep {
  private readonly slices = new TimeSlices();
  private totalBytes = 0;
  private readonly objects = new Map<string, Stored>();
  private readonly users = new Map<string, number>();

  constructor(private readonly store: SnapshotStore) {}

  async run(dropsBaselines: boolean): Promise<void> {
    const { maxAgeDays, maxBytes } = this.store.limits;
    const isExpired = (at: number): boolean => at < Date.now() - maxAgeDays * DAY_MS;
    const mustGo = (at: number): boolean => isExpired(at) || this.totalBytes > maxBytes;
    for (const stored of await this.filesIn(this.store.objectsFolder)) {
      this.objects.set(basename(stored.file), stored);
    }
    const manifests: Stored[] = [];
    for (const stored of await this.filesIn(this.store.manifests.folder)) {
      if (basename(stored.file) === KEPT_LIST) await this.setAside(stored);
      else manifests.push(stored);
    }
    for (const manifest of manifests) await this.countUses(manifest);
    for (const [hash, stored] of this.objects) if (!this.users.has(hash)) await this.remove(stored);
    // A baseline can be made again, so those go before any turn does.
    for (const files of await this.baselinesInUse()) {
      if (!dropsBaselines && !mustGo(files.at(-1)?.modifiedAt ?? 0)) continue;
      for (const stored of files) await this.remove(stored);
    }
    for (const manifest of manifests) {
      if (!mustGo(manifest.modifiedAt)) break;
      await this.drop(manifest);
    }
  }

  /** Two levels down, oldest first. */
  private async filesIn(root: string): Promise<Stored[]> {
    const namesIn = (folder: string): string[] =>
      (unlessMissing(() => readdirSync(folder)) ?? []).map((name) => childOf(folder, name));
    const files: Stored[] = [];
    for (const folder of namesIn(root)) {
      for (const file of namesIn(folder)) {
        const stats = statIfPresent(file);
        if (stats?.isFile()) files.push({ file, size: stats.size, modifiedAt: stats.mtimeMs });
        this.totalBytes += stats?.size ?? 0;
        if (this.slices.isOver) await this.slices.next();
      }
    }
    return files.sort((first, second) => first.modifiedAt - second.modifiedAt);
  }

  /** Artifacts are never removed, nor counted: or they would crowd out every turn's snapshot. */
  private async setAside(list: Stored): Promise<void> {
    this.totalBytes -= list.size;
    for (const hash of hashesIn(list.file)) {
      this.totalBytes -= this.objects.get(hash)?.size ?? 0;
      this.objects.delete(hash);
    }
    if (this.slices.isOver) await this.slices.next();
  }

  private async countUses(manifest: Stored): Promise<void> {
    for (const hash of hashesIn(manifest.file)) {
      this.users.set(hash, (this.users.get(hash) ?? 0) + 1);
    }
    if (this.slices.isOver) await this.slices.next();
  }

  /** Removes a manifest, and then the content that it was the last to need. */
  private async drop(manifest: Stored): Promise<void> {
    const hashes = hashesIn(manifest.file);
    await this.remove(manifest);
    for (const hash of hashes) {
      const count = (this.users.get(hash) ?? 0) - 1;
      const stored = this.objects.get(hash);
      this.users.set(hash, count);
      if (count === 0 && stored) await this.remove(stored);
    }
  }

  /** Leaves each project its latest index and the packs that it names. Least recent first. */
  private async baselinesInUse(): Promise<Stored[][]> {
    const projects = new Map<string, Stored[]>();
    for (const stored of await this.filesIn(this.store.baselinesFolder)) {
      const folder = dirname(stored.file);
      const earlier = projects.get(folder) ?? [];
      projects.delete(folder);
      projects.set(folder, [...earlier, stored]);
    }
    const inUse: Stored[][] = [];
    for (const files of projects.values()) {
      const index = files
        .map(({ file }) => file)
        .filter((file) => file.endsWith(".index"))
        .sort()
        .at(-1);
      const list = `${index}.packs`;
      const packs = (index && unlessMissing(() => readFileSync(list, "utf8").split("\n"))) || [];
      const isNeeded = ({ file }: Stored): boolean =>
        file === index || file === list || packs.includes(basename(file));
      for (const stored of files) if (!isNeeded(stored)) await this.remove(stored);
      inUse.push(files.filter(isNeeded));
    }
    return inUse;
  }

  private async remove({ file, size }: Stored): Promise<void> {
    rmSync(file, { force: true });
    this.totalBytes -= size;
    if (this.slices.isOver) await this.slices.next();
  }
}

function isDue(noteFile: string, depth: Depth): boolean {
  if (depth === "now" || depth === "everything") return true;
  const text = unlessMissing(() => readFileSync(noteFile, "utf8"));
  const last = tryParse(lastRunSchema, tryParseJson(text ?? ""));
  if (!last) return true;
  const restedMs = Math.abs(Date.now() - last.at);
  if (depth === "quiet") return restedMs > QUIET_REST_MS;
  return last.durationMs < QUICK_MS || restedMs > last.durationMs * REST_FACTOR;
}

/** Does nothing while any turn or restore is open. The last of them to end will come back here. */
export async function cleanUp(store: SnapshotStore, depth: Depth): Promise<void> {
  const noteFile = join(store.limits.dir, "clean-up.json");
  if (!isDue(noteFile, depth)) return;
  const activity = Activity.open(store.activityFolder, "cleaning");
  try {
    if (activity.others().some(({ stage }) => stage !== "ended")) return;
    const startedAt = Date.now();
    await new Sweep(store).run(depth === "everything");
    const at = Date.now();
    replacePrivateFile(noteFile, JSON.stringify({ version: 1, at, durationMs: at - startedAt }));
  } finally {
    activity.end();
  }
}
