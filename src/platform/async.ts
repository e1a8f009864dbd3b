/** A longer timer would fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Ends early, without an error, when the signal aborts. */
export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
    const timer = setTimeout(wake, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", wake);
  });
}

/** Whether the work finished in time. It is not stopped if it did not. */
export async function withinTime(work: Promise<unknown>, milliseconds: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<boolean>((resolve) => {
    // One more turn of the loop, so that input that arrived during a stall is still counted.
    timer = setTimeout(() => setImmediate(resolve, false), milliseconds);
  });
  try {
    return await Promise.race([work.then(() => true), timeUp]);
  } finally {
    clearTimeout(timer);
  }
}

export class TimeUp extends Error {}

/** A signal that follows `outer`, and also aborts, with a TimeUp, after so long. */
export function deadline(
  milliseconds: number,
  outer: AbortSignal,
): { signal: AbortSignal; clear: () => void } {
  const own = new AbortController();
  const passOn = (): void => own.abort(outer.reason);
  const timer = setTimeout(() => own.abort(new TimeUp("the time is up")), milliseconds);
  outer.addEventListener("abort", passOn);
  if (outer.aborted) passOn();
  function clear(): void {
    clearTimeout(timer);
    outer.removeEventListener("abort", passOn);
  }
  return { signal: own.signal, clear };
}

/** Rejects at once when the time is up or the signal aborts. The work's own signal says so too. */
export async function withDeadline<Result>(
  milliseconds: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  outer.throwIfAborted();
  const { signal, clear } = deadline(milliseconds, outer);
  const ended = new Promise<never>((_resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
  });
  return Promise.race([ended, work(signal)]).finally(clear);
}

export interface Lazy<Value> {
  (): Promise<Value>;
  isLoaded: boolean;
}

/** Makes its value at the first call, and gives the same one from then on. */
export function lazy<Value>(make: () => Promise<Value>): Lazy<Value> {
  let made: Promise<Value> | undefined;
  function get(): Promise<Value> {
    get.isLoaded = true;
    return (made ??= make());
  }
  get.isLoaded = false;
  return get;
}

/** Rejects when the signal aborts. The work itself goes on. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    signal.addEventListener("abort", onAbort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", onAbort));
  });
}

/** Runs tasks one after another, in the order given. */
export class Mutex {
  private last: Promise<unknown> = Promise.resolve();

  run<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.last.then(task);
    this.last = result.catch(() => {});
    return result;
  }
}

/** Lets so many tasks run at once. The others wait in the order in which they came. */
export class Turnstile {
  private running = 0;
  private readonly waiting = new Set<() => void>();

  /** Resolves with the function that ends the turn. After a cancel it does not wait. */
  async enter(limit: number, signal: AbortSignal): Promise<() => void> {
    if (this.running >= limit && !signal.aborted) await this.wait(signal);
    else this.running++;
    return () => {
      const [next] = this.waiting;
      if (--this.running < limit) next?.();
    };
  }

  private wait(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const admit = (): void => {
        this.waiting.delete(admit);
        signal.removeEventListener("abort", admit);
        this.running++;
        resolve();
      };
      this.waiting.add(admit);
      signal.addEventListener("abort", admit);
    });
  }
}

/** Like `performance.now`, whose first use would add a dozen of Node's modules to every start. */
export function nowMs(): number {
  return process.uptime() * 1000;
}

const SLICE_MS = 5;

/** Lets long work use blocking calls, which are much faster, and still share the event loop. */
export class TimeSlices {
  private endsAt = nowMs() + SLICE_MS;

  constructor(private readonly signal?: AbortSignal) {}

  get isOver(): boolean {
    return nowMs() > this.endsAt;
  }

  async next(): Promise<void> {
    await new Promise((resolve) => setImmediate(resolve));
    this.signal?.throwIfAborted();
    this.endsAt = nowMs() + SLICE_MS;
  }
}

/** Lets one caller through in each turn of the event loop, so that many cannot crowd out all else. */
export class Pacer {
  private isTaken = false;
  private readonly waiting: (() => void)[] = [];

  async pass(): Promise<void> {
    if (this.isTaken) await new Promise<void>((resolve) => this.waiting.push(resolve));
    else this.take();
  }

  private take(): void {
    this.isTaken = true;
    setImmediate(() => {
      const next = this.waiting.shift();
      if (next) this.take();
      else this.isTaken = false;
      next?.();
    });
  }
}
