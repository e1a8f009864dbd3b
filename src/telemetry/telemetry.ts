// The one part that is always loaded. It brings in the journal at the first failed call, and the
// tracer when a collector is named.
import type { Environment } from "../config/expand.ts";
import type { Settings } from "../config/settings.ts";
import { lazy } from "../platform/async.ts";
import { meantCall } from "../protocol/call-summary.ts";
import type { LogRecord } from "../protocol/records.ts";
import type { RequestObserver } from "../providers/client.ts";
import type { Call } from "../providers/provider.ts";
import type { Session } from "../sessions/session.ts";
import type { Journal } from "./journal.ts";
import type { Tracer } from "./tracer.ts";

/** Takes keys and the like out of a text that is about to be kept. */
export type Scrub = (text: string, folder: string) => string;

export class Telemetry {
  private tracer: Tracer | undefined;
  /** The calls that have no result yet, as they were meant and in their order. */
  private readonly openCalls = new WeakMap<Session, Map<string, Call>>();
  private readonly journal = lazy(async (): Promise<Journal> => {
    const { Journal } = await import("./journal.ts");
    return new Journal(this.settings, this.scrub);
  });

  constructor(
    private readonly settings: Settings,
    private readonly scrub: Scrub,
  ) {}

  async start(environment: Environment): Promise<void> {
    const { OTEL_EXPORTER_OTLP_ENDPOINT: base, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: own } =
      environment;
    if (!base && !own) return;
    this.tracer = (await import("./tracer.ts")).startTracer(environment, this.settings);
  }

  /** Follows what this process does in a session. With a collector, its requests are wanted too. */
  watch(session: Session): RequestObserver | undefined {
    const calls = new Map<string, Call>();
    const spans = this.tracer?.follow(session, calls);
    this.openCalls.set(session, calls);
    session.onAppend = (record) => {
      if (record.type === "run_start") calls.clear();
      if (record.type === "tool_call") calls.set(record.id, meantCall(record));
      spans?.take(record);
      if (record.type !== "tool_result") return;
      if (!record.ok) this.noteFailure(session, record, calls.get(record.id));
      calls.delete(record.id);
    };
    return spans && ((request) => spans.observe(request));
  }

  /** Calls that have waited for the user may have been made in another process. */
  recall(session: Session, waiting: readonly Call[]): void {
    const calls = this.openCalls.get(session);
    calls?.clear();
    for (const call of waiting) calls?.set(call.id, meantCall(call));
  }

  /** For a session that has been deleted. */
  async forget(sessionId: string): Promise<void> {
    await (await this.journal()).forget(sessionId);
  }

  async close(): Promise<void> {
    const written = this.journal.isLoaded ? this.journal().then((one) => one.settled()) : undefined;
    await Promise.allSettled([written, this.tracer?.close()]);
  }

  private noteFailure(session: Session, result: LogRecord<"tool_result">, call?: Call): void {
    const { state, folder } = session;
    this.journal()
      .then((journal) => journal.add({ state, folder, result, call }))
      // A run must not fail for the sake of its journal.
      .catch(() => {});
  }
}
