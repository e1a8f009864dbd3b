// What an editor shows around the transcript: the title, the pickers, the plan and the usage.
import { findProfile } from "../../../config/models.ts";
import type { Settings } from "../../../config/settings.ts";
import { windowOf } from "../../../protocol/context.ts";
import type { SessionEvent } from "../../../protocol/events.ts";
import type { Task } from "../../../protocol/records.ts";
import type { JsonObject } from "../../../protocol/schema.ts";
import { addUsage } from "../../../protocol/usage.ts";
import { delegatedUsage } from "../../../sessions/members.ts";
import type { SessionState } from "../../../sessions/state.ts";
import { configOptions, modeState } from "./options.ts";
import type { Transcript } from "./transcript.ts";

function planEntry({ title, status, priority = "normal" }: Task): JsonObject {
  const whenOpen = status === "in_progress" ? status : "pending";
  return {
    content: title,
    priority: priority === "normal" ? "medium" : priority,
    status: status === "done" ? "completed" : whenOpen,
  };
}

/** How full the context is after this event, if it tells. */
export function tokensAfter(event: SessionEvent): number | undefined {
  if (event.type === "usage") return Math.round(event.input + event.output);
  return event.type === "transcript_divider" && event.kind === "compaction"
    ? event.tokens
    : undefined;
}

export class Status {
  /** The latest update of each kind, so that only changes are sent. */
  private readonly told = new Map<string, string>([["plan", JSON.stringify({ entries: [] })]]);

  constructor(
    private readonly transcript: Transcript,
    private readonly settings: Settings,
  ) {}

  /** For the answer to a request that opens the session. */
  describe(state: SessionState): JsonObject {
    const options = configOptions(state, this.settings.profiles());
    this.isNews("current_mode_update", { currentModeId: state.mode });
    this.isNews("config_option_update", { configOptions: options });
    return { modes: modeState(state), configOptions: options };
  }

  follow(event: SessionEvent, state: SessionState): void {
    if (["settings", "prompt", "run_start", "tasks", "rewind"].includes(event.type)) {
      this.refresh(state);
    }
    this.tellUsage(tokensAfter(event), state);
  }

  refresh(state: SessionState): void {
    const tasks = state.tasks.filter(({ status }) => status !== "dropped");
    const options = configOptions(state, this.settings.profiles());
    if (state.titleSource) this.tell("session_info_update", { title: state.title });
    this.tell("current_mode_update", { currentModeId: state.mode });
    this.tell("config_option_update", { configOptions: options });
    this.tell("plan", { entries: tasks.map(planEntry) });
  }

  tellUsage(used: number | undefined, state: SessionState): void {
    if (used === undefined) return;
    const profile = findProfile(this.settings.profiles(), state.modelKey);
    if (!profile) return;
    const { cost: amount } = addUsage(state.usage, delegatedUsage(state.agents));
    const cost = amount === undefined ? undefined : { amount, currency: "USD" };
    this.tell("usage_update", { used, size: windowOf(profile, state.learnedWindow), cost });
  }

  private tell(kind: string, fields: JsonObject): void {
    if (this.isNews(kind, fields)) this.transcript.send(kind, fields);
  }

  private isNews(kind: string, fields: JsonObject): boolean {
    const [before, now] = [this.told.get(kind), JSON.stringify(fields)];
    this.told.set(kind, now);
    return now !== before;
  }
}
