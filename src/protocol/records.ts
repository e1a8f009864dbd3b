// What a session's log holds. docs/sessions.md is the reference.
import { agentChangeSchema, boardNoteFields, charterSchema, tallySchema } from "./agents.ts";
import { artifactFields } from "./artifacts.ts";
import { answerFields, approvalLevelSchema, askSchema } from "./asks.ts";
import { MODE } from "./names.ts";
import {
  anyObject,
  array,
  boolean,
  dictionary,
  integer,
  number,
  object,
  oneOf,
  optional,
  string,
  tryParse,
  type Infer,
  type Schema,
} from "./schema.ts";
import { tokenCounts, usageSchema } from "./usage.ts";

export const LOG_VERSION = 1;

export const modeSchema = oneOf(Object.values(MODE));

export const stopReasonSchema = oneOf([
  "normal",
  "max_rounds",
  "cancelled",
  "error",
  "interrupted",
]);
export type StopReason = Infer<typeof stopReasonSchema>;

export const prioritySchema = oneOf(["high", "normal", "low"]);
export const taskSchema = object({
  id: string(),
  title: string(),
  status: oneOf(["backlog", "pending", "in_progress", "blocked", "done", "dropped"]),
  dependsOn: array(string()),
  priority: optional(prioritySchema),
  parent: optional(string()),
  worker: optional(string()),
});
export type Task = Infer<typeof taskSchema>;

const mediaSchema = object({ mediaType: string(), base64: string() });
export type Media = Infer<typeof mediaSchema>;

const attachmentFields = { id: string(), name: string(), path: string(), bytes: integer() };
export const attachmentSchema = object(attachmentFields);
export type Attachment = Infer<typeof attachmentSchema>;

const mentionedFileSchema = object({ path: string(), extent: oneOf(["whole", "start", "name"]) });
/** A file that a prompt names, and how much of it the model was given. */
export type MentionedFile = Infer<typeof mentionedFileSchema>;

const toolSpecSchema = object({ name: string(), description: string(), parameters: anyObject });
export type ToolSpec = Infer<typeof toolSpecSchema>;

const runPlanFields = { promptSeq: integer(), mode: modeSchema, modelKey: string() };
/** What a run needs to start: which prompt, in which mode, on which model. */
export const runPlanSchema = object(runPlanFields);
export type RunPlan = Infer<typeof runPlanSchema>;

export const titleSourceSchema = oneOf(["prompt", "model", "user"]);

/** A prompt's seq, and the seq at which its run began. They differ when it was queued. */
export const cutFields = { fromSeq: integer(), startSeq: integer() };
export const cutSchema = object(cutFields);
export type Cut = Infer<typeof cutSchema>;

export const rewindScopeSchema = oneOf(["both", "files", "chat"]);
export type RewindScope = Infer<typeof rewindScopeSchema>;

/** What a backend's refusal said its window is. It holds while the profile claims what it did then. */
const windowFields = { modelKey: string(), claimed: integer(), tokens: integer({ min: 1 }) };
export const learnedWindowSchema = object(windowFields);
export type LearnedWindow = Infer<typeof learnedWindowSchema>;

export const contextModeSchema = oneOf(["extreme", "normal", "cyclic"]);
export const editOperationSchema = oneOf(["hide", "rewrite", "restore", "pin", "unpin", "undo"]);

const wordsFields = {
  text: string(),
  attachments: optional(array(attachmentSchema)),
  files: optional(array(mentionedFileSchema)),
  /** What its mentions stood for when it was sent. */
  context: optional(string()),
  media: optional(array(mediaSchema)),
  /** The skill that it runs. Its instructions are in the context, or else the expansion. */
  skill: optional(string()),
  /** What its slash command gave. The model reads it as part of the text. */
  expansion: optional(string()),
};
const wordsSchema = object(wordsFields);
/** What the user said, and what came with it. */
export type Words = Infer<typeof wordsSchema>;

export function wordsOf(words: Words): Words {
  const { text, attachments, files, context, media, skill, expansion } = words;
  return { text, attachments, files, context, media, skill, expansion };
}

export const thinkingLevelSchema = oneOf(["off", "on", "low", "medium", "high"]);
export type ThinkingLevel = Infer<typeof thinkingLevelSchema>;

const replyPartSchema = object({
  kind: oneOf(["own", "text", "call"]),
  length: optional(integer()),
  data: optional(anyObject),
});
/** A stretch of a reply's text, one of its calls, or an item of the vendor's own. `data` is the vendor's. */
export type ReplyPart = Infer<typeof replyPartSchema>;

const round = integer();

const FIELDS = {
  session: object({
    version: integer(),
    folders: array(string()),
    primary: string(),
    mode: modeSchema,
    modelKey: string(),
    needsConfirmation: optional(boolean()),
    /** Only a sub-agent has one. */
    charter: optional(charterSchema),
  }),
  prefix: object({
    mode: modeSchema,
    instructions: string(),
    rules: string(),
    tools: array(toolSpecSchema),
    deferred: optional(array(string())),
  }),
  settings: object({
    title: optional(string()),
    titleSource: optional(titleSourceSchema),
    mode: optional(modeSchema),
    modelKey: optional(string()),
    thinking: optional(thinkingLevelSchema),
    approvalLevel: optional(approvalLevelSchema),
    pinned: optional(boolean()),
    folders: optional(array(string())),
    primary: optional(string()),
    needsConfirmation: optional(boolean()),
    forkedFrom: optional(string()),
  }),
  prompt: object({
    ...wordsFields,
    mode: modeSchema,
    modelKey: string(),
    queued: optional(boolean()),
    /** The text is a command that the user runs, and no model is asked. */
    isCommand: optional(boolean()),
    steer: optional(boolean()),
    /** It is br0agent's own, and brings the reports of sub-agents. Clients see it as a divider. */
    results: optional(tallySchema),
  }),
  prompt_edit: object({ promptSeq: integer(), ...wordsFields, steer: optional(boolean()) }),
  prompt_withdrawn: object({ promptSeq: integer() }),
  /** It repeats the words, because a rewind to an earlier queued prompt hides the later ones. */
  steer: object({ promptSeq: integer(), round, ...wordsFields }),
  /** What br0agent itself tells the model. */
  note: object({
    kind: oneOf([
      "rules",
      "changes",
      "repeating",
      "agents",
      "plugin",
      "memory",
      "skills",
      "pull_request",
    ]),
    text: string(),
    paths: array(string()),
    /** A plugin has given it once, for the whole session. */
    isOpening: optional(boolean()),
  }),
  context_edit: object({
    op: editOperationSchema,
    by: oneOf(["user", "model"]),
    ids: array(integer()),
    text: optional(string()),
    undoes: optional(integer()),
    tokensBefore: integer(),
    tokens: integer(),
  }),
  transcript_divider: object({
    kind: oneOf(["compaction"]),
    mode: contextModeSchema,
    trigger: oneOf(["threshold", "overflow", "request"]),
    hidden: array(integer()),
    masked: array(integer()),
    kept: integer(),
    summary: optional(string()),
    /** The last of the steps that were dropped with no summary. */
    recap: optional(string()),
    taskList: optional(string()),
    /** Why no new summary was written, where one was wanted. */
    problem: optional(string()),
    usage: optional(usageSchema),
    tokensBefore: integer(),
    tokens: integer(),
  }),
  /** With nothing learned, it forgets what was. */
  window: object({ learned: optional(learnedWindowSchema) }),
  attachment: attachmentSchema,
  artifact: object(artifactFields),
  run_start: object({ ...runPlanFields, turn: integer() }),
  reason: object({
    round,
    text: string(),
    field: optional(string()),
    durationMs: optional(number()),
  }),
  token: object({ round, text: string() }),
  /** What the vendor signed or encrypted in a reply, and wants back in its place. */
  echo: object({ round, format: string(), parts: array(replyPartSchema) }),
  stream_reset: object({
    round,
    message: optional(string()),
    attempt: optional(integer()),
    attempts: optional(integer()),
    waitMs: optional(number()),
    /** The engine is still loading its model, which uses up no attempt. */
    isLoading: optional(boolean()),
  }),
  tool_call: object({
    round,
    id: string(),
    name: string(),
    args: anyObject,
    rawArgs: optional(string()),
  }),
  tool_result: object({
    round,
    id: string(),
    name: string(),
    ok: boolean(),
    output: string(),
    durationMs: optional(number()),
    details: optional(anyObject),
    media: optional(array(mediaSchema)),
    seen: optional(dictionary(string())),
    /** The model is shown only this much of the output. */
    shownBytes: optional(integer()),
  }),
  ask: askSchema,
  /** With a mode, the run goes on in that one. */
  answer: object({ ...answerFields, mode: optional(modeSchema), agentId: optional(string()) }),
  agent: agentChangeSchema,
  board_note: object(boardNoteFields),
  usage: object({
    round,
    ...tokenCounts,
    estimated: optional(boolean()),
    /** The request at four bytes a token. Present where `input` can be trusted to correct that. */
    estimate: optional(number()),
    firstTokenMs: optional(number()),
    durationMs: number(),
  }),
  session_usage: object({ ...tokenCounts, delegated: usageSchema }),
  tasks: object({ tasks: array(taskSchema) }),
  notice: object({
    text: string(),
    code: string(),
    damagedLines: optional(integer()),
    /** A notice with a mark is given once. */
    mark: optional(string()),
    /** The turn that it is about, which may not be the latest. */
    turn: optional(integer()),
  }),
  rewind: object({
    ...cutFields,
    scope: rewindScopeSchema,
    tasks: array(taskSchema),
    paths: array(string()),
    gaps: optional(array(string())),
    restoreId: optional(string()),
    redoOf: optional(integer()),
  }),
  restore: object({
    restoreId: string(),
    paths: array(string()),
    gaps: optional(array(string())),
    note: string(),
    turn: optional(integer()),
    redoOf: optional(integer()),
  }),
  pruned: object({ records: integer(), bytes: integer() }),
  error: object({ message: string(), code: string(), response: optional(string()) }),
  done: object({
    promptSeq: integer(),
    reason: stopReasonSchema,
    /** Files that the model has seen, and that were no longer there at the run's end. */
    gone: optional(array(string())),
  }),
};

export type RecordType = keyof typeof FIELDS;

/** A record before the log has numbered it. */
export type Entry<Type extends RecordType = RecordType> = {
  [Key in Type]: { type: Key } & Infer<(typeof FIELDS)[Key]>;
}[Type];

const stampSchema = object({ seq: integer(), at: number(), type: string() });
interface Stamp {
  seq: number;
  /** Milliseconds since 1970. */
  at: number;
}

export type LogRecord<Type extends RecordType = RecordType> = Entry<Type> & Stamp;

/** Undefined for anything that is not a whole record of a type that this version knows. */
export function parseRecord(value: unknown): LogRecord | undefined {
  const stamp = tryParse(stampSchema, value);
  if (!stamp || !Object.hasOwn(FIELDS, stamp.type)) return undefined;
  const schema: Schema<object> = FIELDS[stamp.type as RecordType];
  const fields = tryParse(schema, value);
  return fields && ({ ...stamp, ...fields } as LogRecord);
}

export function hasWords(
  record: LogRecord,
): record is LogRecord<"prompt" | "prompt_edit" | "steer"> {
  return record.type === "prompt" || record.type === "prompt_edit" || record.type === "steer";
}
