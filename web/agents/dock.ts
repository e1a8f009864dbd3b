// Above the composer: the open session's sub-agents, and the way back from one.
import type { AgentView } from "../../src/protocol/agents.ts";
import { plural } from "../../src/protocol/text.ts";
import { button, el, icon, setText, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { stopRun } from "../sessions/run-actions.ts";
import { openPanel } from "../shell/panel.ts";
import { currentSession, isAtWork, type PageState } from "../state/page-state.ts";
import { clockSince } from "../widgets/clock.ts";
import { agentList, stepOf } from "./agent-list.ts";

function headline(agents: readonly AgentView[]): string {
  const count = (state: AgentView["state"]): string | false => {
    const { length } = agents.filter((agent) => agent.state === state);
    return length > 0 && `${length} ${state}`;
  };
  const states = (["running", "waiting", "failed", "interrupted"] as const).map(count);
  return [plural(agents.length, "sub-agent"), ...states].filter(Boolean).join(", ");
}

export function agentDock(page: Page): Component<PageState> {
  const counts = el("strong");
  const step = el("span", { class: "title" });
  const timer = el("span", { class: "meta" });
  const list = agentList(page);
  const stopAll = button("Stop all", () => stopRun(page), { class: "quiet" });
  const board = button("Board", () => openPanel(page, "board"), { class: "quiet" });
  const element = el(
    "details",
    { class: "plan team" },
    el("summary", {}, icon("chevron"), counts, " ", step, " ", timer),
    list.element,
    el("div", { class: "actions end" }, board, stopAll),
  );
  function update({ team }: PageState): void {
    const agents = team?.agents ?? [];
    const busy = agents.filter(isAtWork);
    const latest = busy.at(-1);
    element.hidden = agents.length === 0;
    setText(counts, headline(agents));
    setText(step, latest ? stepOf(latest) : "");
    clockSince(timer, busy[0]?.startedAt);
    stopAll.hidden = busy.length < 2;
    list.update(agents);
  }
  return { element, update };
}

export function wayBack(page: Page): Component<PageState> {
  const words = el("p");
  const back = button("Back", () => page.open(currentSession(page.state)?.parentId));
  const element = el("div", { class: "way-back" }, back, words);
  function update(state: PageState): void {
    const agentType = currentSession(state)?.agentType;
    element.hidden = !agentType;
    setText(words, `Sub-agent: ${agentType}. Its changes are undone in the chat.`);
  }
  return { element, update };
}
