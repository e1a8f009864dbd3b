// What runs ask of plugins and MCP servers. None of their code is loaded until one is configured.
import type { AddedCommand } from "../protocol/extensions.ts";
import type { Entry } from "../protocol/records.ts";
import type { SessionState } from "../sessions/state.ts";
import type { Additions } from "../tools/additions.ts";
import type { Bounds } from "./added-tools.ts";
import type { Services } from "./services.ts";

export type Expanded = Pick<Entry<"prompt">, "context" | "media">;

/** A session, or the folder of one that is about to begin. */
export interface Seat {
  primary: string;
  id?: string;
  charter?: SessionState["charter"];
  needsConfirmation?: boolean;
}

export interface ExtensionHost {
  forTurn(seat: SessionState, bounds: Bounds, signal: AbortSignal): Promise<Additions>;
  /** Asking starts the servers, and waits briefly for them. */
  commands(seat: Seat): Promise<AddedCommand[]>;
  /** Undefined for a text that is not one of their slash commands. */
  expandCommand(seat: Seat, text: string): Promise<Expanded | undefined>;
  /** Loads the plugins that are new or changed, and lends their agent types. */
  refresh(): Promise<unknown>;
}

/** A sub-agent uses its chat's servers. */
export function ownerOf({ id = "", charter }: Seat): string {
  return charter?.chatId ?? id;
}

export function hasExtensions(services: Services, seat: Seat): boolean {
  const { plugins, mcpServers } = services.settings.config(seat.primary);
  const isConfigured =
    plugins.length + Object.keys(mcpServers).length > 0 || services.lentServers.has(ownerOf(seat));
  // What a plugin that has since been removed had lent must be taken back.
  return (isConfigured && !services.isPure) || services.extensions.isLoaded;
}
