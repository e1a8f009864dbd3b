import { setMaxListeners } from "node:events";
import { deadline } from "../../platform/async.ts";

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

/** Unlike `withDeadline`, it waits for `work`, which can then give what it had found in time. */
export async function withTimeLimit<Result>(
  milliseconds: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { signal, clear } = deadline(milliseconds, outer);
  setMaxListeners(0, signal);
  try {
    return await work(signal);
  } finally {
    clear();
  }
}
