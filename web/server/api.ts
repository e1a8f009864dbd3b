// The page's calls to the server.
import { definitionListSchema, runListSchema, teamViewSchema } from "../../src/protocol/agents.ts";
import * as answers from "../../src/protocol/api.ts";
import type { ApprovalLevel } from "../../src/protocol/asks.ts";
import {
  diffSchema,
  outcomeSchema,
  planSchema,
  turnListSchema,
  type DiffDetail,
  type PlanView,
} from "../../src/protocol/changes.ts";
import {
  compressionSchema,
  contextReportSchema,
  itemTextSchema,
  requestBodySchema,
  type EditRequest,
} from "../../src/protocol/context.ts";
import { commandListSchema, pluginListSchema } from "../../src/protocol/extensions.ts";
import { jobListSchema } from "../../src/protocol/jobs.ts";
import type { Mode } from "../../src/protocol/names.ts";
import type { RewindScope, ThinkingLevel } from "../../src/protocol/records.ts";
import {
  anyObject,
  array,
  integer,
  object,
  optional,
  parse,
  string,
  tryParse,
  tryParseJson,
  type Infer,
  type Schema,
} from "../../src/protocol/schema.ts";
import * as setup from "../../src/protocol/setup.ts";
import { trustViewSchema, type TrustView } from "../../src/protocol/trust.ts";

export const OFFLINE =
  "br0agent is not responding, reconnecting. To start it, run br0agent, or npm start in its folder.";

export class ApiError extends Error {
  readonly code: string;
  /** Of a settings file. */
  readonly line: number | undefined;
  /** Of a model that is being set up: what is at fault, and how the backend refused. */
  readonly field: answers.Failure["field"];
  readonly reason: string | undefined;
  readonly conflicts: PlanView["conflicts"] | undefined;

  constructor(failure: answers.Failure = { error: OFFLINE, code: "offline" }) {
    super(failure.error);
    this.code = failure.code;
    this.line = failure.line;
    this.field = failure.field;
    this.reason = failure.cause;
    this.conflicts = failure.conflicts;
  }
}

export interface Choices {
  mode?: Mode;
  modelKey?: string;
  thinking?: ThinkingLevel;
  approvalLevel?: ApprovalLevel;
}

export type Place = { workspaceId: string } | { projectRoot: string };
export type ConflictChoice = "keep" | "overwrite" | undefined;

export interface GoingBack {
  scope?: RewindScope;
  conflicts?: ConflictChoice;
}

export interface Prompt extends Choices, GoingBack {
  message: string;
  isCommand?: boolean;
  steer?: boolean;
  editSeq?: number;
}

export interface Restore {
  paths?: string[];
  hunk?: { path: string; index: number; version: string };
  conflicts?: ConflictChoice;
}

export interface SessionChange extends Choices {
  title?: string;
  pinned?: boolean;
  folders?: string[];
  primary?: string;
}

export function readAnswer<Answer>(isOk: boolean, text: string, schema: Schema<Answer>): Answer {
  const value = tryParseJson(text);
  if (isOk) return parse(schema, value);
  throw new ApiError(tryParse(answers.failureSchema, value));
}

/** A Blob is sent as it is. */
export async function call<Answer>(
  method: string,
  path: string,
  schema: Schema<Answer>,
  body?: object,
  signal?: AbortSignal,
): Promise<Answer> {
  const sent = body && {
    headers: { "content-type": "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  };
  const response = await fetch(`/api/${path}`, { method, signal, ...sent }).catch(() => undefined);
  const text = await response?.text().catch(() => undefined);
  return readAnswer(Boolean(response?.ok) && text !== undefined, text ?? "", schema);
}

export type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, String(value)]],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function get<Answer>(
  path: string,
  schema: Schema<Answer>,
  query: Query = {},
): Promise<Answer> {
  return call("GET", withQuery(path, query), schema);
}

const session = (id: string): string => `sessions/${encodeURIComponent(id)}`;
const workspace = (id: string): string => `workspaces/${encodeURIComponent(id)}`;
/** A turn, or else the whole session. */
const changesOf = (id: string, turn?: number): string =>
  turn === undefined ? session(id) : `${session(id)}/snapshots/${turn}`;

const acceptedSchema = object({ sessionId: string(), rewind: optional(outcomeSchema) });
const importSchema = object({
  imported: integer(),
  merged: integer(),
  skipped: integer(),
  unreadable: integer(),
  sessions: array(object({ id: string() })),
});
const settingsFileSchema = object({ path: string(), text: string() });
const keys = optional(array(string()));
const savedSchema = object({
  applied: keys,
  needsRestart: keys,
  warnings: keys,
  warning: optional(string()),
});

export type Saved = Infer<typeof savedSchema>;
export type SettingsFile = "config" | "models/file";

export const api = {
  plugins: () => get("plugins", pluginListSchema),
  commands: (place: Query) => call("POST", "commands", commandListSchema, place),
  launch: () => get("launch", answers.launchSchema),
  models: () => get("models", answers.modelListSchema),
  readSettings: (file: SettingsFile) => get(file, settingsFileSchema),
  saveSettings: (file: SettingsFile, text: string) => call("POST", file, savedSchema, { text }),
  trust: (folder: string) => get("trust", trustViewSchema, { folder }),
  decideTrust: ({ folder, config }: TrustView, isTrusted: boolean) =>
    call("POST", "trust", trustViewSchema, { folder, config, isTrusted }),

  team: (id: string) => get(`${session(id)}/agents`, teamViewSchema),
  regenerate: (id: string, conflicts: ConflictChoice) =>
    call("POST", `${session(id)}/regenerate`, acceptedSchema, { conflicts }).then(
      ({ rewind }) => rewind,
    ),
  agentRuns: () => get("agents/runs", runListSchema),
  definitions: () => get("agents", definitionListSchema),
  saveDefinition: (name: string, text: string, isNew = false) =>
    call("POST", "agents", definitionListSchema, { name, text, isNew }),
  removeDefinition: (name: string) =>
    call("DELETE", withQuery("agents", { name }), definitionListSchema),
  restoreStarters: () => call("POST", "agents/restore", definitionListSchema, {}),

  survey: () => get("setup", setup.surveySchema),
  moreProviders: (signal: AbortSignal) =>
    call("POST", "setup/catalog", setup.providerListSchema, {}, signal),
  listModels: (endpoint: setup.Endpoint, signal: AbortSignal) =>
    call("POST", "setup/models", setup.listingSchema, endpoint, signal),
  connect: (request: setup.ConnectionRequest, signal: AbortSignal) =>
    call("POST", "setup/connect", setup.connectionSchema, request, signal),
  setWindow: (modelKey: string, contextLength: number) =>
    call("POST", "setup/window", anyObject, { modelKey, contextLength }),

  sessions: () => get("sessions", answers.sessionListSchema),
  session: (id: string) => get(session(id), answers.sessionViewSchema),
  create: (options: Place & Choices) =>
    call("POST", "sessions", answers.sessionViewSchema, options),
  update: (id: string, change: SessionChange) =>
    call("PATCH", session(id), answers.sessionViewSchema, change),
  fork: (id: string, atSeq?: number) =>
    call("POST", `${session(id)}/fork`, answers.sessionViewSchema, { atSeq }),
  remove: (id: string) => call("DELETE", session(id), anyObject),
  clear: () =>
    call("DELETE", "sessions", object({ removed: integer(), warning: optional(string()) })),
  import: (archive: Blob) => call("POST", "sessions/import", importSchema, archive),
  exportUrl: (id: string) => `/api/${session(id)}/export`,
  imageUrl: (id: string, attachmentId: string) =>
    `/api/${session(id)}/attachments/${encodeURIComponent(attachmentId)}`,
  screenshotUrl: (id: string, name: string) =>
    `/api/${session(id)}/screenshots/${encodeURIComponent(name)}`,

  chat: (where: Place | { sessionId: string }, prompt: Prompt) =>
    call("POST", "chat", acceptedSchema, { ...where, ...prompt }),
  answer: (sessionId: string, askId: string, answer: string, note?: string) =>
    call("POST", "chat/answer", anyObject, { sessionId, askId, answer, note }),
  cancel: (sessionId: string) => call("POST", "cancel", anyObject, { sessionId }),
  tools: () => get("tools", answers.toolListSchema),
  switchTool: (name: string, isEnabled: boolean) =>
    call("POST", "tools", anyObject, { name, isEnabled }),
  processes: (id: string) => get(`${session(id)}/processes`, jobListSchema),
  stopProcess: (sessionId: string, id: string) =>
    call("POST", `${session(sessionId)}/processes/stop`, anyObject, { id }),
  resume: (id: string) => call("POST", `${session(id)}/resume`, anyObject),
  messages: (id: string, limit: number, beforeSeq?: number) =>
    get(`${session(id)}/messages`, answers.messagePageSchema, { limit, beforeSeq }),
  find: (id: string, q: string) => get(`${session(id)}/find`, answers.findResultSchema, { q }),

  editQueued: (id: string, seq: number, change: { message?: string; steer?: boolean }) =>
    call("PATCH", `${session(id)}/queue/${seq}`, anyObject, change),
  withdraw: (id: string, seq: number) => call("DELETE", `${session(id)}/queue/${seq}`, anyObject),

  compress: (sessionId: string) => call("POST", "compress", compressionSchema, { sessionId }),
  context: (id: string, q: string) => get(`${session(id)}/context`, contextReportSchema, { q }),
  editContext: (id: string, edit: EditRequest) =>
    call("POST", `${session(id)}/context`, anyObject, edit),
  contextItem: (id: string, itemId: number) =>
    get(`${session(id)}/context/items/${itemId}`, itemTextSchema),
  lastRequest: (id: string) => get(`${session(id)}/context/request`, requestBodySchema),
  forgetWindow: (id: string) => call("DELETE", `${session(id)}/context/window`, anyObject),

  turns: (id: string) => get(`${session(id)}/snapshots`, turnListSchema),
  diff: (
    id: string,
    of: number | "session" | "git",
    query: { path?: string; detail?: DiffDetail },
  ) =>
    get(
      of === "git"
        ? `${session(id)}/git/diff`
        : `${changesOf(id, of === "session" ? undefined : of)}/diff`,
      diffSchema,
      query,
    ),
  branch: (id: string) => get(`${session(id)}/git`, object({ branch: optional(string()) })),
  planRestore: (id: string, turn: number) => get(`${changesOf(id, turn)}/plan`, planSchema),
  planRewind: (id: string, seq: number) =>
    get(`${session(id)}/prompts/${seq}/edit-plan`, planSchema),
  restore: (id: string, turn: number | undefined, choice: Restore) =>
    call("POST", `${changesOf(id, turn)}/restore`, outcomeSchema, choice),
  rewind: (id: string, seq: number, choice: GoingBack) =>
    call("POST", `${session(id)}/prompts/${seq}/rewind`, outcomeSchema, choice),
  redo: (id: string, seq: number, conflicts: ConflictChoice) =>
    call("POST", `${session(id)}/redo`, outcomeSchema, { seq, conflicts }),

  files: (query: { sessionId?: string; folder?: string }) =>
    get("files", answers.fileListSchema, query),
  file: (id: string, path: string) => get(`${session(id)}/file`, answers.fileTextSchema, { path }),
  folders: (path: string) => get("folders", answers.folderListingSchema, { path }),

  workspaces: () => get("workspaces", object({ workspaces: array(answers.workspaceSchema) })),
  addWorkspace: (name: string) => call("POST", "workspaces", answers.workspaceSchema, { name }),
  renameWorkspace: (id: string, name: string) => call("PATCH", workspace(id), anyObject, { name }),
  removeWorkspace: (id: string) => call("DELETE", workspace(id), anyObject),
  addFolder: (id: string, path: string) =>
    call("POST", `${workspace(id)}/folders`, anyObject, { path }),
  removeFolder: (id: string, path: string) =>
    call("DELETE", withQuery(`${workspace(id)}/folders`, { path }), anyObject),
  setPrimary: (id: string, path: string) =>
    call("POST", `${workspace(id)}/primary`, anyObject, { path }),
};
