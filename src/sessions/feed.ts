// Tells listeners what happens in a session, and merges live text into fewer, larger events.
import { toEvent, type LiveEvent, type SessionEvent } from "../protocol/events.ts";
import type { LogRecord } from "../protocol/records.ts";

export type Listener = (event: SessionEvent) => void;
type TextKind = "reason" | "token";

const MERGE_MS = 25;
const KEPT_OUTPUT_LENGTH = 8000;
const TEXT_KINDS = ["reason", "token"] as const;

const noText = (): Record<TextKind, string> => ({ reason: "", token: "" });

export class Feed {
  isCompacting = false;
  private readonly listeners = new Set<Listener>();
  private readonly outputs = new Map<string, string>();
  private round = 0;
  private endedUnstored: number | undefined;
  private sent = noText();
  private waiting = noText();
  private timer: NodeJS.Timeout | undefined;
  private lastListenerLeftAt = 0;

  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => {
      this.listeners.delete(listener);
      this.lastListenerLeftAt = Date.now();
    };
  }

  /** When somebody last listened. */
  attendedAt(): number {
    return this.listeners.size > 0 ? Date.now() : this.lastListenerLeftAt;
  }

  /** What a listener who joins now has missed of the round and of the running commands. */
  catchUp(): LiveEvent[] {
    const { round } = this;
    const texts = TEXT_KINDS.filter((type) => this.sent[type] !== "");
    return [
      ...(this.isCompacting ? [{ type: "compacting", isActive: true } as const] : []),
      ...(texts.length > 0 ? [{ type: "stream_reset", round } as const] : []),
      ...texts.map((type) => ({ type, round, text: this.sent[type] })),
      ...[...this.outputs].map(
        ([id, text]) => ({ type: "tool_output", id, text, replaces: true }) as const,
      ),
    ];
  }

  addText(kind: TextKind, round: number, text: string): void {
    this.round = round;
    this.waiting[kind] += text;
    this.timer ??= setTimeout(() => this.flush(), MERGE_MS);
  }

  /** Whether the round has live text that no record has closed. */
  hasDraft(): boolean {
    return TEXT_KINDS.some((kind) => this.sent[kind] !== "" || this.waiting[kind] !== "");
  }

  /** Whether the texts that are about to be stored begin with what listeners have had of them. */
  agreesWith(texts: Record<TextKind, string>): boolean {
    return TEXT_KINDS.every((kind) => texts[kind].startsWith(this.sent[kind]));
  }

  addOutput(id: string, text: string): void {
    this.outputs.set(id, ((this.outputs.get(id) ?? "") + text).slice(-KEPT_OUTPUT_LENGTH));
    this.send({ type: "tool_output", id, text });
  }

  /** A stored text closes its live pieces, and carries only the part that they did not. */
  announce(record: LogRecord): void {
    const event = toEvent(record);
    if (event?.type === "token" || event?.type === "reason") {
      const text = event.text.slice(this.sent[event.type].length);
      this.sent[event.type] = "";
      this.waiting[event.type] = "";
      this.send({ ...event, text });
    } else if (event) {
      this.send(event);
    }
  }

  send(event: SessionEvent): void {
    if (event.type === "done" && this.isRepeatedEnd(event)) return;
    if (event.type === "compacting") this.isCompacting = event.isActive;
    if (event.type === "tool_result") this.outputs.delete(event.id);
    if (["stream_reset", "usage", "done"].includes(event.type)) this.dropDraft();
    for (const listener of this.listeners) listener(event);
  }

  /** A `done` that could not be stored is sent at once, and so not again when it can be. */
  private isRepeatedEnd({ seq, promptSeq }: { seq?: number; promptSeq: number }): boolean {
    const isRepeated = this.endedUnstored === promptSeq;
    this.endedUnstored = seq === undefined ? promptSeq : undefined;
    return isRepeated;
  }

  private dropDraft(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.sent = noText();
    this.waiting = noText();
  }

  private flush(): void {
    this.timer = undefined;
    for (const type of TEXT_KINDS) {
      const text = this.waiting[type];
      this.waiting[type] = "";
      this.sent[type] += text;
      const piece: LiveEvent = { type, round: this.round, text };
      if (text !== "") this.send(piece);
    }
  }
}
