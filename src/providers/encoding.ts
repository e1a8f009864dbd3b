// What the formats share in writing a request. Each message is encoded once and then reused.
import { shortHash, type Profile } from "../config/models.ts";
import type { ToolSpec } from "../protocol/records.ts";
import type { JsonObject } from "../protocol/schema.ts";
import type { Answer, Call, Message, ModelRequest } from "./provider.ts";
import { quirksOf } from "./quirks.ts";
import { fitSchema } from "./tool-schema.ts";

/** Google's word for a call that another model made. */
export const FOREIGN_SIGNATURE = "skip_thought_signature_validator";

/** JSON.stringify escapes a surrogate only when it is half of a pair, and backends refuse those. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (found) =>
    found === "\\\\" ? found : "\ufffd",
  );
}

export function wireName(name: string): string {
  const valid = name.replace(/[^\w-]/g, "_").replace(/^(?![A-Za-z])/, "x");
  return name === "" ? "unnamed" : valid.slice(0, 64);
}

/** One that the vendor would refuse becomes nine letters and digits, the same for a call and its result. */
export function wireId(id: string, allowed: RegExp): string {
  if (allowed.test(id)) return id;
  const digits = [id, `${id}.`].map((text) =>
    Number.parseInt(shortHash(text), 16).toString(36).padStart(7, "0"),
  );
  return digits
    .map((part) => part.slice(-5))
    .join("")
    .slice(1);
}

export type Piece = { data?: JsonObject } & (
  | { kind: "own"; data: JsonObject }
  | { kind: "text"; text: string }
  | { kind: "call"; call: Call }
);

/** An answer in the order in which it came. What a vendor signed goes back only to the model that wrote it. */
export function piecesOf({ text, calls, echo }: Answer, { modelKey, format }: Profile): Piece[] {
  const parts = echo?.modelKey === modelKey && echo.format === format ? echo.parts : [];
  const lengths = parts.map(({ length = 0 }) => length);
  // A call that was written as text has since been taken out of it.
  const isAsStreamed = lengths.reduce((sum, length) => sum + length, 0) === text.length;
  const waiting = [...calls];
  let rest = text;
  const pieces = parts.flatMap(({ kind, length, data }): Piece[] => {
    if (kind === "own") return data ? [{ kind, data }] : [];
    if (kind === "call") return waiting.splice(0, 1).map((call) => ({ kind, call, data }));
    const taken = isAsStreamed ? rest.slice(0, length) : rest;
    rest = rest.slice(taken.length);
    return [{ kind, text: taken, data }];
  });
  const words: Piece[] = rest === "" ? [] : [{ kind: "text", text: rest }];
  return [...pieces, ...words, ...waiting.map((call): Piece => ({ kind: "call", call }))];
}

export interface Encoder {
  message(message: Message, profile: Profile, previous: Message | undefined): JsonObject[];
  tools(tools: readonly ToolSpec[]): unknown;
  /** Sets a cache breakpoint at the end of a message's last item. */
  mark?(item: JsonObject): JsonObject;
}

export interface Body {
  listName: string;
  /** What comes before the conversation in its list. */
  opening?: JsonObject;
  fields: JsonObject;
  marksCache?: boolean;
}

/** The part of a body that the next request repeats. */
interface Start {
  profile: Profile;
  head: string;
  messages: readonly Message[];
  bytes: Buffer;
}

const OPENING_BRACKET = 0x5b;
/** By a conversation's first message. */
const lastSent = new WeakMap<Message, Start>();
const encodedTools = new WeakMap<readonly ToolSpec[], { profile: Profile; bytes: Buffer }>();

function listed(items: JsonObject[], areFirst: boolean): Buffer {
  const text = items.map((item) => `,${toJson(item)}`).join("");
  return Buffer.from(areFirst ? text.slice(1) : text);
}

/** Counted from the end. The mark on the last message writes the cache, and the one where the last request ended finds it. */
const MARKED_POSITIONS = [1, 3];

function itemsOf(request: ModelRequest, encoder: Encoder, from: number, to: number): JsonObject[] {
  const { messages, profile } = request;
  return messages
    .slice(from, to)
    .flatMap((message, offset) => encoder.message(message, profile, messages[from + offset - 1]));
}

function markedItems(request: ModelRequest, encoder: Encoder, from: number): JsonObject[] {
  const { messages } = request;
  return messages.slice(from).flatMap((_message, offset) => {
    const items = itemsOf(request, encoder, from + offset, from + offset + 1);
    if (!MARKED_POSITIONS.includes(messages.length - from - offset)) return items;
    return [...items.slice(0, -1), ...items.slice(-1).map((last) => encoder.mark?.(last) ?? last)];
  });
}

/** As much of the wanted start as has been encoded already. */
function sentBefore({ profile, head, messages }: Omit<Start, "bytes">): Start {
  const sent = messages[0] && lastSent.get(messages[0]);
  const isExtended =
    sent?.profile === profile &&
    sent.head === head &&
    sent.messages.every((message, index) => message === messages[index]);
  return isExtended ? sent : { profile, head, messages: [], bytes: Buffer.from(head) };
}

function encodeTools({ tools, profile }: ModelRequest, encoder: Encoder): Buffer {
  const known = encodedTools.get(tools);
  if (known?.profile === profile) return known.bytes;
  const limits = profile.format === "openai-chat" ? quirksOf(profile).schema : {};
  const fitted = tools.map((tool) => ({ ...tool, parameters: fitSchema(tool.parameters, limits) }));
  const bytes = Buffer.from(tools.length > 0 ? `,"tools":${toJson(encoder.tools(fitted))}` : "");
  encodedTools.set(tools, { profile, bytes });
  return bytes;
}

/** A null in extraBody takes one of our own fields away. */
function encodeFields({ profile }: ModelRequest, own: JsonObject): string {
  const { refused, body } = quirksOf(profile);
  const allowed = Object.entries(own).filter(([key]) => !refused.includes(key));
  const fields = { ...Object.fromEntries(allowed), ...body, ...profile.extraBody };
  const json = toJson(
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)),
  );
  return json === "{}" ? "}" : `,${json.slice(1)}`;
}

export function encodeBody(request: ModelRequest, encoder: Encoder, body: Body): Buffer {
  const { messages, profile } = request;
  const head = `{"${body.listName}":[${body.opening ? toJson(body.opening) : ""}`;
  const markedCount = body.marksCache ? Math.max(...MARKED_POSITIONS) : 0;
  const lasting = messages.slice(0, Math.max(0, messages.length - markedCount));
  const wanted = { profile, head, messages: lasting };
  const sent = sentBefore(wanted);
  const added = itemsOf(request, encoder, sent.messages.length, lasting.length);
  const marked = markedItems(request, encoder, lasting.length);
  const isListEmpty = sent.bytes.at(-1) === OPENING_BRACKET;
  const addedBytes = listed(added, isListEmpty);
  const bytes = Buffer.concat([
    sent.bytes,
    addedBytes,
    listed(marked, isListEmpty && added.length === 0),
    Buffer.from("]"),
    encodeTools(request, encoder),
    Buffer.from(encodeFields(request, body.fields)),
  ]);
  const start = bytes.subarray(0, sent.bytes.length + addedBytes.length);
  if (messages[0]) lastSent.set(messages[0], { ...wanted, bytes: start });
  return bytes;
}
