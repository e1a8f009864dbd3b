// Takes one page of numbered lines out of text that may arrive in pieces, in bounded memory.
import { clip, plural } from "../../protocol/text.ts";
import { KeyMask } from "../private-keys.ts";
import { ToolError } from "../tool.ts";

const MAX_PAGE_BYTES = 50_000;
/** What a page leaves free for the lines that follow it. */
const FOOTER_BYTES = 150;
const MAX_LINE_LENGTH = 2000;

export class Pager {
  private readonly shown: string[] = [];
  /** It sees the lines before the page too, since a page may begin within a key. */
  private readonly keys = new KeyMask();
  private roomBytes: number;
  private lineCount = 0;
  private line = "";
  private lineLength = 0;

  constructor(
    private readonly firstLine: number,
    private readonly limit: number,
    maxBytes: number,
  ) {
    this.roomBytes = Math.min(MAX_PAGE_BYTES, maxBytes - FOOTER_BYTES);
  }

  /** The page is full, and there is more. */
  get hasOverflowed(): boolean {
    return this.lineCount >= this.firstLine + this.shown.length;
  }

  push(text: string): void {
    let start = 0;
    for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", start)) {
      this.extendLine(text, start, end);
      this.endLine();
      start = end + 1;
    }
    this.extendLine(text, start, text.length);
  }

  /** `sawEverything` says whether the count of lines is the file's total. */
  finish(sawEverything: boolean): string {
    if (this.lineLength > 0 && sawEverything) this.endLine();
    if (this.lineCount === 0) return "(The file is empty.)";
    if (this.shown.length === 0) {
      const size = plural(this.lineCount, "line");
      throw new ToolError(`offset ${this.firstLine} is past the end: the file has ${size}.`);
    }
    const page = this.shown.join("\n");
    if (!this.hasOverflowed) return page;
    const next = this.firstLine + this.shown.length;
    const total = sawEverything ? ` of ${this.lineCount}` : "";
    return `${page}\n(Lines ${this.firstLine}-${next - 1}${total}. Continue with offset ${next}.)`;
  }

  private extendLine(text: string, start: number, end: number): void {
    const room = MAX_LINE_LENGTH + 1 - this.line.length;
    if (room > 0) this.line += text.slice(start, Math.min(end, start + room));
    this.lineLength += end - start;
  }

  private endLine(): void {
    this.lineCount++;
    const safe = this.keys.line(this.line);
    const hasRoom = this.shown.length < this.limit && this.roomBytes > 0;
    if (this.lineCount >= this.firstLine && hasRoom) {
      const text = safe.replace(/\r$/, "");
      const isCut = this.line.replace(/\r$/, "").length > MAX_LINE_LENGTH;
      const note = isCut ? ` (line cut: ${this.lineLength} characters)` : "";
      const row = `${this.lineCount}|${clip(text, MAX_LINE_LENGTH)}${note}`;
      this.roomBytes -= Buffer.byteLength(row) + 1;
      if (this.roomBytes >= 0 || this.shown.length === 0) this.shown.push(row);
    }
    this.line = "";
    this.lineLength = 0;
  }
}
