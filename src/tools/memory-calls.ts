// What each operation of the memory tool does.
import { isSameFact, type Facts } from "../knowledge/memory/facts.ts";
import { factsOf, recall } from "../knowledge/memory/recall.ts";
import { byWords } from "../knowledge/ranking.ts";
import { MODE } from "../protocol/names.ts";
import { plural } from "../protocol/text.ts";
import { refuseRedactionMark } from "./files/editable-text.ts";
import type { MemoryInput } from "./memory.ts";
import { redactOutput } from "./redaction.ts";
import { ToolError, type ToolContext, type ToolOutput } from "./tool.ts";

const MAX_LISTED = 20;

function listed(facts: readonly string[]): string {
  const lines = facts.slice(0, MAX_LISTED).map((fact) => `- ${fact}`);
  const rest = facts.length - lines.length;
  return [...lines, ...(rest > 0 ? [`[And ${rest} more.]`] : [])].join("\n");
}

function containing(facts: readonly string[], part: string): string[] {
  return facts.filter((fact) => fact.toLowerCase().includes(part.toLowerCase()));
}

async function save(store: Facts, text: string, context: ToolContext): Promise<string> {
  if (redactOutput(text, context.secrets()) !== text) throw new ToolError("A key is never saved.");
  refuseRedactionMark(text, "");
  return (await store.add(text)) ? "Saved." : "That is known already.";
}

async function search(store: Facts, query: string, context: ToolContext): Promise<string> {
  const all = store.list().reverse();
  if (all.length === 0) return "No fact has been saved for this project.";
  if (query === "") return listed(all);
  const { facts, problem } = await recall(store, query, context.settings, context.signal);
  const found = listed([...new Set([...facts, ...containing(all, query)])]);
  const none = `No match among ${plural(all.length, "fact")}. With no query, the latest are listed.`;
  return (found || none) + (problem ? `\n[${problem}]` : "");
}

/** It never guesses. The result quotes the fact, so the transcript keeps what was forgotten. */
async function forget(store: Facts, text: string): Promise<string> {
  const all = store.list();
  const exact = all.filter((fact) => isSameFact(fact, text.replace(/^- /, "")));
  const [fact, ...others] = exact.length > 0 ? exact.slice(0, 1) : containing(all, text);
  if (fact !== undefined && others.length === 0) {
    await store.replace(fact);
    return `Forgot: ${fact}`;
  }
  const near = listed(fact === undefined ? byWords(all, text, String) : [fact, ...others]);
  const advice = near ? `Give the whole text of one of these:\n${near}` : "No fact is like that.";
  throw new ToolError(`Nothing was forgotten. ${advice}`);
}

export async function callMemory(input: MemoryInput, context: ToolContext): Promise<ToolOutput> {
  const { op, text = "", query = "" } = input;
  const store = factsOf(context.files.primary, context.settings);
  if (op === "search") return { text: await search(store, (query || text).trim(), context) };
  if (context.mode !== MODE.work) {
    throw new ToolError(`Facts can only be searched in ${context.mode} mode.`);
  }
  const fact = (text || query).trim();
  if (fact === "") throw new ToolError(`Give the fact to ${op} as "text".`);
  return { text: await (op === "save" ? save(store, fact, context) : forget(store, fact)) };
}
