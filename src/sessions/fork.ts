import { isSamePlace } from "../protocol/artifacts.ts";
import type { Cut, LogRecord } from "../protocol/records.ts";
import { clip } from "../protocol/text.ts";
import { isCutBy } from "./cuts.ts";
import type { Session } from "./session.ts";
import { MAX_TITLE_LENGTH } from "./state.ts";
import type { SessionStore } from "./store.ts";

const FORK_MARK = " (fork)";

/** A copy of a session neither has sub-agents nor is one. Their reports stay. */
function withoutTeam(record: LogRecord): LogRecord | undefined {
  if (record.type === "agent" || ("agentId" in record && record.agentId)) return undefined;
  return record.type === "session" ? { ...record, charter: undefined } : record;
}

/** The content of a version that has been deleted since is gone, so no copy can have it. */
function withoutDeleted(record: LogRecord, { state }: Session): LogRecord {
  if (record.type !== "artifact") return record;
  const isKept = state.artifacts.some((slot) => slot.content && isSamePlace(slot, record));
  return isKept ? record : { ...record, content: undefined };
}

/** The log as it stood before a cut, or else before the run that is still going on. */
export async function* recordsBefore(session: Session, cut?: Cut): AsyncGenerator<LogRecord> {
  const end = cut ?? session.state.run?.cut;
  for await (const record of session.log.forwards(0, session.log.offset)) {
    if (end && record.seq >= end.startSeq) return;
    const copy = withoutTeam(record);
    if (copy && (!end || !isCutBy(end, record))) yield withoutDeleted(copy, session);
  }
}

/** The fork keeps the frozen prompt, and so shares the backend's cache with its parent. */
export async function forkSession(
  store: SessionStore,
  parent: Session,
  cut?: Cut,
  id = store.newId(),
): Promise<Session> {
  const { title, folders, primary, mode, modelKey, needsConfirmation, charter } = parent.state;
  const { approvalLevel } = (charter ? await store.open(charter.chatId) : parent).state;
  const fork = await store.createFrom(id, recordsBefore(parent, cut));
  const hasSameFolders =
    JSON.stringify(fork.state.folders) === JSON.stringify(folders) &&
    fork.state.primary === primary;
  await fork.write(() =>
    fork.append({
      type: "settings",
      title: forkTitle(title),
      titleSource: "user",
      forkedFrom: parent.id,
      pinned: false,
      needsConfirmation,
      mode,
      modelKey,
      approvalLevel,
      ...(hasSameFolders ? {} : { folders, primary }),
    }),
  );
  return fork;
}

export function forkTitle(title: string): string {
  return `${clip(title, MAX_TITLE_LENGTH - FORK_MARK.length)}${FORK_MARK}`;
}
