// Reads one chat's tree of sub-agents: who is in it, what each is doing, and what each has to say.
import { inTreeOrder, type AgentView, type Member } from "../../protocol/agents.ts";
import { summarizeCall } from "../../protocol/call-summary.ts";
import { AppError } from "../../protocol/errors.ts";
import { clip } from "../../protocol/text.ts";
import { inView, isLive, needsProcess, viewOfMember } from "../../sessions/members.ts";
import type { Session } from "../../sessions/session.ts";
import type { Runner } from "../runner.ts";
import type { Services } from "../services.ts";
import { reportOn } from "./reports.ts";

export interface Host {
  services: Services;
  runnerOf(session: Session): Runner;
  isClosing(): boolean;
}

const MIN_REPORT_BYTES = 400;

export class Roster {
  constructor(
    readonly chat: Session,
    private readonly host: Host,
  ) {}

  get all(): Member[] {
    return inView(this.chat.state.agents, this.chat.state.rewinds);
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

  /** Undefined for one whose folder has gone. */
  async sessionOf(id: string): Promise<Session | undefined> {
    const { sessions } = this.host.services;
    if (id === this.chat.id) return this.chat;
    return sessions.has(id) ? sessions.open(id) : undefined;
  }

  views(members: readonly Member[]): Promise<AgentView[]> {
    return Promise.all(members.map((member) => this.viewOf(member)));
  }

  /** Together they keep to about `maxBytes`. */
  async reports(members: readonly Member[], maxBytes: number): Promise<string> {
    const share = Math.max(
      MIN_REPORT_BYTES,
      Math.floor(maxBytes / members.length) - MIN_REPORT_BYTES,
    );
    const reports = members.map(async (member) => {
      const session = await this.sessionOf(member.id);
      const all = session
        ? (await this.host.runnerOf(session).projections()).conversation.groups
        : [];
      const firstSeq = session?.state.charter?.inherits?.beforeSeq ?? 0;
      return reportOn(
        member,
        all.filter(({ id }) => id >= firstSeq),
        share,
      );
    });
    return (await Promise.all(reports)).join("\n\n");
  }

  private async viewOf(member: Member): Promise<AgentView> {
    const session = needsProcess(member) ? await this.sessionOf(member.id) : undefined;
    if (!session) return viewOfMember(member);
    const { conversation } = await this.host.runnerOf(session).projections();
    const [call] = conversation.openCalls;
    const hasHelpers = !session.state.run && this.childrenOf(member.id).some(isLive);
    const waiting = hasHelpers ? "Waiting for its sub-agents" : "Thinking";
    const step = call
      ? Object.values(summarizeCall(call.name, call.args)).join(" ").trim()
      : waiting;
    return { ...viewOfMember(member), usage: session.state.usage, step };
  }
}
