// Decides on a step that a remote agent asks to take.
import { randomName } from "../../platform/atomic-file.ts";
import { displayPath } from "../../platform/paths.ts";
import { APPROVAL, type Ask } from "../../protocol/asks.ts";
import { textAt } from "../../protocol/loose.ts";
import { TOOL } from "../../protocol/names.ts";
import { clip, parseUrl } from "../../protocol/text.ts";
import { editPreview } from "../../tools/files/edit-details.ts";
import { verdictFor } from "../../tools/permissions.ts";
import { isDisabled } from "../../tools/registry.ts";
import type { Assignment } from "./assignment.ts";
import type { Step } from "./errand.ts";

const MAX_SHOWN_COMMAND_LENGTH = 100_000;
const MAX_SHOWN_INPUT_LENGTH = 1000;

/** Rules can only deny here: "allow" would take the agent's word for what it is about to do. */
function isRuledOut({ context }: Assignment, { like, paths }: Step): boolean {
  if (!like) return false;
  const { primary } = context.session.state;
  const config = context.services.settings.config(primary);
  const command = textAt(like.args, "command");
  const url = parseUrl(textAt(like.args, "url") ?? "");
  const names = command || url ? [] : paths.flatMap((path) => [path, displayPath(primary, path)]);
  // An edit may be a write, and the rules of either hold for a patch.
  const tool = like.name === TOOL.strReplace ? TOOL.applyPatch : like.name;
  const verdict = verdictFor(config.permissions, tool, { paths: names, command, url });
  return verdict === "deny" || isDisabled(like.name, config);
}

function askOf({ name, filter }: Assignment, step: Step, callId: string): Ask {
  const shown = (text: string, length: number): string => clip(filter.withoutKeys(text), length);
  const command = textAt(step.like?.args, "command");
  const diffs = filter.diffs(step.changes, editPreview);
  const input = diffs.length > 0 || command ? "" : (JSON.stringify(step.input) ?? "");
  return {
    askId: `ask_${randomName()}`,
    callId,
    kind: "approval",
    question: shown(`${step.title} ${input}`.trim(), MAX_SHOWN_INPUT_LENGTH),
    options: [APPROVAL.allow, APPROVAL.deny],
    reasons: [`a step that the remote agent ${name} asks to take`],
    command: command && shown(command, MAX_SHOWN_COMMAND_LENGTH),
    diffs: diffs.length > 0 ? diffs : undefined,
  };
}

/** Gives why the step is denied, or undefined if it is allowed. */
export async function denialOf(
  assignment: Assignment,
  { step, callId }: { step: Step; callId: string },
  signal: AbortSignal,
): Promise<string | undefined> {
  const { context } = assignment;
  const { services, session } = context;
  if (isRuledOut(assignment, step)) return "Denied by the user's permission rules.";
  if (services.approvesAll) return undefined;
  const team = await services.teamOf(session);
  const isAllowed =
    services.hasUser && (await team.askAndStay(context, askOf(assignment, step, callId), signal));
  return isAllowed ? undefined : "Denied: this needs the user's approval, which was not given.";
}
