// Code actions: the fixes and refactorings that a server offers for a selection.
import { TOOL } from "../../../protocol/names.ts";
import { clip, oneLine } from "../../../protocol/text.ts";
import { asCommand } from "../../../tools/commands/launch.ts";
import { checkPermission } from "../../../tools/permission-check.ts";
import { isDisabled } from "../../../tools/registry.ts";
import { runCommand } from "../../../tools/run-command.ts";
import { ToolError } from "../../../tools/tool.ts";
import { ACTION_KINDS } from "../capabilities.ts";
import { field, listOf } from "../../../protocol/loose.ts";
import { withTimeLimit } from "../timing.ts";
import type { Call } from "./call.ts";
import { capped } from "./queries.ts";

/** Other kinds of `source` action run tests, or open a browser. */
const EDITING_KIND = /^(quickfix|refactor|source\.(fixAll|\w+Imports|removeUnused))(\.|$)/;
const MAX_TITLE_LENGTH = 160;

function titleOf(action: unknown): string {
  return clip(oneLine(String(field(action, "title"))), MAX_TITLE_LENGTH);
}

function isUsable(action: unknown): boolean {
  const kind = field(action, "kind");
  return !field(action, "disabled") && (typeof kind !== "string" || EDITING_KIND.test(kind));
}

async function offered(call: Call): Promise<unknown[]> {
  const { server, document } = call;
  const range = call.selection();
  const known = await withTimeLimit(server.patienceMs, call.signal, (signal) =>
    server.diagnostics.of(document, signal),
  ).catch(() => []);
  const diagnostics = known
    .filter(
      ({ range: { start, end } }) => start.line <= range.end.line && end.line >= range.start.line,
    )
    .map(({ original }) => original);
  const context = { diagnostics, only: ACTION_KINDS, triggerKind: 1 };
  return listOf(await call.askOfFile("codeAction", { range, context })).filter(isUsable);
}

export async function listActions(call: Call): Promise<string> {
  return capped([...new Set((await offered(call)).map(titleOf))]);
}

async function chosen(call: Call): Promise<unknown> {
  const actions = await offered(call);
  const wanted = oneLine(call.input.action ?? "");
  const exact = actions.find((action) => titleOf(action) === wanted);
  const alike = actions.filter((one) => titleOf(one).toLowerCase().includes(wanted.toLowerCase()));
  const action = exact ?? (wanted && alike.length === 1 ? alike[0] : undefined);
  if (action) return action;
  throw new ToolError(`"action" must be one title of these:\n${capped(actions.map(titleOf))}`);
}

/** A server's command may do anything, so it is held to what binds a shell's. */
async function editsOfCommand(command: unknown, call: Call): Promise<unknown[]> {
  const { context, server } = call;
  const name = field(command, "command");
  if (typeof name !== "string") return [];
  if (isDisabled(TOOL.runCommand, context.config)) {
    throw new ToolError(`This action runs a command, and ${TOOL.runCommand} is turned off.`);
  }
  checkPermission(runCommand, { command: `${server.name} ${name}` }, context);
  const edits: unknown[] = [];
  await asCommand(context, async () => {
    server.connection.onEdit = (edit) => edits.push(edit);
    const params = { command: name, arguments: field(command, "arguments") };
    await call
      .request("workspace/executeCommand", params)
      .finally(() => (server.connection.onEdit = undefined));
  });
  return edits;
}

/** Gives workspace edits. A command that comes along with an edit is for an editor, and is left. */
export async function editsOfAction(call: Call): Promise<unknown[]> {
  const action = await chosen(call);
  if (typeof field(action, "command") === "string") return editsOfCommand(action, call);
  const canResolve = call.server.connection.capability("codeActionProvider", "resolveProvider");
  const isWhole = field(action, "edit") || !canResolve;
  const whole = isWhole ? action : await call.request("codeAction/resolve", action);
  const edit = field(whole, "edit");
  return edit ? [edit] : editsOfCommand(field(whole, "command"), call);
}
