// Holds one call against the user's rules and the session's approval level.
import type { Verdict } from "../config/config.ts";
import type { ApprovalLevel } from "../protocol/asks.ts";
import { TOOL } from "../protocol/names.ts";
import type { JsonObject } from "../protocol/schema.ts";
import { formatCount } from "../protocol/text.ts";
import { killsEveryNode } from "./commands/broad-kill.ts";
import { hasRules, MAX_COMMAND_LENGTH, rulesToAllow, settingNames } from "./permissions.ts";
import { verdictFor, type Subject } from "./permissions.ts";
import { personalDataIn } from "./personal-data.ts";
import { ToolError, type Tool, type ToolContext } from "./tool.ts";

const BROAD_KILL =
  "Not run: this would end every Node process, br0agent and the user's own programs included. " +
  `End your own job by its id, with ${TOOL.backgroundKill}; ${TOOL.backgroundStatus} lists them.`;

const DENIED = "Denied by the user's permission rules. Do not try another way round.";
const BY_RULE = 'a call that a permission rule marks "ask"';

/** A rule names neither a folder nor an operation: one for a mkdir would allow a delete. */
const UNFIT_FOR_RULES: readonly string[] = [TOOL.directoryOperate, TOOL.applyPatch, TOOL.terminal];
const ASKING_EFFECTS: Record<ApprovalLevel, readonly Tool["effect"][]> = {
  none: [],
  commands: ["command"],
  changes: ["command", "write"],
};

function subjectOf(tool: Tool, args: JsonObject, { files }: ToolContext): Subject | undefined {
  const { path, to, command } = args;
  if (tool.origin) return { paths: [], isOpaque: true };
  if (tool.subject) return tool.subject(args, files);
  if (tool.effect === "command") return { paths: [], command: String(command) };
  const named = tool.paths?.(args) ?? [path, to].filter((name) => typeof name === "string");
  return { paths: named.flatMap((name) => files.namesOf(name)) };
}

function folderOf({ cwd }: JsonObject, { files }: ToolContext): string {
  return files.resolved(typeof cwd === "string" ? cwd : ".");
}

/** For a path that a call reaches without naming it. The call has yet to settle its approval. */
export function obey(verdict: Verdict, { approval }: ToolContext): void {
  if (verdict === "deny") throw new ToolError(DENIED);
  if (verdict === "ask") approval.need(BY_RULE);
}

function checkRules(tool: Tool, args: JsonObject, context: ToolContext): void {
  const { config, approval, approvalLevel, files } = context;
  const effect = tool.changes?.(args) ? "write" : tool.effect;
  const usual: Verdict = ASKING_EFFECTS[approvalLevel].includes(effect) ? "ask" : "allow";
  if (usual === "allow" && !hasRules(config.permissions)) return;
  const subject = subjectOf(tool, args, context);
  if (!subject) return;
  const ruling = (name: string): Verdict => verdictFor(config.permissions, name, subject);
  if (settingNames(tool.name).some((name) => ruling(name) === "deny")) throw new ToolError(DENIED);
  if (verdictFor(config.permissions, tool.name, subject, usual) === "allow") return;
  const byLevel = `every ${tool.effect === "command" ? "command" : "change"} in this session`;
  const fitsARule =
    subject.isOpaque ??
    (folderOf(args, context) === files.primary && !UNFIT_FOR_RULES.includes(tool.name));
  approval.need(
    ruling(tool.name) === "ask" ? BY_RULE : byLevel,
    fitsARule ? rulesToAllow(config.permissions, tool.name, subject, usual) : undefined,
  );
  // A failed edit quotes the file, which may take approval too.
  approval.coversFailure = tool.effect === "write" && ruling(TOOL.readFile) !== "allow";
}

function checkPersonalData(tool: Tool, args: JsonObject, { config, approval }: ToolContext): void {
  const isKnownToReach = tool.effect === "command" ? !config.shell.sandbox : "url" in args;
  const reachesNetwork = isKnownToReach || tool.origin !== undefined;
  if (reachesNetwork) approval.needForPersonalData(personalDataIn(args, config.personalData));
}

function checkCommand(command = ""): void {
  if (command.length > MAX_COMMAND_LENGTH) {
    const problem = `Not run: this is over ${formatCount(MAX_COMMAND_LENGTH)} characters long`;
    throw new ToolError(`${problem}. Write it to a file, and run that.`);
  }
  if (killsEveryNode(command)) throw new ToolError(BROAD_KILL);
}

export function checkPermission(tool: Tool, args: JsonObject, context: ToolContext): void {
  const { approval } = context;
  const command = [args.command, args.code, args.key].find((text) => typeof text === "string");
  if (tool.effect === "command" && !tool.origin) checkCommand(command);
  checkRules(tool, args, context);
  checkPersonalData(tool, args, context);
  // An edit asks once it has its diff.
  if (!approval.isNeeded || tool.effect === "write") return;
  if (tool.origin) return approval.settle({ command: JSON.stringify(args, null, 2) });
  if (tool.effect !== "command") return approval.settle();
  // A terminal, or a scratchpad, is wherever earlier calls have left it.
  approval.settle({ command, folder: tool.subject ? undefined : folderOf(args, context) });
}
