import type { Settings } from "../config/settings.ts";
import type { Conversation } from "../context/conversation.ts";
import type { ModelClient } from "../providers/client.ts";
import type { ModelRequest } from "../providers/provider.ts";
import type { Session } from "../sessions/session.ts";
import type { SnapshotStore } from "../snapshots/store.ts";
import type { CodeIntelligence } from "../tools/code-intelligence.ts";
import type { Jobs } from "../tools/commands/jobs.ts";
import type { RepeatGuard } from "./repeats.ts";

/** What every run is handed. */
export interface Services {
  settings: Settings;
  client: ModelClient;
  snapshots: SnapshotStore;
  sessionsFolder: string;
  /** Where br0agent listens, or would. */
  ownPorts: Set<number>;
  code: () => Promise<CodeIntelligence>;
  /** Approve whatever would ask. Otherwise the user is asked, or with no page it is denied. */
  approvesAll: boolean;
  /** Runs that a page may watch get a title from a model, and obey `maxDetachedMs`. */
  hasPage: boolean;
}

export interface SessionContext {
  services: Services;
  session: Session;
  conversation: Conversation;
  jobs: Jobs;
  repeats: RepeatGuard;
  lastRequest: { current?: ModelRequest };
}
