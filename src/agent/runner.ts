// Takes one session's prompts and runs them one after another, whoever is or is not watching.
import { findProfile } from "../config/models.ts";
import type { Conversation } from "../context/conversation.ts";
import { Mutex } from "../platform/async.ts";
import type { Compression } from "../protocol/context.ts";
import { AppError } from "../protocol/errors.ts";
import type { Entry, RunPlan } from "../protocol/records.ts";
import type { Session } from "../sessions/session.ts";
import { isLive } from "../sessions/members.ts";
import { hasWork, isInTeam } from "../sessions/state.ts";
import type { Timeline } from "../sessions/timeline.ts";
import type { Jobs } from "../tools/commands/jobs.ts";
import { openAsk, requireNoQuestion, stopWaiting, storeAnswer, type Answer } from "./answers.ts";
import type { ContextDesk } from "./context-desk.ts";
import { Projections } from "./projections.ts";
import { canSteer, editQueued, expand, withdraw, type Prompt, type QueueChange } from "./queue.ts";
import { RepeatGuard } from "./repeats.ts";
import { Requests } from "./requests.ts";
import { abandonRun, errorEntry, syncRun } from "./run-ending.ts";
import { performRun, type RunContext } from "./run.ts";
import { chatOf, type Post, type Services } from "./services.ts";
import { TitleWriter } from "./title.ts";

const USUAL_REPORT_BYTES = 20_000;

export class Runner {
  /** A sub-agent's team sets this before it starts a run. */
  post: Post | undefined;
  private readonly repeats: RepeatGuard;
  private readonly projected: Projections;
  /** Prompts and restores come one at a time, so that no run starts in the middle of a restore. */
  private readonly requests = new Mutex();
  private readonly titles: TitleWriter;
  private working: Promise<void> | undefined;
  private current: { controller: AbortController; ended: Promise<unknown> } | undefined;
  /** Prompts up to this seq were waiting when the user cancelled, and so will not run. */
  private cancelledThrough = 0;
  private cancelCount = 0;
  private isCompressing = false;
  private readonly lastRequest: RunContext["lastRequest"] = {};

  constructor(
    private readonly services: Services,
    private readonly session: Session,
    readonly jobs: Jobs,
  ) {
    this.repeats = new RepeatGuard(jobs);
    this.projected = new Projections(session, services.sessions);
    this.titles = new TitleWriter(services, session);
  }

  /** Resolves with the prompt's seq once it is on disk. `goBack` needs an idle session. */
  prompt(prompt: Prompt, goBack?: (timeline: Timeline) => Promise<unknown>): Promise<number> {
    const { session, cancelCount } = this;
    return this.write(async () => {
      if (goBack) await this.runIdle(goBack);
      const { extras, notices } = await expand(prompt, this.context());
      requireNoQuestion(this.context());
      const seq = this.enqueue({ ...prompt, ...extras }, notices);
      const wasCancelledMeanwhile = this.cancelCount !== cancelCount;
      if (wasCancelledMeanwhile) this.cancelledThrough = seq;
      this.startWorking();
      await session.sync();
      return seq;
    });
  }

  /**
   * For a prompt from the session's team. It waits for no request of the user's, since those may be
   * waiting for the team, and not for the disk, since its run will sync.
   */
  async begin(
    text: string,
    extras: Pick<Prompt, "steer" | "context" | "results"> = {},
  ): Promise<void> {
    await this.locked(async () => {
      const { mode, modelKey } = this.session.state;
      this.enqueue({ text, mode: this.post?.mode ?? mode, modelKey, ...extras }, []);
      this.startWorking();
    });
  }

  /** How much of its window the reports of its sub-agents may take. */
  reportBytes(): number {
    const { services, session, conversation } = this.context();
    const isKnown = findProfile(services.settings.profiles(), session.state.modelKey);
    if (!isKnown) return USUAL_REPORT_BYTES;
    return new Requests(services.settings, session, conversation, session.state)
      .frame()
      .budget.resultBytes();
  }

  get isWorking(): boolean {
    return this.working !== undefined;
  }

  editQueued(promptSeq: number, change: QueueChange): Promise<void> {
    return this.write(() =>
      editQueued(this.context(), promptSeq, change).then(() => this.session.sync()),
    );
  }

  withdraw(promptSeq: number): Promise<void> {
    return this.write(() => {
      withdraw(this.context(), promptSeq);
      return this.session.sync();
    });
  }

  /** It takes a run's place: a cancel stops it, and a prompt that comes meanwhile waits for it. */
  async compress(): Promise<Compression> {
    const desk = await this.desk();
    const { outcome } = await this.whileIdle(async () => {
      this.isCompressing = true;
      const compression = this.services.reviews
        .around(undefined, () => this.cancellably((signal) => desk.compress(signal)))
        .finally(() => (this.isCompressing = false));
      this.working = this.work(undefined, compression);
      return { outcome: compression };
    });
    return outcome;
  }

  async desk(): Promise<ContextDesk> {
    const [{ ContextDesk }] = await Promise.all([
      import("./context-desk.ts"),
      this.wholeConversation(),
    ]);
    return new ContextDesk(this.context());
  }

  /** Carries on the last run, if it stopped short. Resolves with the seq of its prompt. */
  resume(): Promise<number> {
    return this.write(async () => {
      const hasOnlyToSync = !hasWork(this.session.state);
      if (hasOnlyToSync) await this.working;
      const { lastRun, mode, modelKey } = this.session.state;
      if (hasWork(this.session.state) || !lastRun || lastRun.reason === "normal") {
        throw new AppError("nothing_to_resume", "This session has no stopped run to carry on.");
      }
      this.startWorking({ promptSeq: lastRun.promptSeq, mode, modelKey });
      return lastRun.promptSeq;
    });
  }

  /** Carries the waiting run on. Resolves once the answer is on disk. */
  answer(given: Answer): Promise<void> {
    return this.write(async () => {
      openAsk(this.context(), given.askId);
      // The stretch that asked may still be syncing.
      await this.working;
      await storeAnswer(this.context(), given);
      this.startWorking(this.session.state.run);
      await this.session.sync();
    });
  }

  /** Stops the run, and the prompts queued behind it. Resolves with whether there was a run. */
  async cancel(): Promise<boolean> {
    const wasRunning = await this.halt();
    if (!this.session.state.run?.ask) return wasRunning;
    const wasWaiting = await this.write(async () => {
      const hasStopped = stopWaiting(this.context());
      await syncRun(this.session);
      return hasStopped;
    });
    // Otherwise an answer came first, and the run is going again.
    return wasWaiting || this.halt();
  }

  /** Like `cancel`, but a run that waits for the user goes on waiting. */
  async halt(): Promise<boolean> {
    const { current, session } = this;
    this.cancelCount++;
    if (this.working) this.cancelledThrough = session.state.lastSeq;
    else if (session.state.queue.length > 0) await session.write(() => this.dropStrandedPrompts());
    current?.controller.abort();
    await Promise.all([current?.ended, this.titles.cancel()]);
    return current !== undefined;
  }

  /** Resolves when nothing is running, and everything is on disk. */
  async idle(): Promise<void> {
    await this.requests.run(async () => {});
    await this.working;
  }

  async projections(): Promise<{ conversation: Conversation; timeline: Timeline }> {
    await this.projected.load();
    return this.projected;
  }

  async wholeConversation(): Promise<Conversation> {
    await this.projected.load();
    await this.projected.recall();
    return this.projected.conversation;
  }

  /** Runs `work` with the lock held and no run going on, or else refuses. */
  whileIdle<Result>(work: (timeline: Timeline) => Promise<Result>): Promise<Result> {
    return this.write(() => this.runIdle(work));
  }

  private context(): RunContext {
    const { services, session, projected, titles, jobs, repeats, lastRequest, post } = this;
    const { conversation, timeline } = projected;
    const past = { conversation, timeline, recall: () => projected.recall() };
    return { ...past, services, session, titles, jobs, repeats, lastRequest, post };
  }

  private enqueue(prompt: Prompt, notices: Entry[]): number {
    this.dropStrandedPrompts();
    const queued = hasWork(this.session.state) || this.isCompressing || undefined;
    const steer = (prompt.steer && canSteer(prompt, this.context())) || undefined;
    return this.session.append({ type: "prompt", ...prompt, queued, steer }, ...notices);
  }

  private async runIdle<Result>(work: (timeline: Timeline) => Promise<Result>): Promise<Result> {
    if (this.session.state.run?.ask) {
      throw new AppError(
        "session_busy",
        "This session is waiting for you; answer it, or stop it first.",
      );
    }
    if (hasWork(this.session.state) || this.isCompressing) {
      throw new AppError("session_busy", "This session is running; wait for it, or stop it first.");
    }
    await this.working;
    if (this.session.state.agents.some(isLive) || hasWork(this.session.state)) {
      throw new AppError(
        "session_busy",
        "Sub-agents are at work; wait for them, or stop them first.",
      );
    }
    this.dropStrandedPrompts();
    const result = await work(this.projected.timeline);
    await this.projected.load();
    return result;
  }

  /** Prompts queued behind a crash run only on a resume: the user may no longer want them. */
  private dropStrandedPrompts(): void {
    if (!hasWork(this.session.state)) this.session.dropQueue();
  }

  private write<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.requests.run(() => this.locked(work));
  }

  private async locked<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.projected.load();
    return this.session.write(() => this.projected.load().then(work));
  }

  private startWorking(resumed?: RunPlan): void {
    if (!this.session.state.run?.ask) this.working ??= this.work(resumed);
  }

  private async work(resumed?: RunPlan, compression?: Promise<unknown>): Promise<void> {
    const { session } = this;
    const releaseLock = session.keepLock();
    // Whoever asked for the compression hears of its failure.
    if (compression) await compression.catch(() => {}).then(() => syncRun(session));
    const next = (): RunPlan | undefined =>
      session.state.run?.ask ? undefined : session.state.queue[0];
    let plan = resumed ?? next();
    try {
      for (; plan; plan = next()) {
        const { promptSeq } = plan;
        const wasCancelled = plan !== resumed && promptSeq <= this.cancelledThrough;
        if (wasCancelled) session.append({ type: "done", promptSeq, reason: "cancelled" });
        else await this.run(plan);
        await this.tellTeam();
        await syncRun(session);
      }
    } catch (error) {
      if (plan) abandonRun(session, plan.promptSeq, error);
      await syncRun(session);
    }
    this.working = undefined;
    releaseLock();
  }

  private async tellTeam(): Promise<void> {
    const { services, session } = this;
    if (!isInTeam(session.state)) return services.reservations.release(session.id);
    // The run has ended, and said so. The team tries again by itself.
    await services
      .teamOf(session)
      .then((team) => team.afterRun(session))
      .catch((error: unknown) => session.feed.send(errorEntry(error)));
  }

  private run(plan: RunPlan): Promise<void> {
    const stopWatching = this.cancelWhenUnattended();
    const context = this.context();
    const perform = (): Promise<void> =>
      this.cancellably((signal) => performRun(context, plan, signal));
    return this.services.reviews
      .around({ context, promptSeq: plan.promptSeq }, perform)
      .finally(stopWatching);
  }

  private async cancellably<Result>(
    job: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const controller = new AbortController();
    const finished = job(controller.signal);
    // The caller deals with a failure. Whoever cancels needs to know only that the job is over.
    this.current = { controller, ended: finished.catch(() => {}) };
    try {
      return await finished;
    } finally {
      this.current = undefined;
    }
  }

  private cancelWhenUnattended(): () => void {
    const { maxDetachedMs } = this.services.settings.config();
    if (maxDetachedMs === 0 || !this.services.hasPage) return () => {};
    const chat = chatOf(this.context());
    const cancel = async (): Promise<boolean> =>
      isInTeam(chat.state) ? (await this.services.teamOf(chat)).stop(chat.id) : this.cancel();
    const check = (): void => {
      const attendedAt = Math.max(this.session.feed.attendedAt(), chat.feed.attendedAt());
      const leftMs = attendedAt + maxDetachedMs - Date.now();
      if (leftMs > 0) timer = setTimeout(check, leftMs);
      else void cancel().catch(() => {});
    };
    let timer = setTimeout(check, maxDetachedMs);
    return () => clearTimeout(timer);
  }
}
