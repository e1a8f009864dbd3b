// Holds a session's content in the store. The log says what a session has; clean-up reads no log,
// so each session also has a list of hashes. That list grows before the log does, and shrinks after.
import { renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as disk from "../platform/atomic-file.ts";
import { keptVersions, type ArtifactContent } from "../protocol/artifacts.ts";
import type { ContentReader } from "../sessions/export.ts";
import type { ArtifactKeeper } from "../sessions/import.ts";
import type { SessionStore } from "../sessions/store.ts";
import { Activity } from "../snapshots/activity.ts";
import { hashesIn } from "../snapshots/clean-up.ts";
import { Objects } from "../snapshots/objects.ts";
import type { SnapshotStore } from "../snapshots/store.ts";
import { describeContent, MAX_VERSION_BYTES, withoutKeys } from "./content.ts";

const LIST_VERSION = 1;

export interface Stores {
  sessions: SessionStore;
  snapshots: SnapshotStore;
}

export class Keeper implements ArtifactKeeper {
  constructor(private readonly stores: Stores) {}

  /** Undefined when it is damaged, or the store has been removed by hand. */
  find(hash: string): Buffer | undefined {
    return this.objects().find(hash);
  }

  readonly forExport: ContentReader = (hash, secrets) => {
    const bytes = this.find(hash);
    return bytes && withoutKeys(bytes, secrets);
  };

  describe(bytes: Buffer, name: string, path?: string): ArtifactContent | undefined {
    return bytes.length <= MAX_VERSION_BYTES ? describeContent(bytes, name, path) : undefined;
  }

  /**
   * Runs `record`, which changes what the session's log names, once `contents` are safely stored.
   * An entry with no bytes is in the store already. Hold the session's lock, if it exists yet.
   */
  async keep<Result>(
    sessionId: string,
    contents: ReadonlyMap<string, Buffer | undefined>,
    record: () => Promise<Result>,
  ): Promise<Result> {
    const { snapshots } = this.stores;
    const activity = Activity.open(snapshots.activityFolder);
    try {
      await snapshots.waitForCleanUp();
      return await snapshots.writes.run(async () => {
        try {
          if (contents.size > 0) await this.store(sessionId, contents);
          return await record();
        } finally {
          // A list that stays too long loses nothing, and the next change shortens it.
          await this.followLog(sessionId).catch(() => {});
        }
      });
    } finally {
      activity.end();
    }
  }

  private objects(): Objects {
    return new Objects(this.stores.snapshots.objectsFolder);
  }

  private async store(
    sessionId: string,
    contents: ReadonlyMap<string, Buffer | undefined>,
  ): Promise<void> {
    const objects = this.objects();
    for (const [hash, bytes] of contents) {
      if (!bytes) continue;
      // Looking first takes a damaged copy out of the way.
      if (!objects.find(hash)) objects.put(bytes, hash);
      await objects.sync([hash]);
    }
    const file = this.stores.snapshots.keptListOf(sessionId);
    await writeList(file, new Set([...hashesIn(file), ...contents.keys()]));
  }

  private async followLog(sessionId: string): Promise<void> {
    const { sessions, snapshots } = this.stores;
    const file = snapshots.keptListOf(sessionId);
    if (!sessions.has(sessionId)) return rmSync(file, { force: true });
    const session = await sessions.open(sessionId);
    await session.write(async () => {
      const hashes = new Set(keptVersions(session.state.artifacts).map(({ hash }) => hash));
      const listed = hashesIn(file);
      const isSame = listed.size === hashes.size && [...hashes].every((hash) => listed.has(hash));
      if (!isSame) await writeList(file, hashes);
    });
  }
}

async function writeList(file: string, hashes: ReadonlySet<string>): Promise<void> {
  disk.makePrivateFolder(dirname(file));
  const temporary = disk.temporaryBeside(file);
  try {
    disk.replacePrivateFile(
      temporary,
      JSON.stringify({ version: LIST_VERSION, hashes: [...hashes] }),
    );
    // After a power cut, an empty list in the old one's place would free everything.
    await disk.syncPath(temporary);
    renameSync(temporary, file);
  } finally {
    rmSync(temporary, { force: true });
  }
  await disk.syncFolder(dirname(file));
}
