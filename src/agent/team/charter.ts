// Decides whether a sub-agent may be started, and what it then has: never more than its parent.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { USUAL_AGENT_TYPE } from "../../config/agent-starters.ts";
import type { AgentType, Definition } from "../../config/agent-types.ts";
import type { Settings } from "../../config/settings.ts";
import { isInside, resolveLinks } from "../../platform/paths.ts";
import type { Charter } from "../../protocol/agents.ts";
import { AppError } from "../../protocol/errors.ts";
import { MODE, TOOL, type Mode } from "../../protocol/names.ts";
import { clip } from "../../protocol/text.ts";
import type { SessionState } from "../../sessions/state.ts";
import type { SpawnRequest } from "../../tools/team.ts";
import { describeTypes, maySpawn } from "../tool-set.ts";
import { nestingOf, type Nesting } from "./nesting.ts";
import { objectionTo } from "./remote.ts";

export interface Application extends SpawnRequest {
  parent: SessionState;
  mode: Mode;
  /** Where the reply that asks for it begins. Without one there is nothing to inherit. */
  replySeq?: number;
  /** From the command line. */
  overrides?: { model?: string; autoTurns?: number; limits: Charter["limits"] };
}

export interface Appointment {
  charter: Charter;
  modelKey: string;
  /** Its first prompt. */
  text: string;
}

type Reason =
  | "depth_limit_exceeded"
  | "local_limit_exceeded"
  | "resource_exhausted"
  | "policy_violation";

const AS_FORK =
  "[You are now a sub-agent, forked from the conversation above. Your last reply is your report.";
const PATH_WORD = /[^\s"'`()<>,;:]*[./][^\s"'`()<>,;:]*[^\s"'`()<>,;:.!?]/g;

export function refusal(reason: Reason, why: string): AppError {
  return new AppError(reason, `Refused (${reason}): ${why}`);
}

/** Leaving Work mode in a chat reaches its sub-agents. */
export function modeUnder(chat: SessionState, charter: Charter): Charter["mode"] {
  return chat.mode === MODE.work ? charter.mode : MODE.plan;
}

function lowestOf(...limits: (number | undefined)[]): number | undefined {
  const given = limits.filter((limit) => limit !== undefined);
  return given.length > 0 ? Math.min(...given) : undefined;
}

function checkDepth(depth: number, overall: Nesting, parent?: Charter): void {
  const { maxDepth } = overall;
  const advice = "Do the task yourself.";
  if (overall.depth > maxDepth) {
    throw refusal("depth_limit_exceeded", `sub-agents go ${maxDepth} deep at most. ${advice}`);
  }
  if (depth > (parent?.localMaxDepth ?? Infinity)) {
    throw refusal("local_limit_exceeded", `this subtree may go no deeper than you. ${advice}`);
  }
}

function typeOf(
  name: string,
  { parent, mode }: Application,
  settings: Settings,
): Pick<AgentType, "peer"> & { definition: Definition } {
  const { agentTypes } = settings;
  const config = settings.config(parent.primary);
  const { definition, warning, peer } = agentTypes.find(name, config.remoteAgents) ?? {};
  if (definition && maySpawn(parent.charter, name)) return { definition, peer };
  const problem = definition
    ? `you may not start the type ${name}.`
    : (warning ?? `there is no type "${clip(name, 80)}".`);
  throw refusal(
    "policy_violation",
    `${problem} Choose from: ${describeTypes(mode, config, agentTypes, parent.charter)}.`,
  );
}

/** Of a task's words, those that name something which is there. */
function pathsIn(task: string, primary: string): string[] {
  return (task.match(PATH_WORD) ?? []).filter((word) => existsSync(resolve(primary, word)));
}

function pathsOf(
  { paths = [], task, parent }: Application,
  { needsPaths }: Definition,
): string[] | undefined {
  const { primary, folders, charter } = parent;
  const bounds = charter?.paths ?? folders;
  const real = (path: string): string => resolveLinks(resolve(primary, path));
  const isWithin = (path: string): boolean => bounds.some((bound) => isInside(bound, real(path)));
  const stray = paths.find((path) => !isWithin(path));
  if (stray !== undefined) throw refusal("policy_violation", `${stray} is not yours to give.`);
  const given = paths.length === 0 && needsPaths ? pathsIn(task, primary).filter(isWithin) : paths;
  if (given.length > 0) return given.map(real);
  if (needsPaths) throw refusal("policy_violation", 'name the files that it may edit, in "paths".');
  return charter?.paths;
}

function toolsOf(own: string[] | undefined, parent?: Charter): string[] | undefined {
  if (!own || !parent?.tools) return own ?? parent?.tools;
  return own.filter((name) => parent.tools?.includes(name));
}

function spawnTypesOf({ tools, spawnTypes, inheritContext }: Definition): string[] {
  if (!tools || inheritContext) return spawnTypes ?? [];
  return tools.includes(TOOL.agentSpawn) ? (spawnTypes ?? ["*"]) : [];
}

function modelOf(name: string | undefined, parent: SessionState, settings: Settings): string {
  return name ? settings.profile(name).modelKey : parent.modelKey;
}

export function appoint(application: Application, settings: Settings): Appointment {
  const { parent, task, replySeq, overrides } = application;
  const above = parent.charter;
  const agentType = application.agentType?.trim() || USUAL_AGENT_TYPE;
  const depth = (above?.depth ?? 0) + 1;
  const config = settings.config(parent.primary);
  checkDepth(depth, nestingOf({ depth }, config, settings.environment), above);
  const { definition, peer } = typeOf(agentType, application, settings);
  const { prompt, maxToolCalls, maxOutputTokens, maxRuntime } = definition;
  const cacheId = above?.inherits?.cacheId ?? parent.id;
  const inherits =
    definition.inheritContext && replySeq ? { beforeSeq: replySeq, cacheId } : undefined;
  const maxContextTokens = lowestOf(
    definition.maxContextTokens,
    overrides?.limits.maxContextTokens,
  );
  const charter: Charter = {
    chatId: above?.chatId ?? parent.id,
    parentId: parent.id,
    agentType,
    depth,
    localMaxDepth: lowestOf(
      above?.localMaxDepth,
      definition.localMaxDepth,
      application.localMaxDepth,
    ),
    mode: application.mode === MODE.work ? MODE.work : MODE.plan,
    prompt,
    tools: toolsOf(inherits ? undefined : definition.tools, above),
    spawnTypes: spawnTypesOf(definition),
    paths: pathsOf(application, definition),
    inherits,
    limits: { ...overrides?.limits, maxToolCalls, maxOutputTokens, maxRuntime, maxContextTokens },
    autoTurns: overrides?.autoTurns,
    isRemote: peer && true,
  };
  const objection = peer && objectionTo(peer, charter, config);
  if (objection) throw refusal("policy_violation", `${objection} Choose another type.`);
  return {
    charter,
    modelKey: modelOf(
      inherits ? undefined : (overrides?.model ?? definition.model),
      parent,
      settings,
    ),
    text: inherits ? `${AS_FORK} ${prompt}]\n\n${task}` : task,
  };
}
