import { parseEvent, type SessionEvent } from "../../src/protocol/events.ts";
import { tryParseJson } from "../../src/protocol/schema.ts";

const RECONNECT_MS = 500;

export interface Subscription {
  sessionId: string;
  fromSeq: number;
  signal: AbortSignal;
  onEvent(event: SessionEvent): void;
  /** Asked after each break. While it says no, there is nothing to connect to. */
  isWorthTrying(): boolean;
}

/** Delivers a session's events, and resumes by itself after any break. */
export function subscribe(subscription: Subscription): void {
  const { sessionId, signal } = subscription;
  let nextSeq = subscription.fromSeq;
  let socket: WebSocket | undefined;

  function receive({ data }: MessageEvent): void {
    const event = parseEvent(tryParseJson(String(data)));
    if (event?.seq !== undefined) nextSeq = event.seq + 1;
    if (event) subscription.onEvent(event);
  }

  function connect(): void {
    const query = new URLSearchParams({ sessionId, fromSeq: String(nextSeq) });
    socket = new WebSocket(`ws://${location.host}/api/chat/subscribe?${query}`);
    socket.addEventListener("message", receive, { signal });
    socket.addEventListener("close", retry, { signal });
  }

  function retry(): void {
    setTimeout(() => {
      if (signal.aborted) return;
      if (subscription.isWorthTrying()) connect();
      else retry();
    }, RECONNECT_MS);
  }

  signal.addEventListener("abort", () => socket?.close());
  connect();
}
