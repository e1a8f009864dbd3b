// The answers that the page reads. docs/http-api.md is the reference.
import { approvalLevelSchema, askSchema } from "./asks.ts";
import { conflictsSchema } from "./changes.ts";
import {
  learnedWindowSchema,
  modeSchema,
  stopReasonSchema,
  taskSchema,
  thinkingLevelSchema,
} from "./records.ts";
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
} from "./schema.ts";
import { usageSchema } from "./usage.ts";

export const sessionViewSchema = object({
  id: string(),
  title: string(),
  folders: array(string()),
  primary: string(),
  mode: modeSchema,
  modelKey: string(),
  thinking: optional(thinkingLevelSchema),
  approvalLevel: approvalLevelSchema,
  state: oneOf(["idle", "running", "waiting", "interrupted"]),
  pendingAsk: optional(askSchema),
  /** How the last run ended, if none has begun since. */
  lastReason: optional(stopReasonSchema),
  pinned: boolean(),
  needsConfirmation: boolean(),
  forkedFrom: optional(string()),
  agentCount: integer(),
  /** Of all their versions. Left out when there are none. */
  artifactCount: optional(integer()),
  /** A sub-agent has these three. */
  chatId: optional(string()),
  parentId: optional(string()),
  agentType: optional(string()),
  /** Another agent does its runs, so its model is not used. */
  isRemote: optional(boolean()),
  learnedWindow: optional(learnedWindowSchema),
  lastSeq: integer(),
  createdAt: number(),
  updatedAt: number(),
});
export type SessionView = Infer<typeof sessionViewSchema>;

export const sessionListSchema = object({
  sessions: array(sessionViewSchema),
  warning: optional(string()),
});
export type SessionList = Infer<typeof sessionListSchema>;

export const modelListSchema = object({
  defaultModelKey: string(),
  /** The default is the profile that br0agent came with, so the user may have set nothing up. */
  isShipped: boolean(),
  models: array(
    object({
      modelKey: string(),
      modelId: string(),
      label: string(),
      provider: string(),
      contextLength: integer(),
      vision: boolean(),
      /** The levels that a session may choose, and the profile's own. */
      thinkingLevels: array(thinkingLevelSchema),
      thinking: string(),
      /** Its place in the file's list. One from the environment has none. */
      position: optional(integer()),
    }),
  ),
  warning: optional(string()),
});
export type ModelList = Infer<typeof modelListSchema>;

export const launchSchema = object({ folder: string(), notices: array(string()) });
export type Launch = Infer<typeof launchSchema>;

export const messagePageSchema = object({
  records: array(anyObject),
  earlierPrompts: array(anyObject),
  hasMore: boolean(),
  /** These three are the session's as of this page's reading, whichever page it is. */
  lastSeq: integer(),
  tasks: array(taskSchema),
  usage: usageSchema,
});

export const findResultSchema = object({
  hits: array(object({ seq: integer(), snippet: string() })),
  hasMore: boolean(),
});
export type FindResult = Infer<typeof findResultSchema>;

export const workspaceSchema = object({
  id: string(),
  name: string(),
  folders: array(string()),
  primary: string(),
});
export type Workspace = Infer<typeof workspaceSchema>;

export const folderListingSchema = object({
  path: string(),
  folders: array(object({ name: string(), path: string() })),
  parent: optional(string()),
  roots: array(string()),
});

export type FolderListing = Infer<typeof folderListingSchema>;

export const fileListSchema = object({ files: array(string()), hasMore: boolean() });
export type FileList = Infer<typeof fileListSchema>;

/** A binary file has no text. */
export const fileTextSchema = object({ text: optional(string()), isCut: boolean() });
export type FileText = Infer<typeof fileTextSchema>;

export const failureSchema = object({
  error: string(),
  code: string(),
  line: optional(integer()),
  field: optional(oneOf(["baseUrl", "apiKey", "model-id"])),
  cause: optional(string()),
  conflicts: optional(conflictsSchema),
});
export type Failure = Infer<typeof failureSchema>;

export const toolListSchema = object({
  tools: array(
    object({
      name: string(),
      description: string(),
      isEnabled: boolean(),
      /** Another tool or a bundled plugin, whose being off keeps this one off. */
      offWith: optional(string()),
    }),
  ),
});
export type ToolList = Infer<typeof toolListSchema>;
