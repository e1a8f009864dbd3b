import { approvalLevelSchema } from "../../src/protocol/asks.ts";
import { MODE } from "../../src/protocol/names.ts";
import { modeSchema } from "../../src/protocol/records.ts";
import { parse, tryParse } from "../../src/protocol/schema.ts";
import { button, el, iconButton, setText, showText, whenChanged, type Component } from "../dom.ts";
import { addModel } from "../shell/screens.ts";
import type { Page } from "../page.ts";
import { choose, stopRun } from "../sessions/run-actions.ts";
import {
  currentChoices,
  currentSession,
  hasOpenQuestion,
  isBusy,
  type PageState,
} from "../state/page-state.ts";
import { choicesOf, picker } from "../widgets/picker.ts";
import { acceptFiles, pickFiles } from "./attach.ts";
import { chips } from "./chips.ts";
import { Completions } from "./completions.ts";
import { Recall } from "./history.ts";
import { send } from "./send.ts";
import { thinkingPicker } from "./thinking.ts";

const MODES = choicesOf(...Object.values(MODE));
const APPROVAL_LEVELS = [
  { value: "none", label: "Run freely" },
  { value: "commands", label: "Ask for commands" },
  { value: "changes", label: "Ask for any change" },
];
const ADD_MODEL = { value: "add", label: "Add a model…" };
const PLACEHOLDER = "Describe a task. @ for files, / for commands, ! for the shell";
/** Where the style sheet cannot size the box, measuring it costs two layouts for each key. */
const FIELDS_GROW = CSS.supports("field-sizing", "content");

/** During a run a message steers it, unless it is to wait for the end. */
type Submit = (waits?: boolean) => void;

function controls(page: Page, submit: Submit): Component<PageState> {
  const mode = picker("Mode", (value) => choose(page, { mode: tryParse(modeSchema, value) }));
  const model = picker("Model", (modelKey) => {
    if (modelKey !== ADD_MODEL.value) return choose(page, { modelKey });
    model.element.value = currentChoices(page.state).modelKey ?? "";
    addModel(page);
  });
  const thinking = thinkingPicker(page);
  const approvals = picker("Approvals", (level) => {
    const approvalLevel = parse(approvalLevelSchema, level);
    page.prefer({ approvalLevel });
    choose(page, { approvalLevel });
  });
  const hint = el("span", { class: "meta hint" });
  const stop = button("Stop", () => stopRun(page));
  const queue = button("Queue", () => submit(true), {
    title: "Send when the turn ends (Alt+Enter)",
  });
  const sendButton = button("Send", () => submit(), { class: "primary" });
  const attach = iconButton("clip", "Attach a file", () => pickFiles(page));
  mode.element.id = "mode";
  model.element.id = "model";

  function update(state: PageState): void {
    const choices = currentChoices(state);
    const isRunning = state.transcript.run !== undefined;
    const { text } = state.draft;
    const models = state.models?.models.map(({ modelKey, label }) => ({ value: modelKey, label }));
    mode.update(MODES, choices.mode ?? MODE.work);
    model.update([...(models ?? []), ADD_MODEL], choices.modelKey ?? "");
    model.element.hidden = Boolean(currentSession(state)?.isRemote);
    thinking.update(state);
    approvals.update(APPROVAL_LEVELS, choices.approvalLevel ?? "none");
    mode.element.hidden = approvals.element.hidden = currentSession(state)?.chatId !== undefined;
    sendButton.disabled = hasOpenQuestion(state);
    const canSteer = isRunning && !sendButton.disabled && !text.startsWith("!");
    showText(
      hint,
      text.startsWith("!") &&
        (isRunning ? "Runs in the shell, after this turn" : "Runs in the shell"),
    );
    stop.hidden = !isBusy(state);
    queue.hidden = !canSteer;
    setText(sendButton, canSteer ? "Steer" : "Send");
    sendButton.title = canSteer ? "The model reads it after the current step (Enter)" : "";
    sendButton.ariaBusy = String(Boolean(state.isSending));
  }
  const end = el("div", { class: "actions end" }, hint, stop, queue, sendButton);
  return {
    element: el(
      "div",
      { class: "controls" },
      attach,
      mode.element,
      model.element,
      thinking.element,
      approvals.element,
      end,
    ),
    update,
  };
}

function listenForKeys(
  page: Page,
  input: HTMLTextAreaElement,
  completions: Completions,
  submit: Submit,
): void {
  const recall = new Recall();
  input.addEventListener("keydown", (event) => {
    const { key, shiftKey, altKey, ctrlKey, metaKey } = event;
    const hasMod = ctrlKey || metaKey;
    if (!hasMod && !altKey && completions.handleKey(event)) return;
    if (key === "Enter" && !shiftKey && (hasMod || altKey || page.state.preferences.enterSends)) {
      event.preventDefault();
      return submit(altKey);
    }
    const isPlainArrow =
      (key === "ArrowUp" || key === "ArrowDown") && !shiftKey && !altKey && !hasMod;
    const recalled = isPlainArrow ? recall.step(page.state, key === "ArrowUp" ? 1 : -1) : undefined;
    if (recalled === undefined) return;
    event.preventDefault();
    input.value = recalled;
    page.setDraftText(input.value);
  });
}

export function composer(page: Page): Component<PageState> {
  const input = el("textarea", {
    id: "message",
    "aria-label": "Message",
    placeholder: PLACEHOLDER,
    rows: "2",
  });
  const problem = el("p", { class: "callout error", role: "alert" });
  const completions = new Completions(page, input, submit);
  const parts = [chips(page), controls(page, submit)] as const;

  function submit(waits = false): void {
    completions.close();
    input.focus();
    void send(page, !waits);
  }

  input.addEventListener("input", () => page.setDraftText(input.value));
  listenForKeys(page, input, completions, submit);
  acceptFiles(page, input);

  const enter = whenChanged((_sessionId?: string) => {
    completions.close();
    // On a touch screen the focus would bring up a keyboard over half of the page.
    if (!matchMedia("(pointer: coarse)").matches) input.focus();
  });
  const fit = whenChanged((text: string, _width: number) => {
    input.style.height = "auto";
    if (text !== "") input.style.height = `${input.scrollHeight}px`;
  });

  function update(state: PageState): void {
    if (input.value !== state.draft.text) input.value = state.draft.text;
    input.classList.toggle("command", state.draft.text.startsWith("!"));
    showText(problem, state.sendProblem);
    for (const part of parts) part.update(state);
    // These two lay the page out, so they come after all that changes it.
    if (!FIELDS_GROW) fit(state.draft.text, innerWidth);
    enter(state.sessionId);
  }
  const box = el(
    "div",
    { class: "composer" },
    completions.list.element,
    parts[0].element,
    input,
    parts[1].element,
  );
  return { element: el("div", {}, problem, box), update };
}
