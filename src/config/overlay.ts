// How a project's config lies over the user's.
import { isObject, type JsonObject } from "../protocol/schema.ts";
import { RESTART_KEYS, type Config, type Permissions } from "./config.ts";

/** These concern the whole of br0agent, so no project sets them. */
export const USER_ONLY_KEYS: readonly string[] = [
  ...RESTART_KEYS,
  "plugins",
  "disabledPlugins",
  "catalogUrl",
  "defaultProjectRoot",
  "userRulesPath",
  "maxDetachedMs",
  "memory",
  "learning",
];

export interface ProjectConfig {
  /** The keys that a project may set, as they were typed. */
  typed: JsonObject;
  parsed: Config;
}

const hasOnly = (section: unknown, key: string): boolean =>
  isObject(section) && Object.keys(section).join() === key;

function canLoosen({ user: rules }: Permissions): boolean {
  return Object.values(rules).some((patterns) => Object.values(patterns).includes("allow"));
}

export function partNeedingTrust({ typed, parsed }: ProjectConfig): JsonObject {
  const onlyRestricts: Record<string, boolean> = {
    context: true,
    permissions: !canLoosen(parsed.permissions),
    shell: hasOnly(typed.shell, "sandbox") && parsed.shell.sandbox,
    tools: hasOnly(typed.tools, "disabled"),
    personalData: parsed.personalData.every(({ isKnown }) => isKnown),
  };
  return Object.fromEntries(Object.entries(typed).filter(([key]) => !onlyRestricts[key]));
}

/** Only what was typed is taken, so that the project's defaults do not undo the user's choices. */
function merged(under: unknown, over: unknown, typed: JsonObject): JsonObject {
  const [base, top] = [isObject(under) ? under : {}, isObject(over) ? over : {}];
  const given = Object.keys(typed).filter((key) => key in top);
  return { ...base, ...Object.fromEntries(given.map((key) => [key, top[key]])) };
}

/**
 * `agreed` is the config as the user last trusted it. A regular expression can hang the server, so
 * an untrusted project's counts only if it was in there.
 */
export function overlay(
  user: Config,
  { typed, parsed }: ProjectConfig,
  { isTrusted, agreed }: { isTrusted: boolean; agreed?: JsonObject },
): Config {
  const [under, over]: [JsonObject, JsonObject] = [user, parsed];
  const taken = Object.entries(typed)
    .filter(([key]) => isTrusted || key === "context")
    .map(([key, value]) => [
      key,
      isObject(value) ? merged(under[key], over[key], value) : over[key],
    ]);
  const config = { ...user, ...Object.fromEntries(taken) } as Config;
  const disabled = [...new Set([...user.tools.disabled, ...parsed.tools.disabled])];
  const agreedPatterns = Object.values(isObject(agreed?.personalData) ? agreed.personalData : {});
  const patterns = parsed.personalData.filter(
    ({ isKnown, source }) => isTrusted || isKnown || agreedPatterns.includes(source),
  );
  return {
    ...config,
    shell: { ...config.shell, sandbox: user.shell.sandbox || parsed.shell.sandbox },
    tools: { ...config.tools, disabled },
    personalData: [...user.personalData, ...patterns],
    permissions: {
      user: user.permissions.user,
      project: parsed.permissions.user,
      // Rules with no "allow" are never shown for trust, so they may not undo a "deny".
      isTrusted: isTrusted && canLoosen(parsed.permissions),
    },
  };
}
