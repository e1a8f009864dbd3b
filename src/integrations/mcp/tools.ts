// A server's tools and resources, as tools of ours.
import type { Config } from "../../config/config.ts";
import { asObject, field, listOf, textAt } from "../../protocol/loose.ts";
import { nonBlank, object, type JsonObject } from "../../protocol/schema.ts";
import { ToolError, type Tool, type ToolContext, type ToolOutput } from "../../tools/tool.ts";
import { adopt, type ForeignTool } from "../foreign-tool.ts";
import type { Calls } from "./call.ts";
import { nameOfOurs } from "./catalog.ts";
import { Content, describeResource } from "./content.ts";
import { ServerError, type Server } from "./server.ts";

type Definition = Omit<ForeignTool, "origin">;

function outputOf({ text, media }: Content, ok = true): ToolOutput {
  return { ok, text: text || "(No output.)", media: media.length > 0 ? media : undefined };
}

function readResult(result: unknown, context: ToolContext): ToolOutput {
  const { content: blocks, structuredContent, isError } = asObject(result);
  const content = new Content(context.takesMedia);
  content.addBlocks(blocks);
  // A server should repeat it as text, and then once is enough.
  const json = JSON.stringify(structuredContent) ?? "";
  const strings = Object.values(asObject(structuredContent));
  const bareJson = json.replace(/\s/g, "");
  const isRepeated = listOf(blocks).some((block) => {
    const text = textAt(block, "text") ?? "";
    const isItsOnlyField = strings.length === 1 && strings[0] === text;
    return isItsOnlyField || text.replace(/\s/g, "") === bareJson;
  });
  if (!isRepeated) content.addText(json);
  return outputOf(content, isError !== true);
}

function resourceTools(server: Server): Definition[] {
  async function list(_args: JsonObject, { signal }: ToolContext): Promise<ToolOutput> {
    const resources = await server.list("resources/list", "resources", { signal });
    const templates = await server
      .list("resources/templates/list", "resourceTemplates", { signal })
      .catch(() => []);
    return {
      text: [...resources, ...templates].map(describeResource).join("\n") || "It has none.",
    };
  }
  async function read({ uri }: JsonObject, context: ToolContext): Promise<ToolOutput> {
    const result = await server.request("resources/read", { uri }, { signal: context.signal });
    const content = new Content(context.takesMedia);
    for (const resource of listOf(field(result, "contents"))) content.addResource(resource);
    return outputOf(content);
  }
  return [
    {
      name: nameOfOurs(server.name, "list_resources"),
      description: `List the resources of ${server.name}: URI, name and description.`,
      parameters: {},
      isReading: true,
      run: list,
    },
    {
      name: nameOfOurs(server.name, "read_resource"),
      description: `Read one resource of ${server.name}.`,
      parameters: object({ uri: nonBlank() }).json(),
      isReading: true,
      run: read,
    },
  ];
}

function explain(error: unknown): never {
  throw error instanceof ServerError ? new ToolError(error.message) : error;
}

export function toolNamesOf(server: Server): string[] {
  const { tools, hasResources } = server.catalog;
  return [...tools.keys(), ...(hasResources ? resourceTools(server) : []).map(({ name }) => name)];
}

export function toolsOf(server: Server, calls: Calls, config: Config): Tool[] {
  const { tools, hasResources } = server.catalog;
  const own = [...tools].map(([name, tool]): Definition => ({
    name,
    alias: tool.name,
    description: tool.description ?? tool.title ?? "",
    parameters: tool.inputSchema,
    run: async (args, context) =>
      readResult(await calls.make(server, { name: tool.name, arguments: args }, context), context),
  }));
  const ours = hasResources ? resourceTools(server).filter(({ name }) => !tools.has(name)) : [];
  const origin = `the MCP server "${server.name}"`;
  return [...own, ...ours].map((tool) =>
    adopt(
      { ...tool, origin, run: (args, context) => tool.run(args, context).catch(explain) },
      config,
    ),
  );
}
