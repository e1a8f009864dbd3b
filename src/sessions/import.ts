// Takes in an archive, which is untrusted. It can add records and sessions, and do nothing else.
import { redact } from "../config/credentials.ts";
import { sha256 } from "../platform/hash.ts";
import { nextVersion, type ArtifactPlace } from "../protocol/artifacts.ts";
import { AppError } from "../protocol/errors.ts";
import { asObject } from "../protocol/loose.ts";
import type { LogRecord } from "../protocol/records.ts";
import {
  SessionReader,
  sessionsIn,
  type ContentDescriber,
  type Incoming,
} from "./archive-reader.ts";
import { forkTitle } from "./fork.ts";
import { Renumbering } from "./renumbering.ts";
import type { Session } from "./session.ts";
import { hasWork } from "./state.ts";
import { isSessionId, type SessionStore } from "./store.ts";

export interface ImportResult {
  imported: number;
  merged: number;
  /** Sessions that were here already, and sessions or records that could not be used. */
  skipped: number;
  /** Of those skipped, how many could not be used. */
  unreadable: number;
  sessions: { id: string; outcome: "imported" | "forked" | "merged" | "unchanged" }[];
}

/** The content store, as far as an import needs it. */
export interface ArtifactKeeper extends ContentDescriber {
  /** Stores the contents, and then has `record` name them in the session's log. */
  keep<Result>(
    sessionId: string,
    contents: ReadonlyMap<string, Buffer>,
    record: () => Promise<Result>,
  ): Promise<Result>;
}

/** Two copies of a session agree on these. Each machine has its own titles, notices and numbers. */
const SPINE = [
  "prompt",
  "steer",
  "run_start",
  "reason",
  "token",
  "tool_call",
  "tool_result",
  "done",
  "rewind",
];
const UNNUMBERED = -1;
const isSpine = (record: LogRecord): boolean => SPINE.includes(record.type);

/** Empty where there is none, or it has been pruned. */
function bodyOf(record: LogRecord): string {
  if (record.type === "tool_call") return JSON.stringify(record.args).slice(1, -1);
  if (record.type === "tool_result") return record.output;
  return ("text" in record && record.text) || "";
}

/** The versions that a session never had. An archive neither replaces a local one nor deletes it. */
function newArtifacts({ state }: Session, records: readonly LogRecord[]): LogRecord[] {
  const taken: ArtifactPlace[] = [...state.artifacts];
  const added: LogRecord[] = [];
  for (const record of records) {
    if (record.type !== "artifact" || !record.content) continue;
    const { name, at } = record;
    if (state.artifacts.some((slot) => slot.name === name && slot.at === at)) continue;
    const version = Math.max(record.version, nextVersion(taken, name));
    taken.push({ name, version });
    added.push({ ...record, version });
  }
  return added;
}

/**
 * An archive does not choose what the next prompt here may do, or where it is sent. A crash may
 * end the write anywhere, so what a run's start sets is set back by the very next record.
 */
function withOwnChoices(record: LogRecord, { mode, modelKey }: Session["state"]): LogRecord[] {
  const isOther =
    record.type === "run_start" && (record.mode !== mode || record.modelKey !== modelKey);
  if (!isOther) return [record];
  return [record, { seq: UNNUMBERED, at: record.at, type: "settings", mode, modelKey }];
}

class Importer {
  readonly result: ImportResult = {
    imported: 0,
    merged: 0,
    skipped: 0,
    unreadable: 0,
    sessions: [],
  };

  constructor(
    private readonly store: SessionStore,
    private readonly secrets: string[],
    private readonly keeper: ArtifactKeeper,
  ) {}

  async take(entry: unknown): Promise<void> {
    const { id, records, artifacts } = asObject(entry);
    const reader = new SessionReader(this.keeper, artifacts);
    const incoming = await reader.read(records);
    const isUsable = typeof id === "string" && isSessionId(id) && incoming !== undefined;
    const unreadable = reader.unreadable + (isUsable ? 0 : 1);
    this.result.skipped += unreadable;
    this.result.unreadable += unreadable;
    if (isUsable) await this.place(id, incoming);
  }

  private keeping<Result>(
    id: string,
    contents: Incoming["contents"],
    record: () => Promise<Result>,
  ): Promise<Result> {
    return contents.size > 0 ? this.keeper.keep(id, contents, record) : record();
  }

  private async place(id: string, incoming: Incoming, forkedFrom?: string): Promise<void> {
    if (!this.store.has(id)) return this.create(id, incoming, forkedFrom);
    const session = await this.store.open(id);
    const forkId = await session.write(() => this.extend(session, incoming));
    if (forkId !== undefined) await this.place(forkId, incoming, id);
  }

  private async create(
    id: string,
    { header, records, contents }: Incoming,
    forkedFrom?: string,
  ): Promise<void> {
    const first = { ...header, seq: 0, needsConfirmation: true };
    const session = await this.keeping(id, contents, () =>
      this.store.createFrom(id, [first, ...records]),
    );
    const title = forkTitle(session.state.title);
    if (forkedFrom) {
      await session.write(() =>
        session.append({ type: "settings", title, titleSource: "user", forkedFrom }),
      );
    }
    this.result.imported++;
    this.result.sessions.push({ id, outcome: forkedFrom ? "forked" : "imported" });
  }

  /** Where the two histories part, gives an id for the fork that is the same each time. */
  private async extend(
    session: Session,
    { records, contents }: Incoming,
  ): Promise<string | undefined> {
    const { id, state } = session;
    const renumbering = new Renumbering(state.lastSeq, state.turnCount);
    const spine = records.filter(isSpine);
    let shared = 0;
    for await (const local of session.log.forwards(0, session.log.offset)) {
      const theirs = spine[shared];
      if (!theirs) break;
      if (!isSpine(local)) continue;
      if (!this.isSameRecord(local, theirs)) {
        const mark = sha256(Buffer.from(`${id} ${theirs.at} ${bodyOf(theirs)}`)).slice(0, 8);
        return `${id.slice(0, 40)}-${mark}`;
      }
      renumbering.pair(theirs.seq, local.seq);
      shared++;
    }
    const firstNew = spine[shared]?.seq ?? Infinity;
    const isNew = ({ seq, type }: LogRecord): boolean =>
      seq >= firstNew && type !== "settings" && type !== "artifact";
    const news = records.filter(isNew).flatMap((record) => withOwnChoices(record, state));
    const added = renumbering.apply([...news, ...newArtifacts(session, records)]);
    if (added.length > 0) {
      await this.keeping(id, contents, () => this.append(session, added, state));
    }
    this.result[added.length > 0 ? "merged" : "skipped"]++;
    this.result.sessions.push({ id, outcome: added.length > 0 ? "merged" : "unchanged" });
    return undefined;
  }

  private async append(
    session: Session,
    records: LogRecord[],
    compared: Session["state"],
  ): Promise<void> {
    if (hasWork(compared) || session.state !== compared) {
      throw new AppError("session_busy", `Session ${session.id} is running; stop it, then import.`);
    }
    const { mode, modelKey } = compared;
    session.appendRecords(records);
    session.closeUnfinished();
    // The last word is ours, whatever closing has added.
    session.append({ type: "settings", mode, modelKey });
    await session.sync();
  }

  private isSameRecord(local: LogRecord, theirs: LogRecord): boolean {
    if (local.type !== theirs.type || local.at !== theirs.at) return false;
    const [ours, others] = [local, theirs].map((record) => redact(bodyOf(record), this.secrets));
    return ours === others || ours === "" || others === "";
  }
}

export async function importArchive(
  store: SessionStore,
  archive: unknown,
  secrets: string[],
  keeper: ArtifactKeeper,
): Promise<ImportResult> {
  const importer = new Importer(store, secrets, keeper);
  await store.imports.run(async () => {
    for (const entry of sessionsIn(archive)) await importer.take(entry);
  });
  return importer.result;
}
