// The one interface that every wire format implements.
import type { ResolvedCredentials } from "../config/credentials.ts";
import type { Profile } from "../config/models.ts";
import type { Media, ReplyPart, ToolSpec } from "../protocol/records.ts";
import type { JsonObject } from "../protocol/schema.ts";
import type { Usage } from "../protocol/usage.ts";

export interface Reasoning {
  text: string;
  /** The wire field it came in. It goes back the same way, and only to the same model. */
  field?: string;
  modelKey: string;
}

export interface Echo {
  modelKey: string;
  format: string;
  parts: readonly ReplyPart[];
}

export interface Call {
  id: string;
  name: string;
  args: JsonObject;
}

export interface CallResult {
  callId: string;
  name: string;
  ok: boolean;
  text: string;
  media: readonly Media[];
}

export interface Answer {
  role: "assistant";
  text: string;
  reasoning?: Reasoning;
  echo?: Echo;
  calls: readonly Call[];
}

/** A message never changes once made, so a format may keep its encoding of it. */
export type Message = Readonly<
  | { role: "user"; text: string; media?: readonly Media[] }
  | Answer
  | { role: "tools"; results: readonly CallResult[] }
>;

export interface ModelRequest {
  profile: Profile;
  sessionId: string;
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly Message[];
  maxOutput?: number;
  /** No later request will extend it, as with a title. */
  isAside?: boolean;
  /** Asks llama.cpp, which alone knows the field, to say how far it has read the prompt. */
  wantsProgress?: boolean;
}

export interface StreamedCall {
  /** Empty when the backend gave none. */
  id: string;
  name: string;
  /** The text as it arrived. */
  arguments: string;
}

/** Filled in as the stream arrives, so that a cancel keeps what had come. */
export interface Reply {
  text: string;
  reasoning: string;
  reasoningField?: string;
  calls: StreamedCall[];
  /** The order in which it all came, with what the vendor wants back. */
  parts: ReplyPart[];
  usage?: Usage;
  /** Of the input, the tokens that were written to a cache. */
  cacheWrites?: number;
  /** In dollars, from a backend that says. */
  statedCost?: number;
  /** It came in one piece, although a stream was asked for. */
  wasWhole?: boolean;
  /** The output limit or the window ended the reply. */
  isCutOff: boolean;
  requestBytes: number;
  /** What the backend calls itself in its answer. */
  server?: string;
}

export function emptyReply(): Reply {
  return { text: "", reasoning: "", calls: [], parts: [], isCutOff: false, requestBytes: 0 };
}

export type PieceKind = "token" | "reason" | "call";

/** In tokens of the prompt. */
export interface Progress {
  processed: number;
  total: number;
}

export interface Exchange {
  request: ModelRequest;
  credentials: ResolvedCredentials;
  reply: Reply;
  signal: AbortSignal;
  onPiece(kind: PieceKind, text: string): void;
  onProgress?: (progress: Progress) => void;
}

/** Gets a reply by means of its own, where a format would only describe the wire. */
export type Provider = (exchange: Exchange) => Promise<void>;

export type Listeners = Pick<Exchange, "reply" | "onPiece" | "onProgress">;

export interface Format {
  /** Below the profile's base URL. */
  path(modelId: string): string;
  /** In place of `Authorization: Bearer`. */
  keyHeader?: string;
  headers?: Record<string, string>;
  encode(request: ModelRequest): Buffer;
  reader(listeners: Listeners): StreamReader;
}

export interface StreamReader {
  /** These two may throw a ModelError. */
  read(data: string, name: string): void;
  finish(): void;
  readonly isClosed: boolean;
}
