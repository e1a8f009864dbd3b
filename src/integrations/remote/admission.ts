// Asks the user before a remote agent is set to work, wherever they have limits that it would escape.
import { commandLineOf, equivalentCall } from "../../agent/team/remote.ts";
import type { Config } from "../../config/config.ts";
import type { Ask } from "../../protocol/asks.ts";
import { AppError } from "../../protocol/errors.ts";
import { TOOL } from "../../protocol/names.ts";
import { Approval, refuseIfDenied, unconfirmed } from "../../tools/approval.ts";
import { NeedsAnswer, newAsk } from "../../tools/asking.ts";
import { verdictFor } from "../../tools/permissions.ts";
import { personalDataIn } from "../../tools/personal-data.ts";
import { ToolError } from "../../tools/tool.ts";
import type { Assignment } from "./assignment.ts";

export const START_CALL_ID = "remote_start";

/** Rules about sub-agents have had their say, and it gets none of our MCP servers. */
function hasLimits({ permissions: { user, project = {} }, personalData }: Config): boolean {
  const rules = [user, project].flatMap((table) => Object.entries(table));
  const verdicts = rules.flatMap(([tool, patterns]) =>
    /^(agent_|mcp__)/.test(tool) ? [] : Object.values(patterns),
  );
  return personalData.length > 0 || verdicts.some((verdict) => verdict !== "allow");
}

function escapesLimits({ name, peer, post, filter: { config } }: Assignment): boolean {
  const isAllowedByName = config.permissions.user[TOOL.agentSpawn]?.[name] === "allow";
  if (isAllowedByName) return false;
  if ((post.chat.session.state.approvalLevel ?? "none") !== "none") return true;
  const { tool, subject } = equivalentCall(peer);
  return "command" in peer
    ? hasLimits(config)
    : verdictFor(config.permissions, tool, subject) === "ask";
}

function approve(assignment: Assignment, text: string): void {
  const { name, peer, context, filter } = assignment;
  const { hasUser: isPresent, approvesAll } = context.services;
  const { run, needsConfirmation } = context.session.state;
  const audience = { isPresent, approvesAll, answers: run?.answers ?? [] };
  if (needsConfirmation && !approvesAll) throw unconfirmed();
  refuseIfDenied(audience);
  const approval = new Approval(audience, filter.secrets);
  if (escapesLimits(assignment)) {
    const reason = `the remote agent ${name}, which your rules and approvals cannot bind`;
    approval.need(reason, [{ tool: TOOL.agentSpawn, pattern: name }]);
  }
  approval.needForPersonalData(personalDataIn({ text }, filter.config.personalData));
  approval.title = () => `Send the task to ${"url" in peer ? new URL(peer.url).origin : name}`;
  approval.settle("command" in peer ? { command: filter.withoutKeys(commandLineOf(peer)) } : {});
}

/** Gives what the user must be asked first, if anything. A denial is thrown. */
export function admit(assignment: Assignment, text: string): Ask | undefined {
  try {
    approve(assignment, text);
    return undefined;
  } catch (error) {
    if (error instanceof ToolError) throw new AppError("policy_violation", error.message);
    if (!(error instanceof NeedsAnswer)) throw error;
    return newAsk(START_CALL_ID, error.question);
  }
}
