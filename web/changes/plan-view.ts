// What going back would do, shown before it is done.
import { CONFLICT_REASONS, type PlanView } from "../../src/protocol/changes.ts";
import { plural } from "../../src/protocol/text.ts";
import { el, icon } from "../dom.ts";

const MAX_LISTED = 100;

const EFFECTS = { created: "comes back", modified: "goes back", deleted: "is removed" };

function limited(rows: HTMLElement[], total: number): HTMLElement {
  const rest =
    total > rows.length ? [el("li", { class: "meta" }, `and ${total - rows.length} more`)] : [];
  return el("ul", { class: "plan-list", tabindex: "0" }, ...rows, ...rest);
}

export function planView({ files, conflicts, gaps }: PlanView): HTMLElement[] {
  const flagged = new Set(conflicts.map(({ path }) => path));
  const warnings = conflicts
    .slice(0, MAX_LISTED)
    .map(({ path, reason }) =>
      el(
        "li",
        {},
        el("code", {}, path),
        el("span", { class: "ink-warn" }, icon("warning"), CONFLICT_REASONS.get(reason) ?? reason),
      ),
    );
  const plain = files.filter(({ path }) => !flagged.has(path));
  const rows = plain
    .slice(0, MAX_LISTED)
    .map(({ path, change }) =>
      el("li", {}, el("code", {}, path), el("span", { class: "meta" }, EFFECTS[change])),
    );
  const count = plain.length + conflicts.length;
  const uncovered = gaps.slice(0, MAX_LISTED).map(({ message }) => el("li", {}, message));
  return [
    count > 0
      ? el("div", {}, el("h3", {}, plural(count, "file")), limited([...warnings, ...rows], count))
      : el("p", {}, "No file has to change."),
    ...(gaps.length > 0
      ? [el("div", {}, el("h3", {}, "Not covered"), limited(uncovered, gaps.length))]
      : []),
  ];
}
