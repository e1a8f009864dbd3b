// Tool calls, and the sub-agents that they start, as the rows that an editor shows.
import { resolve } from "node:path";
import type { Member } from "../../../protocol/agents.ts";
import type { Ask } from "../../../protocol/asks.ts";
import { meantCall, summarizeCall } from "../../../protocol/call-summary.ts";
import { editDetailsSchema } from "../../../protocol/changes.ts";
import { itemsOf } from "../../../protocol/loose.ts";
import { DIR_OP, TOOL } from "../../../protocol/names.ts";
import type { Entry, LogRecord } from "../../../protocol/records.ts";
import type { JsonObject } from "../../../protocol/schema.ts";
import { clip, oneLine, spelledOut } from "../../../protocol/text.ts";
import { diffContent, locationOf, textContent } from "./diffs.ts";

export type Row = JsonObject & { toolCallId: string };

const MAX_OUTPUT_LENGTH = 20_000;
const MAX_TASK_LENGTH = 120;

const TOOLS_BY_KIND: Record<string, readonly string[]> = {
  read: [TOOL.readFile, TOOL.listDir],
  edit: [TOOL.writeFile, TOOL.strReplace, TOOL.applyPatch, TOOL.directoryOperate],
  search: [TOOL.findFiles, TOOL.grep, TOOL.toolSearch],
  execute: [TOOL.runCommand, TOOL.backgroundStart, TOOL.terminal, TOOL.repl],
  think: [TOOL.tasklist, TOOL.ctx],
  fetch: [TOOL.webfetch, TOOL.screenshot],
  switch_mode: [TOOL.planExit],
};
const KIND_OF_OPERATION = new Map<unknown, string>([
  [DIR_OP.delete, "delete"],
  [DIR_OP.move, "move"],
  [DIR_OP.rename, "move"],
]);
const FILE_TOOLS: readonly string[] = [TOOL.readFile, TOOL.writeFile, TOOL.strReplace];

function kindOf(name: string, args: JsonObject): string {
  const ofOperation = name === TOOL.directoryOperate ? KIND_OF_OPERATION.get(args.op) : undefined;
  const [kind] = Object.entries(TOOLS_BY_KIND).find(([, tools]) => tools.includes(name)) ?? [];
  return ofOperation ?? kind ?? "other";
}

/** Editors read content as Markdown. No text can close this fence. */
function fenced(text: string): string {
  const runs = text.match(/`+/g) ?? [];
  const fence = "`".repeat(runs.reduce((longest, run) => Math.max(longest, run.length), 2) + 1);
  return `${fence}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** For what is to be approved, where an unseen character could hide what it does. */
export function exactly(text: string): string {
  return fenced(spelledOut(text));
}

export function outputContent(output: string): JsonObject[] {
  const left = output.length - MAX_OUTPUT_LENGTH;
  const half = MAX_OUTPUT_LENGTH / 2;
  const end = output.slice(-half).replace(/^[\udc00-\udfff]/, "");
  const shown = left > 0 ? `${clip(output, half)}\n${end}` : output;
  return output === "" ? [] : [textContent(fenced(shown))];
}

export function callRow(call: Entry<"tool_call">, primary: string): Row {
  const { name, args } = meantCall(call);
  const { verb, target } = summarizeCall(name, args);
  const path = FILE_TOOLS.includes(name) && typeof args.path === "string" && args.path;
  const plan = name === TOOL.planExit && typeof args.plan === "string" && args.plan;
  return {
    toolCallId: call.id,
    title: `${verb} ${target}`.trim(),
    name,
    kind: kindOf(name, args),
    status: "pending",
    locations: path ? [{ path: resolve(primary, path) }] : undefined,
    content: plan ? [textContent(plan)] : undefined,
    rawInput: args,
  };
}

export function resultRow(result: Entry<"tool_result">, primary: string): Row {
  const { id: toolCallId, ok, output, details } = result;
  const edits = itemsOf(editDetailsSchema, details?.diffs ?? details);
  const diffs = edits.flatMap((edit) => diffContent(edit, primary));
  const status = ok ? "completed" : "failed";
  // Content replaces what was there, and the plan should stay.
  if (ok && result.name === TOOL.planExit) return { toolCallId, status };
  const locations = edits.length > 0 ? edits.map((edit) => locationOf(edit, primary)) : undefined;
  return { toolCallId, status, content: [...diffs, ...outputContent(output)], locations };
}

/** The note's first line is a heading for the model. */
export function recallRow({ seq, text }: LogRecord<"note">): Row {
  return {
    toolCallId: `memory_${seq}`,
    title: "Recalled from the project's memory",
    kind: "search",
    status: "completed",
    content: outputContent(text.slice(text.indexOf("\n") + 1)),
  };
}

const agentRowId = (agentId: string): string => `agent_${agentId}`;

export function agentRow({ id, agentType, task, state, problem }: Member): Row {
  const whenEnded = state === "finished" ? "completed" : "failed";
  return {
    toolCallId: agentRowId(id),
    title: `Sub-agent ${agentType}: ${clip(oneLine(task), MAX_TASK_LENGTH)}`,
    kind: "other",
    status: state === "running" ? "in_progress" : whenEnded,
    content: problem ? [textContent(problem)] : [],
  };
}

export function askedText({ agentType, question }: Ask): string {
  return agentType ? `Sub-agent ${agentType}: ${question}` : question;
}

function kindOfAsk({ command, diffs, plan }: Ask): string | undefined {
  if (plan !== undefined) return "switch_mode";
  if (command !== undefined) return "execute";
  return diffs ? "edit" : undefined;
}

/** A sub-agent's calls are not shown, so it asks in its own row. */
export function askRow(ask: Ask, primary: string): Row {
  const { agentId, callId, plan, reasons = [], command, folder, diffs = [] } = ask;
  const texts = [
    plan,
    command && exactly(command),
    folder && folder !== primary && `In ${folder}`,
    reasons.length > 0 && `Approval is needed for ${reasons.join(", and ")}.`,
  ];
  return {
    toolCallId: agentId ? agentRowId(agentId) : callId,
    title: askedText(ask),
    kind: kindOfAsk(ask),
    status: "pending",
    content: [
      ...diffs.flatMap((edit) => diffContent(edit, primary)),
      ...texts.flatMap((text) => (text ? textContent(text) : [])),
    ],
  };
}
