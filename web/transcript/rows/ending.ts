// A turn's footer: how it ended, what it cost and what it changed.
import type { StopReason } from "../../../src/protocol/records.ts";
import { formatCost, formatCount, formatDuration, plural } from "../../../src/protocol/text.ts";
import { undoTurn } from "../../changes/going-back.ts";
import { lineCounts, totalCounts } from "../../changes/lines.ts";
import {
  button,
  el,
  iconButton,
  quietButton,
  setText,
  whenChanged,
  type Component,
} from "../../dom.ts";
import { api } from "../../server/api.ts";
import { resumeRun } from "../../sessions/run-actions.ts";
import { currentSession, isBusy, modelLabel, type PageState } from "../../state/page-state.ts";
import type { Row } from "../model.ts";
import { isInLastTurn, type RowContext } from "./row.ts";

type Ending = Row<"ending">;

const ENDINGS: Record<StopReason, { verdict: string; resume?: string }> = {
  normal: { verdict: "Done" },
  cancelled: { verdict: "Stopped", resume: "Continue" },
  error: { verdict: "Failed" },
  max_rounds: {
    verdict: "Stopped at the limit of tool rounds (agent.maxToolRounds)",
    resume: "Continue",
  },
  interrupted: { verdict: "Interrupted: br0agent stopped during this run", resume: "Resume" },
};

/** Over a shorter time a rate says nothing. */
const MIN_TIMED_MS = 100;

function factsOf({ run, durationMs }: Ending, state: PageState): string[] {
  if (!run?.start) return [];
  const { input, cachedInput, output, cost } = run.usage;
  const about = (count: number): string => (run.isEstimated ? "~" : "") + formatCount(count);
  const facts = [
    !run.isCommand && !currentSession(state)?.isRemote && modelLabel(state, run.start.modelKey),
    durationMs !== undefined && formatDuration(durationMs),
    input > 0 && `${about(input)} in, ${about(output)} out`,
    cost !== undefined && formatCost(cost),
    cachedInput > 0 && `${Math.round((100 * cachedInput) / input)}% cached`,
    run.generatingMs >= MIN_TIMED_MS && `${about((1000 * output) / run.generatingMs)} tokens/s`,
    run.firstTokenMs !== undefined && `first token ${formatDuration(run.firstTokenMs)}`,
  ];
  return facts.filter((fact) => fact !== false);
}

function changesOf(
  { run, promptSeq }: Ending,
  { history }: PageState,
): { turn: number; fileCount: number } | undefined {
  const found = history?.turns.findLast((turn) =>
    run?.start ? turn.turn === run.start.turn : turn.promptSeq === promptSeq,
  );
  const fileCount = found ? found.files.length + found.uncertain.length : 0;
  return found && fileCount > 0 ? { turn: found.turn, fileCount } : undefined;
}

/** Asked for only when the footer is near the view, and only once. */
function countLines(key: string, turn: number, { page, counts }: RowContext): void {
  const { sessionId = "" } = page.state;
  if (counts.has(key)) return;
  counts.set(key, undefined);
  api.diff(sessionId, turn, { detail: "counts" }).then(
    ({ files }) => {
      if (sessionId === page.state.sessionId) counts.set(key, totalCounts(files));
      page.change();
    },
    () => {},
  );
}

export function endingRow(first: Ending, context: RowContext): Component<Ending> {
  const { page } = context;
  const { key, reason, promptSeq } = first;
  const ending = first.run ? ENDINGS[reason] : { verdict: "Stopped before it began" };
  let row = first;
  let turn = 0;
  const facts = el("span");
  const changed = el("span", { class: "changed" });
  const review = quietButton("diff", "Review", () => page.change({ panel: { scope: turn } }));
  const undo = quietButton("undo", "Undo", () => undoTurn(page, turn, promptSeq));
  const copy = iconButton("copy", "Copy answer", () => page.copy(row.answer));
  const resume = button(ending.resume ?? "", () => resumeRun(page));
  const words = el("p", { class: "meta" }, el("strong", {}, ending.verdict), facts);
  const element = el(
    "div",
    { class: `ending ${reason}` },
    words,
    el("div", { class: "actions" }, changed, review, undo, copy, resume),
  );

  const setFacts = whenChanged((shown: Ending, _models: unknown) =>
    setText(
      facts,
      factsOf(shown, page.state)
        .map((fact) => ` · ${fact}`)
        .join(""),
    ),
  );
  const setChanged = whenChanged(
    (fileCount: number, counts?: { added: number; removed: number }) => {
      changed.replaceChildren(plural(fileCount, "file"), " ", counts ? lineCounts(counts) : "");
      for (const part of [changed, review, undo]) part.hidden = fileCount === 0;
    },
  );

  function update(latest: Ending): void {
    const { state } = page;
    const changes = changesOf(latest, state);
    row = latest;
    turn = changes?.turn ?? 0;
    if (changes) countLines(key, turn, context);
    setFacts(row, state.models);
    setChanged(changes?.fileCount ?? 0, context.counts.get(key));
    undo.disabled = isBusy(state);
    copy.hidden = row.answer === "";
    resume.hidden = !ending.resume || Boolean(row.run?.isCommand) || !isInLastTurn(state, row);
  }
  return { element, update };
}
