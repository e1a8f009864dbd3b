// Reads an ACP agent's updates. One that is odd or unknown is passed over.
import { resolve } from "node:path";
import { displayPath } from "../../platform/paths.ts";
import { field, itemsOf, listOf, textAt } from "../../protocol/loose.ts";
import { TOOL } from "../../protocol/names.ts";
import { isObject, object, oneOf, string, type JsonObject } from "../../protocol/schema.ts";
import type { FileChange, Recorder, Step } from "../remote/errand.ts";

const planEntrySchema = object({
  content: string(),
  status: oneOf(["pending", "in_progress", "completed"]),
});
const CALL_FIELDS = ["title", "kind", "status", "content", "locations", "rawInput", "rawOutput"];
const ENDINGS = new Map([
  ["completed", true],
  ["failed", false],
]);
const MAX_OPEN_CALLS = 1000;

function textOf(block: unknown): string {
  const text = textAt(block, "text") ?? textAt(block, "resource", "text");
  const link = textAt(block, "uri") ?? textAt(block, "resource", "uri");
  const kind = textAt(block, "type");
  return text ?? link ?? (kind ? `[${kind} left out]` : "");
}

function outputOf({ content, rawOutput }: JsonObject): string {
  const texts = listOf(content).map((item) => textOf(field(item, "content")));
  const raw = typeof rawOutput === "string" ? rawOutput : JSON.stringify(rawOutput);
  return texts.filter(Boolean).join("\n") || (raw ?? "");
}

function changesOf({ content }: JsonObject, primary: string): FileChange[] {
  return listOf(content).flatMap((item) => {
    const [path, before, after] = ["path", "oldText", "newText"].map((key) => textAt(item, key));
    return path && after !== undefined ? { path: resolve(primary, path), before, after } : [];
  });
}

function likenessOf({ kind, rawInput }: JsonObject, path: string | undefined): Step["like"] {
  const words = listOf(field(rawInput, "command"));
  const command = words.every((word) => typeof word === "string") && words.join(" ");
  const url = textAt(rawInput, "url");
  if (kind === "execute" && command) return { name: TOOL.runCommand, args: { command } };
  if (kind === "fetch" && url) return { name: TOOL.webfetch, args: { url } };
  if (kind === "read" && path) return { name: TOOL.readFile, args: { path } };
  return kind === "edit" && path ? { name: TOOL.strReplace, args: { path } } : undefined;
}

function stepOf(call: JsonObject, primary: string): Step {
  const changes = changesOf(call, primary);
  const named = listOf(call.locations).flatMap((place) => textAt(place, "path") ?? []);
  const paths = [
    ...changes.map(({ path }) => path),
    ...named.map((path) => resolve(primary, path)),
  ];
  const like = likenessOf(call, paths[0] && displayPath(primary, paths[0]));
  const title = textAt(call, "title")?.trim() || "A step";
  return { title, like, input: call.rawInput, paths, changes, output: outputOf(call) };
}

/** Some agents announce a call while their model is still writing its input. */
function isUnwritten({ status = "pending", rawInput }: JsonObject): boolean {
  return status === "pending" && isObject(rawInput) && Object.keys(rawInput).length === 0;
}

export class Updates {
  private readonly calls = new Map<string, JsonObject>();

  constructor(
    private readonly recorder: Recorder,
    private readonly primary: string,
  ) {}

  take(update: unknown): void {
    switch (field(update, "sessionUpdate")) {
      case "agent_message_chunk":
        return this.recorder.say(textOf(field(update, "content")));
      case "agent_thought_chunk":
        return this.recorder.think(textOf(field(update, "content")));
      case "tool_call":
      case "tool_call_update":
        return this.takeCall(update);
      case "plan":
        return this.takePlan(field(update, "entries"));
      default:
    }
  }

  /** An update carries only what has changed. */
  merge(update: unknown): { key: string; call: JsonObject; step: Step } {
    const key = textAt(update, "toolCallId") ?? "";
    const call = this.calls.get(key) ?? {};
    for (const name of CALL_FIELDS) call[name] = field(update, name) ?? call[name];
    this.calls.set(key, call);
    if (this.calls.size > MAX_OPEN_CALLS) throw new Error("it sent a flood of steps");
    return { key, call, step: stepOf(call, this.primary) };
  }

  private takeCall(update: unknown): void {
    const { key, call, step } = this.merge(update);
    const ok = ENDINGS.get(textAt(call, "status") ?? "");
    if (ok !== undefined) this.calls.delete(key);
    if (!isUnwritten(call)) this.recorder.showStep(key, step, ok);
  }

  private takePlan(entries: unknown): void {
    const plan = itemsOf(planEntrySchema, entries).map(({ content, status }) => {
      return { title: content, status: status === "completed" ? ("done" as const) : status };
    });
    this.recorder.showPlan(plan);
  }
}
