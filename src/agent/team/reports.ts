// What a parent is told of its sub-agents. One that did not finish is never passed off as finished.
import type { Conversation } from "../../context/conversation.ts";
import { endsOf } from "../../context/excerpt.ts";
import { describeCall, resultsOf, type Group } from "../../context/groups.ts";
import type { AgentView, Member, Tally } from "../../protocol/agents.ts";
import { clip, listSome, oneLine } from "../../protocol/text.ts";
import { findTool } from "../../tools/registry.ts";

const MAX_TASK_LENGTH = 120;
const LAST_STEPS = 8;
const NAMED_CHANGES = 20;
const MAX_QUOTED_LENGTH = 200;

export const CARRY_ON = "[Your task list still has open tasks. Carry on with them.]";
const REPORTS_OPENING =
  "[Your sub-agents have ended. Their reports follow; they are not the user's words.";

const HEADLINES: Record<Member["state"], string> = {
  running: "is still running",
  finished: "finished",
  failed: "FAILED, so its work is partial",
  stopped: "was STOPPED, so its work is partial",
  interrupted: "was CUT OFF by a crash, so its work is partial; agent_message resumes it",
};

function partialWork(groups: readonly Group[]): string[] {
  const results = groups.flatMap(resultsOf);
  const changes = results.filter(({ ok, meant }) => ok && findTool(meant.name)?.effect === "write");
  const steps = results
    .slice(-LAST_STEPS)
    .map((one) => describeCall(one) + (one.ok ? "" : " (failed)"));
  return [
    changes.length > 0
      ? `Its changes: ${listSome([...new Set(changes.map(describeCall))], NAMED_CHANGES)}`
      : "",
    steps.length > 0 ? `Its last steps: ${steps.join("; ")}` : "",
  ];
}

const isOurPrompt = (group?: Group): boolean =>
  group?.kind === "prompt" && (group.text === CARRY_ON || group.text.startsWith(REPORTS_OPENING));

/**
 * Each reply with which it meant to end. There are several if a message came just then, and the last
 * may be a mere "Noted". One after which it only waited for its own children is left out.
 */
export function closingWords(groups: readonly Group[]): string[] {
  const isClosing = (group: Group, index: number): boolean =>
    group.kind === "reply" && group.calls.length === 0 && !isOurPrompt(groups[index + 1]);
  return groups.filter(isClosing).map(({ text }) => text.trim());
}

export function reportOn(member: Member, groups: readonly Group[], maxBytes: number): string {
  const { id, agentType, task, state, problem } = member;
  const report = state === "finished" ? closingWords(groups).join("\n\n") : "";
  const last = groups.findLast(({ kind, text }) => kind === "reply" && text.trim());
  const words = last ? `Its last words: ${last.text.trim()}` : "It wrote no report.";
  const body = report ? [report] : [problem, ...partialWork(groups), words].filter(Boolean);
  const heading = `[${agentType} ${id} ${HEADLINES[state]}. Task: ${clip(oneLine(task), MAX_TASK_LENGTH)}]`;
  const gap = (): string => `[… agent_status {"id":"${id}"} shows more …]`;
  return `${heading}\n${endsOf(body.join("\n"), maxBytes, gap)}`;
}

export function tallyOf(members: readonly Member[]): Tally {
  const count = (...states: Member["state"][]): number =>
    members.filter(({ state }) => states.includes(state)).length;
  return {
    finished: count("finished"),
    failed: count("failed", "interrupted"),
    stopped: count("stopped"),
  };
}

/** The user's own words are quoted, since ours are English and would pull the answer that way. */
export function callToAnswer({ groups }: Conversation, isChat: boolean): string {
  if (!isChat) return `${REPORTS_OPENING} Carry on with your task, or give your own report.]`;
  const asked = groups.findLast((group) => group.kind === "prompt" && !isOurPrompt(group));
  const quoted = clip(oneLine(asked?.text ?? ""), MAX_QUOTED_LENGTH);
  const language = quoted && `, in the language of their message "${quoted}"`;
  return `${REPORTS_OPENING} Answer the user from them${language}. Say plainly what failed or was stopped.]`;
}

export function describeTree(agents: readonly AgentView[]): string {
  const top = Math.min(...agents.map(({ depth }) => depth));
  const lines = agents.map(({ id, agentType, state, depth, task, step, problem }) => {
    const detail = [state, step ?? problem].filter(Boolean).join(": ");
    const line = `${id} ${agentType} [${oneLine(detail)}] ${clip(oneLine(task), MAX_TASK_LENGTH)}`;
    return "  ".repeat(depth - top) + line;
  });
  return lines.join("\n");
}
