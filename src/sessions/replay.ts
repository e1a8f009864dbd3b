// Reads a session's events back: a page at a time, or from a point onwards and then live.
import { sleep } from "../platform/async.ts";
import { toEvent, type SessionEvent, type StoredEvent } from "../protocol/events.ts";
import { hiddenTest } from "./cuts.ts";
import type { Session } from "./session.ts";
import type { SessionState } from "./state.ts";

export interface Page extends Pick<SessionState, "lastSeq" | "tasks" | "usage"> {
  records: StoredEvent[];
  earlierPrompts: StoredEvent[];
  hasMore: boolean;
}

/** The prompts that a page's runs answer, or that still wait, and that are older than the page. */
function missingPrompts(records: readonly StoredEvent[], { queue }: SessionState): Set<number> {
  const starts = records.filter((record) => record.type === "run_start");
  const seqs = [...starts, ...queue].map(({ promptSeq }) => promptSeq);
  return new Set(seqs.filter((seq) => seq < (records[0]?.seq ?? 0)));
}

export async function readPage(session: Session, beforeSeq: number, limit: number): Promise<Page> {
  const { state } = session;
  const isHidden = hiddenTest(state.rewinds);
  const records: StoredEvent[] = [];
  const earlierPrompts: StoredEvent[] = [];
  let missing: Set<number> | undefined;
  for await (const { record } of session.log.backwards(session.log.offset)) {
    const event = record.seq < beforeSeq && !isHidden(record) ? toEvent(record) : undefined;
    if (!event) continue;
    if (records.length < limit) {
      records.unshift(event);
      continue;
    }
    missing ??= missingPrompts(records, state);
    // A run that was resumed within the page has its prompt further up, where it first began.
    if (event.type === "run_start") missing.delete(event.promptSeq);
    const isTheirEdit = event.type === "prompt_edit" && missing.has(event.promptSeq);
    if (missing.delete(event.seq) || isTheirEdit) earlierPrompts.unshift(event);
    if (missing.size === 0) break;
  }
  const { lastSeq, tasks, usage } = state;
  return { records, earlierPrompts, hasMore: missing !== undefined, lastSeq, tasks, usage };
}

export interface Subscriber {
  send(event: SessionEvent): void;
  /** Resolves when the subscriber can take more. */
  ready(): Promise<void>;
  signal: AbortSignal;
}

/** How often to look for records that another process has written. */
const FOLLOW_MS = 500;
const MAX_BACKLOG_LENGTH = 2 * 1024 * 1024;
/** Records that can come in the middle of a round without ending it. */
const ASIDES = [
  "notice",
  "settings",
  "attachment",
  "prompt_edit",
  "prompt_withdrawn",
  "context_edit",
  "window",
  "agent",
  "ask",
  "answer",
  "board_note",
  "tasks",
  "session_usage",
  "reason",
  "token",
];

async function replay(session: Session, fromSeq: number, subscriber: Subscriber): Promise<void> {
  const end = session.log.offset;
  const isHidden = hiddenTest(session.state.rewinds);
  const start = await session.log.offsetOf(fromSeq, end);
  // A client that resumes may hold live pieces of the text that is about to be sent whole.
  let mayHoldPieces = fromSeq > 1;
  for await (const record of session.log.forwards(start, end)) {
    if (subscriber.signal.aborted) return;
    const event = record.seq >= fromSeq && !isHidden(record) ? toEvent(record) : undefined;
    if (!event) continue;
    const isText = event.type === "token" || event.type === "reason";
    if (isText && mayHoldPieces) subscriber.send({ type: "stream_reset", round: event.round });
    const isAside = ASIDES.includes(event.type) || (event.type === "prompt" && event.queued);
    if (isText || !isAside) mayHoldPieces = false;
    subscriber.send(event);
    await subscriber.ready();
  }
}

/** What happens during a replay. It is given up when a slow subscriber lets it grow too long. */
class Backlog {
  private length = 0;

  constructor(public events: SessionEvent[] | undefined) {}

  add(event: SessionEvent): void {
    if (!this.events) return;
    this.events.push(event);
    this.length += JSON.stringify(event).length;
    if (this.length > MAX_BACKLOG_LENGTH) this.events = undefined;
  }
}

/** Sends every event from `fromSeq` on, in order and once, until the subscriber or session goes. */
export async function subscribe(
  session: Session,
  fromSeq: number,
  subscriber: Subscriber,
): Promise<void> {
  const isOver = (): boolean => subscriber.signal.aborted || session.removed.aborted;
  let backlog: Backlog | undefined;
  const stopListening = session.feed.listen((event) => {
    if (event.seq !== undefined && event.seq < fromSeq) return;
    if (backlog) backlog.add(event);
    else subscriber.send(event);
  });
  try {
    let nextSeq = fromSeq;
    // What a backlog has given up is read from the log, by one more replay.
    do {
      // No await comes between these lines and the replay's start, so nothing is missed or doubled.
      backlog = new Backlog(session.feed.catchUp());
      const { lastSeq } = session.state;
      await replay(session, nextSeq, subscriber);
      nextSeq = Math.max(nextSeq, lastSeq + 1);
    } while (!backlog.events && !isOver());
    for (const event of backlog.events ?? []) subscriber.send(event);
    backlog = undefined;
    while (true) {
      await sleep(FOLLOW_MS, subscriber.signal);
      if (isOver()) return;
      await session.refresh();
    }
  } finally {
    stopListening();
  }
}
