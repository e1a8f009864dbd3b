// What the tools ask of a session's team. src/agent/team/ answers.
import type { AgentView } from "../protocol/agents.ts";
import type { Task } from "../protocol/records.ts";
import type { ToolContext } from "./tool.ts";

export interface SpawnRequest {
  task: string;
  agentType?: string;
  localMaxDepth?: number;
  paths?: string[];
}

export interface SharedBoard {
  cards: readonly Task[];
  notes: readonly { by: string; text: string }[];
  /** Of those at work that the caller does not lead. Their cards cannot be taken. */
  rivalIds: readonly string[];
  workerIds: readonly string[];
  saveCards(cards: Task[]): void;
  addNote(text: string): void;
}

/** Each method acts as one session of the tree, and refuses what that one may not do. */
export interface TeamDesk {
  spawn(request: SpawnRequest, context: ToolContext): Promise<AgentView>;
  /** These give text for the model. */
  status(id: string | undefined): Promise<string>;
  wait(ids: string[] | undefined, timeoutMs: number, context: ToolContext): Promise<string>;
  stop(id: string, context: ToolContext): Promise<string>;
  message(id: string, text: string): Promise<string>;
  /** Each gives all that the caller then holds. */
  reserve(paths: string[], context: ToolContext): string[];
  release(paths?: string[]): string[];
  board(): SharedBoard;
}
