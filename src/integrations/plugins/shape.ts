// What a plugin's default export may hold. docs/plugins.md is the reference, and index.d.ts has the types.
import { THEME_COLORS } from "../../protocol/extensions.ts";
import { anyObject, array, dictionary, object, oneOf, optional } from "../../protocol/schema.ts";
import { refine, SchemaError, string, withDefault } from "../../protocol/schema.ts";
import type { Infer, JsonObject, Schema } from "../../protocol/schema.ts";

export type Callback = (...args: unknown[]) => unknown;

export const callback: Schema<Callback> = {
  json: () => ({}),
  read(value, path) {
    if (typeof value === "function") return value as Callback;
    throw new SchemaError(path, "must be a function");
  },
};

/** Parsing copies the fields, which must not cost a method its `this`. */
function withMethods<Value extends JsonObject>(schema: Schema<Value>): Schema<Value> {
  return {
    ...schema,
    read(value, path, options) {
      const fields = Object.entries(schema.read(value, path, options)).map(([key, part]) => [
        key,
        typeof part === "function" ? (part as Callback).bind(value) : part,
      ]);
      return Object.fromEntries(fields) as Value;
    },
  };
}

const toolName = refine(
  string(),
  (name) => /^(?!mcp__)[A-Za-z][\w-]{0,63}$/.test(name),
  "must be up to 64 letters, digits, dashes and underscores, and not begin with mcp__",
);
/** A validator's own object, such as Zod's, could not be sent to a model. */
function isPlainData(value: unknown): boolean {
  try {
    return JSON.stringify(structuredClone(value)) !== undefined;
  } catch {
    return false;
  }
}
const parameters = refine(anyObject, isPlainData, "must be a JSON Schema, as plain data");

export const toolSchema = withMethods(
  object({
    name: toolName,
    description: string(),
    parameters: withDefault(parameters, {}),
    run: callback,
  }),
);
export type PluginTool = Infer<typeof toolSchema>;

const commandName = refine(
  string(),
  (name) => /^[a-z][a-z\d-]{0,39}$/.test(name),
  "must be lower-case letters, digits and dashes",
);
const commandSchema = withMethods(
  object({ name: commandName, description: string(), argument: optional(string()), run: callback }),
);
export type PluginCommand = Infer<typeof commandSchema>;

const color = refine(
  string(),
  (text) => /^#([\da-f]{3}){1,2}$/i.test(text),
  "must be a colour such as #1b6a35",
);
const colors = refine(
  dictionary(color),
  (given) => Object.keys(given).every((name) => THEME_COLORS.includes(name)),
  `may name only: ${THEME_COLORS.join(", ")}`,
);

const hooksSchema = withMethods(
  object({
    onSessionStart: optional(callback),
    beforeLLMCall: optional(callback),
    beforeTool: optional(callback),
    afterTool: optional(callback),
  }),
);
export type HookName = keyof Infer<typeof hooksSchema>;

export const pluginSchema = object({
  description: withDefault(string(), ""),
  tools: withDefault(array(toolSchema), []),
  commands: withDefault(array(commandSchema), []),
  providers: withDefault(withMethods(dictionary(callback)), {}),
  themes: withDefault(dictionary(object({ base: oneOf(["light", "dark"]), colors })), {}),
  mcpServers: withDefault(anyObject, {}),
  agents: withDefault(anyObject, {}),
  hooks: withDefault(hooksSchema, {}),
});
export type Parts = Infer<typeof pluginSchema>;
