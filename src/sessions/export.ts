// A session as one JSON text that can travel. docs/sessions.md is the reference.
import { redact } from "../config/credentials.ts";
import type { LogRecord } from "../protocol/records.ts";
import { recordsBefore } from "./fork.ts";
import type { Session } from "./session.ts";

export const ARCHIVE_FORMAT = "br0agent-archive";
export const ARCHIVE_VERSION = 1;
export const MAX_ARCHIVE_BYTES = 256 * 1024 * 1024;

/** What these say is read afresh from the files of the machine that the session is on. */
const LOCAL_NOTES = ["rules", "memory", "skills"];

/**
 * What of a record has meaning on another machine. It is applied on the way out and again on the
 * way in, since an archive may have been written by anyone.
 */
export function portable(record: LogRecord): LogRecord | undefined {
  switch (record.type) {
    case "agent":
    case "answer":
    case "ask":
    case "prefix":
    case "restore":
    case "window":
      return undefined;
    case "note":
      return LOCAL_NOTES.includes(record.kind) ? undefined : record;
    case "usage":
      return { ...record, estimate: undefined };
    case "done":
      return { ...record, gone: undefined };
    case "settings": {
      const { seq, at, type, title, titleSource, mode, modelKey, approvalLevel, pinned } = record;
      return { seq, at, type, title, titleSource, mode, modelKey, approvalLevel, pinned };
    }
    case "tool_result":
      return { ...record, seen: undefined };
    case "rewind":
      return { ...record, restoreId: undefined };
    default:
      return record;
  }
}

/** Gives an artifact's content as it may travel. Undefined when the store has lost it. */
export type ContentReader = (hash: string, secrets: readonly string[]) => Buffer | undefined;

function* contentsOf(
  hashes: ReadonlySet<string>,
  read: (hash: string) => Buffer | undefined,
): Generator<string> {
  yield ',"artifacts":{';
  let separator = "\n";
  for (const hash of hashes) {
    const bytes = read(hash);
    if (!bytes) continue;
    yield `${separator}${JSON.stringify(hash)}:"${bytes.toString("base64")}"`;
    separator = ",\n";
  }
  yield "\n}";
}

export async function* exportSession(
  session: Session,
  secrets: string[],
  readContent: ContentReader,
): AsyncGenerator<string> {
  const hashes = new Set<string>();
  const { id, folders, primary } = session.state;
  const opening = JSON.stringify({ format: ARCHIVE_FORMAT, version: ARCHIVE_VERSION }).slice(0, -1);
  yield `${opening},"sessions":[{"id":${JSON.stringify(id)},"records":[`;
  let separator = "\n";
  for await (const stored of recordsBefore(session)) {
    const record = stored.type === "session" ? { ...stored, folders, primary } : portable(stored);
    if (!record) continue;
    if (record.type === "artifact" && record.content) hashes.add(record.content.hash);
    yield separator + redact(JSON.stringify(record), secrets);
    separator = ",\n";
  }
  yield "\n]";
  if (hashes.size > 0) yield* contentsOf(hashes, (hash) => readContent(hash, secrets));
  yield "}]}\n";
}
