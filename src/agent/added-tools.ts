// Which of the tools of plugins and MCP servers one session may use.
import type { Config } from "../config/config.ts";
import type { Charter } from "../protocol/agents.ts";
import { MODE, type Mode } from "../protocol/names.ts";
import type { AddedTools, Additions, Discovery } from "../tools/additions.ts";
import { matches } from "../tools/permissions.ts";
import { isDisabled } from "../tools/registry.ts";
import { ownSpellings } from "../tools/spellings.ts";
import type { Tool } from "../tools/tool.ts";

export interface Bounds {
  mode: Mode;
  config: Config;
  charter?: Charter;
}

/** Whether one of the patterns could match a tool of a family such as "mcp__github__*". */
export function reaches(patterns: readonly string[], family: string): boolean {
  const prefixes = ownSpellings(family).map((spelling) => spelling.slice(0, -1));
  return patterns.some((pattern) => {
    const [start = ""] = pattern.split("*");
    return prefixes.some(
      (prefix) => start.startsWith(prefix) || (pattern.includes("*") && prefix.startsWith(start)),
    );
  });
}

/** Nobody can tell where another program writes, so one that is bound to paths only reads. */
function mayWrite({ mode, charter }: Bounds): boolean {
  return mode === MODE.work && !charter?.paths;
}

function allowsTool({ name, effect }: Tool, bounds: Bounds): boolean {
  const { mode, config, charter } = bounds;
  const isGranted = charter?.tools?.some((pattern) => matches(pattern, name)) ?? true;
  const fitsMode = mayWrite(bounds) || (effect === "read" && mode !== MODE.chat);
  return isGranted && fitsMode && !isDisabled(name, config);
}

export function allowsFamily(family: string, bounds: Bounds): boolean {
  const { mode, config, charter } = bounds;
  const { readOnly, disabled, only } = config.tools;
  const isGranted = [charter?.tools, only].every((names) => !names || reaches(names, family));
  const fitsMode = mayWrite(bounds) || (reaches(readOnly, family) && mode !== MODE.chat);
  return isGranted && fitsMode && !disabled.some((pattern) => matches(pattern, family));
}

export function allowed({ tools, families }: AddedTools, bounds: Bounds): AddedTools {
  return {
    tools: tools.filter((tool) => allowsTool(tool, bounds)),
    families: families.filter((family) => allowsFamily(family, bounds)),
  };
}

/** Of the server that `name` belongs to, or with no name of all. */
export async function discover(
  added: Additions,
  bounds: Bounds,
  name?: string,
): Promise<Discovery> {
  const families = allowed(added, bounds).families.filter(
    (family) => name === undefined || matches(family, name),
  );
  const found = await added.discover(families, name === undefined ? "search" : "call");
  return { ...found, tools: found.tools.filter((tool) => allowsTool(tool, bounds)) };
}
