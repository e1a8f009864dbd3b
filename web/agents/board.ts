// The panel's board: the session's tasks by status, and the team's notes.
import type { TeamView } from "../../src/protocol/agents.ts";
import type { Task } from "../../src/protocol/records.ts";
import { el, whenChanged, type Component } from "../dom.ts";
import type { PageState } from "../state/page-state.ts";
import { TASK_LOOKS } from "../widgets/task-looks.ts";

const EMPTY =
  "The board is empty. The plan's tasks, and the cards and notes of sub-agents, appear here.";

function card({ id, title, priority, parent, worker }: Task, team?: TeamView): HTMLElement {
  const agent = team?.agents.find((one) => one.id === worker);
  const facts = [
    `#${id}`,
    priority && `${priority} priority`,
    parent && `part of #${parent}`,
    worker && (agent ? `${agent.agentType}, ${agent.state}` : "the chat"),
  ];
  return el("li", {}, title, el("p", { class: "meta" }, facts.filter(Boolean).join(" · ")));
}

function column(name: string, items: HTMLElement[]): HTMLElement[] {
  if (items.length === 0) return [];
  return [
    el(
      "section",
      { "aria-label": name },
      el("h3", {}, `${name} (${items.length})`),
      el("ul", {}, ...items),
    ),
  ];
}

export function boardTab(): Component<PageState> {
  const element = el("div", { class: "panel-body board", tabindex: "0" });
  const draw = whenChanged((tasks: readonly Task[], team?: TeamView) => {
    const columns = Object.entries(TASK_LOOKS).flatMap(([status, { word }]) =>
      column(
        word,
        tasks.filter((task) => task.status === status).map((task) => card(task, team)),
      ),
    );
    const notes = team?.notes.map(({ by, text }) =>
      el("li", {}, text, el("p", { class: "meta" }, by)),
    );
    const parts = [...columns, ...column("notes", notes ?? [])];
    element.replaceChildren(
      ...(parts.length > 0 ? parts : [el("p", { class: "remark meta" }, EMPTY)]),
    );
  });
  return {
    element,
    update: ({ panel, transcript, team }) => panel && draw(transcript.tasks, team),
  };
}
