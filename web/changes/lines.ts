// Draws lines of a diff or a file: numbers, signs, syntax colours and word tints.
import { clip, formatCount } from "../../src/protocol/text.ts";
import { el } from "../dom.ts";
import { languageOfPath, lineHighlighter, type Token } from "../highlight/highlighter.ts";
import { tokenNodes } from "../highlight/render.ts";
import { changedRange, type Line, type PatchHunk } from "./patch.ts";

const MAX_LINE_LENGTH = 2000;
const KINDS = { " ": "same", "+": "added", "-": "removed" };

export interface Counts {
  added: number;
  removed: number;
}

export interface LineOptions {
  path: string;
  /** Makes a line's number a button. It is told of the row that it stands in. */
  decorate?(line: Line, number: HTMLElement, row: HTMLElement): void;
}

export function lineCounts({ added, removed }: Counts): HTMLElement {
  return el(
    "span",
    { class: "counts" },
    el("span", { class: "ink-ok" }, `+${formatCount(added)}`),
    " ",
    el("span", { class: "ink-danger" }, `−${formatCount(removed)}`),
  );
}

export function totalCounts(files: readonly Counts[]): Counts {
  const sum = (key: keyof Counts): number => files.reduce((total, file) => total + file[key], 0);
  return { added: sum("added"), removed: sum("removed") };
}

function sliceTokens(tokens: readonly Token[], from: number, to: number): Token[] {
  let offset = 0;
  return tokens.flatMap((token) => {
    const text = token.text.slice(Math.max(0, from - offset), Math.max(0, to - offset));
    offset += token.text.length;
    return text ? [{ ...token, text }] : [];
  });
}

/** The two sides are coloured apart, since a comment may be open on one and not on the other. */
function codeDrawer(path: string): (line: Line) => HTMLElement {
  const [oldSide, newSide] = [
    lineHighlighter(languageOfPath(path)),
    lineHighlighter(languageOfPath(path)),
  ];
  return (line) => {
    const text = clip(line.text, MAX_LINE_LENGTH);
    if (line.sign === " ") oldSide(text);
    const tokens = (line.sign === "-" ? oldSide : newSide)(text);
    const range = changedRange(line);
    if (!range) return el("code", {}, ...tokenNodes(tokens));
    const [before, after] = [
      sliceTokens(tokens, 0, range[0]),
      sliceTokens(tokens, range[1], Infinity),
    ];
    return el(
      "code",
      {},
      ...tokenNodes(before),
      el("mark", {}, text.slice(...range)),
      ...tokenNodes(after),
    );
  };
}

function lineElement(
  line: Line,
  numbers: (number | undefined)[],
  code: HTMLElement,
  options: LineOptions,
  row?: HTMLElement,
): HTMLElement {
  const cells = numbers.map((number) => el("span", { "data-number": number?.toString() ?? "" }));
  const gutter = options.decorate
    ? el("button", { type: "button", class: "gutter" }, ...cells)
    : el("span", { class: "gutter" }, ...cells);
  const element = el(
    "div",
    { class: `line ${KINDS[line.sign]}` },
    gutter,
    el("span", { class: "sign" }, line.sign),
    code,
  );
  options.decorate?.(line, gutter, row ?? element);
  return element;
}

export function unifiedRows(lines: readonly Line[], options: LineOptions): HTMLElement[] {
  const drawCode = codeDrawer(options.path);
  return lines.map((line) =>
    lineElement(line, [line.oldNumber, line.newNumber], drawCode(line), options),
  );
}

/** A diff that is only read: it takes no comments, and hides no lines. */
export function plainDiff(hunks: readonly Pick<PatchHunk, "lines">[], path: string): HTMLElement {
  const parts = hunks.map(({ lines }) =>
    el("div", { class: "lines" }, ...unifiedRows(lines, { path })),
  );
  return el("div", { class: "diff" }, ...parts);
}

export function fileRows(lines: readonly Line[], options: LineOptions): HTMLElement[] {
  const drawCode = codeDrawer(options.path);
  return lines.map((line) => lineElement(line, [line.newNumber], drawCode(line), options));
}

export function splitRows(lines: readonly Line[], options: LineOptions): HTMLElement[] {
  const drawCode = codeDrawer(options.path);
  const rows = new Map<Line, HTMLElement>();
  for (const line of lines) {
    const row = (line.partner && rows.get(line.partner)) ?? el("div", { class: "pair" });
    const code = drawCode(line);
    const copy = (): HTMLElement => el("code", {}, ...code.cloneNode(true).childNodes);
    if (line.sign !== "+") {
      row.append(
        lineElement(line, [line.oldNumber], line.sign === " " ? copy() : code, options, row),
      );
    }
    if (line.sign !== "-") row.append(lineElement(line, [line.newNumber], code, options, row));
    rows.set(line, row);
  }
  return [...new Set(rows.values())];
}
