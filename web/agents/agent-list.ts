// Sub-agents as rows of a tree, for the dock and for the Runs tab.
import type { AgentView } from "../../src/protocol/agents.ts";
import { formatDuration } from "../../src/protocol/text.ts";
import { button, el, icon, keyedList, setIcon, setText, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import { isAtWork } from "../state/page-state.ts";
import { clockSince } from "../widgets/clock.ts";

const ICONS: Record<AgentView["state"], string> = {
  running: "running",
  waiting: "paused",
  finished: "ok",
  failed: "failed",
  stopped: "dropped",
  interrupted: "warning",
};
const INDENT_PX = 16;

export function stepOf({ state, step, problem }: AgentView): string {
  if (state === "waiting") return "Waiting for you";
  return step ?? [state, problem].filter(Boolean).join(": ");
}

function agentRow({ id, agentType, task, depth }: AgentView, page: Page): Component<AgentView> {
  const mark = icon("running");
  const step = el("span", { class: "title meta" });
  const timer = el("span", { class: "meta" });
  const named = (verb: string): Record<string, string> => ({
    class: "quiet",
    "aria-label": `${verb} ${agentType}`,
  });
  const open = button("Open", () => page.open(id), named("Open"));
  const stop = button("Stop", () => page.attempt(() => api.cancel(id)), named("Stop"));
  const heading = el(
    "span",
    { class: "title", title: task },
    el("strong", {}, agentType),
    ` ${task}`,
  );
  const element = el("li", {}, mark, el("div", {}, heading, step), timer, open, stop);
  element.style.paddingLeft = `${INDENT_PX * (depth - 1)}px`;
  function update(agent: AgentView): void {
    const { state, startedAt, endedAt } = agent;
    if (!isAtWork(agent) && document.activeElement === stop) open.focus();
    setIcon(mark, ICONS[state]);
    setText(step, stepOf(agent));
    step.title = stepOf(agent);
    stop.hidden = !isAtWork(agent);
    clockSince(timer, stop.hidden ? undefined : startedAt);
    // A crash is noted only at the next start, so its time says nothing.
    if (endedAt && state !== "interrupted") setText(timer, formatDuration(endedAt - startedAt));
  }
  return { element, update };
}

export function agentList(page: Page): Component<readonly AgentView[]> {
  const element = el("ul", { class: "agents", tabindex: "0" });
  return keyedList<AgentView>(
    element,
    ({ id }) => id,
    (agent) => agentRow(agent, page),
  );
}
