// Finds the source files that have changed on disk, for servers that do not look for themselves.
import { TimeSlices } from "../../platform/async.ts";
import { IgnoreRules } from "../../platform/ignore-rules.ts";
import { fingerprint, repositoryRoot, statIfPresent } from "../../platform/paths.ts";
import { walkFiles } from "../../platform/walk.ts";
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
/** A walk that takes longer than this is followed by a rest, of so many times its length. */
const CHEAP_WALK_MS = 100;
const REST_FACTOR = 20;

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
    return { uri: uriOf(file), type: stats ? (isNew ? CREATED : CHANGED) : DELETED };
  }

  /** The first call finds none. */
  async changes(except: ReadonlySet<string>, signal: AbortSignal): Promise<FileEvent[]> {
    const present = await this.walk(signal);
    const known = this.known ?? present;
    this.known = present;
    return [...new Set([...known.keys(), ...present.keys()])]
      .filter((file) => known.get(file) !== present.get(file) && !except.has(file))
      .map((file) => this.note(file, !known.has(file)));
  }

  private async walk(signal: AbortSignal): Promise<Map<string, string>> {
    const startedAt = performance.now();
    const slices = new TimeSlices(signal);
    const wanted = new Set([...this.extensions, ...SETTINGS_EXTENSIONS]);
    const rules = IgnoreRules.above(this.root, repositoryRoot(this.root) ?? this.root);
    const present = new Map<string, string>();
    let count = 0;
    try {
      for (const { path, isRegular } of walkFiles(this.root, rules, () => {})) {
        if (++count > MAX_WALKED_FILES) break;
        if (slices.isOver) await slices.next();
        if (!isRegular || !wanted.has(extensionOf(path))) continue;
        present.set(path, fingerprint(statIfPresent(path)));
      }
      return present;
    } finally {
      const tookMs = performance.now() - startedAt;
      if (tookMs > CHEAP_WALK_MS) this.restsUntil = performance.now() + tookMs * REST_FACTOR;
    }
  }
}
