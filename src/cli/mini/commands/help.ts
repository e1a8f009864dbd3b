import type { CommandSpec } from "../../../protocol/commands.ts";
import { clip, oneLine } from "../../../protocol/text.ts";
import { formatTable } from "../../table.ts";
import type { Output } from "../terminal/terminal.ts";

const MAX_SUMMARY_LENGTH = 100;
const KEYS = [
  ["Enter", "Send; during a run, queue"],
  ["Alt+Enter, \\ Enter", "Break the line"],
  ["Tab", "Complete a command, its argument or an @path"],
  ["Up, Down", "Recall earlier lines"],
  ["@path", "Add a file's text"],
  ["!command", "Run a command yourself"],
  ["Ctrl+C", "Stop the run, or clear the line"],
  ["Ctrl+D", "Leave"],
];

export function showHelp(output: Output, commands: Record<string, CommandSpec>): void {
  const rows = Object.entries(commands).map(([name, { summary, argument }]) => [
    argument ? `/${name} [${oneLine(argument)}]` : `/${name}`,
    clip(oneLine(summary), MAX_SUMMARY_LENGTH),
  ]);
  output.print(formatTable(["COMMAND", ""], rows));
  output.print(formatTable(["KEY", ""], KEYS));
}
