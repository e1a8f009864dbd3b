// What clients see of a session's log, and what they are sent beside it. docs/http-api.md is the reference.
import { tallyFields } from "./agents.ts";
import { hasWords, parseRecord, type Entry, type LogRecord, type RecordType } from "./records.ts";
import { boolean, integer, isObject, number, object, oneOf, optional, string } from "./schema.ts";
import { tryParse, type Infer, type Schema } from "./schema.ts";

type EventType = Exclude<RecordType, "session" | "prefix" | "echo" | "artifact">;

const resultsSchema = object({
  seq: integer(),
  at: number(),
  kind: oneOf(["agents"]),
  ...tallyFields,
  text: string(),
});
export type ResultsEvent = { type: "transcript_divider" } & Infer<typeof resultsSchema>;
export type StoredEvent = LogRecord<EventType> | ResultsEvent;

const LIVE_FIELDS = {
  tool_output: object({ id: string(), text: string(), replaces: optional(boolean()) }),
  call_progress: object({ name: string(), path: optional(string()), length: integer() }),
  prompt_progress: object({ processed: number(), total: number() }),
  compacting: object({ isActive: boolean() }),
};
type LiveType = keyof typeof LIVE_FIELDS;

/** Sent to those who are listening now, and never stored. */
export type LiveEvent = { seq?: undefined; at?: undefined } & (
  | Entry<"token" | "reason" | "stream_reset" | "error" | "done">
  | { [Key in LiveType]: { type: Key } & Infer<(typeof LIVE_FIELDS)[Key]> }[LiveType]
);

export type SessionEvent = StoredEvent | LiveEvent;

/** The one rule for what clients see of the log. */
export function toEvent(record: LogRecord): StoredEvent | undefined {
  if (record.type === "session" || record.type === "prefix" || record.type === "echo") {
    return undefined;
  }
  if (record.type === "artifact") return undefined;
  if (record.type === "prompt" && record.results) {
    const { seq, at, results, context: text = "" } = record;
    return { seq, at, type: "transcript_divider", kind: "agents", ...results, text };
  }
  if (record.type === "tool_result") return { ...record, media: undefined, seen: undefined };
  if (record.type === "usage") return { ...record, estimate: undefined };
  if (record.type === "done") return { ...record, gone: undefined };
  if (record.type === "note") return { ...record, isOpening: undefined };
  if (!hasWords(record)) return record;
  return { ...record, media: undefined, context: undefined, expansion: undefined };
}

/** Reads an event as a client. Undefined for a type that this version does not know. */
export function parseEvent(value: unknown): SessionEvent | undefined {
  if (!isObject(value)) return undefined;
  if (Object.hasOwn(LIVE_FIELDS, String(value.type))) {
    const schema: Schema<object> = LIVE_FIELDS[value.type as LiveType];
    const fields = tryParse(schema, value);
    return fields && ({ type: value.type, ...fields } as LiveEvent);
  }
  const results = value.type === "transcript_divider" && tryParse(resultsSchema, value);
  if (results) return { type: "transcript_divider", ...results };
  const record = parseRecord({ seq: 0, at: 0, ...value });
  const event = record && toEvent(record);
  if (!event || value.seq !== undefined) return event;
  return { ...event, seq: undefined, at: undefined } as LiveEvent;
}
