// One small component for each kind of row.
import { el, whenChanged, type Component } from "../../dom.ts";
import { growingMarkdown } from "../../widgets/markdown.ts";
import type { Item } from "../items.ts";
import type { Row } from "../model.ts";
import { dividerRow, editRow, noteRow } from "./context.ts";
import { endingRow } from "./ending.ts";
import { errorRow } from "./error.ts";
import { noticeRow } from "./notice.ts";
import { promptRow } from "./prompt.ts";
import { readsRow } from "./reads.ts";
import { reasoningRow } from "./reasoning.ts";
import { resultsRow } from "./results.ts";
import { reversalRow } from "./reversal.ts";
import type { RowContext } from "./row.ts";
import { toolRow } from "./tool.ts";

function answerRow({ page }: RowContext): Component<Row<"token">> {
  const view = growingMarkdown(page);
  const show = whenChanged((text: string) => view.update(text));
  return {
    element: el("div", { class: "answer" }, view.element),
    update: ({ text }) => show(text),
  };
}

/** A key belongs to one kind of row for good, so a component only ever gets its own kind. */
export function createRow(item: Item, context: RowContext): Component<Item> {
  switch (item.kind) {
    case "prompt":
      return promptRow(item, context);
    case "token":
      return answerRow(context);
    case "reason":
      return reasoningRow(item, context);
    case "reads":
      return readsRow(item, context);
    case "tool":
      return toolRow(item, context);
    case "notice":
      return noticeRow(item, context);
    case "divider":
      return dividerRow(item, context);
    case "results":
      return resultsRow(item, context);
    case "edit":
      return editRow(item, context);
    case "note":
      return noteRow(item, context);
    case "error":
      return errorRow(item, context);
    case "reversal":
      return reversalRow(item, context);
    case "ending":
      return endingRow(item, context);
  }
}
