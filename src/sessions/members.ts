// A chat's sub-agents, as its log tells of them. The whole tree is kept in the chat's own log.
import { agentViewSchema, type AgentView, type Member } from "../protocol/agents.ts";
import type { Ask } from "../protocol/asks.ts";
import type { LogRecord } from "../protocol/records.ts";
import { parse } from "../protocol/schema.ts";
import { addUsage, NO_USAGE, type Usage } from "../protocol/usage.ts";
import { hiddenSeqTest, type Rewind } from "./cuts.ts";

export const NEVER_STARTED = "It did not start.";

export const isLive = ({ state }: Pick<Member, "state">): boolean => state === "running";

/** One that waits for the user needs no process. */
export const needsProcess = (member: Member): boolean => isLive(member) && !member.ask;

export const awaitsReport = (member: Member): boolean => !isLive(member) && !member.isReported;

function changed(member: Member, record: LogRecord<"agent">): Member {
  const { seq, at, state, problem, isReported = false } = record;
  const { turn = member.turn, usage = member.usage, sinceSeq = member.sinceSeq } = record;
  const kept = { ...member, turn, usage, sinceSeq, isReported, changeSeq: seq };
  if (state === undefined) return kept;
  const times =
    state === "running" ? { runSeq: seq, startedAt: at, endedAt: undefined } : { endedAt: at };
  return { ...kept, ...times, state, problem, ask: undefined };
}

export function withChange(members: readonly Member[], record: LogRecord<"agent">): Member[] {
  const { id, origin, seq, at: startedAt, turn = 0, sinceSeq = 0 } = record;
  if (!origin) return members.map((one) => (one.id === id ? changed(one, record) : one));
  const start = { state: "running", usage: NO_USAGE, isReported: false } as const;
  const seqs = { seq, runSeq: seq, changeSeq: seq, sinceSeq };
  return [...members, { id, ...origin, ...seqs, turn, startedAt, ...start }];
}

export function withAsk(members: readonly Member[], id: string, ask?: Ask): Member[] {
  return members.map((member) => (member.id === id ? { ...member, ask } : member));
}

/** Less those that a rewind has hidden. */
export function inView<Item extends { seq: number }>(
  items: readonly Item[],
  rewinds: readonly Rewind[],
): Item[] {
  const isHidden = hiddenSeqTest(rewinds);
  return items.filter(({ seq }) => !isHidden(seq));
}

/** A report that a rewind has taken from the model is owed again, unless the work went back too. */
export function membersOf({ agents, rewinds }: { agents: Member[]; rewinds: Rewind[] }): Member[] {
  const isHidden = hiddenSeqTest(rewinds);
  return inView(agents, rewinds).map((member) =>
    isHidden(member.changeSeq) ? { ...member, isReported: isHidden(member.runSeq) } : member,
  );
}

export function delegatedUsage(members: readonly Member[]): Usage {
  return members.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE);
}

export function viewOfMember(member: Member): AgentView {
  return parse(agentViewSchema, { ...member, state: member.ask ? "waiting" : member.state });
}
