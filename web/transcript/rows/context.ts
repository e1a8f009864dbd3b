// The lines that say how the model's context has changed.
import { describeCompaction } from "../../../src/protocol/context.ts";
import type { LogRecord } from "../../../src/protocol/records.ts";
import { formatTokens, plural } from "../../../src/protocol/text.ts";
import { editContext } from "../../context/actions.ts";
import { button, el, icon, quietButton, singleClick, type Component } from "../../dom.ts";
import { openPanel } from "../../shell/panel.ts";
import { openMemory } from "../../shell/screens.ts";
import { markdownOf } from "../../widgets/markdown.ts";
import type { Row } from "../model.ts";
import { step, type RowContext } from "./row.ts";

const VERBS = {
  hide: "hid",
  rewrite: "rewrote",
  restore: "restored",
  pin: "pinned",
  unpin: "unpinned",
};
const NOTE_LABELS = {
  rules: "Gave the model the rules in",
  changes: "Told the model of changes to",
  repeating: "Warned the model that it is repeating itself",
  plugin: "Gave the model a note from the plugin",
  agents: "Gave the model the reports of sub-agents that ended earlier",
  memory: "Recalled from the project's memory",
  skills: "Told the model of the skills",
  pull_request: "Gave the model pull request",
};

function takeBack(seq: number, { page }: RowContext): Component<unknown> {
  const undo = quietButton(
    "undo",
    "Take back",
    singleClick(() => editContext(page, { op: "undo", seq })),
  );
  const undone = el("span", { class: "meta" }, "Taken back");
  function update(): void {
    undone.hidden = page.state.transcript.editsInForce.has(seq);
    undo.hidden = !undone.hidden;
  }
  return { element: el("div", { class: "take-back" }, undo, undone), update };
}

function accountOf(record: LogRecord<"transcript_divider">): string[] {
  const { hidden, masked, kept, summary, problem, mode } = record;
  const isSummarised = summary !== undefined && problem === undefined && mode !== "cyclic";
  const lines = [
    masked.length > 0 && `Hid ${plural(masked.length, "old output")}.`,
    hidden.length > 0 &&
      `${isSummarised ? "Summarised" : "Dropped"} ${plural(hidden.length, "prompt or reply", "prompts and replies")}.`,
    `${plural(kept, "prompt or reply stays", "prompts and replies stay")} word for word.`,
    problem !== undefined && `No summary could be written: ${problem}`,
  ];
  return lines.filter((line) => line !== false);
}

function summaryView(
  { summary, recap }: LogRecord<"transcript_divider">,
  { page }: RowContext,
): HTMLElement {
  const element = el(
    "div",
    { class: "summary" },
    markdownOf(page, summary ?? ""),
    ...(recap ? [el("p", { class: "reasoning" }, recap)] : []),
  );
  element.hidden = !summary && !recap;
  return element;
}

export function dividerRow(
  { key, record }: Row<"divider">,
  context: RowContext,
): Component<Row<"divider">> {
  const { problem, seq } = record;
  const line = step(key, context, el("span", { class: "verb" }, describeCompaction(record)));
  const back = takeBack(seq, context);
  const inspect = button("See what the model sees", () => openPanel(context.page, "context"), {
    class: "link",
  });
  line.setState("compress");
  line.body.append(
    el("p", {}, accountOf(record).join(" ")),
    summaryView(record, context),
    el("div", { class: "actions" }, inspect, back.element),
  );
  function update(row: Row<"divider">): void {
    if (line.show(row, problem !== undefined)) back.update(row);
  }
  return { element: el("div", { class: "divider" }, line.element), update };
}

function describeEdit({ op, by, ids, tokensBefore, tokens }: LogRecord<"context_edit">): string {
  const sizes =
    tokens === tokensBefore
      ? ""
      : `: ${formatTokens(tokensBefore)} to ${formatTokens(tokens)} tokens`;
  if (op === "undo") return `You took back a change to the context${sizes}`;
  const what = op === "pin" || op === "unpin" ? "a step" : plural(ids.length, "item");
  return `${by === "user" ? "You" : "The model"} ${VERBS[op]} ${what} in the context${sizes}`;
}

export function editRow({ record }: Row<"edit">, context: RowContext): Component<Row<"edit">> {
  const back = takeBack(record.seq, context);
  const note = record.text ? [el("p", { class: "meta note" }, record.text)] : [];
  const words = el("div", {}, el("p", {}, describeEdit(record)), ...note);
  const element = el("div", { class: "reversal context-edit" }, icon("compress"), words);
  if (record.op !== "undo") element.append(back.element);
  return { element, update: (row) => back.update(row) };
}

export function noteRow({ key, record }: Row<"note">, context: RowContext): Component<Row<"note">> {
  const verb = el("span", { class: "verb" }, NOTE_LABELS[record.kind]);
  const line = step(
    key,
    context,
    verb,
    " ",
    el("code", {}, el("bdi", {}, record.paths.join(", "))),
  );
  line.setState(record.kind === "repeating" ? "warning" : "comment");
  const isMemory = record.kind === "memory";
  const words = isMemory ? record.text.slice(record.text.indexOf("\n") + 1) : record.text;
  line.body.append(el("p", { class: "reasoning" }, words));
  const edit = button("Edit the memory", () => openMemory(context.page), { class: "link" });
  if (isMemory) {
    line.body.append(el("p", {}, edit));
  }
  return { element: line.element, update: (row) => void line.show(row, isMemory) };
}
