// The keys of config.json that name other programs: MCP servers, remote agents and plugins.
import { MAX_TIMER_MS } from "../platform/async.ts";
import { field } from "../protocol/loose.ts";
import { array, boolean, dictionary, integer, object, optional } from "../protocol/schema.ts";
import { refine, SchemaError, string, transform, withDefault } from "../protocol/schema.ts";
import type { Schema } from "../protocol/schema.ts";
import { isWebAddress } from "../protocol/text.ts";
import { expandHome, expandVariables, type Environment, type Homes } from "./expand.ts";

export interface PeerCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
  /** Relative to the session's primary folder. */
  cwd?: string;
}

export interface PeerAddress {
  url: string;
  headers: Record<string, string>;
}

/** An entry that cannot be used stops nothing else. Whoever would use it is told why. */
export type PeerSettings = (PeerCommand | PeerAddress | { problem: string }) & {
  description?: string;
  disabled?: boolean;
  /** For any one silence. */
  timeoutMs?: number;
};

/** As some editors write it. */
const WITH_SCOPE = /\$\{env:(?=[A-Za-z_]\w*\})/g;
const WITH_FALLBACK = /\$\{([A-Za-z_]\w*):-([^}]*)\}/g;

export function peerSchema(homes: Homes, environment: Environment): Schema<PeerSettings> {
  const orFallback = (_typed: string, name: string, fallback: string): string =>
    environment[name] ? `\${${name}}` : fallback;
  const text = transform(string(), (typed) => {
    const plain = typed.replace(WITH_SCOPE, "${");
    return expandVariables(
      expandHome(plain, homes).replace(WITH_FALLBACK, orFallback),
      environment,
    );
  });
  const fields = object({
    command: optional(text),
    args: withDefault(array(text), []),
    env: withDefault(dictionary(text), {}),
    cwd: optional(text),
    url: optional(refine(text, isWebAddress, "must be an http or https address")),
    headers: withDefault(dictionary(text), {}),
    /** Other clients' files have it. `command` or `url` says the same. */
    type: optional(string()),
    description: optional(string()),
    disabled: optional(boolean()),
    timeoutMs: optional(integer({ min: 1, max: MAX_TIMER_MS })),
  });
  const whole = transform(fields, (entry, path): PeerSettings => {
    const { command, args, env, cwd, url, headers, description, disabled, timeoutMs } = entry;
    const common = { description, disabled, timeoutMs };
    if (command && !url) return { command, args, env, cwd, ...common };
    if (url && !command) return { url, headers, ...common };
    throw new SchemaError(path, 'needs either "command" or "url"');
  });
  return {
    json: () => ({}),
    read(value, path, options) {
      try {
        return whole.read(value, path, { ...options, coerce: true });
      } catch (error) {
        if (!(error instanceof SchemaError)) throw error;
        return { problem: error.message, disabled: field(value, "disabled") === true };
      }
    },
  };
}

// oxlint-disable-next-line typescript/explicit-function-return-type -- the type is derived from this
export function describePeerKeys(homes: Homes, environment: Environment) {
  const peers = withDefault(dictionary(peerSchema(homes, environment)), {});
  return {
    mcpServers: peers,
    remoteAgents: peers,
    /** As typed, since that is how one is removed. */
    plugins: withDefault(array(string()), []),
    disabledPlugins: withDefault(array(string()), []),
  };
}
