// Decides on a step that a remote agent asks to take.
import { displayPath } from "../../platform/paths.ts";
import { APPROVAL, type Ask } from "../../protocol/asks.ts";
import { textAt } from "../../protocol/loose.ts";
import { TOOL } from "../../protocol/names.ts";
import { clip, parseUrl } from "../../protocol/text.ts";
import { newAsk } from "../../tools/asking.ts";
import { editPreview } from "../../tools/files/edit-details.ts";
import { verdictFor } from "../../tools/permissions.ts";
import { isDisabled } from "../../tools/registry.ts";
import type { Assignment } from "./assignment.ts";
import type { Step } from "./errand.ts";
import { MAX_DIFFS } from "./filter.ts";

const MAX_SUBJECT_LENGTH = 100_000;
const MAX_HEADING_LENGTH = 300;
const CUT_SHORT = "\n[There is more, which cannot be shown.]";

/** Rules can only deny here: "allow" would take the agent's word for what it is about to do. */
function isRuledOut({ context }: Assignment, { title, tool, args, paths }: Step): boolean {
  if (!tool) return false;
  const { primary } = context.session.state;
  const config = context.services.settings.config(primary);
  // Some agents give a command only as the step's title.
  const command = tool === TOOL.runCommand ? (textAt(args, "command") ?? title) : undefined;
  const url = parseUrl(textAt(args, "url") ?? "");
  const names = command || url ? [] : paths.flatMap((path) => [path, displayPath(primary, path)]);
  // An edit may be a write, and the rules of either hold for a patch.
  const ruled = tool === TOOL.strReplace ? TOOL.applyPatch : tool;
  const verdict = verdictFor(config.permissions, ruled, { paths: names, command, url });
  return verdict === "deny" || isDisabled(tool, config);
}

/** What the agent has said of a step, but for what its diffs show. */
function particularsOf({ title, paths, changes, input, output }: Step, primary: string): string[] {
  const compared = new Set(changes.slice(0, MAX_DIFFS).map(({ path }) => path));
  for (const { path } of changes.slice(MAX_DIFFS)) compared.delete(path);
  const names = paths
    .filter((path) => !compared.has(path))
    .map((path) => displayPath(primary, path));
  const rest = changes.length > 0 ? [] : [JSON.stringify(input) ?? "", output];
  return [title, ...names.filter((name) => !title.includes(name)), ...rest].filter(Boolean);
}

function askOf({ name, filter, context }: Assignment, step: Step, callId: string): Ask {
  const particulars = particularsOf(step, context.session.state.primary);
  const line = filter.withoutKeys(particulars.join(" "));
  const fitsHeading = line.length <= MAX_HEADING_LENGTH && !line.includes("\n");
  const command = textAt(step.args, "command");
  const subject = filter.withoutKeys(command ?? (fitsHeading ? "" : particulars.join("\n")));
  const ending = subject.length > MAX_SUBJECT_LENGTH ? CUT_SHORT : "";
  const diffs = filter.diffs(step.changes, editPreview);
  return newAsk(callId, {
    kind: "approval",
    question: subject ? clip(filter.withoutKeys(step.title), MAX_HEADING_LENGTH) : line,
    options: [APPROVAL.allow, APPROVAL.deny],
    reasons: [`a step that the remote agent ${name} asks to take`],
    command: subject ? clip(subject, MAX_SUBJECT_LENGTH) + ending : undefined,
    folder: step.folder && filter.line(step.folder),
    diffs: diffs.length > 0 ? diffs : undefined,
  });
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
