// What went wrong with a backend: its kind, whether to try again, and what to tell the user.
import type { Profile } from "../config/models.ts";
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
