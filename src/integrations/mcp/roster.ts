// Which servers a session has, from whom, and where each one runs.
import { join, isAbsolute, resolve } from "node:path";
import { ownerOf, type Seat } from "../../agent/extensions.ts";
import type { Services } from "../../agent/services.ts";
import type { PeerCommand, PeerSettings } from "../../config/peers.ts";
import { makePrivateFolder } from "../../platform/atomic-file.ts";
import { isDirectory } from "../../platform/paths.ts";
import type { ServerView } from "../../protocol/extensions.ts";
import { noteOrigin, prefixOf } from "./catalog.ts";
import type { ServerPlan } from "./pool.ts";

type Source = ServerView["source"];

/** With no plan it is not to be started, and `state` says why. */
export interface Listed {
  name: string;
  source: Source;
  plan?: ServerPlan;
  state?: "off" | "untrusted" | "failed";
  problem?: string;
}

function wantsProject({ command, args, cwd }: PeerCommand): boolean {
  if (cwd !== undefined) return !isAbsolute(cwd);
  return [command, ...args].some((word) => /^\.\.?([\\/]|$)/.test(word));
}

/**
 * `npx` and `python -m` run what they find in their folder. So the user's own servers start in an
 * empty one, and one that asks for the project's needs that to be trusted.
 */
function folderOf(
  entry: PeerCommand,
  source: Source,
  seat: Seat,
  { settings }: Services,
): string | undefined {
  const inProject = resolve(seat.primary, entry.cwd ?? ".");
  if (source === "project" || source === "editor") return inProject;
  if (wantsProject(entry)) {
    return settings.projects.view(seat.primary).isTrusted ? inProject : undefined;
  }
  if (entry.cwd !== undefined) return entry.cwd;
  const empty = join(settings.locations.homes.data, "mcp");
  makePrivateFolder(empty);
  return empty;
}

function listOne(
  name: string,
  entry: PeerSettings,
  source: Source,
  seat: Seat,
  services: Services,
): Listed {
  const { timeoutMs } = entry;
  const failed = (cause: string): Listed => {
    return {
      name,
      source,
      state: "failed",
      problem: `The MCP server "${name}" is not in use: ${cause}.`,
    };
  };
  if (entry.disabled) return { name, source, state: "off" };
  if ("problem" in entry) return failed(entry.problem);
  if ("url" in entry) {
    return {
      name,
      source,
      plan: { name, timeoutMs, target: { url: entry.url, headers: entry.headers } },
    };
  }
  const cwd = folderOf(entry, source, seat, services);
  if (cwd === undefined) {
    services.settings.projects.want(seat.primary, `folder for the MCP server "${name}"`);
    return { name, source, state: "untrusted" };
  }
  if (!isDirectory(cwd)) return failed(`its folder ${cwd} does not exist`);
  const { command, args, env } = entry;
  return {
    name,
    source,
    plan: { name, timeoutMs, target: { command, args, env, cwd, owner: "mcp" } },
  };
}

/** Of two with one name, the later of these wins: a plugin's, the user's, the project's, the editor's. */
export function listServers(
  seat: Seat,
  services: Services,
  ofPlugins: ReadonlyMap<string, PeerSettings>,
): Listed[] {
  const { settings, lentServers, isPure } = services;
  const { mcpServers: users, disabledPlugins } = settings.config();
  if (isPure || seat.needsConfirmation || disabledPlugins.includes("mcp")) return [];
  const entries = new Map<string, [PeerSettings, Source]>();
  for (const [name, entry] of ofPlugins) entries.set(name, [entry, "plugin"]);
  for (const [name, entry] of Object.entries(settings.config(seat.primary).mcpServers)) {
    entries.set(name, [entry, entry === users[name] ? "user" : "project"]);
  }
  for (const [name, entry] of Object.entries(lentServers.get(ownerOf(seat)) ?? {})) {
    entries.set(name, [entry, "editor"]);
  }
  // Patterns are tried on a server's whole family before it has started.
  for (const name of entries.keys()) noteOrigin(`${prefixOf(name)}*`, name, "*");
  settings.credentials.learn([...entries.values()].map(([entry]) => entry));
  return [...entries].map(([name, [entry, source]]) =>
    listOne(name, entry, source, seat, services),
  );
}
