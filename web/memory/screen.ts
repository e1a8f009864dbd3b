// The Memory screen: a project's facts, its skills, and what the learning review has proposed.
import type { MemoryView } from "../../src/protocol/memory.ts";
import { el, setText } from "../dom.ts";
import type { Page } from "../page.ts";
import { placeQuery } from "../server/project-files.ts";
import { dialogHead, openDialog } from "../widgets/dialog.ts";
import { tabs } from "../widgets/tabs.ts";
import { MemoryDesk } from "./desk.ts";
import { factsTab } from "./facts-tab.ts";
import { proposalsTab } from "./proposals-tab.ts";

const WITH_SKILLS =
  "The model loads one when it fits the task. To run one yourself, begin a message with /.";
const WITHOUT_SKILLS =
  "There is no skill here yet. Ask the model to write one, or put a folder with a SKILL.md in .br0agent/skills.";

function skillRow({ name, description, path }: MemoryView["skills"][number]): HTMLElement {
  const where = el("p", { class: "meta" }, path);
  return el("li", {}, el("div", {}, el("strong", {}, name), ` ${description}`, where));
}

function skillsTab(desk: MemoryDesk): HTMLElement {
  const [about, list] = [el("p", { class: "meta" }), el("ul", { tabindex: "0" })];
  desk.viewers.push(({ skills }) => {
    setText(about, skills.length > 0 ? WITH_SKILLS : WITHOUT_SKILLS);
    list.replaceChildren(...skills.map(skillRow));
  });
  return el("div", { class: "list-tab memory" }, about, list);
}

function open(page: Page, firstTab: number): void {
  if (document.querySelector("dialog.settings")) return;
  const desk = new MemoryDesk(placeQuery(page.state));
  const panes = tabs(
    [
      ["Facts", factsTab(desk)],
      ["Skills", skillsTab(desk)],
      ["Proposals", proposalsTab(desk)],
    ],
    firstTab,
  );
  const head = dialogHead("Memory", () => dialog.close());
  const project = el("p", { class: "meta memory" });
  const dialog = openDialog("Memory", "settings", head, project, desk.problem, ...panes);
  desk.problem.classList.add("memory");
  desk.viewers.push((view) => {
    const count = view.proposals.length > 0 ? ` (${view.proposals.length})` : "";
    dialog.querySelector("[role=tab]:last-child")?.replaceChildren(`Proposals${count}`);
    setText(project, view.project);
  });
  desk.attempt(desk.load());
}

export const openMemory = (page: Page): void => open(page, 0);
export const openProposals = (page: Page): void => open(page, 2);
