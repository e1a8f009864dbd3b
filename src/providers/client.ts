// Asks a model for one reply, in its own format, and tries again when that can help.
import { redact, REDACTION_MARK, type Credentials } from "../config/credentials.ts";
import type { Profile } from "../config/models.ts";
import { nowMs, sleep, Turnstile } from "../platform/async.ts";
import { clip } from "../protocol/text.ts";
import { costOf } from "./cost.ts";
import { streamReply } from "./event-stream.ts";
import { formatNamed, isBuiltInFormat } from "./formats.ts";
import { ModelError, type ModelErrorCode } from "./model-error.ts";
import type { Overflow } from "./overflow.ts";
import { emptyReply } from "./provider.ts";
import type { Exchange, ModelRequest, PieceKind, Provider, Reply } from "./provider.ts";
import { quirksOf } from "./quirks.ts";

const CALL_TAG = /<tool_call>|<function=/;
const LLAMA_CPP = /^llama[.-]?cpp$/i;
const MAX_RESPONSE_LENGTH = 2000;
const FIRST_WAIT_MS = 500;
const LOADING_POLL_MS = 500;
const MAX_BACKOFF_MS = 30_000;
/** A backend that asks for longer gets an error that says when to come back. */
const MAX_ASKED_WAIT_MS = 120_000;

/** A request that failed for good. The message is ready to show, and holds no key. */
export class RequestFailure extends Error {
  constructor(
    readonly code: ModelErrorCode,
    /** The message, less its next step. */
    readonly problem: string,
    nextStep: string,
    /** The body of the backend's answer, where there was one. */
    readonly response?: string,
    /** Set when the request was too long. */
    readonly overflow?: Overflow,
  ) {
    super(`${problem} ${nextStep}`);
  }
}

export interface Retry {
  message: string;
  /** The attempt that comes next, from 2. */
  attempt?: number;
  attempts?: number;
  waitMs?: number;
  isLoading?: boolean;
}

export interface AskOptions {
  attempts: number;
  signal: AbortSignal;
  /** `soFar` is a new object in each attempt. */
  onPiece?(kind: PieceKind, text: string, soFar: Reply): void;
  onProgress?: Exchange["onProgress"];
  /** Says whether a whole reply shows that the request was too long. */
  overflowIn?(reply: Reply): Overflow | undefined;
  onRetry?(retry: Retry): void;
}

export interface TimedReply extends Reply {
  firstTokenMs?: number;
  durationMs: number;
}

/** One try at a request. It has a reply, or else an error. */
export interface Attempt {
  startedAt: number;
  reply?: TimedReply;
  error?: unknown;
  isCancelled: boolean;
}

/** Is told of a request as it is made, and gives what to call after each attempt at it. */
export type RequestObserver = (request: ModelRequest) => (attempt: Attempt) => void;

interface Asking extends AskOptions {
  onAttempt?: (attempt: Attempt) => void;
}

function backoffMs(attempt: number): number {
  const jitter = 1 + Math.random() / 4;
  return Math.round(Math.min(FIRST_WAIT_MS * 2 ** (attempt - 1), MAX_BACKOFF_MS) * jitter);
}

const overTheWire: Provider = async (exchange) =>
  streamReply(exchange, await formatNamed(exchange.request.profile.format));

async function getReply(
  provider: Provider,
  exchange: Exchange,
  options: AskOptions,
): Promise<void> {
  const { reply, request } = exchange;
  await provider(exchange);
  const overflow = options.overflowIn?.(reply);
  if (overflow) {
    throw new ModelError("context_overflow", "it filled during the reply", { overflow });
  }
  const mayHoldCalls =
    request.tools.length > 0 &&
    reply.calls.length === 0 &&
    CALL_TAG.test(reply.text + reply.reasoning);
  if (mayHoldCalls) (await import("./text-calls.ts")).takeTextCalls(reply);
  if (reply.calls.length > 0 || reply.text.trim() !== "") return;
  throw new ModelError(reply.isCutOff ? "output_limit" : "empty_reply");
}

export class ModelClient {
  private llamaAddresses = new Set<string>();
  private turnstiles = new Map<string, Turnstile>();
  private observer: RequestObserver | undefined;

  constructor(
    readonly credentials: Credentials,
    private readonly pluginProvider?: (format: string) => Promise<Provider | undefined>,
  ) {}

  /** A client that shares this one's limits, and what it has learned. */
  observedBy(observer: RequestObserver): ModelClient {
    const client = new ModelClient(this.credentials, this.pluginProvider);
    client.llamaAddresses = this.llamaAddresses;
    client.turnstiles = this.turnstiles;
    client.observer = observer;
    return client;
  }

  /** By its preset, or because it has answered as llama.cpp. */
  reportsProgress(profile: Profile): boolean {
    return quirksOf(profile).reportsProgress || this.llamaAddresses.has(profile.baseUrl);
  }

  /** A request's body as it is sent, less any key. */
  async show(request: ModelRequest): Promise<string> {
    const format = await formatNamed(request.profile.format).catch(() => undefined);
    return redact(format?.encode(request).toString() ?? "{}", this.credentials.secrets());
  }

  failureOf(error: ModelError, profile: Profile): RequestFailure {
    const { problem, nextStep } = error.explain(profile, (text) => this.scrub(text));
    const response = error.response && clip(this.scrub(error.response), MAX_RESPONSE_LENGTH);
    return new RequestFailure(error.code, problem, nextStep, response, error.overflow);
  }

  /** After a cancel it resolves with whatever had arrived. */
  async ask(request: ModelRequest, options: AskOptions): Promise<TimedReply> {
    const { attempts, signal } = options;
    const asking = { ...options, onAttempt: this.observer?.(request) };
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.onceLoaded(request, asking);
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        const failure = this.failureOf(error, request.profile);
        const waitMs = error.waitMs ?? backoffMs(attempt);
        if (!error.canRetry || attempt >= attempts || waitMs > MAX_ASKED_WAIT_MS) throw failure;
        options.onRetry?.({ message: failure.message, attempt: attempt + 1, attempts, waitMs });
        await sleep(waitMs, signal);
      }
    }
  }

  /** An engine may take as long to load its model as it may be silent. */
  private async onceLoaded(request: ModelRequest, options: Asking): Promise<TimedReply> {
    const { profile } = request;
    const giveUpAt = Date.now() + profile.timeoutMs;
    for (let isFirst = true; ; isFirst = false) {
      try {
        return await this.inTurn(request, options);
      } catch (error) {
        if (!(error instanceof ModelError) || error.code !== "loading" || Date.now() > giveUpAt) {
          throw error;
        }
        if (isFirst) {
          options.onRetry?.({ message: this.failureOf(error, profile).problem, isLoading: true });
        }
        await sleep(LOADING_POLL_MS, options.signal);
      }
    }
  }

  private async inTurn(request: ModelRequest, options: Asking): Promise<TimedReply> {
    const { modelKey, maxConcurrent = Infinity } = request.profile;
    const turnstile = this.turnstiles.get(modelKey) ?? new Turnstile();
    this.turnstiles.set(modelKey, turnstile);
    const leave = await turnstile.enter(maxConcurrent, options.signal);
    const startedAt = Date.now();
    // After a cancel, nothing is sent.
    const onAttempt = options.signal.aborted ? undefined : options.onAttempt;
    try {
      const reply = await this.attempt(request, options).finally(leave);
      onAttempt?.({ startedAt, reply, isCancelled: options.signal.aborted });
      return reply;
    } catch (error) {
      onAttempt?.({ startedAt, error, isCancelled: false });
      throw error;
    }
  }

  private async attempt(request: ModelRequest, options: AskOptions): Promise<TimedReply> {
    const { signal, onProgress } = options;
    const { profile } = request;
    const startedAt = nowMs();
    const elapsedMs = (): number => Math.round(nowMs() - startedAt);
    const reply: TimedReply = { ...emptyReply(), durationMs: 0 };
    function onPiece(kind: PieceKind, text: string): void {
      reply.firstTokenMs ??= elapsedMs();
      options.onPiece?.(kind, text, reply);
    }
    try {
      const credentials = await this.credentials.resolve(profile, signal);
      const { format } = profile;
      const lent = isBuiltInFormat(format) ? undefined : await this.pluginProvider?.(format);
      const exchange = { request, credentials, reply, signal, onPiece, onProgress };
      await getReply(lent ?? overTheWire, exchange, options);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      if (LLAMA_CPP.test(reply.server ?? "")) this.llamaAddresses.add(profile.baseUrl);
    }
    const usage = reply.usage && { ...reply.usage, cost: costOf(reply, profile) };
    return { ...reply, usage, durationMs: elapsedMs() };
  }

  /** Some vendors quote a bad key, whole or with its middle starred out. */
  private scrub(text: string): string {
    const partlyHidden = /(?<![\w-])[\w-]*\*{4,}[\w-]+/g;
    return redact(text, this.credentials.secrets()).replace(partlyHidden, REDACTION_MARK);
  }
}
