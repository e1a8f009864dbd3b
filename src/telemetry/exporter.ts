// Sends spans in batches. No run waits for it, and whatever goes wrong is said once.
import { lazy, TimeUp, withDeadline, withinTime } from "../platform/async.ts";
import { readUpTo, sendRequest, SILENCE_CODE } from "../platform/http-client.ts";
import { VERSION } from "../platform/package.ts";
import { systemCode } from "../protocol/errors.ts";
import { field } from "../protocol/loose.ts";
import { tryParseJson } from "../protocol/schema.ts";
import type { Destination } from "./destination.ts";
import { encodeBatch, type Span } from "./otlp.ts";

const GATHER_MS = 1000;
const MAX_PAUSE_MS = 60_000;
const FLUSH_MS = 1000;
const BATCH_SPANS = 256;
const MAX_WAITING_SPANS = 2048;
const MAX_ANSWER_BYTES = 16 * 1024;
const PASSING_STATUSES = [429, 502, 503, 504];
const TOO_SLOW = "it did not answer in time";

interface Setback {
  cause: string;
  /** Set where the same batch may be taken later: the least time to wait. */
  waitMs?: number;
}

export class Exporter {
  private readonly waiting: Span[] = [];
  private readonly ending = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private sending: Promise<void> | undefined;
  private pauseMs = GATHER_MS;
  private hasWarned = false;

  /** One last try, for a short while. Nothing is sent afterwards. */
  readonly close = lazy(async (): Promise<void> => {
    await this.flush();
    this.ending.abort();
  });

  constructor(
    private readonly destination: Destination,
    private readonly warn: (message: string) => void,
  ) {}

  add(span: Span): void {
    if (this.ending.signal.aborted) return;
    if (this.waiting.push(span) > MAX_WAITING_SPANS) {
      this.waiting.shift();
      this.complain("it is too far behind");
    }
    this.schedule();
  }

  private async flush(): Promise<void> {
    clearTimeout(this.timer);
    if (!(await withinTime(this.send(), FLUSH_MS))) this.complain(TOO_SLOW);
  }

  private schedule(): void {
    if (this.sending || this.close.isLoaded || this.waiting.length === 0) return;
    this.timer ??= setTimeout(() => void this.send(), this.pauseMs).unref();
  }

  private send(): Promise<void> {
    this.timer = undefined;
    return (this.sending ??= this.sendWaiting().finally(() => {
      this.sending = undefined;
      this.schedule();
    }));
  }

  private async sendWaiting(): Promise<void> {
    while (this.waiting.length > 0) {
      const batch = this.waiting.splice(0, BATCH_SPANS);
      const setback = await this.deliver(batch);
      if (setback) this.complain(setback.cause);
      if (setback?.waitMs !== undefined) {
        this.waiting.unshift(...batch);
        this.waiting.splice(0, this.waiting.length - MAX_WAITING_SPANS);
        this.pauseMs = Math.min(Math.max(2 * this.pauseMs, setback.waitMs), MAX_PAUSE_MS);
        return;
      }
      this.pauseMs = GATHER_MS;
      if (this.waiting.length < BATCH_SPANS && !this.close.isLoaded) return;
    }
  }

  private async deliver(batch: Span[]): Promise<Setback | undefined> {
    const { timeoutMs } = this.destination;
    try {
      return await withDeadline(timeoutMs, this.ending.signal, (signal) =>
        this.post(batch, signal),
      );
    } catch (error) {
      const code = systemCode(error);
      // It may have stored them and only been slow to say so, and would then have them twice.
      if (error instanceof TimeUp || code === SILENCE_CODE) return { cause: TOO_SLOW };
      return { cause: `it could not be reached${code ? ` (${code})` : ""}`, waitMs: 0 };
    }
  }

  private async post(batch: Span[], signal: AbortSignal): Promise<Setback | undefined> {
    const { url, timeoutMs, resource } = this.destination;
    const body = encodeBatch(resource, batch);
    const headers = {
      "user-agent": `br0agent/${VERSION}`,
      ...this.destination.headers,
      "content-type": "application/json",
      "content-length": String(body.length),
    };
    const response = await sendRequest({ method: "POST", url, headers, body, timeoutMs, signal });
    const answer = await readUpTo(response, MAX_ANSWER_BYTES).then(String, () => "");
    const { statusCode: status = 0 } = response;
    const cause = `it answered HTTP ${status}`;
    if (PASSING_STATUSES.includes(status)) {
      return { cause, waitMs: Number(response.headers["retry-after"]) * 1000 || 0 };
    }
    if (status >= 300) return { cause };
    const rejected = Number(field(tryParseJson(answer), "partialSuccess", "rejectedSpans"));
    return rejected > 0 ? { cause: "it rejected some spans" } : undefined;
  }

  private complain(cause: string): void {
    if (this.hasWarned) return;
    this.hasWarned = true;
    const problem = `Traces for ${this.destination.url.origin} may be lost: ${cause}.`;
    this.warn(`${problem} Check the collector and the OTEL_EXPORTER_OTLP_ variables.`);
  }
}
