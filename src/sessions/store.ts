// The folder of all sessions: create, open, list and delete.
import { promises as fs, readdirSync, renameSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { Mutex, sleep } from "../platform/async.ts";
import * as disk from "../platform/atomic-file.ts";
import { isReservedName, statIfPresent, unlessMissing } from "../platform/paths.ts";
import type { SessionList, SessionView } from "../protocol/api.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import { LOG_VERSION, type Entry, type LogRecord } from "../protocol/records.ts";
import { clip } from "../protocol/text.ts";
import { isLocked } from "./lock.ts";
import { encodeRecords, LOG_FILE, writeWholeLog } from "./log.ts";
import { readMeta, writeMeta, writeTasks } from "./meta.ts";
import { OpenSessions } from "./open-sessions.ts";
import { Session } from "./session.ts";
import { applyRecord, blankState } from "./state.ts";
import { viewOf } from "./view.ts";

export type NewSession = Omit<Entry<"session">, "type" | "version">;

/** An id is a folder's name, so nothing else may pass. */
const SESSION_ID = /^[a-z0-9][\w-]{0,63}$/i;
const LISTED_PER_TURN = 100;
const DELETED_PREFIX = ".deleted-";
/** A session's search index is inside its own folder, and so is deleted with it. */
export const SEARCH_FOLDER = "search";

export function isSessionId(id: string): boolean {
  return SESSION_ID.test(id) && !isReservedName(id, "win32");
}

function removeFolder(folder: string): Promise<void> {
  return fs.rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

export class SessionStore {
  readonly imports = new Mutex();
  readonly opened = new OpenSessions();

  constructor(readonly folder: string) {}

  newId(): string {
    return Date.now().toString(36) + disk.randomName().slice(0, 6);
  }

  has(id: string): boolean {
    return this.statLog(id) !== undefined;
  }

  create(options: NewSession, start?: { id: string; records: LogRecord[] }): Session {
    const { id = this.newId(), records = [] } = start ?? {};
    const folder = join(this.folder, id);
    const at = Date.now();
    const header: LogRecord = { seq: 0, at, type: "session", version: LOG_VERSION, ...options };
    const bytes = encodeRecords([header, ...records]);
    const state = [header, ...records].reduce(applyRecord, blankState(id));
    disk.makePrivateFolder(folder);
    try {
      disk.replacePrivateFile(join(folder, LOG_FILE), bytes.toString());
    } catch (error) {
      rmSync(folder, { recursive: true, force: true });
      throw error;
    }
    writeTasks(folder, state);
    // Last, so that after a crash the folder is repaired, and its temporary files cleared.
    writeMeta(folder, state, bytes.length);
    return this.remember(id);
  }

  /** A session that begins with a history. It appears whole, or not at all. */
  async createFrom(
    id: string,
    records: Iterable<LogRecord> | AsyncIterable<LogRecord>,
  ): Promise<Session> {
    disk.makePrivateFolder(join(this.folder, id));
    await writeWholeLog(join(this.folder, id, LOG_FILE), records);
    const session = await this.open(id);
    await session.write(() => {
      session.closeUnfinished();
      writeTasks(session.folder, session.state);
    });
    return session;
  }

  /** For the holder of the lock. The session must be opened afresh afterwards. */
  async rewrite(session: Session, records: AsyncIterable<LogRecord>): Promise<void> {
    session.log.close();
    await writeWholeLog(session.log.file, records);
    this.forget(session);
    await removeFolder(join(session.folder, SEARCH_FOLDER));
  }

  async open(id: string): Promise<Session> {
    const log = this.statLog(id);
    const known = this.opened.find(id);
    const wasReplaced = known && !known.isWriting && (!log || known.log.isReplacedBy(log));
    if (wasReplaced) this.forget(known);
    if (!log) throw new AppError("not_found", `There is no session "${clip(id, 80)}".`);
    const session = this.opened.find(id) ?? this.remember(id);
    this.opened.use(session);
    await session.refresh();
    return session;
  }

  /** The chats, latest first, without their sub-agents. One session that cannot be read never hides the others. */
  async list(): Promise<SessionList> {
    const sessions: SessionView[] = [];
    let warning: string | undefined;
    const ids = unlessMissing(() => readdirSync(this.folder)) ?? [];
    for (const [index, id] of ids.entries()) {
      if (index % LISTED_PER_TURN === LISTED_PER_TURN - 1) await sleep(0);
      try {
        const view = await this.describe(id);
        if (view && !view.chatId) sessions.push(view);
      } catch (error) {
        warning = toAppError(error).message;
      }
    }
    sessions.sort((first, second) => second.updatedAt - first.updatedAt);
    return { sessions, warning };
  }

  /** The session goes in one rename, so a crash never leaves half of it to be listed. */
  async remove(session: Session): Promise<void> {
    const doomed = join(this.folder, DELETED_PREFIX + disk.randomName());
    const moveAway = (): void => {
      session.log.close();
      renameSync(session.folder, doomed);
      this.forget(session);
    };
    await session.write(moveAway).catch((error: unknown) => {
      // Deleting is how room is made, so it must work when not even the lock can be written.
      if (toAppError(error).code !== "disk_full" || isLocked(session.folder)) throw error;
      moveAway();
    });
    // A crash may have left others behind.
    const deleted = readdirSync(this.folder).filter((name) => name.startsWith(DELETED_PREFIX));
    for (const name of deleted) await removeFolder(join(this.folder, name));
  }

  private async describe(id: string): Promise<SessionView | undefined> {
    const log = this.statLog(id);
    const folder = join(this.folder, id);
    if (!log) {
      // A fork or an import that was killed leaves part of a transcript.
      disk.removeAbandoned(folder);
      return undefined;
    }
    // Opening counts as a use, and a page lists the sessions every few seconds.
    const meta = this.opened.find(id)?.isWriting ? undefined : readMeta(folder, id, log);
    const canTrustMeta = meta && (meta.isCurrent || isLocked(folder));
    return canTrustMeta ? viewOf(meta.state, () => isLocked(folder)) : (await this.open(id)).view();
  }

  private statLog(id: string): Stats | undefined {
    return SESSION_ID.test(id) ? statIfPresent(join(this.folder, id, LOG_FILE)) : undefined;
  }

  private remember(id: string): Session {
    const session = new Session(id, join(this.folder, id));
    this.opened.add(session);
    return session;
  }

  private forget(session: Session): void {
    this.opened.delete(session);
    session.markRemoved();
  }
}
