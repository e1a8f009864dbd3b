// The keys of config.json that concern language servers and checks.
import { anyObject, array, boolean, dictionary, nonBlank, object } from "../protocol/schema.ts";
import { optional, refine, transform, withDefault, type Schema } from "../protocol/schema.ts";
import type { JsonObject } from "../protocol/schema.ts";

/** Under a built-in name, what is left out stays as it is built in. */
export interface ServerSettings {
  command?: string;
  args?: string[];
  extensions?: string[];
  rootMarkers?: string[];
  env?: Record<string, string>;
  initializationOptions?: JsonObject;
}

export const BUILT_IN_SERVERS = ["typescript", "python", "go", "rust", "cpp"] as const;

function serverSchema(text: Schema<string>): Schema<ServerSettings | false> {
  const extension = transform(nonBlank(), (typed) => typed.replace(/^\*?\.?/, ".").toLowerCase());
  const settings = object({
    command: optional(text),
    args: optional(array(text)),
    extensions: optional(array(extension)),
    rootMarkers: optional(array(nonBlank())),
    env: optional(dictionary(text)),
    initializationOptions: optional(anyObject),
  });
  const whole = refine(
    settings,
    ({ command, extensions }) => command !== undefined && extensions !== undefined,
    `needs "command" and "extensions", unless it is one of: ${BUILT_IN_SERVERS.join(", ")}`,
  );
  return {
    json: () => ({}),
    read(value, path, options) {
      if (value === false) return false;
      const isBuiltIn = BUILT_IN_SERVERS.some((name) => name === path.at(-1));
      return (isBuiltIn ? settings : whole).read(value, path, options);
    },
  };
}

/** `text` reads a string, and expands it. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the type is derived from this
export function describeCodeKeys(text: Schema<string>) {
  const command = refine(array(text), (words) => words.length > 0, "must name a program");
  return {
    diagnostics: withDefault(boolean(), true),
    lsp: withDefault(dictionary(serverSchema(text)), {}),
    checks: withDefault(dictionary(command), {}),
  };
}
