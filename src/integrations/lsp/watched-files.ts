// Finds the source files that have changed on disk, for servers that do not look for themselves.
import { readdirSync, type Dirent } from "node:fs";
import { join } from "node:path";
import { TimeSlices } from "../../platform/async.ts";
import { IgnoreRules } from "../../platform/ignore-rules.ts";
import { fingerprint, repositoryRoot, statIfPresent } from "../../platform/paths.ts";
import { extensionOf } from "./languages.ts";
import { uriOf } from "./shapes.ts";

export interface FileEvent {
  uri: string;
  type: number;
}

const CREATED = 1;
export const CHANGED = 2;
const DELETED = 3;
const SETTINGS_EXTENSIONS = [".json", ".toml", ".mod", ".sum", ".work"];
const MAX_WALKED_FILES = 20_000;
const MAX_FILES_OF_IGNORED_FOLDER = 1000;
const PACKAGES_OR_CACHE = /^(\..*|node_modules|venv|__pycache__)$/;
/** A walk that takes longer than this is followed by a rest, of so many times its length. */
const CHEAP_WALK_MS = 100;
const REST_FACTOR = 20;

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Ignored folders are not entered, but added to `ignored`. */
function* filesBelow(folder: string, inherited: IgnoreRules, ignored: string[]): Generator<string> {
  const entries = entriesOf(folder);
  const rules = inherited.enter(folder, (name) => entries.some((entry) => entry.name === name));
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isFile()) yield path;
    if (!entry.isDirectory() || entry.name === ".git") continue;
    if (!rules.ignores(path, true)) yield* filesBelow(path, rules, ignored);
    else if (!PACKAGES_OR_CACHE.test(entry.name)) ignored.push(path);
  }
}

/** Generated code is often ignored, and still imported. It comes last, since there may be a lot. */
function* projectFiles(root: string): Generator<string> {
  const ignored: string[] = [];
  yield* filesBelow(root, IgnoreRules.above(root, repositoryRoot(root) ?? root), ignored);
  for (const folder of ignored) {
    let count = 0;
    for (const file of filesBelow(folder, IgnoreRules.above(folder, folder), [])) {
      if (++count > MAX_FILES_OF_IGNORED_FOLDER) break;
      yield file;
    }
  }
}

function eventFor(file: string, isPresent: boolean, isNew: boolean): FileEvent {
  return { uri: uriOf(file), type: isPresent ? (isNew ? CREATED : CHANGED) : DELETED };
}

export class WatchedFiles {
  private known: Map<string, string> | undefined;
  private restsUntil = 0;

  constructor(
    private readonly root: string,
    private readonly extensions: readonly string[],
  ) {}

  get isResting(): boolean {
    return performance.now() < this.restsUntil;
  }

  /** For a change that br0agent has made itself. */
  note(file: string, isNew: boolean): FileEvent {
    const stats = statIfPresent(file);
    if (stats) this.known?.set(file, fingerprint(stats));
    else this.known?.delete(file);
    return eventFor(file, stats !== undefined, isNew);
  }

  /** The first call finds none. */
  async changes(except: ReadonlySet<string>, signal: AbortSignal): Promise<FileEvent[]> {
    const present = await this.walk(signal);
    const known = this.known ?? present;
    this.known = present;
    return [...new Set([...known.keys(), ...present.keys()])]
      .filter((file) => known.get(file) !== present.get(file) && !except.has(file))
      .map((file) => eventFor(file, statIfPresent(file) !== undefined, !known.has(file)));
  }

  private async walk(signal: AbortSignal): Promise<Map<string, string>> {
    const startedAt = performance.now();
    const slices = new TimeSlices(signal);
    const wanted = new Set([...this.extensions, ...SETTINGS_EXTENSIONS]);
    const present = new Map<string, string>();
    let count = 0;
    try {
      for (const path of projectFiles(this.root)) {
        if (++count > MAX_WALKED_FILES) break;
        if (slices.isOver) await slices.next();
        if (wanted.has(extensionOf(path))) present.set(path, fingerprint(statIfPresent(path)));
      }
      return present;
    } finally {
      const tookMs = performance.now() - startedAt;
      if (tookMs > CHEAP_WALK_MS) this.restsUntil = performance.now() + tookMs * REST_FACTOR;
    }
  }
}
