// The snapshot folder: its parts and its limits. docs/undo.md is the reference.
import { join } from "node:path";
import type { Config } from "../config/config.ts";
import { Mutex, sleep } from "../platform/async.ts";
import { isAlive } from "../platform/process-identity.ts";
import type { WriteJournal } from "../platform/write-journal.ts";
import { listActivities, readNotes, type Listed } from "./activity.ts";
import { ChangeSet } from "./changes.ts";
import { Ledger } from "./ledger.ts";
import { Manifests, type Manifest } from "./manifests.ts";

const CLEANING_POLL_MS = 10;
export const KEPT_LIST = "artifacts.json";

export class SnapshotStore {
  readonly manifests: Manifests;
  readonly objectsFolder: string;
  readonly baselinesFolder: string;
  readonly activityFolder: string;
  /** File tools and restores take turns across all sessions, so that two edits both land. */
  readonly writes = new Mutex();

  constructor(
    readonly limits: Config["snapshot"],
    /** br0agent's own folders, which are never part of a snapshot. */
    readonly ownFolders: readonly string[],
    readonly journal: WriteJournal,
  ) {
    this.manifests = new Manifests(join(limits.dir, "manifests"));
    this.objectsFolder = join(limits.dir, "objects");
    this.baselinesFolder = join(limits.dir, "baselines");
    this.activityFolder = join(limits.dir, "active");
  }

  /** Names the content that a session keeps for good. It is among its manifests, and goes with them. */
  keptListOf(sessionId: string): string {
    return join(this.manifests.folder, sessionId, KEPT_LIST);
  }

  /** Journals that were given up, or that a dead process left open. */
  orphans(): Listed[] {
    try {
      const all = listActivities(this.activityFolder);
      return all.filter(
        ({ stage, owner }) => stage === "abandoned" || (stage === "open" && !isAlive(owner)),
      );
    } catch {
      // A store that cannot be read fails each turn's snapshot, which says so. Runs go on.
      return [];
    }
  }

  /** What a turn that is still running is known to have changed. */
  soFar(sessionId: string, turn: number): Manifest | undefined {
    for (const { file, stage } of listActivities(this.activityFolder)) {
      const notes = stage === "open" ? readNotes(file) : [];
      const [first] = notes;
      if (first?.type !== "turn" || first.sessionId !== sessionId || first.turn !== turn) continue;
      const { changes, gaps } = new Ledger(notes);
      const earlier = this.manifests.read(sessionId, turn)?.changes ?? [];
      return { changes: new ChangeSet([...earlier, ...changes.list()]).list(), gaps };
    }
    return undefined;
  }

  /** With an activity open no clean-up can begin, but one may be under way. */
  async waitForCleanUp(): Promise<void> {
    const isCleaning = ({ stage, owner }: Listed): boolean =>
      stage === "cleaning" && isAlive(owner);
    while (listActivities(this.activityFolder).some(isCleaning)) await sleep(CLEANING_POLL_MS);
  }
}
