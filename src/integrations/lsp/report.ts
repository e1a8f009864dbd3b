// What the checks found, as the model and the page get it.
import type { Problem } from "../../protocol/problems.ts";
import { clip, formatCount, oneLine } from "../../protocol/text.ts";
import type { Findings } from "../../tools/code-intelligence.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { WARNING, type Diagnostic } from "./diagnostics.ts";
import { mayQuote } from "./disclosure.ts";

export interface Found extends Omit<Problem, "path"> {
  file: string;
}

export interface Outcome {
  found: Found[];
  notes: string[];
}

const MAX_PROBLEMS = 12;
const MAX_MESSAGE_LENGTH = 240;

export function foundIn(file: string, { range, severity, message }: Diagnostic): Found {
  return {
    file,
    line: range.start.line + 1,
    column: range.start.character + 1,
    severity: severity === WARNING ? "warning" : "error",
    message,
  };
}

/** Errors come first. */
export function listProblems(
  found: readonly Found[],
  isQuotable: (file: string) => boolean,
  { files }: ToolContext,
  most = MAX_PROBLEMS,
): Findings {
  const errors = found.filter(({ severity }) => severity === "error");
  const warnings = found.filter(({ severity }) => severity !== "error");
  const problems = [...errors, ...warnings].slice(0, most).map(({ file, message, ...rest }) => ({
    path: files.display(file),
    ...rest,
    message: isQuotable(file)
      ? clip(oneLine(files.shortenPaths(message)), MAX_MESSAGE_LENGTH)
      : "(not shown)",
  }));
  const rows = problems.map(
    ({ path, line, column, severity, message }) =>
      `${path}:${line}:${column} ${severity}: ${message}`,
  );
  if (found.length > most) rows.push(`and ${formatCount(found.length - most)} more`);
  return { text: rows.join("\n"), problems };
}

export function report(outcomes: readonly Outcome[], context: ToolContext): Findings | undefined {
  const found = outcomes.flatMap((outcome) => outcome.found);
  const notes = new Set(outcomes.flatMap((outcome) => outcome.notes));
  if (found.length === 0 && notes.size === 0) return undefined;
  const { text, problems } = listProblems(found, (file) => mayQuote(file, context), context);
  const listing = found.length > 0 ? ["New problems:", text] : [];
  return { text: [...listing, ...notes].join("\n"), problems };
}
