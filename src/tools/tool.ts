// What a tool is, and what it is given.
import type { Config } from "../config/config.ts";
import type { Locations } from "../config/locations.ts";
import type { Settings } from "../config/settings.ts";
import type { Budget } from "../context/budget.ts";
import type { Conversation } from "../context/conversation.ts";
import type { ApprovalLevel } from "../protocol/asks.ts";
import type { Mode } from "../protocol/names.ts";
import type { Entry, Media, Task, ToolSpec } from "../protocol/records.ts";
import type { JsonObject, Schema } from "../protocol/schema.ts";
import type { SessionStore } from "../sessions/store.ts";
import type { SnapshotStore } from "../snapshots/store.ts";
import type { TurnSnapshot } from "../snapshots/turn.ts";
import type { Discovery } from "./additions.ts";
import type { Approval } from "./approval.ts";
import type { Audience } from "./asking.ts";
import type { CodeIntelligence } from "./code-intelligence.ts";
import type { Jobs } from "./commands/jobs.ts";
import type { ProjectFiles } from "./files/project-files.ts";
import type { Subject } from "./permissions.ts";
import type { TeamDesk } from "./team.ts";

/** A call that did not work. Its message tells the model how to do better. */
export class ToolError extends Error {}

export interface InnerOutcome {
  ok: boolean;
  output: string;
}

export interface ToolContext {
  sessionId: string;
  /** The chat that the session is a sub-agent of, if any. */
  chatId?: string;
  team(): Promise<TeamDesk>;
  config: Config;
  locations: Locations;
  settings: Settings;
  sessions: SessionStore;
  snapshots: SnapshotStore;
  ownPorts: ReadonlySet<number>;
  mode: Mode;
  files: ProjectFiles;
  jobs: Jobs;
  /** One for the whole process, loaded when it is first needed. */
  code(): Promise<CodeIntelligence>;
  /** Whether the primary folder's own programs may be run unasked. */
  trust: {
    isGranted(): boolean;
    /** Lets the user know that trust would have this program used. */
    want(program: string): void;
  };
  audience: Audience;
  approval: Approval;
  approvalLevel: ApprovalLevel;
  snapshot: Pick<TurnSnapshot, "aroundCommand">;
  takesMedia: (mediaType: string) => boolean;
  tasks: { current(): Task[]; save(tasks: Task[]): void };
  /** What the model itself is sent. */
  ownContext: {
    conversation: Conversation;
    budget: Budget;
    /** Makes the conversation whole, for a tool that needs what compactions have hidden. */
    recall: () => Promise<void>;
    save: (edit: Entry<"context_edit">) => void;
  };
  /** All that this mode allows, and the names of those whose schemas the model has not been sent. */
  tools: readonly Tool[];
  deferred: readonly string[];
  /** The tools of the MCP server that `name` belongs to, or of all. */
  discover(name?: string): Promise<Discovery>;
  /** The model is shown the ends of a longer result. A tool that can page should do so instead. */
  maxResultBytes: number;
  /** For a tool that uses others. What would ask the user is denied. */
  callTool(
    name: string,
    args: JsonObject,
    bounds: Pick<ToolContext, "tools" | "signal">,
  ): Promise<InnerOutcome>;
  secrets(): string[];
  signal: AbortSignal;
  /** Live output, for the page only. */
  onOutput(text: string): void;
}

export interface ToolOutput {
  /** For the model. */
  text: string;
  ok?: boolean;
  /** For the page. */
  details?: JsonObject;
  media?: Media[];
  /** The model is not asked again. */
  endsRun?: boolean;
}

export interface Tool<Input = unknown> {
  name: string;
  /** The plugin or MCP server that it is from, for a sentence. */
  origin?: string;
  /** What its server calls it. */
  alias?: string;
  description: string;
  /** Reads in one reply run side by side. Everything else keeps its order. */
  effect: "read" | "write" | "command" | "session";
  /** For a read that must not run beside others. */
  runsAlone?: boolean;
  input: Schema<Input>;
  /** For a read of which some calls change something, and so count as writes for approval. */
  changes?(input: Input): boolean;
  /** The paths that it would touch, where they are not its `path` and `to`. */
  paths?(input: Input): string[];
  /** What rules are held against, where that is no plain command or path. Undefined is harmless. */
  subject?(input: Input, files: ProjectFiles): Subject | undefined;
  /** What an approval says that it does, where a verb and its path would not. */
  title?(input: Input, files: ProjectFiles): string;
  run(input: Input, context: ToolContext): ToolOutput | Promise<ToolOutput>;
}

export function defineTool<Input>(tool: Tool<Input>): Tool {
  return tool;
}

export function specOf({ name, description, input }: Tool): ToolSpec {
  return { name, description, parameters: input.json() };
}
