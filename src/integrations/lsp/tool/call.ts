// One call of the lsp tool, with its file open in the server.
import { escapeRegExp } from "../../../platform/glob.ts";
import { listSome } from "../../../protocol/text.ts";
import type { LspInput } from "../../../tools/lsp.ts";
import { ToolError, type ToolContext } from "../../../tools/tool.ts";
import { isLibrary, mayQuote } from "../disclosure.ts";
import type { Document } from "../documents.ts";
import { Lines } from "../positions.ts";
import type { LanguageServer } from "../server.ts";
import type { Position, Range } from "../shapes.ts";

const NAME_PART = String.raw`[\p{ID_Continue}$]`;
const LAST_NAME = new RegExp(`${NAME_PART}+(?=[^\\p{ID_Continue}$]*$)`, "u");
/** A query forgives a line number that is this far out. */
const NEARBY_LINES = 3;

/** A match neither begins nor ends in the middle of a name. */
function patternOf(symbol: string): RegExp {
  const edge = `(?!(?<=${NAME_PART})${NAME_PART})`;
  return new RegExp(edge + escapeRegExp(symbol) + edge, "gu");
}

export class Call {
  private readonly lines: Lines;

  constructor(
    readonly input: LspInput,
    readonly context: ToolContext,
    readonly server: LanguageServer,
    readonly document: Document,
    readonly signal: AbortSignal,
  ) {
    this.lines = new Lines(document.text);
  }

  request(method: string, params: unknown): Promise<unknown> {
    return this.server.connection.request(method, params, this.signal);
  }

  askOfFile(name: string, params: object = {}): Promise<unknown> {
    const textDocument = { uri: this.document.uri };
    return this.request(`textDocument/${name}`, { textDocument, ...params });
  }

  askOfSymbol(name: string, params: object = {}): Promise<unknown> {
    return this.askOfFile(name, { position: this.position(), ...params });
  }

  /** Reading the call's own file has been permitted. */
  mayQuote(file: string): boolean {
    return file === this.document.file || mayQuote(file, this.context);
  }

  isLibrary(file: string): boolean {
    return isLibrary(file, this.context);
  }

  /** The symbol; or else the lines, without their indentation; or else the whole file. */
  selection(): Range {
    const { line, end_line, symbol } = this.input;
    if (symbol && end_line === undefined) return this.find(symbol, 0);
    const first = (line ?? 1) - 1;
    const last = (end_line ?? line ?? this.lines.all.length) - 1;
    if (last < first || last >= this.lines.all.length) {
      throw new ToolError(`Give lines from 1 to ${this.lines.all.length}, the first one first.`);
    }
    return {
      start: { line: first, character: Math.max(0, this.lines.at(first).search(/\S/)) },
      end: { line: last, character: this.lines.at(last).length },
    };
  }

  /** The later places on its line that the symbol could mean as well. */
  namesakes(): Range[] {
    const { symbol } = this;
    const { line } = this.position();
    const name = LAST_NAME.exec(symbol);
    return [...this.lines.at(line).matchAll(patternOf(symbol))].slice(1).map(({ index }) => {
      const character = index + (name?.index ?? 0);
      const length = (name?.[0] ?? symbol).length;
      return { start: { line, character }, end: { line, character: character + length } };
    });
  }

  private get symbol(): string {
    const { op, symbol, query } = this.input;
    const given = (symbol || query)?.trim();
    if (!given) throw new ToolError(`${op} needs "symbol": a name as it is written in the file.`);
    return given;
  }

  private position(): Position {
    const { symbol } = this;
    const { op, line } = this.input;
    if (op === "rename" && line === undefined) throw new ToolError('rename needs "line".');
    const { start } = this.find(symbol, op === "rename" ? 0 : NEARBY_LINES);
    return { ...start, character: start.character + Math.max(0, symbol.search(LAST_NAME)) };
  }

  private find(symbol: string, slack: number): Range {
    const pattern = patternOf(symbol);
    const places = this.lines.all
      .map((text, line) => ({ line, character: text.search(pattern) }))
      .filter(({ character }) => character >= 0);
    const wanted = this.input.line;
    const distance = ({ line }: Position): number => (wanted ? Math.abs(line + 1 - wanted) : 0);
    const [start] = [...places].sort((first, second) => distance(first) - distance(second));
    if (!start) throw new ToolError(`"${symbol}" is not in ${this.input.path}.`);
    if (distance(start) > slack) {
      const numbers = places.map(({ line }) => String(line + 1));
      throw new ToolError(
        `"${symbol}" is not on line ${wanted}, but on: ${listSome(numbers, 10)}.`,
      );
    }
    return { start, end: { ...start, character: start.character + symbol.length } };
  }
}
