// Keeps what is worth keeping of a command's output, in constant memory.
import { decodeConsole, lastBytes, unfinishedBytes } from "../../platform/console-text.ts";
import { formatBytes } from "../../protocol/text.ts";
import { redactingStream } from "../redaction.ts";

const LIVE_INTERVAL_MS = 50;
const MAX_LIVE_BYTES = 8000;
const MAX_TAIL_BYTES = 32_000;
const MAX_SKIPPED_BYTES = 500;
/** The verdict is usually at the end, so the tail gets the larger share. */
const HEAD_SHARE = 0.4;
const NOTHING: Buffer = Buffer.alloc(0);

// oxlint-disable-next-line no-control-regex -- terminal escapes are what it is for
const TERMINAL_ESCAPE = /\u001b(?:\[[0-?]*[ -/]*[@-~]|\][^\u0007\u001b\n]*(?:\u0007|\u001b\\))/g;

/** Colours mean nothing to a model, and of a progress bar only the last state matters. */
function plainText(bytes: Buffer): string {
  return decodeConsole(bytes)
    .replace(TERMINAL_ESCAPE, "")
    .split("\n")
    .map((line) => line.split("\r").findLast((state) => state !== "") ?? "")
    .join("\n");
}

function appendKeepingLast(kept: Buffer, added: Buffer, limit: number): Buffer {
  return lastBytes(added.length >= limit ? added : Buffer.concat([kept, added]), limit);
}

/** The start and the end, for a command that is waited for. It is shown live as well. */
export class CommandOutput {
  private readonly headLimit: number;
  private head = NOTHING;
  private tail = NOTHING;
  private totalBytes = 0;
  private unsent = NOTHING;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly onLive: (text: string) => void,
  ) {
    this.headLimit = Math.floor(maxBytes * HEAD_SHARE);
  }

  push(bytes: Buffer): void {
    this.totalBytes += bytes.length;
    const room = this.headLimit - this.head.length;
    if (room > 0) this.head = Buffer.concat([this.head, bytes.subarray(0, room)]);
    this.tail = appendKeepingLast(this.tail, bytes.subarray(room), this.maxBytes - this.headLimit);
    this.unsent = appendKeepingLast(this.unsent, bytes, MAX_LIVE_BYTES);
    this.timer ??= setTimeout(() => this.sendLive(), LIVE_INTERVAL_MS);
  }

  finish(): string {
    this.sendLive();
    const { head, tail, totalBytes } = this;
    if (head.length + tail.length === totalBytes) return plainText(Buffer.concat([head, tail]));
    // Cut at line ends where there are any, so that no word, or key, is shown by half.
    const headEnd = head.lastIndexOf("\n") + 1 || head.length - unfinishedBytes(head);
    const tailStart = tail.subarray(0, -1).indexOf("\n") + 1;
    const omitted = formatBytes(totalBytes - headEnd - (tail.length - tailStart));
    const start = plainText(head.subarray(0, headEnd)).trimEnd();
    return `${start}\n[… ${omitted} omitted …]\n${plainText(tail.subarray(tailStart))}`;
  }

  private sendLive(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const end = this.unsent.length - unfinishedBytes(this.unsent);
    if (end > 0) this.onLive(decodeConsole(this.unsent.subarray(0, end)));
    this.unsent = this.unsent.subarray(end);
  }
}

/** The end of a background job's output, and how much of it the model has read. */
export class OutputTail {
  private tail = NOTHING;
  private unreadBytes = 0;
  private readonly take: ReturnType<typeof redactingStream>;

  /** Keys go before anything is cut, or two looks could each show half. Latin-1 keeps every byte. */
  constructor(secrets: string[]) {
    this.take = redactingStream(secrets, (text) => {
      this.tail = appendKeepingLast(this.tail, Buffer.from(text, "latin1"), MAX_TAIL_BYTES);
      this.unreadBytes += text.length;
    });
  }

  push(bytes: Buffer): void {
    this.take(bytes.toString("latin1"));
  }

  end(): void {
    this.take("", true);
  }

  recent(): string {
    return this.last(MAX_LIVE_BYTES, this.tail.length);
  }

  skipUnread(): void {
    this.unreadBytes = 0;
  }

  takeUnread(maxBytes: number): string {
    const { unreadBytes } = this;
    const limit = Math.min(maxBytes, MAX_TAIL_BYTES);
    this.unreadBytes = 0;
    const text = this.last(limit, unreadBytes);
    return unreadBytes > limit ? `[… earlier output omitted …]\n${text}` : text;
  }

  /** Where it is cut, it begins at a line if one is near. */
  private last(limit: number, wanted: number): string {
    const bytes = lastBytes(this.tail, Math.min(limit, wanted));
    const start =
      wanted > limit ? bytes.subarray(0, -1).subarray(0, MAX_SKIPPED_BYTES).indexOf("\n") + 1 : 0;
    return plainText(bytes.subarray(start));
  }
}
