import { TOOL } from "./names.ts";
import { isObject, tryParseJson, type JsonObject } from "./schema.ts";
import { clip, oneLine } from "./text.ts";

const VERBS = new Map<string, string>([
  [TOOL.readFile, "Read"],
  [TOOL.writeFile, "Write"],
  [TOOL.strReplace, "Edit"],
  [TOOL.listDir, "List"],
  [TOOL.findFiles, "Find"],
  [TOOL.grep, "Search"],
  [TOOL.runCommand, "Run"],
  [TOOL.tasklist, "Update the plan"],
  [TOOL.ctx, "Context"],
  [TOOL.toolSearch, "Look for a tool"],
  [TOOL.backgroundStart, "Start"],
  [TOOL.backgroundStatus, "Check on"],
  [TOOL.backgroundKill, "Stop"],
  [TOOL.applyPatch, "Patch"],
  [TOOL.webfetch, "Fetch"],
  [TOOL.screenshot, "Screenshot"],
  [TOOL.terminal, "Terminal"],
  [TOOL.repl, "Evaluate"],
  [TOOL.agentSpawn, "Delegate"],
  [TOOL.agentStatus, "Check on sub-agents"],
  [TOOL.agentMessage, "Message"],
  [TOOL.agentWait, "Wait for sub-agents"],
  [TOOL.agentStop, "Stop sub-agent"],
  [TOOL.board, "Board"],
  [TOOL.reserveFiles, "Reserve files"],
  [TOOL.sessionSearch, "Search sessions"],
  [TOOL.memory, "Memory"],
  [TOOL.skill, "Load the skill"],
  [TOOL.skillWrite, "Write the skill"],
  [TOOL.artifact, "Artifact"],
  [TOOL.askUser, "Ask"],
  [TOOL.planExit, "Offer the plan"],
]);

const SUBJECTS = [
  "command",
  "pattern",
  "path",
  "question",
  "task",
  "message",
  "id",
  "url",
  "code",
  "key",
  "name",
];
const PATCHED_PATH = /^(?:\*{3} \w+ File: |--- a\/|\+{3} (?!\/dev\/null)(?:b\/)?)([^\t\r\n]+)/gm;
const MAX_TARGET_LENGTH = 200;
/** Runs of white space shrink, so more is read than is shown. */
const MAX_READ_LENGTH = 100_000;
const READING_TOOLS: readonly string[] = [TOOL.readFile, TOOL.listDir, TOOL.findFiles, TOOL.grep];

export function isReadingTool(name: string): boolean {
  return READING_TOOLS.includes(name);
}

/** The call that a `use_tool` call stands for. Any other stands for itself. */
export function meantCall<Call extends { name: string; args: JsonObject }>(call: Call): Call {
  const { name, arguments: given = {} } = call.args;
  if (call.name !== TOOL.useTool || typeof name !== "string") return call;
  const args = typeof given === "string" ? tryParseJson(given) : given;
  return isObject(args) ? { ...call, name: name.trim(), args } : call;
}

function asTarget(text: string): string {
  return clip(oneLine(clip(text, MAX_READ_LENGTH)), MAX_TARGET_LENGTH);
}

function patchedPaths(patch: string): string {
  const paths = new Set<string | undefined>();
  for (const [, path] of patch.matchAll(PATCHED_PATH)) {
    if (paths.add(path).size > MAX_TARGET_LENGTH) break;
  }
  return asTarget([...paths].join(", "));
}

/** A call in a few words, for a row of the page or a line of the terminal. */
export function summarizeCall(called: string, given: JsonObject): { verb: string; target: string } {
  const { name, args } = meantCall({ name: called, args: given });
  const text = (key: string): string => (typeof args[key] === "string" ? args[key] : "");
  const isNamedByOperation = name === TOOL.directoryOperate || name === TOOL.lsp;
  const operation = isNamedByOperation ? text("op").replace("_", " ") : "";
  const spelled = name.replace(/^mcp__(.+?)__/, "$1: ");
  const verb =
    VERBS.get(name) ?? (operation.replace(/^./, (first) => first.toUpperCase()) || spelled);
  if (name === TOOL.applyPatch) return { verb, target: patchedPaths(text("patch")) };
  const words = text("query") || (name === TOOL.memory ? text("text") : "");
  const subject = SUBJECTS.map(text).find(Boolean) ?? `${text("op")} ${words}`;
  const whole = text("symbol") ? `${text("symbol")} in ${subject}` : subject;
  const outcome = text("to") || text("new_name") || text("agentType");
  const target = outcome ? `${whole} → ${outcome}` : whole;
  return { verb: oneLine(verb), target: asTarget(target) };
}
