import type { EditDetails } from "../../../src/protocol/changes.ts";
import { plainDiff } from "../../changes/lines.ts";
import { parsePatch } from "../../changes/patch.ts";
import { button } from "../../dom.ts";
import type { Page } from "../../page.ts";
import type { Row } from "../model.ts";
import type { RowContext } from "./row.ts";

const INLINE_LINES = 20;

function openInChanges(page: Page, path: string, { seq = 0 }: Row): void {
  const start = page.state.transcript.stored.findLast(
    (event) => event.type === "run_start" && event.seq < seq,
  );
  page.change({ panel: { scope: start?.type === "run_start" ? start.turn : "session", path } });
}

/** A short diff whole; of a longer one, the start of its first hunk. */
export function inlineDiff(
  { path, patch, isCut }: EditDetails,
  row: Row,
  { page }: RowContext,
): HTMLElement {
  const hunks = parsePatch(patch);
  const fits = !isCut && hunks.flatMap(({ lines }) => lines).length <= INLINE_LINES;
  if (fits) return plainDiff(hunks, path);
  const start = hunks.slice(0, 1).map(({ lines }) => ({ lines: lines.slice(0, INLINE_LINES) }));
  const element = plainDiff(start, path);
  const open = (): void => openInChanges(page, path, row);
  element.append(button("Open in Changes", open, { class: "link more" }));
  return element;
}
