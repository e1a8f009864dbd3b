// The way to the tools that a request only names. Using one never changes the request's list.
import { TOOL } from "../protocol/names.ts";
import { anyObject, nonBlank, object, optional, string } from "../protocol/schema.ts";
import type { Discovery } from "./additions.ts";
import { matches } from "./permissions.ts";
import { defineTool, specOf, ToolError, type Tool, type ToolContext } from "./tool.ts";

const MAX_MATCHES = 5;
const NAME_WEIGHT = 2;
const MAX_QUERY_WORDS = 20;
const QUERY_GAP = /[\s,:"']+/;
const MCP_NAME = /^mcp__[^*]+__/;
const NOTHING_MORE: Discovery = { tools: [], problems: [] };

const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];

/** A word matches by its start, so that "moves" finds "move". */
function holds(text: string, asked: string): boolean {
  return wordsIn(text).some((word) => word.startsWith(asked) || asked.startsWith(word));
}

/** A word counts for less the more tools have it. */
function ranked(query: string, tools: readonly Tool[]): Tool[] {
  const scores = new Map<Tool, number>();
  for (const word of new Set(wordsIn(query).slice(0, MAX_QUERY_WORDS))) {
    const having = tools.filter(({ name, description }) => holds(`${name} ${description}`, word));
    for (const tool of having) {
      const weight = holds(tool.name, word) ? NAME_WEIGHT : 1;
      scores.set(tool, (scores.get(tool) ?? 0) + weight / having.length);
    }
  }
  return [...scores].sort(([, first], [, second]) => second - first).map(([tool]) => tool);
}

/** Those named exactly, or else the best of the deferred ones, or else of those that the model has. */
function bestMatches(query: string, deferred: Tool[], all: Tool[]): Tool[] {
  const words = query.split(QUERY_GAP);
  const named = all.filter(
    ({ name, alias = name }) => words.includes(name) || words.includes(alias),
  );
  const lists = [named, ranked(query, deferred), ranked(query, all)];
  return lists.find((list) => list.length > 0)?.slice(0, MAX_MATCHES) ?? [];
}

function schemasOf(tools: Tool[], maxBytes: number): string[] {
  let bytes = 0;
  return tools.map((tool, index) => {
    const spec = JSON.stringify(specOf(tool));
    bytes += Buffer.byteLength(spec);
    return index === 0 || bytes < maxBytes / 2 ? spec : `Also: ${tool.name}`;
  });
}

function answer(query: string, context: ToolContext, discovered: Tool[]): string[] {
  const { tools, deferred, maxResultBytes } = context;
  const more = discovered.filter((tool) => !tools.some(({ name }) => name === tool.name));
  const all = [...tools, ...more];
  const pattern = query.split(QUERY_GAP).find((word) => word.includes("*")) ?? "";
  const family = all.filter(({ name }) => matches(pattern, name));
  if (family.length > MAX_MATCHES) {
    const names = family.map(({ name }) => name).join(", ");
    return [`Search for one of these by name to get its schema: ${names}`];
  }
  const unlisted = [...tools.filter(({ name }) => deferred.includes(name)), ...more];
  const found = family.length > 0 ? family : bestMatches(query, unlisted, all);
  if (found.length > 0) return schemasOf(found, maxResultBytes);
  const rest =
    deferred.length > 0 ? `The others are: ${deferred.join(", ")}.` : "You have them all.";
  return [`No tool matches. ${rest}`];
}

export const toolSearch = defineTool({
  name: TOOL.toolSearch,
  description: "Find more tools by name or purpose, and get their schemas.",
  effect: "session",
  input: object({ query: string() }),
  async run({ query }, context) {
    const isAtHand = context.tools.some(({ name }) => name === query.trim());
    const server = query.split(QUERY_GAP).find((word) => MCP_NAME.test(word));
    const { tools, problems } = isAtHand ? NOTHING_MORE : await context.discover(server);
    const notes = problems.map((problem) => `[${problem}]`);
    return { text: [...answer(query, context, tools), ...notes].join("\n") };
  },
});

export const useTool = defineTool({
  name: TOOL.useTool,
  description: "Call a tool that tool_search found.",
  effect: "session",
  input: object({ name: nonBlank(), arguments: optional(anyObject) }),
  // The pipeline runs the call that this stands for, so only one that names itself arrives here.
  run() {
    throw new ToolError(`"name" must be another tool's. Look for one with ${TOOL.toolSearch}.`);
  },
});
