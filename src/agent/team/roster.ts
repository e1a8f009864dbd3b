// Keeps one chat's tree of sub-agents: who is in it, what each is doing, and what each has to say.
import type { Group } from "../../context/groups.ts";
import { inTreeOrder, type AgentView, type Member } from "../../protocol/agents.ts";
import { summarizeCall } from "../../protocol/call-summary.ts";
import { AppError } from "../../protocol/errors.ts";
import type { Entry } from "../../protocol/records.ts";
import { clip } from "../../protocol/text.ts";
import {
  awaitsReport,
  isLive,
  membersOf,
  needsProcess,
  viewOfMember,
} from "../../sessions/members.ts";
import type { Session } from "../../sessions/session.ts";
import type { Chat } from "../open-turns.ts";
import type { Runner } from "../runner.ts";
import type { Services } from "../services.ts";
import { reportOn } from "./reports.ts";

export interface Host {
  services: Services;
  runnerOf(session: Session): Runner;
  isClosing(): boolean;
}

const MIN_REPORT_BYTES = 400;
const MAX_STEP_LENGTH = 200;

/** A remote agent may have no steps, and tell of its progress in words. */
function progressOf({ feed }: Session): string {
  const draft = feed.catchUp().find((event) => event.type === "reason");
  const lastLine = draft?.text.trimEnd().split("\n").at(-1);
  return clip(lastLine || "Working", MAX_STEP_LENGTH);
}

export class Roster {
  constructor(
    readonly chat: Session,
    private readonly host: Host,
  ) {}

  get all(): Member[] {
    return membersOf(this.chat.state);
  }

  find(id: string): Member | undefined {
    return this.all.find((member) => member.id === id);
  }

  require(id: string): Member {
    const member = this.find(id);
    if (member) return member;
    throw new AppError("not_found", `This chat has no sub-agent "${clip(id, 80)}".`);
  }

  childrenOf(id: string): Member[] {
    return this.all.filter(({ parentId }) => parentId === id);
  }

  below(id: string): Member[] {
    return inTreeOrder(this.all, id);
  }

  /** After a crash, one that has ended may have another below it that waits for the user. */
  isAtWork(id: string): boolean {
    return [this.find(id), ...this.below(id)].some((one) => one && isLive(one));
  }

  record(change: Omit<Entry<"agent">, "type">): void {
    this.chat.append({ type: "agent", ...change });
  }

  /** What it said before stays in its next report, unless its parent has had that. */
  revive({ id, isReported }: Member, { state }: Session, turn: number): void {
    this.record({
      id,
      state: "running",
      turn,
      sinceSeq: isReported ? state.lastSeq + 1 : undefined,
    });
  }

  async chatParts(): Promise<Chat> {
    const { timeline } = await this.host.runnerOf(this.chat).projections();
    return { session: this.chat, timeline };
  }

  /** Undefined for one whose folder has gone. */
  async sessionOf(id: string): Promise<Session | undefined> {
    const { sessions } = this.host.services;
    if (id === this.chat.id) return this.chat;
    return sessions.has(id) ? sessions.open(id) : undefined;
  }

  views(members: readonly Member[]): Promise<AgentView[]> {
    return Promise.all(members.map((member) => this.viewOf(member)));
  }

  /** What its report is made from. */
  async groupsOf({ id, sinceSeq }: Member): Promise<Group[]> {
    const session = await this.sessionOf(id);
    if (!session) return [];
    const { conversation } = await this.host.runnerOf(session).projections();
    return conversation.groups.filter((group) => group.id >= sinceSeq);
  }

  /** Together they keep to about `maxBytes`. A lead that never heard from its own brings theirs. */
  async reports(members: readonly Member[], maxBytes: number): Promise<string> {
    const all = members.flatMap((one) => [
      one,
      ...(isLive(one) ? [] : this.below(one.id).filter(awaitsReport)),
    ]);
    const share = Math.max(MIN_REPORT_BYTES, Math.floor(maxBytes / all.length) - MIN_REPORT_BYTES);
    const reports = all.map(async (member) => reportOn(member, await this.groupsOf(member), share));
    return (await Promise.all(reports)).join("\n\n");
  }

  /** Like `reports`, for their parent, which is then owed them no more. */
  async handOver(members: readonly Member[], maxBytes: number): Promise<string> {
    const text = await this.reports(members, maxBytes);
    for (const { id, changeSeq } of members.filter(awaitsReport)) {
      // A crash leaves its tokens uncounted.
      const usage = (await this.sessionOf(id))?.state.usage;
      if (this.find(id)?.changeSeq === changeSeq) this.record({ id, isReported: true, usage });
    }
    return text;
  }

  private async viewOf(member: Member): Promise<AgentView> {
    const isOpen = isLive(member) || member.state === "interrupted";
    const session = isOpen ? await this.sessionOf(member.id) : undefined;
    const view = { ...viewOfMember(member), usage: session?.state.usage ?? member.usage };
    if (!session || !needsProcess(member)) return view;
    const { conversation } = await this.host.runnerOf(session).projections();
    const [call] = conversation.openCalls;
    const hasHelpers = !session.state.run && this.childrenOf(member.id).some(isLive);
    const alone = session.state.charter?.isRemote ? progressOf(session) : "Thinking";
    const waiting = hasHelpers ? "Waiting for its sub-agents" : alone;
    const step = call
      ? Object.values(summarizeCall(call.name, call.args)).join(" ").trim()
      : waiting;
    return { ...view, step };
  }
}
