// Passes a reply on to listeners while it streams, and times its reasoning.
import { nowMs } from "../platform/async.ts";
import type { PieceKind, Reply } from "../providers/provider.ts";
import type { Feed } from "../sessions/feed.ts";

const PROGRESS_MS = 150;
const PATH_ARGUMENT = /"path"\s*:\s*"([^"\\]+)"/;
const SEARCHED_LENGTH = 500;

export class ReplyWatcher {
  reasoningMs: number | undefined;
  private reasoningSince: number | undefined;
  private latest: Reply | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly feed: Feed,
    private readonly round: number,
  ) {}

  take(kind: PieceKind, text: string, reply: Reply): void {
    const isNewAttempt = reply !== this.latest;
    if (isNewAttempt) this.reasoningSince = undefined;
    this.latest = reply;
    if (kind === "reason") {
      this.reasoningSince ??= nowMs();
      this.reasoningMs = Math.round(nowMs() - this.reasoningSince);
    }
    if (kind === "call") this.timer ??= setTimeout(() => this.tellOfCall(), PROGRESS_MS);
    else this.feed.addText(kind, this.round, text);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  /** A long call, such as a whole file, would otherwise look like a model that has hung. */
  private tellOfCall(): void {
    this.timer = undefined;
    const call = this.latest?.calls.at(-1);
    if (!call) return;
    const path = PATH_ARGUMENT.exec(call.arguments.slice(0, SEARCHED_LENGTH))?.[1];
    this.feed.send({ type: "call_progress", name: call.name, path, length: call.arguments.length });
  }
}
