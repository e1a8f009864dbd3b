// Decides what follows for a session of the team once it has nothing to do: a wait for the user or
// for its children, a run on their reports, or its end. Asking again does no harm.
import { Mutex } from "../../platform/async.ts";
import type { AgentEnding, Member } from "../../protocol/agents.ts";
import type { StopReason } from "../../protocol/records.ts";
import { awaitsReport, delegatedUsage, isLive, NEVER_STARTED } from "../../sessions/members.ts";
import type { Session } from "../../sessions/session.ts";
import { hasWork } from "../../sessions/state.ts";
import { isOpen } from "../../tools/tasks.ts";
import { callToAnswer, CARRY_ON, tallyOf } from "./reports.ts";
import type { Host, Roster } from "./roster.ts";
import type { Staff } from "./staff.ts";

/** The ids that something is being done to just now. One id may be in it more than once. */
export class Marks {
  private readonly ids: string[] = [];

  has(id: string): boolean {
    return this.ids.includes(id);
  }

  async during<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    this.ids.push(id);
    try {
      return await work();
    } finally {
      this.ids.splice(this.ids.indexOf(id), 1);
    }
  }
}

const ENDINGS: Record<StopReason, AgentEnding> = {
  normal: "finished",
  max_rounds: "failed",
  error: "failed",
  cancelled: "stopped",
  interrupted: "interrupted",
};

export class Sequel {
  /** False for a chat that the command line uses only to hold a sub-agent. */
  doesChatAnswer = true;
  /** Nothing is decided for these. */
  readonly held = new Marks();
  /** No run follows for these. */
  readonly stopping = new Marks();
  /** Those that get a run of their own for their children's reports. */
  readonly owedAnswer = new Set<string>();
  private readonly decisions = new Mutex();

  constructor(
    private readonly roster: Roster,
    private readonly staff: Staff,
    private readonly host: Host,
  ) {}

  /** For one session, and for each above it that this leaves with nothing to wait for. */
  settle(id: string): Promise<void> {
    return this.decisions.run(async () => {
      for (let next: string | undefined = id; next !== undefined;) next = await this.decide(next);
    });
  }

  /** For a run that has waited for the user: its children may have ended under an earlier process. */
  recallOwedAnswer(id: string): void {
    if (this.roster.childrenOf(id).some(awaitsReport)) this.owedAnswer.add(id);
  }

  /** Gives the parent, if nothing is left to do here. */
  private async decide(id: string): Promise<string | undefined> {
    const { roster } = this;
    const session = await roster.sessionOf(id);
    if (session) this.showAsk(session);
    const isBusy = (): boolean =>
      this.held.has(id) || (session !== undefined && hasWork(session.state));
    if (isBusy() || roster.below(id).some(isLive)) return undefined;
    const isStopped = this.stopping.has(id) || this.host.isClosing();
    const isOwed = this.owedAnswer.delete(id) && (id !== roster.chat.id || this.doesChatAnswer);
    const goesOn = session && !isStopped && (await this.carryOn(session, isOwed));
    if (goesOn || isBusy()) return undefined;
    const member = roster.find(id);
    if (member && isLive(member)) await this.end(member, session, isStopped);
    else this.staff.retire(id);
    return member?.parentId;
  }

  private showAsk({ id, state }: Session): void {
    const [ask, member] = [state.run?.ask, this.roster.find(id)];
    if (!ask || !member || !isLive(member) || member.ask?.askId === ask.askId) return;
    this.roster.chat.append({ type: "ask", ...ask, agentId: id, agentType: member.agentType });
  }

  /** Gives whether it has begun another run: on its children's reports, or on its open tasks. */
  private async carryOn(session: Session, isOwed: boolean): Promise<boolean> {
    const { id, charter, tasks, lastRun } = session.state;
    const ended = isOwed ? this.roster.childrenOf(id).filter(awaitsReport) : [];
    if (ended.length > 0) return this.answerReports(session, ended).then(() => true);
    const allowance = this.staff.allowanceOf(id);
    if (!allowance || lastRun?.reason !== "normal" || !tasks.some(isOpen)) return false;
    if (allowance.autoTurnsUsed++ >= (charter?.autoTurns ?? 0)) return false;
    await this.host.runnerOf(session).begin(CARRY_ON);
    return true;
  }

  private async answerReports(session: Session, ended: Member[]): Promise<void> {
    const runner = this.host.runnerOf(session);
    const { conversation } = await runner.projections();
    const context = await this.roster.handOver(ended, runner.reportBytes());
    const member = this.roster.find(session.id);
    const text = callToAnswer(conversation, !member);
    const begin = (): Promise<void> => runner.begin(text, { context, results: tallyOf(ended) });
    if (!member) return begin();
    if (!isLive(member)) this.roster.revive(member, session, ended.at(-1)?.turn ?? member.turn);
    return this.staff.setToWork(session, begin);
  }

  private endingOf(
    id: string,
    session: Session | undefined,
    isStopped: boolean,
  ): { state: AgentEnding; problem?: string } {
    const failure = this.staff.allowanceOf(id)?.timeFailure;
    if (failure) return { state: "failed", problem: failure.message };
    const { reason = "error", problem = NEVER_STARTED, isCutOff } = session?.state.lastRun ?? {};
    // A lead that was waiting for its children has had no run to be cancelled.
    const wasCutShort = isStopped && this.roster.childrenOf(id).some(awaitsReport);
    if (reason === "normal" && wasCutShort) return { state: "stopped" };
    if (reason === "normal" && isCutOff) {
      return { state: "failed", problem: "Its last reply was cut off at the output limit." };
    }
    if (reason === "max_rounds") {
      return { state: "failed", problem: "It reached agent.maxToolRounds." };
    }
    return { state: ENDINGS[reason], problem: reason === "error" ? problem : undefined };
  }

  private async end(
    { id, parentId }: Member,
    session: Session | undefined,
    isStopped: boolean,
  ): Promise<void> {
    const { roster, host } = this;
    roster.record({ id, ...this.endingOf(id, session, isStopped), usage: session?.state.usage });
    this.staff.retire(id);
    this.owedAnswer.add(parentId);
    const { usage, agents } = roster.chat.state;
    roster.chat.append({ type: "session_usage", ...usage, delegated: delegatedUsage(agents) });
    if (session && !host.isClosing()) await host.runnerOf(session).jobs.endAll();
  }
}
