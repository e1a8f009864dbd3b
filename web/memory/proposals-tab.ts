import type { Proposal } from "../../src/protocol/memory.ts";
import { spelledOut } from "../../src/protocol/text.ts";
import { plainDiff } from "../changes/lines.ts";
import { parsePatch } from "../changes/patch.ts";
import { button, el, setText, singleClick } from "../dom.ts";
import type { MemoryDesk } from "./desk.ts";
import { askForFact } from "./facts-tab.ts";

const WHILE_ON =
  "After a turn, a model proposes what to keep. Nothing is used until you accept it.";
const WHILE_OFF =
  'The learning review is off. With "learning": {"enabled": true} in config.json, a model proposes facts and skills after each turn.';

function proposalRow(
  { id, text, skill }: Proposal,
  desk: MemoryDesk,
  onSettled: () => void,
): HTMLElement {
  const settle = (body: object): Promise<void> =>
    desk.change(`/proposals/${id}`, body).then(onSettled);
  const subject = skill ? `the skill ${skill.name}` : text;
  const action = (verb: string, run: () => void): HTMLElement =>
    button(verb, singleClick(run), { class: "quiet", "aria-label": `${verb}: ${subject}` });
  const reword = action("Edit", () =>
    askForFact(text, "Accept", (edited) => settle({ action: "accept", text: edited })),
  );
  const words = skill
    ? [el("strong", {}, `Skill ${skill.name}`), el("p", { class: "meta" }, skill.path)]
    : [spelledOut(text)];
  const actions = el(
    "span",
    { class: "actions" },
    ...(skill ? [] : [reword]),
    action("Accept", () => desk.attempt(settle({ action: "accept" }))),
    action("Dismiss", () => desk.attempt(settle({ action: "dismiss" }))),
  );
  const diff = skill ? [plainDiff(parsePatch(spelledOut(skill.patch)), skill.path)] : [];
  return el("li", {}, el("div", { dir: "auto" }, ...words), actions, ...diff);
}

export function proposalsTab(desk: MemoryDesk): HTMLElement {
  const [about, list] = [el("p", { class: "meta", tabindex: "-1" }), el("ul")];
  // The button that had the focus goes with its row.
  const keepFocus = (): void => about.focus();
  desk.viewers.push(({ proposals, isLearning }) => {
    const state = isLearning ? WHILE_ON : WHILE_OFF;
    setText(about, proposals.length > 0 ? state : `Nothing is waiting. ${state}`);
    list.replaceChildren(...proposals.map((proposal) => proposalRow(proposal, desk, keepFocus)));
  });
  return el("div", { class: "list-tab memory" }, about, list);
}
