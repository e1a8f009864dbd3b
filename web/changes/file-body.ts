// The hunks of one file, drawn a batch at a time, with the unchanged lines between them on request.
import type { FileDiff } from "../../src/protocol/changes.ts";
import { formatCount, plural } from "../../src/protocol/text.ts";
import { button, el, quietButton, singleClick } from "../dom.ts";
import type { Page } from "../page.ts";
import type { Comments } from "./comments.ts";
import { splitRows, unifiedRows } from "./lines.ts";
import { parsePatch, plainLines, type Line, type PatchHunk } from "./patch.ts";

export const BATCH_LINES = 300;
const CONTEXT_STEP = 40;
const CONTEXT_LINES = 3;

export interface BodyOptions {
  page: Page;
  file: FileDiff;
  isSplit: boolean;
  comments: Comments;
  /** The lines of the new version. */
  fetchText(): Promise<string[]>;
  /** Undefined where nothing can be taken back. */
  revertHunk?: (index: number) => void;
}

function drawLines(
  lines: readonly Line[],
  { file, isSplit, comments }: BodyOptions,
): HTMLElement[] {
  return (isSplit ? splitRows : unifiedRows)(lines, {
    path: file.path,
    decorate: comments.decorate,
  });
}

/** Grows towards the hunk's other side: upwards above a hunk, and downwards below the last. */
function hiddenLines(
  first: number,
  end: number,
  oldShift: number,
  options: BodyOptions,
): HTMLElement {
  const isTail = end === Infinity;
  const label = isTail ? "Show the lines below" : `Show ${plural(end - first, "unchanged line")}`;
  async function expand(): Promise<void> {
    const texts = await options.fetchText();
    // A second click, or a new version of the file, may have come first.
    if (!element.isConnected) return;
    const stop = Math.min(end, texts.length + 1);
    const [from, to] = isTail
      ? [first, Math.min(stop, first + CONTEXT_STEP)]
      : [Math.max(first, stop - CONTEXT_STEP), stop];
    const rows = drawLines(plainLines(texts, from, to, oldShift), options);
    const above = from > first ? [hiddenLines(first, from, oldShift, options)] : [];
    const below = to < stop ? [hiddenLines(to, end, oldShift, options)] : [];
    element.replaceWith(...above, ...rows, ...below);
    [...above, ...below][0]?.focus();
    options.comments.show();
  }
  const element = button(label, () => options.page.attempt(expand), { class: "expander" });
  return element;
}

/** A hunk that leaves no line, as in a deleted file, is named by those that it removes. */
function placeOf({ lines, oldStart, newStart, newEnd }: PatchHunk): string {
  const [start, end] = newEnd > newStart ? [newStart, newEnd] : [oldStart, oldStart + lines.length];
  return end - start > 1 ? `Lines ${start}-${end - 1}` : `Line ${start}`;
}

function hunkHead(hunk: PatchHunk, index: number, options: BodyOptions): HTMLElement {
  const { file, revertHunk, comments } = options;
  const changed = hunk.lines.slice(0, BATCH_LINES).filter(({ sign }) => sign !== " ");
  const [first, last] = [changed[0], changed.at(-1)];
  const head = el(
    "div",
    { class: "hunk-head", tabindex: "-1" },
    el("span", { class: "meta" }, placeOf(hunk)),
  );
  if (first && last) {
    head.append(quietButton("comment", "Comment", () => comments.edit(first, last)));
  }
  if (file.revertedHunks.includes(index)) head.append(el("span", { class: "badge" }, "Reverted"));
  else if (revertHunk && file.change === "modified") {
    head.append(
      quietButton(
        "undo",
        "Revert hunk",
        singleClick(() => revertHunk(index)),
      ),
    );
  }
  return head;
}

/** Pauses, by giving how many lines are left, each time that a batch has been drawn. */
function* drawHunks(body: HTMLElement, options: BodyOptions): Generator<number> {
  const hunks = parsePatch(options.file.patch);
  let left = hunks.reduce((sum, { lines }) => sum + lines.length, 0);
  let drawn = 0;
  let nextLine = 1;
  let oldShift = 0;
  for (const [index, hunk] of hunks.entries()) {
    if (hunk.newStart > nextLine) {
      body.append(hiddenLines(nextLine, hunk.newStart, hunk.oldStart - hunk.newStart, options));
    }
    const section = el(
      "div",
      { class: options.file.revertedHunks.includes(index) ? "hunk reverted" : "hunk" },
      hunkHead(hunk, index, options),
    );
    body.append(section);
    for (let start = 0; start < hunk.lines.length; start += BATCH_LINES) {
      const batch = hunk.lines.slice(start, start + BATCH_LINES);
      section.append(...drawLines(batch, options));
      drawn += batch.length;
      left -= batch.length;
      if (drawn < BATCH_LINES || left === 0) continue;
      drawn = 0;
      yield left;
    }
    const last = hunk.lines.at(-1);
    nextLine = hunk.newEnd;
    oldShift = (last?.oldNumber ?? 0) - (last?.newNumber ?? 0);
  }
  const mayGoOn = hunks
    .at(-1)
    ?.lines.slice(-CONTEXT_LINES)
    .every(({ sign }) => sign === " ");
  if (mayGoOn) body.append(hiddenLines(nextLine, Infinity, oldShift, options));
}

export function fileBody(options: BodyOptions): HTMLElement {
  const { file, comments } = options;
  if (file.isBinary) {
    return el("p", { class: "meta remark" }, "A binary file, or text that is not UTF-8.");
  }
  if (!file.patch.includes("\n@@ ")) {
    return el(
      "p",
      { class: "meta remark" },
      file.change === "modified" ? "Only its mode changed." : "An empty file.",
    );
  }
  const lines = el("div", { class: "lines" });
  const batches = drawHunks(lines, options);
  const more = button("", drawBatch, { class: "expander" });
  function drawBatch(): void {
    const next = batches.next();
    more.hidden = next.done === true;
    if (!next.done) more.textContent = `Show more (${formatCount(next.value)} lines left)`;
    comments.show();
  }
  comments.forgetRows();
  drawBatch();
  return el("div", { class: "diff" }, lines, more);
}
