import { StringDecoder } from "node:string_decoder";
import { AppError } from "../protocol/errors.ts";

const MAX_EVENT_LENGTH = 64_000_000;

/** Reads server-sent events from bytes that may be split anywhere. */
export class SseParser {
  /** For taking a broken stream up again. */
  lastId: string | undefined;
  retryMs: number | undefined;
  private readonly decoder = new StringDecoder("utf8");
  private partialLine = "";
  private endedInCarriageReturn = false;
  private name = "";
  private data: string | undefined;

  constructor(private readonly onEvent: (data: string, name: string) => void) {}

  push(bytes: Buffer): void {
    let text = this.decoder.write(bytes);
    if (text === "") return;
    if (this.endedInCarriageReturn && text.startsWith("\n")) text = text.slice(1);
    this.endedInCarriageReturn = text.endsWith("\r");
    const lines = text.includes("\r") ? text.split(/\r\n?|\n/) : text.split("\n");
    lines[0] = this.partialLine + lines[0];
    this.partialLine = lines.pop() ?? "";
    for (const line of lines) this.readLine(line);
    this.requireRoom(this.partialLine.length - "data: ".length);
  }

  /** Some servers leave out the blank line after their last event. */
  end(): void {
    this.readLine(this.partialLine + this.decoder.end());
    this.partialLine = "";
    this.dispatch();
  }

  private readLine(line: string): void {
    if (line === "") {
      this.dispatch();
    } else if (line.startsWith("data:")) {
      const value = line.slice(line[5] === " " ? 6 : 5);
      this.data = this.data === undefined ? value : `${this.data}\n${value}`;
      this.requireRoom(0);
    } else if (line.startsWith("event:")) {
      this.name = line.slice(6).trim();
    } else if (line.startsWith("id:")) {
      this.lastId = line.slice(3).trim();
    } else if (/^retry: ?\d+$/.test(line)) {
      this.retryMs = Number(line.slice(6));
    } else if (line.startsWith("\ufeff")) {
      this.readLine(line.replace(/^\ufeff+/, ""));
    }
  }

  private requireRoom(length: number): void {
    if ((this.data?.length ?? 0) + length <= MAX_EVENT_LENGTH) return;
    throw new AppError("too_large", "it sent an event of over 64 MB");
  }

  private dispatch(): void {
    const { data, name } = this;
    this.data = undefined;
    this.name = "";
    if (data !== undefined) this.onEvent(data, name);
  }
}

/** JSON holds no line breaks, so one data line is always enough. */
export function formatSse(name: string, value: unknown, id?: number): string {
  const idLine = id === undefined ? "" : `id: ${id}\n`;
  return `event: ${name}\n${idLine}data: ${JSON.stringify(value)}\n\n`;
}
