// Holds finished turns until no run needs a model. A run that begins stops the review, which comes again.
import type { SessionContext } from "./services.ts";

export interface FinishedTurn {
  context: SessionContext;
  promptSeq: number;
}

const MAX_WAITING = 20;

export class ReviewQueue {
  private readonly waiting: FinishedTurn[] = [];
  private runCount = 0;
  private current: AbortController | undefined;
  private isClosed = false;

  /** For anything that needs a model. A run gives its turn, which may be reviewed afterwards. */
  async around<Result>(
    turn: FinishedTurn | undefined,
    run: () => Promise<Result>,
  ): Promise<Result> {
    this.runCount++;
    this.current?.abort();
    try {
      const result = await run();
      if (turn && isWanted(turn) && this.waiting.length < MAX_WAITING) this.waiting.push(turn);
      return result;
    } finally {
      this.runCount--;
      void this.reviewNext();
    }
  }

  close(): void {
    this.isClosed = true;
    this.current?.abort();
  }

  private async reviewNext(): Promise<void> {
    const [turn] = this.waiting;
    if (!turn || this.current || this.runCount > 0 || this.isClosed) return;
    // A queued prompt's run has yet to begin, and its end comes back here.
    const { queue } = turn.context.session.state;
    if (queue.length > 0 && turn.context.session.isWriting) return;
    const { signal } = (this.current = new AbortController());
    const { review } = await import("./learning/review.ts");
    if (await review(turn, signal)) this.waiting.shift();
    this.current = undefined;
    void this.reviewNext();
  }
}

function isWanted({ context: { services, session }, promptSeq }: FinishedTurn): boolean {
  const { lastRun, charter, needsConfirmation } = session.state;
  const hasEnded = lastRun?.promptSeq === promptSeq && lastRun.reason === "normal";
  const isUsersChat = services.hasUser && !charter && !needsConfirmation;
  return hasEnded && isUsersChat && services.settings.config().learning.enabled;
}
