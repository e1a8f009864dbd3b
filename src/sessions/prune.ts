// Drops the bodies of hidden records. It is the one time that a log is rewritten.
import { hasWords, type LogRecord } from "../protocol/records.ts";
import { hiddenTest } from "./cuts.ts";
import { encodeRecords } from "./log.ts";
import type { Session } from "./session.ts";
import type { SessionStore } from "./store.ts";

export interface Savings {
  records: number;
  bytes: number;
}

/** The record itself stays, because later ones refer to its place. */
function withoutBody(record: LogRecord): LogRecord {
  switch (record.type) {
    case "prompt":
    case "prompt_edit":
    case "steer":
      return { ...record, text: "", expansion: undefined, context: undefined, media: undefined };
    case "transcript_divider":
      return { ...record, summary: undefined, recap: undefined };
    case "agent":
      return record.origin ? { ...record, origin: { ...record.origin, task: "" } } : record;
    case "board_note":
    case "note":
    case "context_edit":
    case "token":
    case "reason":
      return { ...record, text: "" };
    case "echo":
      return { ...record, parts: [] };
    case "tool_call":
      return { ...record, args: {}, rawArgs: undefined };
    case "ask": {
      const { seq, at, type, askId, callId, kind, agentId } = record;
      return { seq, at, type, askId, callId, kind, agentId, question: "", options: [] };
    }
    case "answer":
      return { ...record, answer: "", note: undefined };
    case "tool_result":
      return { ...record, output: "", details: undefined, media: undefined, seen: undefined };
    default:
      return record;
  }
}

/** Of what only the model no longer sees, the prompts and answers stay: the user still reads them. */
function withoutBulk(record: LogRecord): LogRecord {
  if (record.type === "tool_result") return { ...record, output: "", media: undefined };
  if (record.type === "reason" || record.type === "echo") return withoutBody(record);
  return hasWords(record) ? { ...record, context: undefined, media: undefined } : record;
}

/** `unseen` holds the seqs of the items that are hidden from the model. */
function pruner(session: Session, unseen: ReadonlySet<number>): (record: LogRecord) => LogRecord {
  const isCut = hiddenTest(session.state.rewinds);
  return (record) => {
    if (isCut(record)) return withoutBody(record);
    return unseen.has(record.seq) ? withoutBulk(record) : record;
  };
}

export async function measurePrune(
  session: Session,
  unseen: ReadonlySet<number>,
): Promise<Savings> {
  const pruned = pruner(session, unseen);
  const savings = { records: 0, bytes: 0 };
  for await (const record of session.log.forwards(0, session.log.offset)) {
    const left = pruned(record);
    if (left === record) continue;
    const bytes = encodeRecords([record]).length - encodeRecords([left]).length;
    savings.bytes += bytes;
    savings.records += Math.sign(bytes);
  }
  return savings;
}

async function* prunedRecords(
  session: Session,
  unseen: ReadonlySet<number>,
  savings: Savings,
): AsyncGenerator<LogRecord> {
  const { lastSeq, title, titleSource } = session.state;
  const pruned = pruner(session, unseen);
  for await (const record of session.log.forwards(0, session.log.offset)) yield pruned(record);
  const at = Date.now();
  // The title may have come from a prompt that is now empty.
  yield { seq: lastSeq + 1, at, type: "settings", title, titleSource };
  yield { seq: lastSeq + 2, at, type: "pruned", ...savings };
}

/** For the holder of the lock. The session must be opened afresh afterwards. */
export async function prune(
  store: SessionStore,
  session: Session,
  unseen: ReadonlySet<number>,
): Promise<Savings> {
  const savings = await measurePrune(session, unseen);
  if (savings.records > 0) await store.rewrite(session, prunedRecords(session, unseen, savings));
  return savings;
}
