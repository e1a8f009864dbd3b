// A chat's sub-agents, as its log tells of them. The whole tree is kept in the chat's own log.
import type { AgentView, Member } from "../protocol/agents.ts";
import type { Ask } from "../protocol/asks.ts";
import type { LogRecord } from "../protocol/records.ts";
import { addUsage, NO_USAGE, type Usage } from "../protocol/usage.ts";
import { inForce, type Rewind } from "./cuts.ts";

export const isLive = ({ state }: Pick<Member, "state">): boolean => state === "running";

/** One that waits for the user needs no process. */
export const needsProcess = (member: Member): boolean => isLive(member) && !member.ask;

export const awaitsReport = (member: Member): boolean => !isLive(member) && !member.isReported;

function changed(member: Member, record: LogRecord<"agent">): Member {
  const { at, state, turn = member.turn, usage = member.usage, problem } = record;
  const kept = { ...member, turn, usage, isReported: record.isReported ?? member.isReported };
  if (state === undefined) return kept;
  const times = state === "running" ? { startedAt: at, endedAt: undefined } : { endedAt: at };
  return {
    ...kept,
    ...times,
    state,
    problem,
    ask: undefined,
    isReported: record.isReported ?? false,
  };
}

export function withChange(members: readonly Member[], record: LogRecord<"agent">): Member[] {
  const { id, origin, seq, at: startedAt, turn = 0 } = record;
  if (!origin) {
    return members.map((member) => (member.id === id ? changed(member, record) : member));
  }
  const start = { state: "running", usage: NO_USAGE, isReported: false } as const;
  return [...members, { id, ...origin, seq, turn, startedAt, ...start }];
}

export function withAsk(members: readonly Member[], id: string, ask?: Ask): Member[] {
  return members.map((member) => (member.id === id ? { ...member, ask } : member));
}

/** Less those from before a rewind. */
export function inView<Item extends { seq: number }>(
  items: readonly Item[],
  rewinds: readonly Rewind[],
): Item[] {
  const cuts = inForce(rewinds);
  return items.filter(({ seq }) => !cuts.some((cut) => seq >= cut.startSeq && seq < cut.seq));
}

export function delegatedUsage(members: readonly Member[]): Usage {
  return members.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE);
}

export function viewOfMember({ seq: _seq, isReported: _isReported, ...member }: Member): AgentView {
  return { ...member, state: member.ask ? "waiting" : member.state };
}
