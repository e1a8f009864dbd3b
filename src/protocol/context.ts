// What the server and the page share of a session's context. docs/context.md is the reference.
import { contextModeSchema, type Entry, type LearnedWindow, type LogRecord } from "./records.ts";
import {
  anyObject,
  array,
  boolean,
  integer,
  number,
  object,
  oneOf,
  optional,
  string,
  type Infer,
  type Schema,
} from "./schema.ts";
import { formatTokens } from "./text.ts";
import { usageSchema } from "./usage.ts";

/** A profile's window, or the smaller one that its backend has been found to have. */
export function windowOf(
  profile: { modelKey: string; contextLength: number },
  learned?: LearnedWindow,
): number {
  const holds = learned?.modelKey === profile.modelKey && learned.claimed === profile.contextLength;
  return holds ? learned.tokens : profile.contextLength;
}

export function describeCompaction({ tokensBefore, tokens }: Entry<"transcript_divider">): string {
  return `Compacted ${formatTokens(tokensBefore)} to ${formatTokens(tokens)} tokens`;
}

const idList = array(string(), 'From stats or search, such as ["7", "12-40"]');

/** Models and people both write one id bare, and an id as a number. */
export const idsSchema: Schema<string[]> = {
  json: idList.json,
  read(value, path) {
    const isBare =
      typeof value === "number" || (typeof value === "string" && !value.startsWith("["));
    return idList.read(isBare ? String(value).split(",") : value, path, { coerce: true });
  },
};

export interface EditRequest {
  op: Entry<"context_edit">["op"];
  /** Each is an id, or a range such as "12-40". */
  ids?: readonly string[];
  text?: string;
  /** The edit or compaction to take back. */
  seq?: number;
}

export type EditRecord = LogRecord<"context_edit" | "transcript_divider">;

/** An undo can itself be undone, so the latest is read first. */
export function editsInForce(records: readonly EditRecord[]): EditRecord[] {
  const undone = new Set<number | undefined>();
  const kept: EditRecord[] = [];
  for (const record of [...records].reverse()) {
    if (undone.has(record.seq)) continue;
    if (record.type === "context_edit") undone.add(record.undoes);
    kept.push(record);
  }
  return kept.reverse();
}

/** Every token of a request comes from one of these. */
export const SOURCES = ["system", "rules", "tools", "messages", "results", "attachments"] as const;
export type Source = (typeof SOURCES)[number];

const itemSchema = object({
  /** The seq of its record. The fixed text has none. */
  id: optional(integer()),
  /** The id of the reply that a result belongs to. */
  group: optional(integer()),
  kind: string(),
  source: oneOf(SOURCES),
  label: string(),
  /** As it is sent now, or for a hidden item as it would be. */
  tokens: integer(),
  state: oneOf(["shown", "masked", "rewritten", "hidden"]),
  by: optional(oneOf(["user", "model", "compaction"])),
  pinned: boolean(),
  /** Where it matches a search. */
  snippet: optional(string()),
});
export type ContextItem = Infer<typeof itemSchema>;

const missSchema = oneOf([
  "first",
  "compaction",
  "edit",
  "rewind",
  "images",
  "prefix",
  "model",
  "idle",
  "backend",
  "unreported",
]);
/** Why a request did not come from the backend's cache. */
export type CacheMiss = Infer<typeof missSchema>;

const requestSchema = object({
  seq: integer(),
  turn: integer(),
  round: integer(),
  input: number(),
  cachedInput: number(),
  miss: optional(missSchema),
});
export type PastRequest = Infer<typeof requestSchema>;

export const contextReportSchema = object({
  tokens: integer(),
  window: integer(),
  /** What the profile says, which `window` is below once a backend has refused a request. */
  claimedWindow: integer(),
  compactAt: integer(),
  mode: contextModeSchema,
  isLean: boolean(),
  sources: array(object({ source: oneOf(SOURCES), tokens: integer() })),
  items: array(itemSchema),
  /** How many items there are beyond those listed. */
  unlisted: integer(),
  /** The seqs of the edits and compactions that are in force. */
  edits: array(integer()),
  requests: array(requestSchema),
  usage: usageSchema,
  delegated: usageSchema,
});
export type ContextReport = Infer<typeof contextReportSchema>;

export const itemTextSchema = object({ text: string(), shown: optional(string()) });
export type ItemText = Infer<typeof itemTextSchema>;

export const requestBodySchema = object({ wasSent: boolean(), body: anyObject });

export const compressionSchema = object({
  ok: boolean(),
  compacted: integer(),
  kept: integer(),
  groups: integer(),
  tokens: integer(),
});
export type Compression = Infer<typeof compressionSchema>;
