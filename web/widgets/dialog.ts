// Modal dialogs. The browser traps the focus, closes on Esc, and gives the focus back.
import { messageOf } from "../../src/protocol/errors.ts";
import { button, el, iconButton, showText } from "../dom.ts";

export function openDialog(name: string, className: string, ...content: Node[]): HTMLDialogElement {
  const dialog = el("dialog", { "aria-label": name, class: className }, ...content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function dialogHead(heading: string, onClose: () => void): HTMLElement {
  return el(
    "div",
    { class: "dialog-head" },
    el("h2", {}, heading),
    iconButton("close", "Close", onClose),
  );
}

export interface Question {
  heading: string;
  content: HTMLElement[];
  confirmLabel: string;
  isDangerous?: boolean;
  isWide?: boolean;
  /** When it fails, the dialog stays open and says why, so nothing typed is lost. */
  onConfirm(): unknown;
}

export interface Asked {
  dialog: HTMLDialogElement;
  confirm: HTMLButtonElement;
  showProblem: (text: string | undefined) => void;
}

export function ask(question: Question): Asked {
  const { heading, content, confirmLabel, isDangerous, isWide } = question;
  const problem = el("p", { class: "callout error", role: "alert", hidden: "" });
  const confirm = el("button", { class: isDangerous ? "danger" : "primary" }, confirmLabel);
  const buttons = el(
    "div",
    { class: "actions end" },
    button("Cancel", () => dialog.close()),
    confirm,
  );
  const form = el("form", { class: "stack" }, el("h2", {}, heading), ...content, problem, buttons);
  const dialog = openDialog(heading, isWide ? "wide" : "", form);
  const showProblem = (text: string | undefined): void => showText(problem, text);
  let isBusy = false;

  async function submit(): Promise<void> {
    isBusy = true;
    try {
      await question.onConfirm();
      dialog.close();
    } catch (error) {
      showProblem(messageOf(error));
    }
    isBusy = false;
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!isBusy) void submit();
  });
  return { dialog, confirm, showProblem };
}

export interface TextQuestion {
  heading: string;
  label: string;
  value: string;
  confirmLabel: string;
  onConfirm(text: string): unknown;
}

export function askForText(question: TextQuestion): void {
  const input = el("input", { value: question.value, required: "", autocomplete: "off" });
  const content = [el("label", { class: "field" }, question.label, input)];
  ask({ ...question, content, onConfirm: () => question.onConfirm(input.value) });
  input.select();
}
