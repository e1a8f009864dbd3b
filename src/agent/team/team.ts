// Runs one chat's sub-agents. Every run of one begins here, and after each run `settle` decides what
// follows: a wait, a report to its parent, or its end. The chat's lock is held while any is at work.
import { Mutex } from "../../platform/async.ts";
import type { AgentEnding, Member } from "../../protocol/agents.ts";
import { AppError, toAppError } from "../../protocol/errors.ts";
import { MODE } from "../../protocol/names.ts";
import type { Entry, StopReason } from "../../protocol/records.ts";
import { clip, oneLine } from "../../protocol/text.ts";
import { awaitsReport, delegatedUsage, isLive, needsProcess } from "../../sessions/members.ts";
import type { Session } from "../../sessions/session.ts";
import { hasWork, MAX_TITLE_LENGTH } from "../../sessions/state.ts";
import { isOpen } from "../../tools/tasks.ts";
import type { Answer } from "../answers.ts";
import type { Chat } from "../open-turns.ts";
import type { Runner } from "../runner.ts";
import type { Post } from "../services.ts";
import { Allowance } from "./allowance.ts";
import { appoint, type Application, type Appointment } from "./charter.ts";
import { callToAnswer, tallyOf } from "./reports.ts";
import { Roster, type Host } from "./roster.ts";
import { STOP_POLL_MS, takeStopRequest } from "./stop-requests.ts";

export interface Places {
  /** One that `isOwed` carries on with work that was admitted earlier, and is never refused. */
  take(id: string, isOwed?: boolean): void;
  free(id: string): void;
}

const MAX_STORED_TASK_LENGTH = 300;
const CARRY_ON = "[Your task list still has open tasks. Carry on with them.]";
const ENDINGS: Record<StopReason, AgentEnding> = {
  normal: "finished",
  max_rounds: "failed",
  error: "failed",
  cancelled: "stopped",
  interrupted: "interrupted",
};

async function whileListed<Result>(
  list: string[],
  id: string,
  work: () => Promise<Result>,
): Promise<Result> {
  list.push(id);
  try {
    return await work();
  } finally {
    list.splice(list.indexOf(id), 1);
  }
}

export class Team {
  readonly roster: Roster;
  /** False for a chat that the command line has made only to hold a sub-agent. */
  doesChatAnswer = true;
  private readonly posts = new Map<string, Post>();
  /** One entry for each thing that is being done to an agent just now. It does not end meanwhile. */
  private readonly held: string[] = [];
  private readonly stopping: string[] = [];
  private readonly stops = new Set<Promise<unknown>>();
  /** Those that get a run of their own for their children's reports. */
  private readonly owedAnswer = new Set<string>();
  private readonly decisions = new Mutex();
  private duty: { releaseLock: () => void; timer: NodeJS.Timeout } | undefined;

  constructor(
    private readonly chat: Session,
    private readonly host: Host,
    private readonly places: Places,
  ) {
    this.roster = new Roster(chat, host);
  }

  /** Without a turn, it opens one of its own. */
  async spawn(application: Application, turn?: number): Promise<Member> {
    const appointment = appoint(application, this.host.services.settings);
    const { parentId, agentType, depth } = appointment.charter;
    const id = this.host.services.sessions.newId();
    const origin = {
      parentId,
      agentType,
      depth,
      task: clip(application.task, MAX_STORED_TASK_LENGTH),
    };
    await this.holding(id, async () => {
      this.places.take(id);
      this.record({ id, origin, state: "running", turn: turn ?? this.chat.state.turnCount + 1 });
      const session = await this.createSession(id, appointment, application);
      await this.setToWork(session, (runner) => runner.begin(appointment.text));
    });
    return this.roster.require(id);
  }

  /** Does what starts a run of a sub-agent, or carries one on. One that had ended is at work again. */
  engage<Result>(
    id: string,
    action: (runner: Runner) => Promise<Result>,
    turn?: number,
  ): Promise<Result> {
    return this.holding(id, async () => {
      const session = await this.host.services.sessions.open(id);
      const chat = await this.chatParts();
      const before = this.roster.require(id);
      if (isLive(before)) return this.setToWork(session, action);
      this.places.take(id);
      this.record({ id, state: "running", turn: turn ?? this.turnToResume(before, chat) });
      return this.setToWork(session, action).catch((error: unknown) => {
        const { state, problem, isReported } = before;
        if (!hasWork(session.state)) this.record({ id, state, problem, isReported });
        throw error;
      });
    });
  }

  answer(id: string, given: Answer): Promise<void> {
    return this.engage(id, async (runner) => {
      await runner.answer(given);
      const { askId, answer } = given;
      const isShown = this.roster.find(id)?.ask?.askId === askId;
      if (isShown) this.chat.append({ type: "answer", askId, answer, agentId: id });
    });
  }

  /** Stops one agent, or the chat, and all below it. No run follows from any of them. */
  stop(id: string): Promise<boolean> {
    const halt = async (): Promise<boolean> => {
      const hadWork = this.isAtWork(id);
      const session = await this.roster.sessionOf(id);
      const runner = session && this.host.runnerOf(session);
      const [wasRunning] = await Promise.all([runner?.cancel(), this.stopChildren(id)]);
      await runner?.idle();
      // Its last step may have been to start another.
      await this.stopChildren(id);
      return hadWork || Boolean(wasRunning);
    };
    const stopped = whileListed(this.stopping, id, () => this.holding(id, halt));
    this.stops.add(stopped);
    return stopped.finally(() => this.stops.delete(stopped));
  }

  /** A message that is sent during a stop waits for this, so that it is not stopped too. */
  async whenStopped(): Promise<void> {
    while (this.stops.size > 0) await Promise.allSettled(this.stops);
  }

  /** A runner calls this after each run, with its session's lock still held. */
  afterRun({ id, state }: Session): Promise<void> {
    const reason = hasWork(state) ? undefined : state.lastRun?.reason;
    const hasGivenUp = reason === "cancelled" || (state.charter && reason && reason !== "normal");
    if (!hasGivenUp || this.host.isClosing()) return this.holding(id, async () => {});
    return whileListed(this.stopping, id, () => this.holding(id, () => this.stopChildren(id)));
  }

  /** What ended with no answer to follow, as after Stop or a crash, is told at the next turn's start. */
  async takeUntold(id: string, maxBytes: number): Promise<string | undefined> {
    const untold = this.roster.childrenOf(id).filter(awaitsReport);
    if (untold.length === 0 || this.owedAnswer.has(id)) return undefined;
    return this.handOver(untold, maxBytes);
  }

  async handOver(members: readonly Member[], maxBytes: number): Promise<string> {
    const text = await this.roster.reports(members, maxBytes);
    for (const { id } of members.filter(awaitsReport)) this.record({ id, isReported: true });
    return text;
  }

  private record(change: Omit<Entry<"agent">, "type">): void {
    this.chat.append({ type: "agent", ...change });
  }

  private async chatParts(): Promise<Chat> {
    const { timeline } = await this.host.runnerOf(this.chat).projections();
    return { session: this.chat, timeline };
  }

  /** After a crash, one that has ended may have another below it that waits for the user. */
  private isAtWork(id: string): boolean {
    return [this.roster.find(id), ...this.roster.below(id)].some((one) => one && isLive(one));
  }

  private async stopChildren(id: string): Promise<void> {
    const children = this.roster.childrenOf(id).filter((child) => this.isAtWork(child.id));
    await Promise.all(children.map((child) => this.stop(child.id)));
  }

  private holding<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    return this.chat.write(() =>
      whileListed(this.held, id, work)
        .finally(() => this.settle(id))
        .finally(() => this.reviewDuty()),
    );
  }

  private reviewDuty(): void {
    const isNeeded = this.chat.state.agents.some(needsProcess);
    if (isNeeded) {
      this.duty ??= {
        releaseLock: this.chat.keepLock(),
        timer: setInterval(() => this.takeStopRequests(), STOP_POLL_MS).unref(),
      };
    } else if (this.duty) {
      clearInterval(this.duty.timer);
      this.duty.releaseLock();
      this.duty = undefined;
    }
  }

  private takeStopRequests(): void {
    for (const { id } of this.roster.all.filter(isLive)) {
      if (takeStopRequest(this.host.services.sessions.folder, id)) this.stopUnasked(id);
    }
  }

  private stopUnasked(id: string): void {
    this.stop(id).catch((error: unknown) => {
      const { code, message } = toAppError(error);
      this.chat.feed.send({ type: "error", code, message });
    });
  }

  private turnToResume({ turn }: Member, chat: Chat): number {
    const { run, turnCount } = this.chat.state;
    return run?.turn ?? (this.host.services.turns.canGoOn(chat, turn) ? turn : turnCount + 1);
  }

  private async createSession(
    id: string,
    { charter, modelKey }: Appointment,
    { parent, task }: Application,
  ): Promise<Session> {
    const { folders, primary, needsConfirmation, thinking } = parent;
    const { mode, inherits } = charter;
    const header = { folders, primary, mode, modelKey, needsConfirmation, charter };
    const title = clip(oneLine(task), MAX_TITLE_LENGTH);
    const level = modelKey === parent.modelKey ? thinking : undefined;
    const settings = { type: "settings", title, titleSource: "user", thinking: level } as const;
    // What it inherits keeps its numbers, so its own begin after those.
    const first = { ...settings, seq: inherits?.beforeSeq ?? 1, at: Date.now() };
    return this.host.services.sessions.create(header, { id, records: [first] });
  }

  private async setToWork<Result>(
    session: Session,
    action: (runner: Runner) => Promise<Result>,
  ): Promise<Result> {
    const { id, charter } = session.state;
    if (!charter) {
      throw new AppError("session_unreadable", `The log of sub-agent ${id} is damaged.`);
    }
    const chat = await this.chatParts();
    const { turn, ask } = this.roster.require(id);
    const mode = this.chat.state.mode === MODE.work ? charter.mode : MODE.plan;
    const post = this.posts.get(id) ?? {
      chat,
      turn,
      mode,
      allowance: new Allowance(charter.limits, session),
    };
    const runner = this.host.runnerOf(session);
    this.places.take(id, true);
    this.posts.set(id, post);
    runner.post = post;
    post.allowance.startClock(() => this.stopUnasked(id));
    // So that a turn which is opened for it has a manifest, even if no run comes of it.
    const share = await this.host.services.turns.join(chat, turn, ask !== undefined);
    return action(runner).finally(() => share.leave());
  }

  private settle(id: string): Promise<void> {
    return this.decisions.run(async () => {
      for (let next: string | undefined = id; next !== undefined;) next = await this.decide(next);
    });
  }

  /** Gives the agent's parent, if nothing is left to do here. */
  private async decide(id: string): Promise<string | undefined> {
    const member = this.roster.find(id);
    const session = await this.roster.sessionOf(id);
    if (member && session) this.showAsk(member, session);
    const isBusy = (): boolean =>
      this.held.includes(id) || (session !== undefined && hasWork(session.state));
    if (isBusy() || this.roster.below(id).some(isLive)) return undefined;
    const isStopped = this.stopping.includes(id) || this.host.isClosing();
    const isOwed = this.owedAnswer.delete(id) && (member !== undefined || this.doesChatAnswer);
    if (session && !isStopped && (await this.carryOn(session, isOwed))) return undefined;
    if (isBusy()) return undefined;
    this.host.services.reservations.release(id);
    const latest = this.roster.find(id);
    if (latest && isLive(latest)) return this.end(latest, session, isStopped);
    this.retire(id);
    return latest?.parentId;
  }

  private showAsk(member: Member, { state }: Session): void {
    const ask = state.run?.ask;
    if (!ask) return;
    this.posts.get(member.id)?.allowance.stopClock();
    if (!isLive(member) || member.ask?.askId === ask.askId) return;
    this.chat.append({ type: "ask", ...ask, agentId: member.id, agentType: member.agentType });
  }

  /** Gives whether it has begun another run: on its children's reports, or on its open tasks. */
  private async carryOn(session: Session, isOwed: boolean): Promise<boolean> {
    const { id, charter, tasks, lastRun } = session.state;
    const ended = isOwed ? this.roster.childrenOf(id).filter(awaitsReport) : [];
    if (ended.length > 0) return this.answerReports(session, ended);
    const allowance = this.posts.get(id)?.allowance;
    if (!allowance || lastRun?.reason !== "normal" || !tasks.some(isOpen)) return false;
    if (allowance.autoTurnsUsed++ >= (charter?.autoTurns ?? 0)) return false;
    await this.host.runnerOf(session).begin(CARRY_ON);
    return true;
  }

  private async answerReports(session: Session, ended: Member[]): Promise<boolean> {
    const runner = this.host.runnerOf(session);
    const { conversation } = await runner.projections();
    const context = await this.handOver(ended, runner.reportBytes());
    const member = this.roster.find(session.id);
    const text = callToAnswer(conversation, !member);
    const begin = (): Promise<void> => runner.begin(text, { context, results: tallyOf(ended) });
    if (member && !isLive(member)) {
      this.record({ id: member.id, state: "running", turn: ended.at(-1)?.turn });
    }
    await (member ? this.setToWork(session, begin) : begin());
    return true;
  }

  private async end(
    member: Member,
    session: Session | undefined,
    isStopped: boolean,
  ): Promise<string> {
    const { id, parentId } = member;
    const { reason = "error", problem = "It did not start." } = session?.state.lastRun ?? {};
    const failure = this.posts.get(id)?.allowance.timeFailure?.message;
    const wasCutShort =
      isStopped && reason === "normal" && this.roster.childrenOf(id).some(awaitsReport);
    const state = failure ? "failed" : wasCutShort ? "stopped" : ENDINGS[reason];
    const why = reason === "max_rounds" ? "It reached agent.maxToolRounds." : problem;
    this.retire(id);
    this.owedAnswer.add(parentId);
    this.record({
      id,
      state,
      problem: state === "failed" ? (failure ?? why) : undefined,
      usage: session?.state.usage,
    });
    const { usage, agents } = this.chat.state;
    this.chat.append({ type: "session_usage", ...usage, delegated: delegatedUsage(agents) });
    if (session && !this.host.isClosing()) await this.host.runnerOf(session).jobs.endAll();
    return parentId;
  }

  private retire(id: string): void {
    this.posts.get(id)?.allowance.stopClock();
    this.posts.delete(id);
    this.places.free(id);
  }
}
