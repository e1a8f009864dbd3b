// JSON as people write it: with comments and trailing commas, and with errors that name a line.
import { tryParseJson, type JsonObject, type Path } from "./schema.ts";

export class JsoncError extends Error {
  constructor(
    message: string,
    readonly line: number,
    /** The text ended in the middle of a value. */
    readonly isUnfinished: boolean,
  ) {
    super(message);
  }
}

export interface JsoncOptions {
  /** Accept real line breaks and tabs inside a string, as models often write them. */
  rawLineBreaks?: boolean;
  /** Each raw line break or tab counts as one too. */
  maxValues?: number;
}

/** Where a value stands in the text. */
export interface Span {
  path: Path;
  start: number;
  end: number;
}

export const MAX_JSONC_DEPTH = 200;
/** For what a model wrote. */
export const CALL_OPTIONS: JsoncOptions = { rawLineBreaks: true, maxValues: 100_000 };
const MAX_LENGTH = 8_000_000;
/** No setting lies deeper, and each span that is kept holds its whole path. */
const MAX_SPAN_DEPTH = 10;
const BLANK = /[\s\ufeff]+|\/\/[^\n\r]*|\/\*[^]*?\*\//y;
const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

class Parser {
  private offset = 0;
  private valueCount = 0;
  private readonly path: Path[number][] = [];

  constructor(
    private readonly text: string,
    private readonly options: JsoncOptions,
    private readonly onValue?: (span: Span) => void,
  ) {}

  document(): unknown {
    const value = this.value();
    if (this.peek() !== undefined) throw this.expected("nothing more");
    return value;
  }

  private value(): unknown {
    this.countValue();
    const next = this.peek();
    const start = this.offset;
    const value = this.valueFrom(next);
    if (this.path.length <= MAX_SPAN_DEPTH) {
      this.onValue?.({ path: [...this.path], start, end: this.offset });
    }
    return value;
  }

  private countValue(): void {
    const { maxValues = Infinity } = this.options;
    if (++this.valueCount <= maxValues) return;
    throw this.error(`there are over ${maxValues} values and raw line breaks`);
  }

  private valueAt(step: Path[number]): unknown {
    this.path.push(step);
    const value = this.value();
    this.path.pop();
    return value;
  }

  private valueFrom(next: string | undefined): unknown {
    if (next === "{") return this.object();
    if (next === "[") return this.array();
    if (next === '"') return this.string();
    const scalar = this.match(SCALAR);
    if (scalar === undefined) throw this.expected("a value");
    return JSON.parse(scalar);
  }

  private object(): JsonObject {
    const entries: [string, unknown][] = [];
    this.items("}", () => {
      if (this.peek() !== '"') throw this.expected("a key in double quotes");
      const key = this.string();
      if (!this.take(":")) throw this.expected("a colon");
      entries.push([key, this.valueAt(key)]);
    });
    return Object.fromEntries(entries);
  }

  private array(): unknown[] {
    const values: unknown[] = [];
    this.items("]", () => values.push(this.valueAt(values.length)));
    return values;
  }

  private items(closer: string, readItem: () => void): void {
    if (this.path.length >= MAX_JSONC_DEPTH) throw this.error("the values are nested too deeply");
    this.offset++;
    while (!this.take(closer)) {
      readItem();
      if (!this.take(",") && this.peek() !== closer) throw this.expected(`a comma or ${closer}`);
    }
  }

  private string(): string {
    let end = this.offset + 1;
    let escapesBreak = false;
    for (; end < this.text.length && this.text[end] !== '"'; end++) {
      if (this.text[end] === "\\" && this.text.charAt(++end) < " ") escapesBreak = true;
    }
    if (end >= this.text.length) throw this.error("a string is never closed", true);
    let literal = this.text.slice(this.offset, end + 1);
    if (this.options.rawLineBreaks && !escapesBreak) literal = this.withBreaksEscaped(literal);
    const value = tryParseJson(literal);
    if (typeof value !== "string") {
      const hasBreak = /[\n\r\t]/.test(literal);
      throw this.error(
        hasBreak
          ? "a string holds a line break or a tab; is its closing quote missing?"
          : "a string has a bad escape; write a backslash as \\\\",
      );
    }
    this.offset = end + 1;
    return value;
  }

  private withBreaksEscaped(literal: string): string {
    return literal.replace(/[\n\r\t]/g, (found) => {
      this.countValue();
      return JSON.stringify(found).slice(1, -1);
    });
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    const found = pattern.exec(this.text)?.[0];
    this.offset += found?.length ?? 0;
    return found;
  }

  private peek(): string | undefined {
    while (this.match(BLANK) !== undefined) continue;
    return this.text[this.offset];
  }

  private take(character: string): boolean {
    const isNext = this.peek() === character;
    if (isNext) this.offset++;
    return isNext;
  }

  private expected(what: string): JsoncError {
    const found = this.text[this.offset];
    if (found === undefined) return this.error(`expected ${what}, but the text ends`, true);
    const shown = found === '"' ? "a quote" : JSON.stringify(found);
    return this.error(`expected ${what}, but found ${shown}`);
  }

  private error(message: string, isUnfinished = false): JsoncError {
    return new JsoncError(message, lineAt(this.text, this.offset), isUnfinished);
  }
}

/** JSON.parse is faster but knows no limit, so it gets only what has too few signs to pass one. */
function isSurelyWithinLimits(text: string, { maxValues }: JsoncOptions): boolean {
  const hasFewer = (sign: RegExp, limit: number): boolean => text.split(sign, limit).length < limit;
  return hasFewer(/[[{]/, MAX_JSONC_DEPTH) && (!maxValues || hasFewer(/[[{,]/, maxValues));
}

export function parseJsonc(text: string, options: JsoncOptions = {}): unknown {
  if (text.length > MAX_LENGTH) throw new JsoncError("the text is over 8 MB", 1, false);
  const plain = isSurelyWithinLimits(text, options) ? tryParseJson(text) : undefined;
  return plain ?? new Parser(text, options).document();
}

/** The values, in the order in which they begin. */
export function spansIn(text: string): Span[] {
  const spans: Span[] = [];
  new Parser(text, {}, (span) => spans.push(span)).document();
  return spans.sort((first, second) => first.start - second.start);
}

/** The line of the value at `path`, or else of the closest value around it. */
export function lineOfPath(text: string, path: Path): number {
  const found = spansIn(text).findLast((span) =>
    span.path.every((step, index) => step === path[index]),
  );
  return lineAt(text, found?.start ?? 0);
}
