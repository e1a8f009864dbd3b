// The types of the library and of plugins. docs/library.md and docs/plugins.md describe them.

type Json = Record<string, unknown>;
type Eventually<Value> = Value | Promise<Value>;

export function createAgent(options?: AgentOptions): Agent;

export interface AgentOptions {
  /** The project's folder. By default, the process's own. */
  cwd?: string;
  /** An id from models.json, or a profile as it would stand there. By default, the user's default. */
  model?: string | Profile;
  /** Tools of your own to add, and the names of the only other ones that it may use. */
  tools?: (string | Tool)[];
  mode?: "work" | "plan" | "chat";
  /** Answers questions and approvals. Without it, whatever would ask is denied. */
  onAsk?(ask: Ask): Eventually<string>;
}

export interface Profile {
  "model-id": string;
  baseUrl: string;
  label?: string;
  format?: string;
  apiKey?: string;
  [key: string]: unknown;
}

export interface Agent {
  /** Each run continues the same session. Leaving the loop early cancels the run. */
  run(prompt: string): AsyncIterable<AgentEvent>;
  cancel(): Promise<void>;
  /** Cancels, and ends every process that the agent started. */
  close(): Promise<void>;
}

export interface Ask {
  askId: string;
  kind: "question" | "approval";
  question: string;
  options: string[];
  /** What an approval is for: the exact command, or the diffs. */
  command?: string;
  diffs?: { path: string; patch: string }[];
}

interface Usage {
  input: number;
  cachedInput: number;
  output: number;
}

/** More types and fields come than are listed here. Pass over those that you do not know. */
export type AgentEvent = { seq?: number } & (
  | { type: "prompt"; text: string; sessionId: string }
  | { type: "token" | "reason" | "notice"; text: string }
  | { type: "stream_reset"; round: number }
  | { type: "tool_call"; round: number; id: string; name: string; args: Json }
  | { type: "tool_output"; id: string; text: string }
  | { type: "tool_result"; round: number; id: string; name: string; ok: boolean; output: string }
  | ({ type: "usage"; round: number } & Usage)
  | ({ type: "session_usage"; delegated: Usage } & Usage)
  | ({ type: "ask" } & Ask)
  | { type: "transcript_divider" | "rewind" }
  | { type: "error"; message: string; code: string }
  | {
      type: "done";
      promptSeq: number;
      sessionId: string;
      reason: "normal" | "max_rounds" | "cancelled" | "error" | "interrupted";
    }
);

interface InSession {
  sessionId: string;
  cwd: string;
}

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters?: Json;
  run(
    args: Json,
    context: ToolContext,
  ): Eventually<string | { text: string; ok?: boolean } | Json | void>;
}

export interface ToolContext extends InSession {
  signal: AbortSignal;
  /** The tool is run again from its start with the answer. Undefined when nobody is there. */
  ask(question: string, options?: string[]): Promise<string | undefined>;
  /** Shows a line to the user while the tool runs. */
  progress(text: string): void;
}

export interface Plugin {
  description?: string;
  tools?: Tool[];
  commands?: {
    name: string;
    description: string;
    argument?: string;
    /** Gives the prompt. */
    run(call: InSession & { argument: string }): Eventually<string>;
  }[];
  /** By the `format` that a profile names. */
  providers?: Record<string, (request: ProviderRequest) => AsyncIterable<ProviderPiece>>;
  themes?: Record<string, { base: "light" | "dark"; colors: Record<string, string> }>;
  mcpServers?: Record<string, Json>;
  agents?: Record<string, Json>;
  hooks?: {
    onSessionStart?(event: InSession): Eventually<string | void>;
    beforeLLMCall?(event: InSession & { round: number }): Eventually<string | void>;
    beforeTool?(
      event: InSession & { name: string; args: Json },
    ): Eventually<{ veto: string } | void>;
    afterTool?(
      event: InSession & { name: string; args: Json; ok: boolean; output: string },
    ): Eventually<string | void>;
  };
}

type Media = { mediaType: string; base64: string }[];

export interface ProviderRequest {
  model: string;
  baseUrl: string;
  apiKey: string;
  headers: Record<string, string>;
  system: string;
  tools: { name: string; description: string; parameters: Json }[];
  messages: (
    | { role: "user"; text: string; media: Media }
    | { role: "assistant"; text: string; calls: { id: string; name: string; args: Json }[] }
    | { role: "tool"; callId: string; name: string; ok: boolean; text: string; media: Media }
  )[];
  maxOutput?: number;
  signal: AbortSignal;
}

export type ProviderPiece =
  | { type: "text" | "reasoning"; text: string }
  | { type: "call"; id?: string; name: string; args: Json | string }
  | { type: "usage"; input: number; cachedInput?: number; output: number };

// Only what is marked above is exported.
export {};
