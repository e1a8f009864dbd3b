// What plugins and MCP servers add to one turn. Their tools are tools like any other.
import type { Entry } from "../protocol/records.ts";
import type { JsonObject } from "../protocol/schema.ts";
import type { Tool } from "./tool.ts";

export interface AddedTools {
  /** Those that were known when the turn began. */
  tools: readonly Tool[];
  /** Such as "mcp__github__*". A request names only these, so it never waits for a server. */
  families: readonly string[];
}

export interface Discovery {
  tools: Tool[];
  /** Why a server's tools are not among them. */
  problems: string[];
}

export interface Hooks {
  /** Gives why the call must not run, if so. */
  veto(name: string, args: JsonObject): Promise<string | undefined>;
  reword(call: { name: string; args: JsonObject; ok: boolean; output: string }): Promise<string>;
}

export interface Additions extends AddedTools {
  hooks?: Hooks;
  /** The tools of these families. A call waits for a server that is starting, and a search hardly. */
  discover(families: readonly string[], purpose: "call" | "search"): Promise<Discovery>;
  /** What plugins append before a request. */
  notes(moment: { round: number; isSessionStart: boolean }): Promise<Entry<"note">[]>;
  warnings(): string[];
}

export const NO_ADDITIONS: Additions = {
  tools: [],
  families: [],
  discover: async () => ({ tools: [], problems: [] }),
  notes: async () => [],
  warnings: () => [],
};
