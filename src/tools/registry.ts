// Every tool is registered here.
import type { Config } from "../config/config.ts";
import { BUNDLED } from "../protocol/extensions.ts";
import { MODE_TOOLS, TOOL, TOOL_NAMES, type Mode, type ToolName } from "../protocol/names.ts";
import { agentMessage, agentSpawn, agentStatus, agentStop, agentWait } from "./agents.ts";
import { reserveFiles } from "./agents.ts";
import { applyPatch } from "./apply-patch.ts";
import { artifact } from "./artifact.ts";
import { askUser } from "./ask-user.ts";
import { backgroundKill, backgroundStart, backgroundStatus } from "./background.ts";
import { board } from "./board.ts";
import { ctx } from "./ctx.ts";
import { directoryOperate } from "./directory-operate.ts";
import { findFiles } from "./find-files.ts";
import { grep } from "./grep.ts";
import { listDir } from "./list-dir.ts";
import { lsp } from "./lsp.ts";
import { memory } from "./memory.ts";
import { matches, settingNames } from "./permissions.ts";
import { planExit } from "./plan-exit.ts";
import { readFile } from "./read-file.ts";
import { repl } from "./repl.ts";
import { runCommand } from "./run-command.ts";
import { screenshot } from "./screenshot.ts";
import { sessionSearch } from "./session-search.ts";
import { skill, skillWrite } from "./skills.ts";
import { allSpellings } from "./spellings.ts";
import { strReplace } from "./str-replace.ts";
import { tasklist } from "./tasklist.ts";
import { terminal } from "./terminal.ts";
import { toolSearch, useTool } from "./tool-search.ts";
import type { Tool } from "./tool.ts";
import { webfetch } from "./webfetch.ts";
import { writeFile } from "./write-file.ts";

const TOOLS: Record<ToolName, Tool> = {
  read_file: readFile,
  write_file: writeFile,
  str_replace: strReplace,
  directory_operate: directoryOperate,
  list_dir: listDir,
  find_files: findFiles,
  grep,
  run_command: runCommand,
  tasklist,
  ctx,
  tool_search: toolSearch,
  use_tool: useTool,
  ask_user: askUser,
  bg_start: backgroundStart,
  bg_status: backgroundStatus,
  bg_kill: backgroundKill,
  webfetch,
  screenshot,
  agent_spawn: agentSpawn,
  plan_exit: planExit,
  apply_patch: applyPatch,
  pty: terminal,
  repl,
  lsp,
  agent_status: agentStatus,
  agent_message: agentMessage,
  agent_wait: agentWait,
  agent_stop: agentStop,
  board,
  reserve_files: reserveFiles,
  session_search: sessionSearch,
  memory,
  skill,
  skill_write: skillWrite,
  artifact,
};

/** A request only names these, whatever its window. They come last among the names. */
const DEFERRED_TOOLS: readonly string[] = TOOL_NAMES.slice(TOOL_NAMES.indexOf(TOOL.planExit));

/** In a window of this size or less, only the tools that nearly every task needs are sent. */
const LEAN_WINDOW = 16_384;
const LEAN_TOOLS: readonly string[] = [
  TOOL.readFile,
  TOOL.writeFile,
  TOOL.strReplace,
  TOOL.listDir,
  TOOL.grep,
  TOOL.runCommand,
  TOOL.toolSearch,
  TOOL.useTool,
];

export function findTool(name: string): Tool | undefined {
  return Object.values(TOOLS).find((tool) => tool.name === name);
}

/** The bundled capability that is off, and this tool with it. */
export function offWithBundle(name: string, { disabledPlugins }: Config): string | undefined {
  return disabledPlugins.find((plugin) => BUNDLED[plugin]?.tools?.includes(name));
}

export function isDisabled(name: string, config: Config): boolean {
  const { disabled, only } = config.tools;
  if (only && !only.some((pattern) => matches(pattern, name))) return true;
  const isOff = (one: string): boolean => disabled.some((pattern) => matches(pattern, one));
  return (
    settingNames(name).flatMap(allSpellings).some(isOff) ||
    offWithBundle(name, config) !== undefined
  );
}

/** Each round asks twice, and a config seldom changes. */
const chosenTools = new WeakMap<Config, { mode: Mode; tools: readonly Tool[] }>();

export function toolsFor(mode: Mode, config: Config): readonly Tool[] {
  const known = chosenTools.get(config);
  if (known?.mode === mode) return known.tools;
  const names = MODE_TOOLS[mode].filter((name) => !isDisabled(name, config));
  const tools = names.map((name) => TOOLS[name]);
  chosenTools.set(config, { mode, tools });
  return tools;
}

export function isLean(window: number): boolean {
  return window <= LEAN_WINDOW;
}

/** Which tools a request gives in full, and which it only names. */
export function shareOut(
  tools: readonly Tool[],
  config: Config,
  window: number,
): { listed: Tool[]; deferred: string[] } {
  const isUsual = ({ name, origin }: Tool): boolean =>
    isLean(window) ? LEAN_TOOLS.includes(name) : !origin && !DEFERRED_TOOLS.includes(name);
  const isListed = (tool: Tool): boolean =>
    isUsual(tool) || config.tools.eager.some((pattern) => matches(pattern, tool.name));
  return {
    listed: tools.filter(isListed),
    deferred: tools.filter((tool) => !isListed(tool)).map(({ name }) => name),
  };
}
