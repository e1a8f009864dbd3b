// Above the composer: the plan, the queue, and what the run is doing.
import { summarizeCall } from "../../src/protocol/call-summary.ts";
import type { Task } from "../../src/protocol/records.ts";
import { formatBytes, formatCount } from "../../src/protocol/text.ts";
import { agentDock } from "../agents/dock.ts";
import { el, icon, setIcon, setText, whenChanged, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import type { PageState } from "../state/page-state.ts";
import { isDraft, type Transcript } from "../transcript/model.ts";
import { clockSince } from "../widgets/clock.ts";
import { TASK_LOOKS } from "../widgets/task-looks.ts";
import { queue } from "./queue.ts";

const RECENT_ROWS = 100;

/** The phase is announced to screen readers, and the detail, which changes often, is not. */
function phaseOf({ rows, run, isCompacting }: Transcript): [phase: string, detail?: string] {
  if (isCompacting) return ["Compacting the conversation"];
  if (!run) return [""];
  if (run.ask) return ["Waiting for you"];
  const { progress, reading, retry } = run;
  if (progress) {
    const subject = progress.path ?? `a ${summarizeCall(progress.name, {}).verb || "tool"} call`;
    return [`Writing ${subject}`, `(${formatBytes(progress.length)})`];
  }
  const active = rows
    .slice(-RECENT_ROWS)
    .findLast((row) => (row.kind === "tool" ? !row.result : isDraft(row)));
  if (active) {
    return [active.kind === "tool" ? "Running" : active.kind === "reason" ? "Thinking" : "Writing"];
  }
  if (reading && reading.processed < reading.total) {
    const percent = Math.floor((100 * reading.processed) / reading.total);
    return ["Reading the prompt", `${percent}% of ${formatCount(reading.total)} tokens`];
  }
  if (retry?.isLoading) return ["Waiting for the model to load"];
  return retry
    ? [`Retrying ${retry.attempt}/${retry.attempts}`, retry.message]
    : ["Waiting for model"];
}

function taskRow({ status, title }: Task): HTMLElement {
  const look = TASK_LOOKS[status];
  return el(
    "li",
    { class: status },
    icon(look.icon),
    el("span", {}, title),
    " ",
    el("span", { class: "meta" }, look.word),
  );
}

function planPanel(): Component<readonly Task[]> {
  const progress = el("strong");
  const current = el("span", { class: "title" });
  const list = el("ul", { tabindex: "0" });
  const element = el(
    "details",
    { class: "plan" },
    el("summary", {}, icon("chevron"), progress, " ", current),
    list,
  );
  function update(tasks: readonly Task[]): void {
    const count = (status: Task["status"]): number =>
      tasks.filter((task) => task.status === status).length;
    setText(progress, `Plan ${count("done")}/${tasks.length - count("dropped")}`);
    setText(current, tasks.find((task) => task.status === "in_progress")?.title ?? "");
    list.replaceChildren(...tasks.map(taskRow));
    element.hidden = tasks.length === 0;
  }
  return { element, update: whenChanged(update) };
}

export function runBar(page: Page): Component<PageState> {
  const waiting = queue(page);
  const plan = planPanel();
  const agents = agentDock(page);
  const phase = el("span", { role: "status" });
  const detail = el("span", { class: "title" });
  const timer = el("span");
  const mark = icon("running");
  const status = el("div", { class: "status" }, mark, phase, detail, timer);
  function update(state: PageState): void {
    const { transcript, connectionProblem } = state;
    agents.update(state);
    const [words, more = ""] = connectionProblem ? [""] : phaseOf(transcript);
    plan.update(transcript.tasks);
    waiting.update(transcript.rows);
    setIcon(mark, transcript.run?.ask ? "paused" : "running");
    setText(phase, words);
    setText(detail, more);
    status.classList.toggle("idle", words === "");
    clockSince(timer, words ? transcript.run?.stepStartedAt : undefined);
  }
  return { element: el("div", {}, status, plan.element, agents.element, waiting.element), update };
}
