// Sub-agents: what one may do, how it stands, and how clients see it. docs/agents.md is the reference.
import { askSchema } from "./asks.ts";
import { MODE } from "./names.ts";
import { array, boolean, integer, number, object, oneOf, optional, string } from "./schema.ts";
import type { Infer } from "./schema.ts";
import { plural } from "./text.ts";
import { usageSchema } from "./usage.ts";

const limit = optional(integer({ min: 1 }));
export const limitFields = {
  maxToolCalls: limit,
  maxOutputTokens: limit,
  /** In seconds. */
  maxRuntime: optional(number()),
  maxContextTokens: limit,
};

/** Fixed when a sub-agent is started, so that a later edit of its definition cannot widen it. */
export const charterSchema = object({
  /** The chat at the top of its tree. */
  chatId: string(),
  parentId: string(),
  agentType: string(),
  depth: integer(),
  localMaxDepth: optional(integer()),
  mode: oneOf([MODE.work, MODE.plan]),
  prompt: string(),
  /** Without this, it has all that its mode allows. */
  tools: optional(array(string())),
  /** `*` stands for any. */
  spawnTypes: array(string()),
  /** Absolute. With this, its file tools write nowhere else. */
  paths: optional(array(string())),
  /** It begins with its parent's conversation up to this seq, under that one's cache key. */
  inherits: optional(object({ beforeSeq: integer(), cacheId: string() })),
  limits: object({ ...limitFields, maxRounds: limit }),
  /** How often it carries on unprompted while it has open tasks. */
  autoTurns: optional(integer()),
  /** Its runs are done by the entry of `remoteAgents` that has its type's name. */
  isRemote: optional(boolean()),
});
export type Charter = Infer<typeof charterSchema>;

const ENDINGS = ["finished", "failed", "stopped", "interrupted"] as const;
export type AgentEnding = (typeof ENDINGS)[number];
const storedState = oneOf(["running", ...ENDINGS]);

const originFields = { parentId: string(), agentType: string(), depth: integer(), task: string() };

/** A change to one sub-agent, in its chat's log. */
export const agentChangeSchema = object({
  id: string(),
  origin: optional(object(originFields)),
  state: optional(storedState),
  /** The chat's turn that its edits belong to. */
  turn: optional(integer()),
  problem: optional(string()),
  usage: optional(usageSchema),
  /** Its parent has been given its report. */
  isReported: optional(boolean()),
  /** Its report is on what its own log holds from this seq on. */
  sinceSeq: optional(integer()),
});

const memberFields = {
  id: string(),
  ...originFields,
  turn: integer(),
  startedAt: number(),
  endedAt: optional(number()),
  problem: optional(string()),
  usage: usageSchema,
  ask: optional(askSchema),
};

export const memberSchema = object({
  ...memberFields,
  seq: integer(),
  state: storedState,
  isReported: boolean(),
  sinceSeq: integer(),
  /** Where the chat's log last set it to work, and last changed it. A rewind may hide either. */
  runSeq: integer(),
  changeSeq: integer(),
});
export type Member = Infer<typeof memberSchema>;

export const agentViewSchema = object({
  ...memberFields,
  state: oneOf(["running", "waiting", ...ENDINGS]),
  /** What it is doing now. */
  step: optional(string()),
});
export type AgentView = Infer<typeof agentViewSchema>;

export const boardNoteFields = { by: string(), text: string() };
export const teamViewSchema = object({
  agents: array(agentViewSchema),
  notes: array(object(boardNoteFields)),
});
export type TeamView = Infer<typeof teamViewSchema>;

export const runListSchema = object({
  chats: array(object({ id: string(), title: string(), agents: array(agentViewSchema) })),
});
export type RunList = Infer<typeof runListSchema>;

/** One that was cut off by a crash counts as failed. */
export const tallyFields = { finished: integer(), failed: integer(), stopped: integer() };
export const tallySchema = object(tallyFields);
export type Tally = Infer<typeof tallySchema>;

export function describeTally({ finished, failed, stopped }: Tally): string {
  const mishaps = [failed > 0 && `${failed} failed`, stopped > 0 && `${stopped} stopped`];
  const total = `Results from ${plural(finished + failed + stopped, "sub-agent")}`;
  return [total, ...mishaps].filter(Boolean).join(", ");
}

const typeSourceSchema = oneOf(["file", "remote", "plugin"]);
export type TypeSource = Infer<typeof typeSourceSchema>;

export const definitionListSchema = object({
  definitions: array(
    object({
      name: string(),
      /** Only a file can be edited here. */
      source: typeSourceSchema,
      path: string(),
      description: string(),
      /** The file as it is saved, or a plugin's definition as one. */
      text: string(),
      tools: optional(array(string())),
      unavailableTools: array(string()),
      warning: optional(string()),
    }),
  ),
  missingStarters: array(string()),
});
export type DefinitionList = Infer<typeof definitionListSchema>;

/** Depth first, so that each follows its parent. */
export function inTreeOrder<Agent extends { id: string; parentId: string }>(
  agents: readonly Agent[],
  topId: string,
): Agent[] {
  const children = agents.filter(({ parentId }) => parentId === topId);
  return children.flatMap((child) => [child, ...inTreeOrder(agents, child.id)]);
}
