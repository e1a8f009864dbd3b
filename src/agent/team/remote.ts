// Sub-agents whose runs another agent does. Nothing of ours binds that one, so to start it counts as
// the call that could do the same: a command, or a fetch.
import type { Config } from "../../config/config.ts";
import type { PeerCommand, PeerSettings } from "../../config/peers.ts";
import type { Charter } from "../../protocol/agents.ts";
import type { Ask } from "../../protocol/asks.ts";
import { MODE, TOOL } from "../../protocol/names.ts";
import type { StopReason } from "../../protocol/records.ts";
import type { TurnSnapshot } from "../../snapshots/turn.ts";
import { verdictFor, type Subject } from "../../tools/permissions.ts";
import { isDisabled } from "../../tools/registry.ts";
import type { SessionContext } from "../services.ts";
import { isGranted } from "../tool-set.ts";

/** It stands in the place of our loop. */
export type RemoteRunner = (
  context: SessionContext,
  snapshot: TurnSnapshot,
  signal: AbortSignal,
) => Promise<StopReason | Ask>;

export function commandLineOf({ command, args }: PeerCommand): string {
  return [command, ...args].join(" ");
}

export function equivalentCall(peer: PeerSettings): { tool: string; subject: Subject } {
  if ("command" in peer) {
    return { tool: TOOL.runCommand, subject: { paths: [], command: commandLineOf(peer) } };
  }
  const url = "url" in peer ? new URL(peer.url) : undefined;
  return { tool: TOOL.webfetch, subject: { paths: [], url } };
}

function obstacleTo(peer: PeerSettings, charter: Charter, config: Config): string | undefined {
  const { tool, subject } = equivalentCall(peer);
  if (charter.mode !== MODE.work) return "cannot be held to Plan mode";
  if (charter.paths) return 'cannot be held to "paths"';
  if ("command" in peer && config.shell.sandbox) return "cannot run inside shell.sandbox";
  if (isDisabled(tool, config)) return `needs ${tool}, which the user has turned off`;
  if (!isGranted(charter, tool)) return `needs ${tool}, which its parent lacks`;
  const isDenied = verdictFor(config.permissions, tool, subject) === "deny";
  return isDenied ? `is denied by the user's permission rules for ${tool}` : undefined;
}

/** Why it would have more than its parent, if so. */
export function objectionTo(
  peer: PeerSettings,
  charter: Charter,
  config: Config,
): string | undefined {
  const obstacle = obstacleTo(peer, charter, config);
  return obstacle && `${charter.agentType} is a remote agent, and ${obstacle}.`;
}
