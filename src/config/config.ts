// The keys of config.json and their defaults. docs/configuration.md is the reference.
import { dirname, resolve } from "node:path";
import { MAX_TIMER_MS } from "../platform/async.ts";
import { packageFile } from "../platform/package.ts";
import { TOOL_NAMES } from "../protocol/names.ts";
import { contextModeSchema } from "../protocol/records.ts";
import {
  array,
  boolean,
  dictionary,
  integer,
  isObject,
  nonBlank,
  number,
  object,
  oneOf,
  optional,
  parse,
  refine,
  string,
  transform,
  withDefault,
  type Infer,
  type Schema,
} from "../protocol/schema.ts";
import { isWebAddress, MEBIBYTE } from "../protocol/text.ts";
import { describeCodeKeys } from "./code-config.ts";
import { expandHome, expandVariables, type Environment } from "./expand.ts";
import type { Locations } from "./locations.ts";
import { describeMemoryKeys } from "./memory-config.ts";
import { describePeerKeys } from "./peers.ts";
import { personalDataSchema } from "./personal-data.ts";
import { warnOfUnknownKeys } from "./user-file.ts";

const USUAL_ENGINES = [1234, 11434, 8080, 8000].map((port) => `http://127.0.0.1:${port}`);

export const portSchema = integer({ min: 0, max: 65535 });
export const durationSchema = integer({ min: 1, max: MAX_TIMER_MS });

const verdictSchema = oneOf(["allow", "ask", "deny"]);
export type Verdict = Infer<typeof verdictSchema>;

/** A bare verdict is short for that verdict on every pattern. */
const patternsSchema: Schema<Record<string, Verdict>> = {
  json: () => ({}),
  read: (value, path, options) =>
    isObject(value)
      ? dictionary(verdictSchema).read(value, path, options)
      : { "*": verdictSchema.read(value, path, options) },
};

/** By tool, then by pattern. */
export type RuleTable = Record<string, Record<string, Verdict>>;

export interface Permissions {
  user: RuleTable;
  project?: RuleTable;
  /** A trusted project's rules follow the user's. Another's can only make a verdict stricter. */
  isTrusted?: boolean;
}

const permissionsSchema = transform(dictionary(patternsSchema), (user): Permissions => ({ user }));

interface ToolSettings {
  disabled: string[];
  eager: string[];
  readOnly: string[];
  allowPrivateFetch: boolean;
  /** Not a key of the file: the only tools that a program using the library has asked for. */
  only?: string[];
}

function section<Value>(schema: Schema<Value>): Schema<Value> {
  return withDefault(schema, {});
}

function shareSchema(most: number): Schema<number> {
  return refine(
    number(),
    (share) => share > 0 && share <= most,
    `must be above 0, and at most ${most}`,
  );
}

function modeLimits(target: number): Schema<{ target: number }> {
  return section(object({ target: withDefault(shareSchema(0.9), target) }));
}

// oxlint-disable-next-line typescript/explicit-function-return-type -- the type is derived from this
function describeConfig({ homes, configFile }: Locations, environment: Environment) {
  const text = transform(nonBlank(), (typed) =>
    expandVariables(expandHome(typed, homes), environment),
  );
  const path = transform(text, (expanded) => resolve(dirname(configFile), expanded));
  const host = refine(
    text,
    (value) => value === "127.0.0.1",
    'must be "127.0.0.1", because br0agent serves this machine only',
  );
  const address = refine(text, isWebAddress, "must be an address such as http://127.0.0.1:1234");
  return object({
    host: withDefault(host, "127.0.0.1"),
    port: withDefault(portSchema, 18117),
    openBrowser: withDefault(boolean(), true),
    local: section(
      object({
        allowedOrigins: withDefault(array(text), []),
        token: optional(text),
        engines: withDefault(array(address), USUAL_ENGINES),
      }),
    ),
    sessions: section(object({ dir: withDefault(path, "~/.br0agent/sessions") })),
    workspace: section(
      object({
        file: withDefault(path, "~/.br0agent/workspaces.json"),
        defaultFolder: withDefault(path, "~/.br0agent/project"),
      }),
    ),
    snapshot: section(
      object({
        dir: withDefault(path, "~/.br0agent/snapshots"),
        maxFileBytes: withDefault(integer({ max: 256 * MEBIBYTE }), 5 * MEBIBYTE),
        maxBytes: withDefault(integer(), 2048 * MEBIBYTE),
        maxFiles: withDefault(integer({ min: 1 }), 100_000),
        keepTurns: withDefault(integer({ min: 1 }), 50),
        maxAgeDays: withDefault(
          refine(number(), (days) => days > 0, "must be above 0"),
          30,
        ),
      }),
    ),
    upload: section(object({ maxBytes: withDefault(integer({ min: 1 }), 20 * MEBIBYTE) })),
    catalogUrl: withDefault(address, "https://models.dev/api.json"),
    defaultProjectRoot: withDefault(path, "~/projects"),
    userRulesPath: withDefault(path, "~/.br0agent/AGENTS.md"),
    maxDetachedMs: withDefault(integer({ max: MAX_TIMER_MS }), 0),
    shell: section(
      object({
        program: optional(text),
        timeoutMs: withDefault(durationSchema, 120_000),
        maxOutputBytes: withDefault(integer({ min: 200, max: 10_000_000 }), 20_000),
        sandbox: withDefault(boolean(), false),
      }),
    ),
    agent: section(
      object({
        maxToolRounds: withDefault(integer(), 0),
        retryLimit: withDefault(integer(), 3),
        titleTimeoutMs: withDefault(integer({ max: MAX_TIMER_MS }), 5000),
        systemPromptPath: transform(
          optional(path),
          (file) => file ?? packageFile("systemPrompt.md"),
        ),
        maxDepth: withDefault(integer(), 3),
        maxConcurrent: withDefault(integer(), 10),
      }),
    ),
    context: section(
      object({
        mode: withDefault(contextModeSchema, "extreme"),
        compactAt: withDefault(shareSchema(1), 0.85),
        compactAtTokens: withDefault(integer(), 0),
        extreme: modeLimits(0.25),
        normal: modeLimits(0.5),
        cyclic: modeLimits(0.5),
      }),
    ),
    tools: section<ToolSettings>(
      object({
        disabled: withDefault(array(string()), []),
        eager: withDefault(array(string()), []),
        readOnly: withDefault(array(string()), []),
        allowPrivateFetch: withDefault(boolean(), false),
      }),
    ),
    git: section(object({ autoCommit: withDefault(boolean(), false) })),
    permissions: section(permissionsSchema),
    personalData: section(personalDataSchema),
    ...describeMemoryKeys(address),
    ...describeCodeKeys(text),
    ...describePeerKeys(homes, environment),
  });
}

export type Config = Infer<ReturnType<typeof describeConfig>>;

/** Keys that the server reads only when it starts. */
export const RESTART_KEYS: readonly string[] = [
  "host",
  "port",
  "openBrowser",
  "local",
  "sessions",
  "workspace",
  "snapshot",
];

/** Any name may be a plugin's, so only one that differs from ours in case or signs is doubted. */
function warnOfMistypedTools(
  { tools, permissions }: Config,
  warn: (message: string) => void,
): void {
  const lettersOf = (name: string): string => name.toLowerCase().replace(/[\s._-]/g, "");
  for (const typed of [...tools.disabled, ...tools.eager, ...Object.keys(permissions.user)]) {
    const letters = lettersOf(typed);
    const meant = TOOL_NAMES.find((name) => lettersOf(name) === letters);
    if (!meant || meant === typed) continue;
    warn(`no built-in tool is named "${typed}"; did you mean "${meant}"?`);
  }
}

export function configParser(
  locations: Locations,
  environment: Environment,
): (value: unknown, warn: (message: string) => void) => Config {
  const schema = describeConfig(locations, environment);
  return (value, warn) => {
    const config = parse(schema, value, warnOfUnknownKeys(warn));
    warnOfMistypedTools(config, warn);
    return config;
  };
}
