// What the user is asked to agree to: a plan, a command or a diff.
import type { Ask } from "../../src/protocol/asks.ts";
import type { EditDetails } from "../../src/protocol/changes.ts";
import { spelledOut } from "../../src/protocol/text.ts";
import { unifiedRows } from "../changes/lines.ts";
import { parsePatch } from "../changes/patch.ts";
import { el } from "../dom.ts";
import { markdownView } from "../markdown/view.ts";
import type { Page } from "../page.ts";

const CUT_SHORT = "The change goes on beyond what is shown here.";
const NOT_SHOWN = "The change cannot be shown, because the file is binary or too large.";

export function markdownOf(page: Page, text: string): HTMLElement {
  const view = markdownView({
    onOpenFile: (path, line) => page.showFile(path, line),
    onCopy: (code) => page.copy(code),
  });
  view.update(text);
  return view.element;
}

function wholeDiff({ path, patch, isCut }: EditDetails): HTMLElement[] {
  const hunks = parsePatch(patch).map(({ lines }) =>
    el("div", { class: "lines" }, ...unifiedRows(lines, { path })),
  );
  const warning = isCut ? [el("p", { class: "callout" }, patch ? CUT_SHORT : NOT_SHOWN)] : [];
  return [...warning, el("div", { class: "diff" }, ...hunks)];
}

export function subjectOf(page: Page, { plan, command, diffs = [] }: Ask): HTMLElement[] {
  if (plan !== undefined) return [markdownOf(page, plan)];
  if (command !== undefined) return [el("pre", { class: "exact" }, spelledOut(command))];
  return diffs.flatMap((diff) => [
    ...(diffs.length > 1 ? [el("code", {}, spelledOut(diff.path))] : []),
    ...wholeDiff(diff),
  ]);
}
