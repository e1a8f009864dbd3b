// Which of a file's problems an edit has brought.
import { WARNING, type Diagnostic } from "./diagnostics.ts";
import { Lines } from "./positions.ts";
import { field } from "../../protocol/loose.ts";

export interface Diagnosed {
  text: string;
  diagnostics: Diagnostic[];
}

interface Keyed {
  diagnostic: Diagnostic;
  kind: string;
  kindOnLine: string;
}

/** A message may name another place, which moves when lines are added. */
const PLACE = /:\d+:\d+|\bline \d+/g;
const MAX_COMPARED_LENGTH = 200;

function keyed({ text, diagnostics }: Diagnosed): Keyed[] {
  const lines = new Lines(text);
  return diagnostics
    .filter(({ severity }) => severity <= WARNING)
    .map((diagnostic) => {
      const { severity, message, range, original } = diagnostic;
      const kind = JSON.stringify([severity, field(original, "code"), message.replace(PLACE, "")]);
      const line = lines.at(range.start.line).trim().slice(0, MAX_COMPARED_LENGTH);
      return { diagnostic, kind, kindOnLine: kind + line };
    });
}

/** Each of `others` cancels one of `items`. */
function without(items: Keyed[], others: Keyed[], key: "kind" | "kindOnLine"): Keyed[] {
  const counts = new Map<string, number>();
  for (const other of others) counts.set(other[key], (counts.get(other[key]) ?? 0) + 1);
  return items.filter((item) => {
    const count = counts.get(item[key]) ?? 0;
    counts.set(item[key], count - 1);
    return count <= 0;
  });
}

/** Those on unchanged lines are paired first, so that of several alike the right one is left. */
export function newProblems(before: Diagnosed, after: Diagnosed): Diagnostic[] {
  const [old, present] = [keyed(before), keyed(after)];
  const appeared = without(present, old, "kindOnLine");
  const vanished = without(old, present, "kindOnLine");
  return without(appeared, vanished, "kind").map(({ diagnostic }) => diagnostic);
}
