import { setMaxListeners } from "node:events";

export const TIMES = {
  /** For all the checking of one edit by one server. */
  checkMs: 3000,
  /** A check may last until this long after the server's start. */
  warmUpMs: 8000,
  /** After two time-outs in a row, checks wait only `briefCheckMs` for the next `briefSpellMs`. */
  briefCheckMs: 300,
  briefSpellMs: 60_000,
  /** For all the commands of `checks` after one edit. */
  commandsMs: 10_000,
  queryMs: 30_000,
  handshakeMs: 60_000,
  /** A server that has said nothing for this long since it was given up on has failed. */
  silenceMs: 120_000,
  idleMs: 600_000,
  retryMs: 180_000,
};
export type Times = typeof TIMES;

/** Gives `work` a signal that aborts with `outer`, or when the time is up. */
export async function withDeadline<Result>(
  milliseconds: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, milliseconds);
  setMaxListeners(0, controller.signal);
  if (outer.aborted) abort();
  outer.addEventListener("abort", abort);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", abort);
  }
}

/** Stops waiting when the signal aborts. The work itself goes on. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
