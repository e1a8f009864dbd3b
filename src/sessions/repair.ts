// The records that close what a crash left open, and that report damage to the log.
import type { Entry } from "../protocol/records.ts";
import { plural } from "../protocol/text.ts";
import { needsProcess, NEVER_STARTED } from "./members.ts";
import { hasWork, type SessionState } from "./state.ts";

type HasLog = (sessionId: string) => boolean;

const UNKNOWN_OUTCOME =
  "Interrupted: br0agent stopped before this call's result was stored. " +
  "It may have run in full, in part or not at all, so check before you repeat it.";

/** Gives each open call a result, so that the run can be closed. */
export function closeOpenCalls({ run }: SessionState, output = UNKNOWN_OUTCOME): Entry[] {
  if (!run) return [];
  return run.unanswered.map(({ id, name }) => {
    return { type: "tool_result", round: run.round, id, name, ok: false, output };
  });
}

function closeRun(state: SessionState): Entry[] {
  if (!hasWork(state) || state.run?.ask) return [];
  const { run, queue } = state;
  if (!run) {
    return queue.slice(0, 1).flatMap((plan) => [
      { type: "run_start", ...plan, turn: state.turnCount + 1 },
      { type: "done", promptSeq: plan.promptSeq, reason: "interrupted" },
    ]);
  }
  const wasStreaming = run.unanswered.length === 0;
  return [
    ...(wasStreaming ? [{ type: "stream_reset", round: run.round } as const] : []),
    ...closeOpenCalls(state),
    { type: "done", promptSeq: run.promptSeq, reason: "interrupted" },
  ];
}

/** A sub-agent is recorded in its chat before its own log is made. */
function closeAgents({ agents }: SessionState, hasLog: HasLog): Entry[] {
  return agents
    .filter(needsProcess)
    .map(({ id }) =>
      hasLog(id)
        ? { type: "agent", id, state: "interrupted" }
        : { type: "agent", id, state: "failed", problem: NEVER_STARTED },
    );
}

function reportDamage({ damagedLines, reportedDamagedLines }: SessionState): Entry[] {
  if (damagedLines <= reportedDamagedLines) return [];
  const lines = plural(damagedLines - reportedDamagedLines, "damaged line");
  const text = `Skipped ${lines} in this session's log. Every whole record was kept.`;
  return [{ type: "notice", code: "log_damaged", text, damagedLines }];
}

/** For a session that no process is running. Empty when all is well. */
export function repairsFor(state: SessionState, hasLog: HasLog): Entry[] {
  return [...reportDamage(state), ...closeAgents(state, hasLog), ...closeRun(state)];
}
