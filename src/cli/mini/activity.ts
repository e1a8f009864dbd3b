// What a run is doing just now, for the status above the prompt.
import { stripVTControlCharacters } from "node:util";
import type { SessionEvent } from "../../protocol/events.ts";
import { describeCall } from "./calls.ts";

const KEPT_OUTPUT_LENGTH = 2000;
const SHOWN_OUTPUT_LINES = 4;
const USUAL_STEP = "Working";

const STEPS: Partial<Record<SessionEvent["type"], string>> = {
  reason: "Thinking",
  token: "Answering",
  call_progress: "Writing a call",
  prompt_progress: "Reading the prompt",
  stream_reset: USUAL_STEP,
  usage: USUAL_STEP,
};

export class Activity {
  private step = USUAL_STEP;
  private readonly calls = new Map<string, string>();
  private output = "";

  take(event: SessionEvent): void {
    this.step = STEPS[event.type] ?? this.step;
    if (event.type === "compacting") this.step = event.isActive ? "Compacting" : USUAL_STEP;
    if (event.type === "tool_call") this.calls.set(event.id, describeCall(event));
    if (event.type === "tool_output") {
      this.output = (this.output + event.text).slice(-KEPT_OUTPUT_LENGTH);
    }
    if (event.type === "tool_result") {
      this.calls.delete(event.id);
      this.output = "";
    }
    if (event.type === "done") this.reset();
  }

  reset(): void {
    this.step = USUAL_STEP;
    this.calls.clear();
    this.output = "";
  }

  describe(): string {
    const [call = this.step] = this.calls.values();
    return call;
  }

  latestOutput(): string[] {
    const lines = stripVTControlCharacters(this.output).split(/[\r\n]+/);
    return lines.filter(Boolean).slice(-SHOWN_OUTPUT_LINES);
  }
}
