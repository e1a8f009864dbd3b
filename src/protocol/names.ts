// The public names. This file is common.js, in Node and in the browser: export only what must last.

export const TOOL = {
  readFile: "read_file",
  writeFile: "write_file",
  strReplace: "str_replace",
  directoryOperate: "directory_operate",
  listDir: "list_dir",
  findFiles: "find_files",
  grep: "grep",
  runCommand: "run_command",
  tasklist: "tasklist",
  ctx: "ctx",
  toolSearch: "tool_search",
  useTool: "use_tool",
  askUser: "ask_user",
  backgroundStart: "bg_start",
  backgroundStatus: "bg_status",
  backgroundKill: "bg_kill",
  webfetch: "webfetch",
  screenshot: "screenshot",
  agentSpawn: "agent_spawn",
  // From here on they are deferred.
  planExit: "plan_exit",
  applyPatch: "apply_patch",
  terminal: "pty",
  repl: "repl",
  lsp: "lsp",
  agentStatus: "agent_status",
  agentMessage: "agent_message",
  agentWait: "agent_wait",
  agentStop: "agent_stop",
  board: "board",
  reserveFiles: "reserve_files",
  sessionSearch: "session_search",
  memory: "memory",
  skill: "skill",
  skillWrite: "skill_write",
  artifact: "artifact",
} as const;
export type ToolName = (typeof TOOL)[keyof typeof TOOL];

/** In the order in which their schemas are sent. */
export const TOOL_NAMES: readonly ToolName[] = Object.values(TOOL);

export const MODE = { work: "work", plan: "plan", chat: "chat" } as const;
export type Mode = (typeof MODE)[keyof typeof MODE];

/** The one table behind the schemas sent, the prompt's text and what the pipeline accepts. */
export const MODE_TOOLS: Readonly<Record<Mode, readonly ToolName[]>> = {
  work: TOOL_NAMES,
  plan: [
    TOOL.readFile,
    TOOL.listDir,
    TOOL.findFiles,
    TOOL.grep,
    TOOL.tasklist,
    TOOL.ctx,
    TOOL.toolSearch,
    TOOL.useTool,
    TOOL.askUser,
    TOOL.webfetch,
    TOOL.agentSpawn,
    TOOL.planExit,
    TOOL.lsp,
    TOOL.agentStatus,
    TOOL.agentMessage,
    TOOL.agentWait,
    TOOL.agentStop,
    TOOL.sessionSearch,
    TOOL.memory,
    TOOL.skill,
  ],
  chat: [],
};

export const DIR_OP = {
  create: "create",
  mkdir: "mkdir",
  delete: "delete",
  move: "move",
  rename: "rename",
} as const;
export type DirectoryOperation = (typeof DIR_OP)[keyof typeof DIR_OP];

export const DIR_OPS: readonly DirectoryOperation[] = Object.values(DIR_OP);
