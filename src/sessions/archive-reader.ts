// Checks what an archive holds, which anyone may have written, and keeps the part that can be used.
import { isAbsolute, win32 } from "node:path";
import { TimeSlices } from "../platform/async.ts";
import type { ArtifactContent } from "../protocol/artifacts.ts";
import { AppError } from "../protocol/errors.ts";
import { textAt } from "../protocol/loose.ts";
import { LOG_VERSION, parseRecord, type LogRecord } from "../protocol/records.ts";
import { isArray, isObject } from "../protocol/schema.ts";
import { ARCHIVE_FORMAT, ARCHIVE_VERSION, portable } from "./export.ts";
import { Renumbering } from "./renumbering.ts";

export interface Incoming {
  header: LogRecord<"session">;
  records: LogRecord[];
  /** Of its artifacts, by hash. */
  contents: Map<string, Buffer>;
}

export interface ContentDescriber {
  /** Undefined for content that is too large to keep. */
  describe(bytes: Buffer, name: string, path?: string): ArtifactContent | undefined;
}

const MAX_SEQ = 1e12;
const MAX_TIME = 1e14;

export function sessionsIn(archive: unknown): unknown[] {
  const isOurs = isObject(archive) && archive.format === ARCHIVE_FORMAT;
  if (!isOurs || typeof archive.version !== "number" || !isArray(archive.sessions)) {
    throw new AppError("bad_archive", "This is not a whole archive, as br0agent exports one.");
  }
  if (archive.version === ARCHIVE_VERSION) return archive.sessions;
  throw new AppError("bad_archive", "This archive is from a newer br0agent; upgrade to import it.");
}

function isUsableHeader(record: LogRecord | undefined): record is LogRecord<"session"> {
  if (record?.type !== "session" || record.version > LOG_VERSION) return false;
  const isPath = (path: string): boolean =>
    (isAbsolute(path) || win32.isAbsolute(path)) && !path.includes("\0");
  return record.folders.includes(record.primary) && record.folders.every(isPath);
}

/** Merely looking at a network path would make Windows contact a host that the archive chose. */
function withoutHost(path: string): string {
  return path.replace(/^[\\/]{2,}/, "/");
}

function isSane({ seq, at }: LogRecord): boolean {
  return seq <= MAX_SEQ && at >= 0 && at < MAX_TIME;
}

/** Reads one of an archive's sessions. */
export class SessionReader {
  /** How many of its records and artifacts could not be used. */
  unreadable = 0;
  private readonly contents = new Map<string, Buffer>();

  constructor(
    private readonly describer: ContentDescriber,
    private readonly artifacts: unknown,
  ) {}

  /** Undefined where none of it can be used. */
  async read(values: unknown): Promise<Incoming | undefined> {
    if (!isArray(values)) return undefined;
    const header = parseRecord(values[0]);
    if (!isUsableHeader(header) || !isSane(header)) return undefined;
    const usable = await this.usableRecords(values.slice(1));
    const records = new Renumbering(0, 0).apply(usable);
    this.unreadable += usable.length - records.length;
    const folders = header.folders.map(withoutHost);
    const primary = withoutHost(header.primary);
    const { contents } = this;
    return { header: { ...header, folders, primary, charter: undefined }, records, contents };
  }

  private async usableRecords(values: unknown[]): Promise<LogRecord[]> {
    const slices = new TimeSlices();
    const records: LogRecord[] = [];
    for (const value of values) {
      const parsed = parseRecord(value);
      const record = parsed && parsed.type !== "session" && isSane(parsed) && portable(parsed);
      const lastSeq = records.at(-1)?.seq ?? 0;
      if (record && record.seq > lastSeq) records.push(this.withOwnContent(record));
      else this.unreadable++;
      if (slices.isOver) await slices.next();
    }
    return records;
  }

  /** A version is what the archive holds. A bare hash could name any file in the local store. */
  private withOwnContent(record: LogRecord): LogRecord {
    if (record.type !== "artifact" || !record.content) return record;
    const { hash, path } = record.content;
    const base64 = textAt(this.artifacts, hash);
    const bytes = base64 === undefined ? undefined : Buffer.from(base64, "base64");
    const content = bytes && this.describer.describe(bytes, record.name, path);
    if (content) this.contents.set(content.hash, bytes);
    else this.unreadable++;
    return { ...record, content };
  }
}
