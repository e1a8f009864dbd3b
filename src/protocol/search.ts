// What a search across sessions answers. docs/search.md is the reference.
import {
  array,
  boolean,
  integer,
  number,
  object,
  oneOf,
  optional,
  string,
  type Infer,
} from "./schema.ts";

export const messageKindSchema = oneOf([
  "prompt",
  "answer",
  "summary",
  "reasoning",
  "call",
  "result",
  "error",
]);
export type MessageKind = Infer<typeof messageKindSchema>;

const spanSchema = object({ start: integer(), end: integer() });
/** In UTF-16 units. */
export type Span = Infer<typeof spanSchema>;

const hitSchema = object({
  sessionId: string(),
  seq: integer(),
  snippet: string(),
  /** The matches in the snippet, in order and apart. */
  marks: array(spanSchema),
  /** Where the snippet begins in the message. */
  offset: integer(),
  kind: messageKindSchema,
  at: number(),
  title: string(),
  /** Only for a sub-agent's session. */
  chatId: optional(string()),
});
export type Hit = Infer<typeof hitSchema>;

export const searchResultSchema = object({
  hits: array(hitSchema),
  hasMore: boolean(),
  /** Of a session that could not be searched. */
  warning: optional(string()),
});
export type SearchResult = Infer<typeof searchResultSchema>;
