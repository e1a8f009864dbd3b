// What the doctor says of failed tool calls, and of traces. Neither is a fault of the set-up.
import type { Environment } from "../config/expand.ts";
import { toAppError } from "../protocol/errors.ts";
import { listSome, oneLine, plural } from "../protocol/text.ts";
import { chooseDestination } from "../telemetry/destination.ts";
import { JournalFile, type JournalEntry } from "../telemetry/journal-file.ts";
import type { Finding } from "./doctor-models.ts";

const SHOWN = 5;
const INDENT = " ".repeat(6);

/** The largest first, and of two alike the one that was seen last. Each has its latest first. */
function grouped(
  entries: JournalEntry[],
  keyOf: (entry: JournalEntry) => string,
): [string, JournalEntry[]][] {
  const groups = new Map<string, JournalEntry[]>();
  for (const entry of [...entries].reverse()) {
    const group = groups.get(keyOf(entry)) ?? [];
    group.push(entry);
    groups.set(keyOf(entry), group);
  }
  return [...groups].sort(([, first], [, second]) => second.length - first.length);
}

function tally(entries: JournalEntry[], key: "tool" | "model" | "kind"): string {
  const groups = grouped(entries, (entry) => entry[key]);
  const counts = groups.map(([name, { length }]) => `${name} ${length}`);
  return `By ${key}: ${listSome(counts, SHOWN)}`;
}

function timeOf(at: number): string {
  return `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

function example({ at, sessionId, target, message }: JournalEntry): string {
  const words = [target, message].filter(Boolean).join(": ");
  return `${timeOf(at)} in session ${sessionId}${words && `, ${words}`}`;
}

function summary(entries: JournalEntry[], path: string): string {
  const since = timeOf(Math.min(...entries.map(({ at }) => at)));
  const commonest = grouped(entries, ({ tool, kind, model }) => `${tool}, ${kind}, on ${model}`)
    .slice(0, SHOWN)
    .flatMap(([name, group]) =>
      group.slice(0, 1).map((latest) => `${group.length} × ${name}. Latest: ${example(latest)}`),
    );
  const lines = [
    `${plural(entries.length, "tool call")} failed since ${since} (${path}).`,
    ...(["tool", "model", "kind"] as const).map((key) => tally(entries, key)),
    ...commonest,
  ];
  return lines.map(oneLine).join(`\n${INDENT}`);
}

export function checkJournal(dataFolder: string): Finding[] {
  const file = new JournalFile(dataFolder);
  try {
    const entries = file.entries();
    return entries.length > 0 ? [["note", summary(entries, file.path)]] : [];
  } catch (error) {
    return [["note", `${file.path} cannot be read. ${toAppError(error).message}`]];
  }
}

export function checkTraces(environment: Environment): Finding[] {
  const { destination, warnings } = chooseDestination(environment);
  const findings = warnings.map((warning): Finding => ["note", warning]);
  if (destination) {
    findings.push(["ok", `Traces go to ${destination.url.origin}, which was not tried.`]);
  }
  return findings;
}
