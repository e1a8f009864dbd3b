// How a project's config lies over the user's.
import { isObject, type JsonObject } from "../protocol/schema.ts";
import { RESTART_KEYS, type Config } from "./config.ts";

/** These concern the whole of br0agent, so no project sets them. */
export const USER_ONLY_KEYS: readonly string[] = [
  ...RESTART_KEYS,
  "plugins",
  "catalogUrl",
  "defaultProjectRoot",
  "userRulesPath",
  "maxDetachedMs",
];

export interface ProjectConfig {
  /** The keys that a project may set, as they were typed. */
  typed: JsonObject;
  parsed: Config;
}

export function partNeedingTrust({ typed, parsed }: ProjectConfig): JsonObject {
  const verdicts = Object.values(parsed.permissions.user).flatMap((rules) => Object.values(rules));
  function isFree(key: string): boolean {
    if (key === "shell") return JSON.stringify(typed.shell) === '{"sandbox":true}';
    return key === "context" || (key === "permissions" && !verdicts.includes("allow"));
  }
  return Object.fromEntries(Object.entries(typed).filter(([key]) => !isFree(key)));
}

/** Only what was typed is taken, so that the project's defaults do not undo the user's choices. */
function merged(under: unknown, over: unknown, typed: JsonObject): JsonObject {
  const [base, top] = [isObject(under) ? under : {}, isObject(over) ? over : {}];
  const given = Object.keys(typed).filter((key) => key in top);
  return { ...base, ...Object.fromEntries(given.map((key) => [key, top[key]])) };
}

export function overlay(
  user: Config,
  { typed, parsed }: ProjectConfig,
  isTrusted: boolean,
): Config {
  const [under, over]: [JsonObject, JsonObject] = [user, parsed];
  const taken = Object.entries(typed)
    .filter(([key]) => isTrusted || key === "context")
    .map(([key, value]) => [
      key,
      isObject(value) ? merged(under[key], over[key], value) : over[key],
    ]);
  const config = { ...user, ...Object.fromEntries(taken) } as Config;
  const disabled = [...new Set([...user.tools.disabled, ...config.tools.disabled])];
  return {
    ...config,
    shell: { ...config.shell, sandbox: config.shell.sandbox || parsed.shell.sandbox },
    tools: { ...config.tools, disabled },
    personalData: [...user.personalData, ...(isTrusted ? parsed.personalData : [])],
    permissions: { user: user.permissions.user, project: parsed.permissions.user, isTrusted },
  };
}
