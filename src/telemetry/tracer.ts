// What all sessions' spans share: the way out, and which span each sub-agent hangs from.
import type { Environment } from "../config/expand.ts";
import type { Settings } from "../config/settings.ts";
import type { Call } from "../providers/provider.ts";
import type { Session } from "../sessions/session.ts";
import { chooseDestination } from "./destination.ts";
import { Exporter } from "./exporter.ts";
import type { SpanIds } from "./otlp.ts";
import { SessionSpans } from "./session-spans.ts";

function warn(message: string): void {
  process.stderr.write(`br0agent: ${message}\n`);
}

const unclosed = new Set<Tracer>();

/** A program that embeds us may end without closing its agents. */
function closeAll(): void {
  for (const tracer of unclosed) void tracer.close();
}

export class Tracer {
  /** By session, for those with an open run. */
  readonly running = new Map<string, SessionSpans>();
  /** By sub-agent, while it is at work: the span that set it to work. */
  readonly origins = new Map<string, SpanIds | undefined>();

  constructor(
    readonly exporter: Exporter,
    readonly settings: Settings,
  ) {
    if (unclosed.size === 0) process.on("beforeExit", closeAll);
    unclosed.add(this);
  }

  follow(session: Session, openCalls: ReadonlyMap<string, Call>): SessionSpans {
    const spans = new SessionSpans(this, session, openCalls);
    session.removed.addEventListener("abort", () => {
      spans.abandon();
      this.origins.delete(session.id);
    });
    return spans;
  }

  close(): Promise<void> {
    unclosed.delete(this);
    if (unclosed.size === 0) process.off("beforeExit", closeAll);
    for (const spans of this.running.values()) spans.abandon();
    return this.exporter.close();
  }
}

export function startTracer(environment: Environment, settings: Settings): Tracer | undefined {
  const { destination, warnings } = chooseDestination(environment);
  for (const warning of warnings) warn(warning);
  if (!destination) return undefined;
  // A command can print the environment, and with it the collector's key.
  settings.credentials.learn([{ url: destination.url.href, headers: destination.headers }]);
  return new Tracer(new Exporter(destination, warn), settings);
}
