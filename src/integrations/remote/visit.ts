// One errand from its start to its end, and the watch that is kept on the other agent meanwhile.
import { nestingOf } from "../../agent/team/nesting.ts";
import { Mutex } from "../../platform/async.ts";
import { formatDuration } from "../../protocol/text.ts";
import { requireStillAllowed, type Assignment } from "./assignment.ts";
import type { Errand, Step } from "./errand.ts";
import { denialOf } from "./permission.ts";
import { Transcript } from "./transcript.ts";

type Letter = Pick<Errand, "message" | "wholeStory" | "thread" | "remember">;

const USUAL_SILENCE_MS = 600_000;
const ROUND_MS = 250;

export class Visit {
  private readonly ending = new AbortController();
  private readonly transcript: Transcript;
  private readonly questions = new Mutex();
  private heardAt = performance.now();

  constructor(private readonly assignment: Assignment) {
    const { context, post, filter } = assignment;
    this.transcript = new Transcript(context.session, post.allowance, filter);
  }

  /** Whatever the agent had said and done is stored, however this ends. */
  async make(
    letter: Letter,
    client: (errand: Errand) => Promise<void>,
    stop: AbortSignal,
  ): Promise<void> {
    const { ending } = this;
    const onStop = (): void => ending.abort(stop.reason);
    const timer = setInterval(() => this.lookRound(), ROUND_MS);
    stop.addEventListener("abort", onStop);
    try {
      stop.throwIfAborted();
      await client(this.errandFor(letter));
      ending.signal.throwIfAborted();
    } catch (error) {
      throw ending.signal.aborted ? ending.signal.reason : error;
    } finally {
      clearInterval(timer);
      stop.removeEventListener("abort", onStop);
      ending.abort();
      await this.questions.run(async () => this.transcript.finish());
    }
  }

  private errandFor(letter: Letter): Errand {
    const { context, charter, filter } = this.assignment;
    const { id, primary, folders } = context.session.state;
    return {
      ...letter,
      nesting: nestingOf(charter, filter.config, context.services.settings.environment),
      primary,
      folders,
      owner: `${charter.chatId}/${id}`,
      recorder: this.transcript,
      permit: (key, step, refusal) => this.permit(key, step, refusal),
      heard: () => (this.heardAt = performance.now()),
      fail: (error) => this.ending.abort(error),
      signal: this.ending.signal,
    };
  }

  private permit(key: string, step: Step, refusal?: string): Promise<boolean> {
    const { transcript, ending } = this;
    const callId = transcript.showRequest(key, step);
    return this.questions.run(async () => {
      const denial = refusal ?? (await denialOf(this.assignment, { step, callId }, ending.signal));
      if (denial) transcript.showDenial(key, denial);
      transcript.storeResults();
      return denial === undefined;
    });
  }

  private lookRound(): void {
    const { peer, context } = this.assignment;
    const { timeoutMs = USUAL_SILENCE_MS } = peer;
    if (context.session.state.run?.ask) this.heardAt = performance.now();
    try {
      requireStillAllowed(this.assignment);
      const isSilent = performance.now() - this.heardAt > timeoutMs;
      if (isSilent) throw new Error(`it was silent for ${formatDuration(timeoutMs)} (timeoutMs)`);
    } catch (error) {
      this.ending.abort(error);
    }
  }
}
