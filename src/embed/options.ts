// Checks what a program has given `createAgent`.
import { resolve } from "node:path";
import { validateModels, type Profile } from "../config/models.ts";
import type { Overrides } from "../config/settings.ts";
import {
  toolSchema,
  callback,
  type Callback,
  type PluginTool,
} from "../integrations/plugins/shape.ts";
import { messageOf } from "../protocol/errors.ts";
import { TOOL_NAMES, type Mode } from "../protocol/names.ts";
import { modeSchema } from "../protocol/records.ts";
import {
  anyObject,
  array,
  nonBlank,
  object,
  optional,
  parse,
  SchemaError,
  transform,
} from "../protocol/schema.ts";
import type { Schema } from "../protocol/schema.ts";

export interface Options {
  cwd: string;
  model?: string;
  mode?: Mode;
  onAsk?: Callback;
  ownTools: PluginTool[];
  /** The names in `tools` that only a plugin or an MCP server could have. */
  addedToolNames: string[];
  overrides: Overrides;
}

function nameOr<Value>(schema: Schema<Value>): Schema<string | Value> {
  return {
    json: () => ({}),
    read: (value, path, options) =>
      typeof value === "string" ? value : schema.read(value, path, options),
  };
}

const profileSchema = transform(anyObject, (given): Profile[] => {
  return validateModels({ models: [{ label: given["model-id"], ...given }] }).models;
});

const optionsSchema = object({
  cwd: optional(nonBlank()),
  model: optional(nameOr(profileSchema)),
  tools: optional(array(nameOr(toolSchema))),
  mode: optional(modeSchema),
  onAsk: optional(callback),
});

/** What is asked for by name is sent in full, so the model needs no search to find it. */
function toolSettings(tools: (string | PluginTool)[]): Overrides["tools"] {
  const names = tools.map((tool) => (typeof tool === "string" ? tool : tool.name));
  const onlyAdds = tools.length > 0 && tools.every((tool) => typeof tool !== "string");
  return { eager: names, only: onlyAdds ? undefined : names };
}

function checkNames(ownTools: PluginTool[]): void {
  const taken: string[] = [...TOOL_NAMES];
  for (const { name } of ownTools) {
    if (taken.includes(name)) {
      throw new SchemaError(["tools"], `has a tool "${name}", and so has another`);
    }
    taken.push(name);
  }
}

function isAdded(name: string): boolean {
  const builtIn: readonly string[] = TOOL_NAMES;
  return !builtIn.includes(name) && !name.includes("*");
}

export function readOptions(given: unknown): Options {
  try {
    const {
      cwd = ".",
      model,
      tools,
      mode,
      onAsk,
    } = parse(optionsSchema, given, {
      onUnknownKey(path) {
        if (path.length === 1) throw new SchemaError(path, "is not an option");
      },
    });
    const ownTools = tools?.filter((tool) => typeof tool !== "string") ?? [];
    checkNames(ownTools);
    const addedToolNames = tools?.filter((tool) => typeof tool === "string").filter(isAdded) ?? [];
    const [id, profiles] = typeof model === "string" ? [model] : [undefined, model];
    const overrides = { profiles, tools: tools && toolSettings(tools) };
    return { cwd: resolve(cwd), model: id, mode, onAsk, ownTools, addedToolNames, overrides };
  } catch (error) {
    throw new TypeError(`createAgent: ${messageOf(error)}.`, { cause: error });
  }
}
