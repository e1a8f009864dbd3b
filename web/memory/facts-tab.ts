import { MAX_FACT_LENGTH, type MemoryView } from "../../src/protocol/memory.ts";
import { button, el, iconButton, searchBox, setText, showText } from "../dom.ts";
import { ask } from "../widgets/dialog.ts";
import type { MemoryDesk } from "./desk.ts";

export function askForFact(
  fact: string,
  confirmLabel: string,
  save: (text: string) => unknown,
): void {
  const input = el(
    "textarea",
    { rows: "4", required: "", maxlength: String(MAX_FACT_LENGTH) },
    fact,
  );
  const content = [el("label", { class: "field" }, "Fact", input)];
  ask({ heading: "Edit the fact", content, confirmLabel, onConfirm: () => save(input.value) });
}

function factRow(fact: string, desk: MemoryDesk, onForgotten: (fact: string) => void): HTMLElement {
  const edit = (): void =>
    askForFact(fact, "Save", (text) => desk.change("", { text, replaces: fact }));
  const forget = (): void =>
    desk.attempt(desk.change("/forget", { text: fact }).then(() => onForgotten(fact)));
  return el(
    "li",
    {},
    el("div", { dir: "auto" }, fact),
    iconButton("pencil", `Edit: ${fact}`, edit),
    iconButton("close", `Forget: ${fact}`, forget),
  );
}

function addForm(desk: MemoryDesk): HTMLElement {
  const input = el("input", {
    "aria-label": "New fact",
    placeholder: "A fact to remember, in one sentence",
    required: "",
    autocomplete: "off",
  });
  const form = el("form", { class: "actions" }, input, el("button", {}, "Add"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    desk.attempt(desk.change("", { text: input.value }).then(() => form.reset()));
  });
  return form;
}

export function factsTab(desk: MemoryDesk): HTMLElement {
  const [list, filter] = [el("ul"), searchBox("Filter the facts")];
  const [about, empty] = [el("p", { class: "meta" }), el("p", { class: "meta" })];
  const forgotten = el("p", { class: "meta", role: "status" });
  let facts: MemoryView["facts"] = [];

  function offerBack(text: string): void {
    const putBack = (): void =>
      desk.attempt(desk.change("", { text }).then(() => forgotten.replaceChildren()));
    const undo = button("Put back", putBack, { class: "link" });
    forgotten.replaceChildren(`Forgot: ${text} `, undo);
    undo.focus();
  }

  function draw(): void {
    const wanted = filter.value.trim().toLowerCase();
    const shown = facts.filter((fact) => fact.toLowerCase().includes(wanted)).reverse();
    list.replaceChildren(...shown.map((fact) => factRow(fact, desk, offerBack)));
    filter.hidden = facts.length === 0;
    const words =
      facts.length > 0 ? "No fact matches." : "Add a fact, or tell the model to remember one.";
    showText(empty, shown.length === 0 && words);
  }

  filter.addEventListener("input", draw);
  // By the second click of two, another fact has moved under the pointer.
  list.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);
  desk.viewers.push((view) => {
    ({ facts } = view);
    setText(about, `The few that bear on a prompt are sent with it. They are in ${view.path}`);
    draw();
  });
  return el(
    "div",
    { class: "list-tab memory" },
    about,
    addForm(desk),
    filter,
    forgotten,
    empty,
    list,
  );
}
