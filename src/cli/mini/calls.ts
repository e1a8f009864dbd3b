// How a tool's call, its result and a diff read in the terminal.
import { meantCall, summarizeCall } from "../../protocol/call-summary.ts";
import { editDetailsSchema } from "../../protocol/changes.ts";
import { TOOL } from "../../protocol/names.ts";
import type { Entry } from "../../protocol/records.ts";
import { array, tryParse } from "../../protocol/schema.ts";
import { clip, plural, spelledOut } from "../../protocol/text.ts";
import type { Output, Tone } from "./terminal/terminal.ts";

type Call = Pick<Entry<"tool_call">, "name" | "args">;

const SHOWN_LINES = 6;
const MAX_LINE_LENGTH = 300;
const COMMAND_TOOLS: readonly string[] = [TOOL.runCommand, TOOL.terminal, TOOL.repl];
const PATCH_TONES: Partial<Record<string, Tone>> = { "+": "added", "-": "removed", "@": "faint" };

export function describeCall({ name, args }: Call): string {
  const { verb, target } = summarizeCall(name, args);
  return `${verb} ${target}`.trimEnd();
}

function countsOf({ details }: Entry<"tool_result">): string {
  const edits = tryParse(array(editDetailsSchema), details?.diffs ?? [details]) ?? [];
  const total = (key: "added" | "removed"): number => edits.reduce((sum, one) => sum + one[key], 0);
  return edits.length > 0 ? ` (+${total("added")} -${total("removed")})` : "";
}

function endOf(text: string): string {
  const lines = text.trimEnd().split("\n");
  const hidden = lines.length - SHOWN_LINES;
  const note = hidden > 0 ? [`(${plural(hidden, "earlier line")})`] : [];
  const shown = [...note, ...lines.slice(-SHOWN_LINES)];
  return shown.map((line) => `    ${clip(line, MAX_LINE_LENGTH)}`).join("\n");
}

export function showResult(output: Output, call: Call, result: Entry<"tool_result">): void {
  const tone = result.ok ? "faint" : "warning";
  output.print(`- ${describeCall(call)}${result.ok ? countsOf(result) : ": failed"}`, tone);
  const isCommand = COMMAND_TOOLS.includes(meantCall(call).name);
  if (isCommand || !result.ok) output.print(endOf(result.output), "faint");
}

export function showPatch(output: Output, patch: string): void {
  if (patch === "") return;
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    output.print(`  ${spelledOut(line)}`, PATCH_TONES[line.charAt(0)]);
  }
}
