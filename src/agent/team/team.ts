// What can be done to one chat's sub-agents. Each operation holds the chat's lock, and ends by asking
// the sequel what follows.
import type { Member } from "../../protocol/agents.ts";
import { APPROVAL, type Ask } from "../../protocol/asks.ts";
import { clip, oneLine } from "../../protocol/text.ts";
import { awaitsReport, isLive, needsProcess } from "../../sessions/members.ts";
import type { Session } from "../../sessions/session.ts";
import { hasWork, MAX_TITLE_LENGTH } from "../../sessions/state.ts";
import { storeAnswer, type Answer } from "../answers.ts";
import type { Chat } from "../open-turns.ts";
import type { Runner } from "../runner.ts";
import type { SessionContext } from "../services.ts";
import { appoint, type Application, type Appointment } from "./charter.ts";
import { Roster, type Host } from "./roster.ts";
import { Sequel } from "./sequel.ts";
import { Staff, type Places } from "./staff.ts";
import { takeStopRequest } from "./stop-requests.ts";

const MAX_STORED_TASK_LENGTH = 300;

export class Team {
  readonly roster: Roster;
  readonly sequel: Sequel;
  private readonly staff: Staff;
  private readonly stops = new Set<Promise<unknown>>();
  /** By sub-agent: where the answer goes, for a run that has stayed to hear it. */
  private readonly listeners = new Map<string, (given: Answer) => Promise<void>>();

  constructor(
    private readonly chat: Session,
    private readonly host: Host,
    places: Places,
  ) {
    // What fails in either, as on a full disk, is tried again in the next round.
    const watch = {
      onTimeUp: (id: string) => void this.stop(id).catch(() => {}),
      onRound: () => void this.lookRound().catch(() => {}),
    };
    this.roster = new Roster(chat, host);
    this.staff = new Staff(this.roster, host, places, watch);
    this.sequel = new Sequel(this.roster, this.staff, host);
  }

  /** Without a turn, it opens one of its own. */
  async spawn(application: Application, turn?: number): Promise<Member> {
    const appointment = appoint(application, this.host.services.settings);
    const { parentId, agentType, depth, inherits } = appointment.charter;
    const id = this.host.services.sessions.newId();
    const task = clip(application.task, MAX_STORED_TASK_LENGTH);
    const start = {
      id,
      origin: { parentId, agentType, depth, task },
      sinceSeq: inherits?.beforeSeq,
    };
    await this.holding(id, async () => {
      this.staff.places.take(id);
      this.roster.record({
        ...start,
        state: "running",
        turn: turn ?? this.chat.state.turnCount + 1,
      });
      const session = this.createSession(id, appointment, application);
      await this.staff.setToWork(session, (runner) => runner.begin(appointment.text));
    });
    return this.roster.require(id);
  }

  /** Does what starts a run of a sub-agent, or carries one on. One that had ended is at work again. */
  engage<Result>(
    id: string,
    action: (runner: Runner) => Promise<Result>,
    turn?: number,
  ): Promise<Result> {
    const { roster, staff } = this;
    return this.holding(id, async () => {
      const session = await this.host.services.sessions.open(id);
      const chat = await roster.chatParts();
      const before = roster.require(id);
      if (isLive(before)) return staff.setToWork(session, action);
      staff.places.take(id);
      roster.revive(before, session, turn ?? this.turnToResume(before, chat));
      return staff.setToWork(session, action).catch((error: unknown) => {
        const { state, problem, isReported, sinceSeq } = before;
        if (!hasWork(session.state)) roster.record({ id, state, problem, isReported, sinceSeq });
        throw error;
      });
    });
  }

  answer(id: string, given: Answer): Promise<void> {
    return this.engage(id, async (runner) => {
      await (this.listeners.get(id)?.(given) ?? runner.answer(given));
      this.takeDown(id, given);
    });
  }

  /**
   * For a run that cannot be put down and taken up again, since another program is in the middle of
   * it. Gives whether the user allowed it before the signal took the question back.
   */
  async askAndStay(context: SessionContext, ask: Ask, signal: AbortSignal): Promise<boolean> {
    const { session } = context;
    const { id } = session;
    const denial = { askId: ask.askId, answer: APPROVAL.deny };
    if (signal.aborted) return false;
    let withdraw = (): void => {};
    let outcome: Answer = denial;
    const answered = new Promise<Answer>((resolve) => {
      withdraw = () => resolve(denial);
      this.listeners.set(id, (given) => storeAnswer(context, given).then(() => resolve(given)));
    });
    signal.addEventListener("abort", withdraw);
    try {
      await this.holding(id, async () => session.append({ type: "ask", ...ask }));
      outcome = await answered;
      return outcome.answer === APPROVAL.allow;
    } finally {
      signal.removeEventListener("abort", withdraw);
      this.listeners.delete(id);
      await this.holding(id, async () => {
        if (session.state.run?.ask) session.append({ type: "answer", ...denial });
        this.takeDown(id, outcome);
      });
    }
  }

  /** Stops one agent, or the chat, and all below it. No run follows from any of them. */
  stop(id: string): Promise<boolean> {
    const halt = async (): Promise<boolean> => {
      const hadWork = this.roster.isAtWork(id);
      const session = await this.roster.sessionOf(id);
      const runner = session && this.host.runnerOf(session);
      const [wasRunning] = await Promise.all([runner?.cancel(), this.stopChildren(id)]);
      // Should its last step have started another, the end of its run stops that too.
      await runner?.idle();
      return hadWork || Boolean(wasRunning);
    };
    const stopped = this.sequel.stopping.during(id, () => this.holding(id, halt));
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
    return this.sequel.stopping.during(id, () => this.holding(id, () => this.stopChildren(id)));
  }

  /** What ended with no answer to follow, as after Stop or a crash, is told at the next turn's start. */
  async takeUntold(id: string, maxBytes: number): Promise<string | undefined> {
    const untold = this.roster.childrenOf(id).filter(awaitsReport);
    if (untold.length === 0 || this.sequel.owedAnswer.has(id)) return undefined;
    return this.roster.handOver(untold, maxBytes);
  }

  private holding<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    return this.chat.write(() =>
      this.sequel.held
        .during(id, work)
        .finally(() => this.sequel.settle(id))
        .finally(() => this.staff.review()),
    );
  }

  private takeDown(id: string, { askId, answer }: Answer): void {
    const isShown = this.roster.find(id)?.ask?.askId === askId;
    if (isShown) this.chat.append({ type: "answer", askId, answer, agentId: id });
  }

  private async stopChildren(id: string): Promise<void> {
    const children = this.roster.childrenOf(id).filter((child) => this.roster.isAtWork(child.id));
    await Promise.all(children.map((child) => this.stop(child.id)));
  }

  /** Takes in what other processes have done or asked, and makes up for a decision that failed. */
  private async lookRound(): Promise<void> {
    const { chat, roster, host } = this;
    // These hold their own lock while they wait, so no other process can end them.
    for (const id of this.listeners.keys()) {
      if (takeStopRequest(host.services.sessions.folder, id)) await this.stop(id);
    }
    if (!chat.isWriting) return chat.refresh().finally(() => this.staff.review());
    for (const member of roster.all.filter(isLive)) {
      const { id } = member;
      const isAsked = takeStopRequest(host.services.sessions.folder, id);
      if (isAsked || this.staff.allowanceOf(id)?.timeFailure) await this.stop(id);
      else if (needsProcess(member) && (await this.isIdle(id))) {
        await this.holding(id, async () => {});
      }
    }
  }

  private async isIdle(id: string): Promise<boolean> {
    const session = await this.roster.sessionOf(id);
    return !session || !this.host.runnerOf(session).isWorking;
  }

  private turnToResume({ turn }: Member, chat: Chat): number {
    const { run, turnCount } = this.chat.state;
    return run?.turn ?? (this.host.services.turns.canGoOn(chat, turn) ? turn : turnCount + 1);
  }

  private createSession(
    id: string,
    { charter, modelKey }: Appointment,
    { parent, task }: Application,
  ): Session {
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
}
