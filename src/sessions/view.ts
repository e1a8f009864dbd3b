// A session's state as clients read it.
import type { SessionView } from "../protocol/api.ts";
import { isLive } from "./members.ts";
import { hasWork, type SessionState } from "./state.ts";

export function viewOf(state: SessionState, hasWriter: () => boolean): SessionView {
  const { id, title, folders, primary, mode, modelKey, lastSeq, createdAt, updatedAt } = state;
  const pendingAsk = state.run?.ask ?? state.agents.find(({ ask }) => ask)?.ask;
  const { chatId, parentId, agentType, isRemote } = state.charter ?? {};
  function whenBusy(): SessionView["state"] {
    if (pendingAsk) return "waiting";
    return hasWriter() ? "running" : "interrupted";
  }
  const whenQuiet = state.lastRun?.reason === "interrupted" ? "interrupted" : "idle";
  const facts = { id, title, folders, primary, mode, modelKey, lastSeq, createdAt, updatedAt };
  const { pinned, needsConfirmation, forkedFrom, learnedWindow, thinking } = state;
  return {
    ...facts,
    lastReason: state.lastRun?.reason,
    pinned,
    needsConfirmation,
    forkedFrom,
    agentCount: state.agents.length,
    artifactCount: state.artifacts.filter(({ content }) => content).length || undefined,
    chatId,
    parentId,
    agentType,
    isRemote,
    learnedWindow,
    thinking,
    approvalLevel: state.approvalLevel ?? "none",
    pendingAsk,
    state: hasWork(state) || state.agents.some(isLive) ? whenBusy() : whenQuiet,
  };
}
