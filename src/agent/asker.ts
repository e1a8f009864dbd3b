// Gets one reply from the model and stores it, making room first, and again if the backend asks for more.
import { Pacer } from "../platform/async.ts";
import { TOOL } from "../protocol/names.ts";
import { estimateTokens } from "../protocol/text.ts";
import { RequestFailure, type TimedReply } from "../providers/client.ts";
import type { TurnSnapshot } from "../snapshots/turn.ts";
import type { PendingCall } from "../tools/pipeline.ts";
import { CountCheck } from "./count-check.ts";
import { storeReply, type MeasuredReply } from "./reply-entries.ts";
import { ReplyWatcher } from "./reply-watcher.ts";
import type { Frame, Requests } from "./requests.ts";
import type { SessionContext } from "./services.ts";
import { WindowKeeper } from "./window-keeper.ts";

/** Fifty runs on a fast model would otherwise keep the page waiting for fifty rounds. */
const pacer = new Pacer();

export class Asker {
  /** Of the latest request. */
  frame: Frame | undefined;
  private readonly keeper: WindowKeeper;
  private readonly counts: CountCheck;

  constructor(
    private readonly context: SessionContext,
    private readonly requests: Requests,
    private readonly snapshot: TurnSnapshot,
    private readonly signal: AbortSignal,
  ) {
    this.keeper = new WindowKeeper(context.services, requests, signal);
    this.counts = new CountCheck(requests);
  }

  /** `catchUp` adds what the user has said meanwhile. A compaction takes long enough for more. */
  async ask(round: number, catchUp: () => boolean): Promise<PendingCall[]> {
    const { session } = this.context;
    await pacer.pass();
    while (!this.signal.aborted) {
      catchUp();
      this.frame = await this.keeper.fit();
      if (this.signal.aborted || catchUp()) continue;
      try {
        return this.store(round, await this.stream(round, this.frame));
      } catch (error) {
        if (!(error instanceof RequestFailure) || !error.overflow) throw error;
        if (session.feed.hasDraft()) session.append({ type: "stream_reset", round });
        await this.keeper.recover(error);
      }
    }
    return [];
  }

  private async stream(round: number, frame: Frame): Promise<MeasuredReply> {
    const { session, services, lastRequest } = this.context;
    const { client, settings } = services;
    const wantsProgress = client.reportsProgress(this.requests.profile);
    const request = { ...this.requests.build(frame), wantsProgress };
    const estimate = estimateTokens(this.requests.bytes(frame));
    const watcher = new ReplyWatcher(session.feed, round);
    lastRequest.current = request;
    const ask = (): Promise<TimedReply> =>
      client
        .ask(request, {
          attempts: settings.config(session.state.primary).agent.retryLimit,
          signal: this.signal,
          onPiece: (kind, text, soFar) => watcher.take(kind, text, soFar),
          onProgress: (progress) => session.feed.send({ type: "prompt_progress", ...progress }),
          overflowIn: (reply) => this.keeper.overflowIn(reply, frame),
          onRetry(retry) {
            watcher.stop();
            session.append({ type: "stream_reset", round, ...retry });
          },
        })
        .finally(() => watcher.stop());
    const mayRunCommands =
      request.tools.some(({ name }) => name === TOOL.runCommand) &&
      !session.state.needsConfirmation;
    const reply = await (mayRunCommands ? this.snapshot.whileWaiting(ask) : ask());
    return { ...reply, estimate, format: request.profile.format, reasoningMs: watcher.reasoningMs };
  }

  private store(round: number, reply: MeasuredReply): PendingCall[] {
    const { session, conversation } = this.context;
    const { estimate = 0, usage } = reply;
    const { isTrusted, notices } = this.counts.judge({ estimate, input: usage?.input ?? 0 });
    this.keeper.noteReply();
    // After a cancel the text is kept, but a call or a signature may be only half there.
    const kept = {
      ...reply,
      estimate: isTrusted ? estimate : undefined,
      ...(this.signal.aborted ? { calls: [], parts: [] } : {}),
    };
    const { calls, entries } = storeReply(round, kept, conversation.callIds);
    // What was streamed as text may have turned out to be a thought, or a call.
    const isAsStreamed = session.feed.agreesWith({ token: reply.text, reason: reply.reasoning });
    if (!isAsStreamed) entries.unshift({ type: "stream_reset", round });
    if (entries.length > 0) session.append(...entries, ...notices);
    return calls;
  }
}
