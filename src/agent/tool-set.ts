// The tools that one session has.
import type { AgentTypes } from "../config/agent-types.ts";
import type { Config } from "../config/config.ts";
import type { Charter } from "../protocol/agents.ts";
import { MODE, TOOL, type Mode } from "../protocol/names.ts";
import { clip, oneLine } from "../protocol/text.ts";
import { toolsFor } from "../tools/registry.ts";
import type { Tool } from "../tools/tool.ts";

/** A sub-agent speaks to its parent, and not to the user. */
const FOR_CHATS: readonly string[] = [TOOL.askUser, TOOL.planExit];
const FOR_PARENTS: readonly string[] = [TOOL.agentSpawn, TOOL.agentWait, TOOL.agentStop];
/** These reach only the tools and the results that it has anyway. */
const FOR_ALL: readonly string[] = [TOOL.toolSearch, TOOL.useTool, TOOL.ctx];
const MAX_DESCRIPTION_LENGTH = 200;

export function maySpawn(charter: Charter | undefined, agentType: string): boolean {
  return !charter || charter.spawnTypes.some((allowed) => allowed === "*" || allowed === agentType);
}

export function isGranted({ tools, spawnTypes }: Charter, name: string): boolean {
  if (FOR_PARENTS.includes(name)) return spawnTypes.length > 0;
  return FOR_ALL.includes(name) || (!FOR_CHATS.includes(name) && (tools?.includes(name) ?? true));
}

export function describeTypes(
  mode: Mode,
  config: Config,
  types: AgentTypes,
  charter?: Charter,
): string {
  const all = types.list(config.remoteAgents);
  const entries = all
    .filter(({ peer }) => !peer || mode === MODE.work)
    .flatMap(({ name, definition }) => {
      if (!definition || !maySpawn(charter, name)) return [];
      return `${name} (${clip(oneLine(definition.description), MAX_DESCRIPTION_LENGTH)})`;
    });
  return entries.join(", ");
}

/** The definitions are read only when the schema is wanted, and not in each round. */
function withTypes(spawn: Tool, describe: () => string): Tool {
  return {
    ...spawn,
    get description() {
      return `${spawn.description} Types: ${describe()}.`;
    },
  };
}

export function toolSet(mode: Mode, config: Config, types: AgentTypes, charter?: Charter): Tool[] {
  const describe = (): string => describeTypes(mode, config, types, charter);
  return toolsFor(mode, config)
    .filter(({ name }) => !charter || isGranted(charter, name))
    .map((tool) => (tool.name === TOOL.agentSpawn ? withTypes(tool, describe) : tool));
}
