// One `session/prompt`. It lasts until the session has nothing left to do, sub-agents included.
import { sleep } from "../../../platform/async.ts";
import type { Ask } from "../../../protocol/asks.ts";
import { AppError, toAppError } from "../../../protocol/errors.ts";
import type { SessionEvent } from "../../../protocol/events.ts";
import type { Entry } from "../../../protocol/records.ts";
import { FIELD_OF_ERROR } from "../../../protocol/setup.ts";
import type { SessionState } from "../../../sessions/state.ts";
import { describeWait, putAsk, type Reply } from "./asks.ts";
import { runFailure } from "./errors.ts";
import type { Host } from "./host.ts";
import type { View } from "./view.ts";

export type StopReason = "end_turn" | "max_tokens" | "max_turn_requests" | "cancelled";

/** No event marks the moment at which a team has decided that nothing follows. */
const CHECK_MS = 20;
const DELETED = "This session has been deleted.";
const INTERRUPTED = "The process that had this run has ended. Type /continue to carry it on.";

function isOpen({ askId }: Ask, { run, agents }: SessionState): boolean {
  return [run, ...agents].some((asker) => asker?.ask?.askId === askId);
}

export class Turn {
  private readonly controller = new AbortController();
  private reason: StopReason = "end_turn";
  private failure: Omit<Entry<"error">, "type"> | undefined;
  private stopped: Promise<void> | undefined;
  private isUnderWay = false;

  constructor(
    readonly host: Host,
    readonly view: View,
  ) {}

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  get sessionId(): string {
    return this.view.session.id;
  }

  cancel(): void {
    if (this.isUnderWay) this.stopped ??= this.stopRun();
    this.controller.abort();
  }

  /** For an editor that has gone. What waits for the user goes on waiting. */
  abandon(): void {
    this.controller.abort();
  }

  async perform(work: () => Promise<void>): Promise<StopReason> {
    const { view, signal } = this;
    await view.refresh();
    if (signal.aborted) return "cancelled";
    const stopListening = view.session.feed.listen((event) => this.note(event));
    this.isUnderWay = true;
    view.tellsErrors = false;
    view.transcript.beginTurn();
    try {
      await work();
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      // The first stop may have come before the run had begun.
      await this.stopped?.then(() => this.stopRun());
      this.isUnderWay = false;
      view.tellsErrors = true;
      stopListening();
    }
    if (!signal.aborted) return this.outcome();
    if (this.failure) view.transcript.notify(this.failure.message);
    return "cancelled";
  }

  /** Stays with the session's work, and puts each of its asks to the user. */
  async attend(): Promise<void> {
    while (!this.signal.aborted) {
      // A run that another process has just ended looks cut off, until its last records are read.
      if (this.view.session.view().state === "interrupted") await this.view.refresh();
      const { session } = this.view;
      if (session.removed.aborted) throw new AppError("not_found", DELETED);
      const { state, pendingAsk } = session.view();
      if (pendingAsk && !(await this.settle(pendingAsk))) return;
      if (!pendingAsk && state !== "running" && !session.isWriting) return;
      await sleep(CHECK_MS, this.signal);
    }
  }

  /** Gives whether the turn goes on. */
  private async settle(ask: Ask): Promise<boolean> {
    const reply = await this.replyTo(ask);
    if (reply === "stop") this.cancel();
    if (reply === "in chat") this.view.transcript.say(describeWait(ask));
    if (typeof reply === "string") return false;
    if (reply && !this.signal.aborted) await this.answer(ask, reply.answer);
    return true;
  }

  /** Nothing, if it was answered on the page or cancelled meanwhile. */
  private async replyTo(ask: Ask): Promise<Reply | undefined> {
    const { session } = this.view;
    const interest = new AbortController();
    const withdraw = (): void => interest.abort();
    const stopListening = session.feed.listen(() => isOpen(ask, session.state) || withdraw());
    const endings = [this.signal, session.removed];
    for (const ending of endings) ending.addEventListener("abort", withdraw);
    const reply = await putAsk(this.view, ask, interest.signal).catch(() => undefined);
    for (const ending of endings) ending.removeEventListener("abort", withdraw);
    stopListening();
    return reply;
  }

  private async answer(ask: Ask, answer: string): Promise<void> {
    try {
      await this.host.app.answer(this.sessionId, { askId: ask.askId, answer });
    } catch (error) {
      await this.view.refresh();
      if (isOpen(ask, this.view.session.state)) throw error;
    }
  }

  private async stopRun(): Promise<void> {
    const { host, sessionId } = this;
    try {
      await host.app.cancel(sessionId);
      await (await host.app.runner(sessionId)).idle();
    } catch (error) {
      this.failure ??= toAppError(error);
    }
  }

  private note(event: SessionEvent): void {
    if (event.type === "error") this.failure = event;
    if (event.type === "run_start") this.reason = "end_turn";
    if (event.type === "notice" && event.code === "cut_off") this.reason = "max_tokens";
    if (event.type !== "done") return;
    if (event.reason === "max_rounds") this.reason = "max_turn_requests";
    if (event.reason === "cancelled") this.reason = "cancelled";
    if (event.reason === "interrupted") this.failure = { code: event.reason, message: INTERRUPTED };
  }

  private outcome(): StopReason {
    if (!this.failure) return this.reason;
    const { code, message } = this.failure;
    const { modelKey } = this.view.session.state;
    const needsSetup = this.host.app.services.settings.isShipped(modelKey) && FIELD_OF_ERROR[code];
    throw runFailure(code, needsSetup ? `${message} ${this.host.setupAdvice}` : message);
  }
}
