// MCP servers and plugins, as clients read them.
import { TOOL } from "./names.ts";
import { array, boolean, dictionary, object, oneOf, optional, string } from "./schema.ts";
import type { Infer } from "./schema.ts";

export const MCP_PREFIX = "mcp__";

/** What comes with br0agent, and is turned off by name as a plugin is. */
export const BUNDLED: Readonly<Record<string, { description: string; tools: readonly string[] }>> =
  {
    web: {
      description: "Fetch pages and take screenshots",
      tools: [TOOL.webfetch, TOOL.screenshot],
    },
    background: {
      description: "Commands that go on running",
      tools: [TOOL.backgroundStart, TOOL.backgroundStatus, TOOL.backgroundKill],
    },
    terminal: {
      description: "A lasting shell and a scratchpad",
      tools: [TOOL.terminal, TOOL.repl],
    },
    lsp: { description: "Language servers, and the check after each edit", tools: [TOOL.lsp] },
    agents: {
      description: "Sub-agents and their board",
      tools: [
        TOOL.agentSpawn,
        TOOL.agentStatus,
        TOOL.agentMessage,
        TOOL.agentWait,
        TOOL.agentStop,
        TOOL.board,
        TOOL.reserveFiles,
      ],
    },
    memory: { description: "Facts that are kept for each project", tools: [TOOL.memory] },
    skills: { description: "SKILL.md folders", tools: [TOOL.skill, TOOL.skillWrite] },
    history: { description: "The model's search of other sessions", tools: [TOOL.sessionSearch] },
    artifacts: { description: "Named versions of generated files", tools: [TOOL.artifact] },
    mcp: { description: "All MCP servers", tools: [] },
  };

export const THEME_COLORS =
  "bg sunken raised line edge text muted accent ok warn danger violet add del ask add-word del-word".split(
    " ",
  );

export const themeSchema = object({
  name: string(),
  base: oneOf(["light", "dark"]),
  colors: dictionary(string()),
});
export type Theme = Infer<typeof themeSchema>;

const commandSchema = object({ name: string(), summary: string(), argument: optional(string()) });
/** A slash command that the server turns into a prompt. */
export type AddedCommand = Infer<typeof commandSchema>;
export const commandListSchema = object({ commands: array(commandSchema) });

const serverSchema = object({
  name: string(),
  source: oneOf(["user", "project", "plugin", "editor"]),
  transport: optional(oneOf(["stdio", "http"])),
  state: oneOf(["off", "untrusted", "idle", "starting", "ready", "failed"]),
  protocol: optional(string()),
  tools: array(object({ name: string(), description: string() })),
  commands: array(string()),
  lastError: optional(string()),
});
export type ServerView = Infer<typeof serverSchema>;
export const serverListSchema = object({ servers: array(serverSchema), note: optional(string()) });
export type ServerList = Infer<typeof serverListSchema>;

const pluginSchema = object({
  name: string(),
  /** As it stands in the config. A bundled one has none. */
  entry: optional(string()),
  file: optional(string()),
  description: string(),
  isEnabled: boolean(),
  state: oneOf(["on", "off", "failed"]),
  /** Such as "tool word_count". */
  adds: array(string()),
  warnings: array(string()),
});
export type PluginView = Infer<typeof pluginSchema>;
export const pluginListSchema = object({
  plugins: array(pluginSchema),
  themes: array(themeSchema),
  note: optional(string()),
});
export type PluginList = Infer<typeof pluginListSchema>;

export const pluginActionSchema = oneOf(["add", "rm", "on", "off"]);
export type PluginAction = Infer<typeof pluginActionSchema>;
export const serverActionSchema = oneOf(["connect", "on", "off"]);
export type ServerAction = Infer<typeof serverActionSchema>;

/** The name and the rest of a text such as "/review src". */
export function splitCommand(text: string): { name: string; argument: string } | undefined {
  const [, name, argument = ""] = /^\/([\p{L}\p{M}\p{N}_.:-]+)(?:\s+([^]*))?$/u.exec(text) ?? [];
  return name === undefined ? undefined : { name, argument: argument.trim() };
}
