// What happened, and the way on from it.
import { FIELD_OF_ERROR, type Field } from "../../../src/protocol/setup.ts";
import { editPrompt } from "../../changes/going-back.ts";
import { compressAndRetry } from "../../context/actions.ts";
import { button, el, icon, type Component } from "../../dom.ts";
import { mendModel } from "../../shell/screens.ts";
import type { Page } from "../../page.ts";
import { pickModel, resumeRun } from "../../sessions/run-actions.ts";
import { openSettings } from "../../shell/screens.ts";
import { currentChoices } from "../../state/page-state.ts";
import type { Row } from "../model.ts";
import { isInLastTurn, type RowContext } from "./row.ts";

interface Remedy {
  codes: string[];
  label: string;
  run(page: Page, modelKey: string): void;
}

function editLastPrompt(page: Page): void {
  const row = page.state.transcript.rows.findLast((one) => one.kind === "prompt" && one.turn);
  if (row?.kind === "prompt") editPrompt(page, row.prompt);
}

const mend = (field: Field) => (page: Page, modelKey: string) => mendModel(page, modelKey, field);
const codesOf = (field: Field): string[] =>
  Object.keys(FIELD_OF_ERROR).filter((code) => FIELD_OF_ERROR[code] === field);

const REMEDIES: Remedy[] = [
  { codes: codesOf("apiKey"), label: "Edit key", run: mend("apiKey") },
  { codes: codesOf("baseUrl"), label: "Edit address", run: mend("baseUrl") },
  { codes: codesOf("model-id"), label: "Edit model name", run: mend("model-id") },
  { codes: ["prompt_too_long"], label: "Edit message", run: editLastPrompt },
  { codes: ["context_overflow"], label: "Compact and retry", run: compressAndRetry },
  {
    codes: ["unknown_model", "model_gone", "out_of_credit", "no_tools"],
    label: "Pick model",
    run: pickModel,
  },
  {
    codes: ["no_vision", "output_limit", "unsupported_format"],
    label: "Edit model",
    run: (page) => openSettings(page),
  },
];

export function errorRow(
  { error, modelKey }: Row<"error">,
  { page }: RowContext,
): Component<Row<"error">> {
  const { message, code, response } = error;
  // A profile that has been mended since has another key.
  const failedModel = (): string =>
    page.state.models?.models.find((model) => model.modelKey === modelKey)?.modelKey ??
    currentChoices(page.state).modelKey ??
    "";
  const remedies = REMEDIES.filter(({ codes }) => codes.includes(code));
  const retry = button(
    "Retry",
    () => resumeRun(page),
    remedies.length > 0 ? { class: "quiet" } : {},
  );
  const buttons = el(
    "div",
    { class: "actions" },
    ...remedies.map((remedy) => button(remedy.label, () => remedy.run(page, failedModel()))),
    retry,
  );
  const raw = el("pre", { tabindex: "0" }, response ? `${code}\n${response}` : code);
  const content = el(
    "div",
    { class: "stack" },
    el("p", {}, message),
    el("details", {}, el("summary", {}, "Details"), raw),
    buttons,
  );
  const element = el("div", { class: "callout error" }, icon("failed"), content);
  return { element, update: (row) => void (buttons.hidden = !isInLastTurn(page.state, row)) };
}
