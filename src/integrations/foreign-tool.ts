// What the tools of plugins and of MCP servers share.
import type { Config } from "../config/config.ts";
import { asObject, field, listOf } from "../protocol/loose.ts";
import { anyObject, SchemaError, transform, tryParseJson } from "../protocol/schema.ts";
import type { JsonObject, Schema } from "../protocol/schema.ts";
import { clip } from "../protocol/text.ts";
import { answerTo, type Audience } from "../tools/asking.ts";
import { asCommand } from "../tools/commands/launch.ts";
import { matches } from "../tools/permissions.ts";
import { defineTool, type Tool, type ToolContext, type ToolOutput } from "../tools/tool.ts";

const MAX_DESCRIPTION_LENGTH = 4000;
const QUOTED_BY_MISTAKE: readonly unknown[] = ["number", "integer", "boolean", "array", "object"];

export interface ForeignTool extends Pick<Tool, "name" | "alias" | "description"> {
  origin: string;
  parameters: JsonObject;
  /** Known to us, and not merely claimed by its maker. */
  isReading?: boolean;
  run(args: JsonObject, context: ToolContext): Promise<ToolOutput>;
}

/** Each answer counts once, so one "yes" cannot stand for a later question in the same words. */
export class Interview {
  constructor(
    private readonly audience: Audience,
    readonly spent: string[] = [],
  ) {}

  /** It throws NeedsAnswer where there is none yet. Undefined when nobody is there. */
  ask(question: string, options: string[]): string | undefined {
    const answers = this.audience.answers.filter(({ askId }) => !this.spent.includes(askId));
    const given = answerTo({ kind: "question", question, options }, { ...this.audience, answers });
    if (given) this.spent.push(given.askId);
    return given?.answer;
  }
}

/** Its maker checks the rest. Here only what is missing is named, and "5" is taken for 5. */
function inputOf(parameters: JsonObject): Schema<JsonObject> {
  const json = { type: "object", properties: {}, ...parameters };
  function repaired([key, value]: [string, unknown]): [string, unknown] {
    const isQuoted =
      typeof value === "string" &&
      QUOTED_BY_MISTAKE.includes(field(json, "properties", key, "type"));
    return [key, isQuoted ? (tryParseJson(value) ?? value) : value];
  }
  const checked = transform(anyObject, (args, path) => {
    const missing = listOf(parameters.required)
      .map(String)
      .find((key) => !Object.hasOwn(args, key));
    if (missing !== undefined) throw new SchemaError([...path, missing], "is required");
    return Object.fromEntries(Object.entries(args).map(repaired));
  });
  return { ...checked, json: () => asObject(json) };
}

/** It may do anything, so it counts as a command: it asks where they ask, and undo watches it. */
export function adopt(tool: ForeignTool, config: Config): Tool {
  const { name, alias, origin } = tool;
  const isReading =
    tool.isReading ?? config.tools.readOnly.some((pattern) => matches(pattern, name));
  return defineTool({
    name,
    alias,
    origin,
    description: clip(tool.description, MAX_DESCRIPTION_LENGTH),
    effect: isReading ? "read" : "command",
    input: inputOf(tool.parameters),
    title: () => `Call ${alias ?? name}, of ${origin}`,
    async run(args, context) {
      const work = (): Promise<ToolOutput> => tool.run(args, context);
      return isReading ? work() : asCommand(context, work);
    },
  });
}
