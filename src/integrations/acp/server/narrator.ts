// Turns a session's events into its transcript, alike for a replay and for a run that is going on.
import { describeTally } from "../../../protocol/agents.ts";
import { describeCompaction } from "../../../protocol/context.ts";
import type { SessionEvent } from "../../../protocol/events.ts";
import type { Entry } from "../../../protocol/records.ts";
import type { SessionState } from "../../../sessions/state.ts";
import { agentRow, callRow, recallRow, resultRow } from "./tool-calls.ts";
import type { Transcript } from "./transcript.ts";

type EventOf<Type> = Extract<SessionEvent, { type: Type }>;

const STARTS_AGAIN = "*The text above was broken off. The reply starts again here.*";
const ADVICE_BY_CODE = new Map<unknown, string>([
  ["untrusted", " Or type /trust to look at them."],
  ["proposals", " Look at them with /memory, on the page or in br0agent mini."],
]);
const WENT_BACK = "*The conversation went back to an earlier point. Load it again to see that.*";

export class Narrator {
  /** The editor has this prompt already, since it sent it. */
  ownPrompt: string | undefined;
  /** A notice passes, so one from the past is written into the transcript. */
  isReplaying = false;
  private readonly waitingPrompts = new Map<number, string>();
  private draft = "";
  /** Text that the editor shows, and that is no longer part of the answer. */
  private withdrawn = "";

  constructor(private readonly transcript: Transcript) {}

  tell(event: SessionEvent, state: SessionState): void {
    const { transcript } = this;
    switch (event.type) {
      case "prompt":
      case "prompt_edit":
      case "run_start":
      case "steer":
        return this.tellPrompt(event);
      case "reason":
        return transcript.write("thought", event.text);
      case "token":
        return this.tellText(event);
      case "stream_reset":
        return this.tellReset(event);
      case "usage":
      case "done":
        return this.endReply();
      case "tool_call":
        return transcript.showRow(callRow(event, state.primary));
      case "tool_output":
        return transcript.addOutput(event.id, event.text);
      case "tool_result":
        transcript.endOutput(event.id);
        return transcript.showRow(resultRow(event, state.primary), event.name);
      case "agent":
        return event.state && this.tellAgent(event.id, state);
      case "answer":
        return this.tellAgent(event.agentId, state);
      case "transcript_divider":
        return this.tellDivider(event);
      case "note":
        return event.kind === "memory" ? transcript.showRow(recallRow(event)) : undefined;
      case "notice":
        return this.notify(event.text + (ADVICE_BY_CODE.get(event.code) ?? ""));
      case "error":
        return transcript.say(`**Error:** ${event.message}`);
      case "rewind":
        return this.isReplaying ? undefined : transcript.say(WENT_BACK);
      default:
        return undefined;
    }
  }

  /** A prompt that was queued is shown where the model got it. */
  private tellPrompt(event: EventOf<"prompt" | "prompt_edit" | "run_start" | "steer">): void {
    const { waitingPrompts } = this;
    if (event.type === "prompt" && event.text === this.ownPrompt) {
      this.ownPrompt = undefined;
    } else if (event.type === "prompt") {
      waitingPrompts.set(event.seq, event.isCommand ? `!${event.text}` : event.text);
    } else if (event.type === "prompt_edit") {
      waitingPrompts.set(event.promptSeq, event.text);
    } else {
      this.transcript.say(waitingPrompts.get(event.promptSeq) ?? "", "user");
      waitingPrompts.delete(event.promptSeq);
    }
  }

  /** When part of a reply turns out to be a thought or a call, its rest comes again, stored and whole. */
  private tellText({ text, seq }: EventOf<"token">): void {
    const { withdrawn } = this;
    this.withdrawn = "";
    if (withdrawn !== "" && seq !== undefined && withdrawn.includes(text.trim())) return;
    if (withdrawn !== "") this.transcript.say(STARTS_AGAIN);
    this.draft += text;
    this.transcript.write("answer", text);
  }

  private tellReset({ message, attempt, attempts, isLoading }: Entry<"stream_reset">): void {
    this.withdrawn ||= this.draft;
    this.draft = "";
    this.transcript.endMessage();
    if (this.isReplaying || message === undefined) return;
    this.notify(
      isLoading ? `${message} Waiting for it.` : `Retrying ${attempt}/${attempts}: ${message}`,
    );
  }

  private endReply(): void {
    this.draft = "";
    this.withdrawn = "";
    this.transcript.endMessage();
  }

  private tellAgent(agentId: string | undefined, { agents }: SessionState): void {
    const member = agents.find(({ id }) => id === agentId);
    if (member) this.transcript.showRow(agentRow(member));
  }

  private tellDivider(event: EventOf<"transcript_divider">): void {
    const text = event.kind === "agents" ? describeTally(event) : describeCompaction(event);
    this.transcript.say(`*${text}.*`);
    if (event.kind === "compaction" && event.problem) {
      this.notify(`Compacted with no summary. ${event.problem}`);
    }
  }

  private notify(text: string): void {
    if (this.isReplaying) this.transcript.say(text);
    else this.transcript.notify(text);
  }
}
