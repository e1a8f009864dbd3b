// The divider above an answer from sub-agents' reports. It opens to the reports.
import { describeTally } from "../../../src/protocol/agents.ts";
import { withConflictsAsked } from "../../changes/going-back.ts";
import { el, quietButton, singleClick, type Component } from "../../dom.ts";
import { api } from "../../server/api.ts";
import { isBusy } from "../../state/page-state.ts";
import type { Row } from "../model.ts";
import { step, type RowContext } from "./row.ts";

export function resultsRow(
  { key, record }: Row<"results">,
  context: RowContext,
): Component<Row<"results">> {
  const { page } = context;
  const { sessionId = "" } = page.state;
  const line = step(key, context, el("span", { class: "verb" }, describeTally(record)));
  const regenerate = quietButton(
    "redo",
    "Regenerate",
    singleClick(() =>
      withConflictsAsked(page, "Regenerate", (conflicts) => api.regenerate(sessionId, conflicts)),
    ),
  );
  line.setState(record.failed + record.stopped > 0 ? "warning" : "ok");
  line.body.append(el("p", { class: "reasoning" }, record.text));
  function update(row: Row<"results">): void {
    const { state } = page;
    const lastStart = state.transcript.rows.findLast(
      ({ kind }) => kind === "prompt" || kind === "results",
    );
    line.show(row, false);
    regenerate.hidden = lastStart?.key !== key || isBusy(state) || state.subAgent?.id === sessionId;
  }
  return { element: el("div", { class: "divider results" }, line.element, regenerate), update };
}
