// What a protocol's client is handed: one message for another agent, and where its work is to go.
import type { Nesting } from "../../agent/team/nesting.ts";
import type { JsonObject } from "../../protocol/schema.ts";

export interface FileChange {
  path: string;
  before?: string;
  after: string;
}

/** One thing that the other agent does, as it describes it. Nothing checks that this is true. */
export interface Step {
  title: string;
  /** The tool of ours that is most like it, if any is. */
  tool?: string;
  /** For that tool, if the agent has said enough. */
  args?: JsonObject;
  input?: unknown;
  folder?: string;
  /** Absolute. */
  paths: string[];
  changes: FileChange[];
  output: string;
}

export interface Recorder {
  say(text: string): void;
  think(text: string): void;
  /** Puts this in the place of what it has said since its last step. */
  restate(text: string): void;
  /** With `ok`, the step has ended, and its key is not used again. */
  showStep(key: string, step: Step, ok?: boolean): void;
  showPlan(entries: { title: string; status: "pending" | "in_progress" | "done" }[]): void;
}

export interface Errand {
  message: string;
  /** The message with all that led up to it, for an agent that remembers nothing. */
  wholeStory: string;
  /** What `remember` was last given, in any run of this sub-agent. */
  thread?: JsonObject;
  remember(thread: JsonObject): void;
  nesting: Nesting;
  primary: string;
  folders: string[];
  /** For `endCommands`. */
  owner: string;
  recorder: Recorder;
  /** Gives whether the step may be taken. With a `refusal`, nobody is asked. */
  permit(key: string, step: Step, refusal?: string): Promise<boolean>;
  /** The agent has shown a sign of life. */
  heard(): void;
  /** Ends the errand from a handler, which has no caller to throw to. */
  fail(error: unknown): void;
  signal: AbortSignal;
}
