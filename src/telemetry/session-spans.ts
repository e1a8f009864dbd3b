// Makes one session's runs, requests and calls into spans. None of them holds a conversation's text.
import { findProfile } from "../config/models.ts";
import { TOOL } from "../protocol/names.ts";
import type { LogRecord } from "../protocol/records.ts";
import { addUsage, NO_USAGE, type Usage } from "../protocol/usage.ts";
import type { Attempt } from "../providers/client.ts";
import { ModelError } from "../providers/model-error.ts";
import type { Call, ModelRequest } from "../providers/provider.ts";
import type { Session } from "../sessions/session.ts";
import * as conventions from "./conventions.ts";
import { failureOf, toolNameOf, wasStopped, wasTried } from "./failures.ts";
import { idsUnder, type Attributes, type Span, type SpanIds } from "./otlp.ts";
import type { Tracer } from "./tracer.ts";

interface OpenRun {
  ids: SpanIds;
  promptSeq: number;
  startedAt: number;
  lastActiveAt: number;
  isWaiting: boolean;
  attributes: Attributes;
  usage?: Usage;
  errorType?: string;
  /** Of the calls whose sub-agent began before they ended. */
  callIds: Map<string, SpanIds>;
}

const DELEGATING_TOOLS: readonly string[] = [TOOL.agentSpawn, TOOL.agentMessage];
/** The model chooses a call's id, and could write anything there. */
const PLAIN_ID = /^[\w.:|-]{1,128}$/;

export class SessionSpans {
  private run: OpenRun | undefined;
  /** A run asks for its title straight after its last record. */
  private justEnded: SpanIds | undefined;

  constructor(
    private readonly tracer: Tracer,
    private readonly session: Session,
    private readonly openCalls: ReadonlyMap<string, Call>,
  ) {}

  take(record: LogRecord): void {
    const { run: stored } = this.session.state;
    const isTakenUp =
      record.type === "answer" && !record.agentId && stored?.promptSeq !== this.run?.promptSeq;
    if (record.type === "run_start" || isTakenUp) this.begin(record.at);
    if (record.type === "agent") this.placeAgent(record);
    const { run } = this;
    if (!run) return;
    if (record.type === "done" && record.promptSeq === run.promptSeq) {
      return this.end(run, record.reason, record.at);
    }
    if (record.type === "tool_result" && wasTried(record)) this.addCall(run, record);
    if (record.type === "error") run.errorType = record.code;
    run.lastActiveAt = record.at;
    run.isWaiting = stored?.ask !== undefined;
  }

  /** Gives what to call after each attempt at the request. */
  observe(request: ModelRequest): (attempt: Attempt) => void {
    const { run } = this;
    const parent = run?.ids ?? this.justEnded;
    const { profile } = request;
    let wasLoading = false;
    return ({ startedAt, reply, error, isCancelled }) => {
      const code = error instanceof ModelError ? error.code : "_OTHER";
      // An engine that is loading its model is asked twice a second.
      if (code === "loading" && wasLoading) return;
      wasLoading = code === "loading";
      if (run && reply?.usage) run.usage = addUsage(run.usage ?? NO_USAGE, reply.usage);
      const isWhole = reply && !isCancelled;
      this.add({
        ...idsUnder(parent),
        name: `${conventions.operationOf(profile)} ${profile["model-id"]}`,
        kind: "client",
        startedAt,
        endedAt: Date.now(),
        errorType: reply ? undefined : code,
        attributes: {
          ...conventions.requestAttributes(request),
          ...(reply && conventions.replyAttributes(reply)),
          "gen_ai.response.finish_reasons": isWhole
            ? [conventions.finishReasonOf(reply)]
            : undefined,
          "br0agent.cancelled": isCancelled || undefined,
        },
      });
    };
  }

  /** For a run whose end this process will not see. */
  abandon(): void {
    const { run } = this;
    if (run) this.end(run, run.isWaiting ? "waiting" : "interrupted", run.lastActiveAt);
  }

  private begin(startedAt: number): void {
    this.abandon();
    const { tracer, session } = this;
    const { run, charter } = session.state;
    if (!run) return;
    const profile = !charter?.isRemote && findProfile(tracer.settings.profiles(), run.modelKey);
    this.run = {
      ids: idsUnder(tracer.origins.get(session.id)),
      promptSeq: run.promptSeq,
      startedAt,
      lastActiveAt: startedAt,
      isWaiting: false,
      callIds: new Map(),
      attributes: {
        ...(profile ? conventions.modelAttributes(profile) : { "gen_ai.provider.name": "unknown" }),
        "br0agent.mode": run.mode,
      },
    };
    tracer.running.set(session.id, this);
  }

  private end(run: OpenRun, reason: string, endedAt: number): void {
    const { id, charter } = this.session.state;
    const agent = charter?.agentType ?? "br0agent";
    const hasFailed = reason === "error" || reason === "interrupted";
    this.run = undefined;
    this.tracer.running.delete(id);
    this.justEnded = run.ids;
    queueMicrotask(() => (this.justEnded = undefined));
    this.add({
      ...run.ids,
      name: `invoke_agent ${agent}`,
      kind: charter?.isRemote ? "client" : "internal",
      startedAt: run.startedAt,
      endedAt,
      errorType: hasFailed ? (run.errorType ?? reason) : undefined,
      attributes: {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": agent,
        ...run.attributes,
        ...conventions.usageAttributes(run.usage),
        "br0agent.stop_reason": reason,
      },
    });
  }

  private addCall(run: OpenRun, result: LogRecord<"tool_result">): void {
    const { state } = this.session;
    const { id, at, durationMs = 0 } = result;
    const call = this.openCalls.get(id);
    const failure = failureOf(result, call, state);
    const tool = toolNameOf(call ?? result, state, failure);
    this.add({
      ...(run.callIds.get(id) ?? idsUnder(run.ids)),
      name: `execute_tool ${tool}`,
      kind: "internal",
      startedAt: Math.max(run.startedAt, at - durationMs),
      endedAt: at,
      errorType: failure?.kind,
      attributes: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool,
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": PLAIN_ID.test(id) ? id : undefined,
        "br0agent.cancelled": wasStopped(result) || undefined,
      },
    });
  }

  /** The chat's log tells of its whole tree, so the parent may be another session. */
  private placeAgent({ id, state }: LogRecord<"agent">): void {
    const { origins, running } = this.tracer;
    if (state === undefined) return;
    if (state !== "running") return void origins.delete(id);
    const member = this.session.state.agents.find((one) => one.id === id);
    origins.set(id, running.get(member?.parentId ?? "")?.delegatingSpan());
  }

  /** Such calls run alone and in order, so the first open one is the one at work. */
  delegatingSpan(): SpanIds | undefined {
    const { run } = this;
    const [call] = this.openCalls.values();
    if (!run || !call || !DELEGATING_TOOLS.includes(call.name)) return run?.ids;
    const ids = run.callIds.get(call.id) ?? idsUnder(run.ids);
    run.callIds.set(call.id, ids);
    return ids;
  }

  private add(span: Span): void {
    const { id, charter } = this.session.state;
    const place = { "gen_ai.conversation.id": charter?.chatId ?? id, "session.id": id };
    this.tracer.exporter.add({ ...span, attributes: { ...span.attributes, ...place } });
  }
}
