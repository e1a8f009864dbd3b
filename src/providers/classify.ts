// Tells from a status, a vendor's words or a network fault which kind of ModelError it is.
import type { IncomingHttpHeaders } from "node:http";
import type { Profile } from "../config/models.ts";
import { PROXY_CODE } from "../platform/addresses.ts";
import { SILENCE_CODE } from "../platform/http-client.ts";
import { messageOf, systemCode } from "../protocol/errors.ts";
import { isArray, isObject, tryParseJson } from "../protocol/schema.ts";
import { formatDuration } from "../protocol/text.ts";
import { ModelError, type ModelErrorCode } from "./model-error.ts";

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
