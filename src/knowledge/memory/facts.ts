// facts.md: one fact a line. The user edits it too, so a change leaves each other line as it is.
import { join } from "node:path";
import { statIfPresent } from "../../platform/paths.ts";
import { decodeText, encodeText, readable, type Encoding } from "../../platform/text-encoding.ts";
import { AppError } from "../../protocol/errors.ts";
import { MAX_FACT_LENGTH } from "../../protocol/memory.ts";
import { formatBytes, formatCount, oneLine } from "../../protocol/text.ts";
import type { MemoryFolder } from "./folder.ts";

const FILE = "facts.md";
const MAX_FACTS = 1000;
const MAX_FILE_BYTES = 2_000_000;
const MARK = String.raw`(?:[-*+•]|\d{1,4}[.)])`;
const BULLET = new RegExp(`^${MARK}( |$)`);
const REST = String.raw`[^\r\n]*(?:\r\n?|\n|$)`;
const COMMENT = String.raw`[ \t]*<!--(?:(?!<!--)[^])*?-->${REST}`;
const WRAPPED_ITEM = String.raw`[ \t]*${MARK}[ \t]${REST}(?:[ \t]+(?!\s|$|<!--|${MARK}\s)${REST})+`;
const LINE = new RegExp(`${COMMENT}|${WRAPPED_ITEM}|${REST}`, "g");
const NO_FACT = /^(#+ |<!--|[-*=_]+$)/;

/** A comment or a list item that runs over several lines of the file counts as one. */
interface Line {
  /** With its line break, and in the file's encoding. */
  stored: string;
  /** Empty for a heading, a comment or a blank line. */
  fact: string;
}

export function isSameFact(first: string, second: string): boolean {
  const [one, other] = [first, second].map((text) =>
    oneLine(text)
      .normalize("NFC")
      .toLowerCase()
      .replace(/[.。]$/, ""),
  );
  return one === other;
}

export function checkedFact(text: string): string {
  const fact = oneLine(text).replace(BULLET, "");
  if (fact === "") throw new AppError("bad_request", "A fact needs some text.");
  if (fact.length <= MAX_FACT_LENGTH) return fact;
  const advice = "Shorten it, or make a skill of it.";
  throw new AppError("bad_request", `A fact may have ${MAX_FACT_LENGTH} characters. ${advice}`);
}

class Sheet {
  readonly lines: Line[];
  private readonly encoding: Encoding;
  private readonly lineBreak: string;

  constructor(bytes: Buffer) {
    const { text, encoding } = decodeText(bytes);
    this.encoding = encoding;
    this.lineBreak = text.includes("\r\n") ? "\r\n" : "\n";
    this.lines = Array.from(text.matchAll(LINE), ([stored]) => {
      const line = oneLine(readable({ text: stored, encoding }));
      return { stored, fact: NO_FACT.test(line) ? "" : line.replace(BULLET, "") };
    });
  }

  get facts(): string[] {
    return [...new Set(this.lines.flatMap(({ fact }) => fact || []))];
  }

  lineOf(fact: string): Line {
    const text = this.encoding === "legacy" ? Buffer.from(fact).toString("latin1") : fact;
    return { stored: `- ${text}${this.lineBreak}`, fact };
  }

  encode(lines: readonly Line[]): Buffer {
    const ended = lines.map(({ stored }) => stored.replace(/(?<=[^\r\n])$/, this.lineBreak));
    return encodeText({ text: ended.join(""), encoding: this.encoding });
  }
}

export class Facts {
  readonly file: string;

  constructor(readonly folder: MemoryFolder) {
    this.file = join(folder.path, FILE);
  }

  /** Oldest first. */
  list(): string[] {
    return this.open().facts;
  }

  /** Gives whether it was new. */
  add(text: string): Promise<boolean> {
    return this.folder.locked(() => this.addLocked(text));
  }

  /** For the holder of the folder's lock. */
  addLocked(text: string): boolean {
    const fact = checkedFact(text);
    const sheet = this.open();
    if (sheet.facts.some((known) => isSameFact(known, fact))) return false;
    if (sheet.facts.length >= MAX_FACTS) {
      const problem = `This project has ${formatCount(MAX_FACTS)} facts, which is the most`;
      throw new AppError("conflict", `${problem}; forget some first.`);
    }
    this.folder.write(FILE, sheet.encode([...sheet.lines, sheet.lineOf(fact)]));
    return true;
  }

  /** With no new text, it is removed. */
  replace(old: string, text?: string): Promise<void> {
    const fact = text === undefined ? undefined : checkedFact(text);
    return this.folder.locked(() => {
      const sheet = this.open();
      if (!sheet.facts.includes(old)) {
        throw new AppError("not_found", "That fact has been changed or forgotten meanwhile.");
      }
      const inItsPlace = fact === undefined ? [] : [sheet.lineOf(fact)];
      const lines = sheet.lines.flatMap((line) => (line.fact === old ? inItsPlace : line));
      this.folder.write(FILE, sheet.encode(lines));
    });
  }

  private open(): Sheet {
    if ((statIfPresent(this.file)?.size ?? 0) > MAX_FILE_BYTES) {
      const limit = formatBytes(MAX_FILE_BYTES);
      throw new AppError("file_error", `${this.file} is larger than ${limit}; shorten it.`);
    }
    const heading = `# Facts about ${oneLine(this.folder.project)}\n\n`;
    return new Sheet(this.folder.read(FILE) ?? Buffer.from(heading));
  }
}
