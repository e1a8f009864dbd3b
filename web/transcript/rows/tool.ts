import { summarizeCall } from "../../../src/protocol/call-summary.ts";
import { editDetailsSchema } from "../../../src/protocol/changes.ts";
import { TOOL } from "../../../src/protocol/names.ts";
import { tryParse } from "../../../src/protocol/schema.ts";
import { clip, formatDuration, oneLine, plural } from "../../../src/protocol/text.ts";
import { lineCounts } from "../../changes/lines.ts";
import { button, el, setText, whenChanged, type Component } from "../../dom.ts";
import { stopRun } from "../../sessions/run-actions.ts";
import { clockSince } from "../../widgets/clock.ts";
import type { Row } from "../model.ts";
import { step, type RowContext } from "./row.ts";
import { artifactOf, bodyOf, problemsOf } from "./tool-body.ts";

type ToolRow = Row<"tool">;

const MAX_SHOWN_ANSWER = 30;
const COMMANDS: readonly string[] = [TOOL.runCommand, TOOL.terminal, TOOL.repl];
/** A row whose result has one of these opens by itself. */
const TELLING_DETAILS = ["patch", "diffs", "jobId", "screenshot", "calls"];

function endingOf(row: ToolRow): Node | string {
  const { call, result } = row;
  if (!result) return "running";
  const { exitCode, endedBy, answer, jobId, consoleErrors } = result.details ?? {};
  if (typeof answer === "string") return clip(oneLine(answer), MAX_SHOWN_ANSWER);
  const edit = tryParse(editDetailsSchema, result.details);
  if (edit) return lineCounts(edit);
  if (endedBy) return endedBy === "timeout" ? "timed out" : "stopped";
  if (typeof exitCode === "number") return `exit ${exitCode}`;
  if (consoleErrors) return plural(Number(consoleErrors), "console error");
  if (!result.ok) return "failed";
  const artifact = artifactOf(row);
  if (artifact) return `version ${artifact.version}`;
  if (call.name === TOOL.agentSpawn) return "started";
  if (jobId) return call.name === TOOL.terminal ? "still running" : "in the background";
  return "done";
}

function outcomeOf(row: ToolRow): (Node | string)[] {
  const { length } = problemsOf(row);
  return length > 0 ? [endingOf(row), ` · ${plural(length, "problem")}`] : [endingOf(row)];
}

/** A command is running when it is the first call that has no result, and nothing has been asked. */
function isWaitingItsTurn(row: ToolRow, { page }: RowContext): boolean {
  if (page.state.transcript.run?.ask) return true;
  const first = page.state.transcript.rows
    .slice(-200)
    .find((other) => other.kind === "tool" && !other.result);
  return COMMANDS.includes(row.call.name) && first !== undefined && first.key !== row.key;
}

export function toolRow({ key, call }: ToolRow, context: RowContext): Component<ToolRow> {
  const { page } = context;
  const { verb, target } = summarizeCall(call.name, call.args);
  const isCommand = COMMANDS.includes(call.name);
  const outcome = el("span", { class: "outcome" });
  const duration = el("span", { class: "duration" });
  const label = [
    el("span", { class: "verb" }, verb),
    " ",
    el(
      "code",
      { title: target, class: target === call.args.path ? "path" : "" },
      el("bdi", {}, target),
    ),
  ];
  const line = step(key, context, ...label, " ", outcome, " ", duration);
  const interrupt = button("Interrupt", () => stopRun(page), { class: "quiet interrupt" });
  const element = el(
    "div",
    { class: isCommand || call.name.startsWith("bg_") ? "tool command" : "tool" },
    line.element,
    interrupt,
  );

  const setOutcome = whenChanged((row: ToolRow, isWaiting: boolean) => {
    const { result } = row;
    line.setState(result ? (result.ok ? "ok" : "failed") : isWaiting ? "pending" : "running");
    outcome.replaceChildren(...(isWaiting ? ["waiting"] : outcomeOf(row)));
    interrupt.hidden = !isCommand || isWaiting || result !== undefined;
    element.classList.toggle("live", !interrupt.hidden);
    clockSince(duration, interrupt.hidden ? undefined : page.state.transcript.run?.stepStartedAt);
    if (result) {
      setText(duration, result.durationMs === undefined ? "" : formatDuration(result.durationMs));
    }
  });
  const setBody = whenChanged((row: ToolRow) =>
    line.body.replaceChildren(...bodyOf(row, target, context)),
  );

  function update(row: ToolRow): void {
    const { result, liveOutput } = row;
    const isTelling =
      liveOutput !== "" ||
      TELLING_DETAILS.some((name) => result?.details?.[name]) ||
      (call.name === TOOL.artifact && call.args.op === "save") ||
      call.id.startsWith("user_");
    const startsOpen =
      result?.ok === false || (isTelling && page.state.preferences.detail !== "brief");
    setOutcome(row, !result && isWaitingItsTurn(row, context));
    if (line.show(row, startsOpen)) setBody(row);
  }
  return { element, update };
}
