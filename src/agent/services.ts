import type { PeerSettings } from "../config/peers.ts";
import type { Settings } from "../config/settings.ts";
import type { Conversation } from "../context/conversation.ts";
import type { Lazy } from "../platform/async.ts";
import type { Mode } from "../protocol/names.ts";
import type { ModelClient } from "../providers/client.ts";
import type { ModelRequest } from "../providers/provider.ts";
import type { Session } from "../sessions/session.ts";
import type { SessionStore } from "../sessions/store.ts";
import type { SnapshotStore } from "../snapshots/store.ts";
import type { Telemetry } from "../telemetry/telemetry.ts";
import type { CodeIntelligence } from "../tools/code-intelligence.ts";
import type { Jobs } from "../tools/commands/jobs.ts";
import type { ExtensionHost } from "./extensions.ts";
import type { Chat, OpenTurns } from "./open-turns.ts";
import type { RepeatGuard } from "./repeats.ts";
import type { Reservations } from "./reservations.ts";
import type { ReviewQueue } from "./review-queue.ts";
import type { Allowance } from "./team/allowance.ts";
import type { RemoteRunner } from "./team/remote.ts";
import type { Team } from "./team/team.ts";

/** What every run is handed. */
export interface Services {
  settings: Settings;
  client: ModelClient;
  snapshots: SnapshotStore;
  sessions: SessionStore;
  telemetry: Telemetry;
  turns: OpenTurns;
  reservations: Reservations;
  reviews: ReviewQueue;
  teamOf: (session: Session) => Promise<Team>;
  /** Where br0agent listens, or would. */
  ownPorts: Set<number>;
  code: () => Promise<CodeIntelligence>;
  runRemotely: RemoteRunner;
  extensions: Lazy<ExtensionHost>;
  /** No plugin is loaded, and no MCP server started. */
  isPure: boolean;
  /** By session: the MCP servers that an editor has brought along. */
  lentServers: Map<string, Record<string, PeerSettings>>;
  /** Approve whatever would ask. Otherwise the user is asked, or with no user it is denied. */
  approvesAll: boolean;
  /** Somebody is there to answer. Their runs get a title from a model. */
  hasUser: boolean;
  /** Runs that a page may watch obey `maxDetachedMs`. */
  hasPage: boolean;
}

/** A sub-agent's place in its chat, from being set to work until it ends. */
export interface Post {
  chat: Chat;
  turn: number;
  mode: Mode;
  allowance: Allowance;
}

/** The session itself, or for a sub-agent at work, the chat at the top of its tree. */
export function chatOf({ post, session }: Pick<SessionContext, "post" | "session">): Session {
  return post?.chat.session ?? session;
}

export interface SessionContext {
  post?: Post;
  services: Services;
  session: Session;
  conversation: Conversation;
  /** Makes the conversation whole, for whoever needs what compactions have hidden. */
  recall: () => Promise<void>;
  jobs: Jobs;
  repeats: RepeatGuard;
  lastRequest: { current?: ModelRequest };
}
