// What the user is asked to agree to: a plan, a command or a diff.
import type { Ask } from "../../src/protocol/asks.ts";
import type { EditDetails } from "../../src/protocol/changes.ts";
import { spelledOut } from "../../src/protocol/text.ts";
import { plainDiff } from "../changes/lines.ts";
import { parsePatch } from "../changes/patch.ts";
import { el } from "../dom.ts";
import type { Page } from "../page.ts";
import { markdownOf } from "../widgets/markdown.ts";

const CUT_SHORT = "The change goes on beyond what is shown here.";
const NOT_SHOWN = "The change cannot be shown, because the file is binary or too large.";

function wholeDiff({ path, patch, isCut }: EditDetails): HTMLElement[] {
  const warning = isCut ? [el("p", { class: "callout" }, patch ? CUT_SHORT : NOT_SHOWN)] : [];
  return [...warning, plainDiff(parsePatch(patch), path)];
}

export function subjectOf(page: Page, { plan, command, diffs = [] }: Ask): HTMLElement[] {
  if (plan !== undefined) return [markdownOf(page, plan)];
  if (command !== undefined) return [el("pre", { class: "exact" }, spelledOut(command))];
  return diffs.flatMap((diff) => [
    ...(diffs.length > 1 ? [el("code", {}, spelledOut(diff.path))] : []),
    ...wholeDiff(diff),
  ]);
}
