// Reads an ACP agent's updates. One that is odd or unknown is passed over.
import { field, itemsOf, textAt } from "../../protocol/loose.ts";
import { isObject, object, oneOf, string, type JsonObject } from "../../protocol/schema.ts";
import type { Recorder, Step } from "../remote/errand.ts";
import { stepOf, textOf } from "./client-steps.ts";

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

/** Some agents announce a call while their model is still writing its input. */
function isUnwritten({ status = "pending", rawInput }: JsonObject): boolean {
  return status === "pending" && isObject(rawInput) && Object.keys(rawInput).length === 0;
}

interface Call {
  key: string;
  call: JsonObject;
}

const idOf = (update: unknown): string => textAt(update, "toolCallId") ?? "";

export class Updates {
  /** An agent may use an id again once its call has ended, so each call gets a key of ours. */
  private readonly calls = new Map<string, Call>();
  private readonly endedIds = new Set<string>();
  private count = 0;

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
        return this.takeCall(update);
      case "tool_call_update":
        return this.endedIds.has(idOf(update)) ? undefined : this.takeCall(update);
      case "plan":
        return this.takePlan(field(update, "entries"));
      default:
    }
  }

  /** An update carries only what has changed. */
  merge(update: unknown): Call & { step: Step } {
    const id = idOf(update);
    const { key, call }: Call = this.calls.get(id) ?? { key: String(++this.count), call: {} };
    for (const name of CALL_FIELDS) call[name] = field(update, name) ?? call[name];
    this.calls.set(id, { key, call });
    this.endedIds.delete(id);
    if (this.calls.size > MAX_OPEN_CALLS) throw new Error("it sent a flood of steps");
    return { key, call, step: stepOf(call, this.primary) };
  }

  private takeCall(update: unknown): void {
    const { key, call, step } = this.merge(update);
    const ok = ENDINGS.get(textAt(call, "status") ?? "");
    if (ok !== undefined) {
      this.calls.delete(idOf(update));
      this.endedIds.add(idOf(update));
    }
    if (!isUnwritten(call)) this.recorder.showStep(key, step, ok);
  }

  private takePlan(entries: unknown): void {
    const plan = itemsOf(planEntrySchema, entries).map(({ content, status }) => {
      return { title: content, status: status === "completed" ? ("done" as const) : status };
    });
    this.recorder.showPlan(plan);
  }
}
