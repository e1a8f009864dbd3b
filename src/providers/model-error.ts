// What went wrong with a backend: its kind, whether to try again, and what to tell the user.
import type { IncomingHttpHeaders } from "node:http";
import type { Profile } from "../config/models.ts";
import { PROXY_CODE } from "../platform/addresses.ts";
import { SILENCE_CODE } from "../platform/http-client.ts";
import { messageOf, systemCode } from "../protocol/errors.ts";
import { isArray, isObject, tryParseJson } from "../protocol/schema.ts";
import { clip, formatDuration, oneLine } from "../protocol/text.ts";
import { readOverflow, type Overflow } from "./overflow.ts";

interface Kind {
  cause: string;
  nextStep: string;
  canRetry?: boolean;
}

const KINDS = {
  auth: { cause: "refused the API key", nextStep: "Check this model's apiKey in models.json." },
  out_of_credit: {
    cause: "reports that the account is out of credit",
    nextStep: "Add credit with the provider, or pick another model.",
  },
  rate_limit: {
    cause: "has reached a rate limit",
    nextStep: "Wait a little and try again, or pick another model.",
    canRetry: true,
  },
  context_overflow: {
    cause: "found the conversation too long for its context window",
    nextStep: "Use a model with a larger window.",
  },
  unknown_model: {
    cause: "does not know the model",
    nextStep: 'Check its "model-id" in models.json, or pick another model.',
  },
  no_vision: {
    cause: "does not accept images",
    nextStep: 'Set "vision" to false for this model in models.json.',
  },
  no_tools: {
    cause: "cannot use tools as it is set up",
    nextStep: "Turn on tool calling in the engine, pick another model, or use Chat mode.",
  },
  wrong_address: {
    cause: "did not answer as a model server does",
    nextStep: "Check this model's baseUrl in models.json; it usually ends in /v1.",
  },
  bad_request: {
    cause: "refused the request",
    nextStep: "Check this model's settings in models.json, or pick another model.",
  },
  filtered: {
    cause: "stopped the reply with its content filter",
    nextStep: "Word the request differently, or pick another model.",
  },
  loading: {
    cause: "is still loading its model",
    nextStep: "Try again when it has finished.",
  },
  proxy_failed: {
    cause: "could not be reached through the proxy",
    nextStep: "Check HTTPS_PROXY and HTTP_PROXY, or list this host in NO_PROXY.",
  },
  backend_error: {
    cause: "failed",
    nextStep: "Try again; if it keeps failing, check the backend's own log.",
    canRetry: true,
  },
  backend_unreachable: {
    cause: "could not be reached",
    nextStep: "Start the model server, or check this model's baseUrl in models.json.",
    canRetry: true,
  },
  bad_certificate: {
    cause: "has a certificate that is not trusted",
    nextStep: "Check the baseUrl, or name your own authority in NODE_EXTRA_CA_CERTS.",
  },
  backend_timeout: {
    cause: "timed out",
    nextStep: "Try again, or raise this model's timeoutMs in models.json.",
    canRetry: true,
  },
  broken_stream: {
    cause: "broke off in the middle of its reply",
    nextStep: "Try again; if it keeps failing, check the backend's own log.",
    canRetry: true,
  },
  empty_reply: {
    cause: "sent an empty reply",
    nextStep: "Try again, or pick another model.",
    canRetry: true,
  },
  output_limit: {
    cause: "reached its output limit before it gave an answer",
    nextStep: "Raise this model's maxOutput in models.json, or turn its thinking down.",
  },
  unsupported_format: {
    cause: "has a format that this version cannot speak",
    nextStep:
      'Set its format to "openai-chat", "openai-responses", "anthropic" or "google", or turn on the plugin that has it.',
  },
} satisfies Record<string, Kind>;

export type ModelErrorCode = keyof typeof KINDS;

export interface Particulars {
  canRetry?: boolean;
  waitMs?: number;
  response?: string;
  overflow?: Overflow;
}

const MAX_DETAIL_LENGTH = 400;

export class ModelError extends Error {
  readonly canRetry: boolean;
  readonly waitMs: number | undefined;
  readonly response: string | undefined;
  readonly overflow: Overflow | undefined;

  constructor(
    readonly code: ModelErrorCode,
    private readonly detail = "",
    particulars: Particulars = {},
  ) {
    super(code);
    const kind: Kind = KINDS[code];
    this.canRetry = particulars.canRetry ?? kind.canRetry ?? false;
    this.waitMs = particulars.waitMs;
    this.response = particulars.response;
    this.overflow =
      code === "context_overflow"
        ? (particulars.overflow ?? readOverflow(this.response ?? ""))
        : undefined;
  }

  /** `scrub` comes before the shortening, which could otherwise leave half of a key. */
  explain(
    profile: Profile,
    scrub: (text: string) => string,
  ): { problem: string; nextStep: string } {
    const { cause, nextStep } = KINDS[this.code];
    const detail = clip(oneLine(scrub(this.detail)), MAX_DETAIL_LENGTH).replace(/\.$/, "");
    const where = `${profile.label} at ${new URL(profile.baseUrl).host}`;
    const subject = this.code === "unknown_model" ? ` "${profile["model-id"]}"` : "";
    const wait = this.waitMs ? ` It asks for a wait of ${formatDuration(this.waitMs)}.` : "";
    return {
      problem: `${where} ${cause}${subject}${detail ? ` (${detail})` : ""}.${wait}`,
      nextStep,
    };
  }
}

/** Status alone misleads, so the words are read first. The first match wins. */
const PHRASES: [ModelErrorCode, RegExp][] = [
  ["out_of_credit", /insufficient_quota|exceeded_current_quota|credit balance is too low/i],
  ["out_of_credit", /insufficient (balance|credit)|"code":\s*"?1113\b/i],
  ["auth", /(invalid|incorrect)[ _](x-)?api[ _-]key|api key not valid|authentication_error/i],
  ["context_overflow", /exceeds? the (available )?context|context_length_exceeded/i],
  ["context_overflow", /prompt (is )?too long|input token count.*exceeds|request_too_large/i],
  ["context_overflow", /maximum (context|prompt) length|reduce the length of the messages/i],
  ["context_overflow", /exceeded model token limit|context window exceeds limit/i],
  ["context_overflow", /(greater|longer) than the context length|range of input length/i],
  ["context_overflow", /prompt exceeds max length|context_window_exceeded|exceed context limit/i],
  ["loading", /loading model|model is (still |currently )?loading/i],
  ["no_vision", /image input is not supported|unknown variant `image_url`/i],
  ["no_tools", /requires --jinja|does not support tools|--enable-auto-tool-choice/i],
  ["unknown_model", /model_not_found|invalid[ _]model|supported api model names/i],
  ["unknown_model", /\bmodel\b[^.]{0,120}(not found|does not exist)/i],
  [
    "unknown_model",
    /"message":\s*"(model: |models\/\S+ is not found)|not a valid model|DeploymentNotFound/i,
  ],
  ["bad_request", /parse_error\.101|failed to parse tool call arguments/i],
  // The model wrote a bad call, and the next attempt may well write a good one.
  ["backend_error", /tool_use_failed/i],
];

function classify(status: number, body: string): ModelErrorCode {
  const [named] = PHRASES.find(([, phrase]) => phrase.test(body)) ?? [];
  if (status === 429) return named === "out_of_credit" ? named : "rate_limit";
  if (named && (named !== "loading" || status === 503)) return named;
  if (status === 407) return "proxy_failed";
  if (status === 401 || status === 403) return "auth";
  if (status === 402) return "out_of_credit";
  if (status === 413) return "context_overflow";
  if (status < 400 || status === 404 || status === 405) return "wrong_address";
  return status >= 500 || status === 408 || status === 409 ? "backend_error" : "bad_request";
}

/** The most telling words of an error body, in any of the shapes that vendors use. */
function backendWords(value: unknown): string {
  if (typeof value === "string") return value;
  if (isArray(value)) return backendWords(value[0]);
  if (!isObject(value)) return "";
  const raw = isObject(value.metadata) ? value.metadata.raw : undefined;
  return backendWords(raw ?? value.error ?? value.message ?? value.detail ?? value.msg);
}

function askedWaitMs(headers: IncomingHttpHeaders, body: string): number | undefined {
  const retryAfter = headers["retry-after"] ?? "";
  const isSeconds = /^[\d.]+$/.test(retryAfter);
  const candidates = [
    Number(headers["retry-after-ms"]),
    isSeconds ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  return candidates.find((waitMs) => waitMs > 0);
}

export function httpError(status: number, headers: IncomingHttpHeaders, body: string): ModelError {
  const json = tryParseJson(body);
  const isPage = body.trimStart().startsWith("<");
  const words = backendWords(json) || (isPage ? "" : body);
  const shouldRetry = headers["x-should-retry"];
  return new ModelError(classify(status, body), `HTTP ${status}${words ? `: ${words}` : ""}`, {
    canRetry: shouldRetry === undefined ? undefined : shouldRetry === "true",
    waitMs: askedWaitMs(headers, body),
    response: body,
  });
}

/** For an error that arrives inside a stream whose status was 200. */
export function streamError(error: unknown): ModelError {
  const claimed = isObject(error) ? Number(error.status_code ?? error.code) : Number.NaN;
  const status = claimed >= 400 && claimed < 600 ? claimed : 500;
  const body = JSON.stringify(error);
  return new ModelError(classify(status, body), backendWords(error) || body, { response: body });
}

export function networkError(error: unknown, profile: Profile, hadAnswer: boolean): ModelError {
  if (error instanceof ModelError) return error;
  const code = systemCode(error) ?? "";
  if (code === SILENCE_CODE) {
    return new ModelError("backend_timeout", `silent for ${formatDuration(profile.timeoutMs)}`);
  }
  if (code === PROXY_CODE) {
    const canRetry = !(isObject(error) && error.isFinal);
    return new ModelError("proxy_failed", messageOf(error), { canRetry });
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) return new ModelError("bad_certificate", code);
  if (code.startsWith("HPE_")) return new ModelError("wrong_address", "it does not speak HTTP");
  if (/^(EPROTO|ERR_SSL)/.test(code)) {
    return new ModelError("wrong_address", "it does not speak HTTPS, so try http://");
  }
  if (code === "ERR_INVALID_HTTP_TOKEN") return new ModelError("bad_request", messageOf(error));
  if (code === "too_large") return new ModelError("broken_stream", messageOf(error));
  if (hadAnswer) return new ModelError("broken_stream", "the connection closed");
  const detail = code === "ECONNREFUSED" ? "connection refused" : code || messageOf(error);
  return new ModelError("backend_unreachable", detail, { canRetry: code !== "ENOTFOUND" });
}
