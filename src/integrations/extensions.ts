// Brings plugins and MCP servers to sessions: their tools, hooks, slash commands and providers.
import { allowsFamily, reaches, type Bounds } from "../agent/added-tools.ts";
import type { Expanded, ExtensionHost, Seat } from "../agent/extensions.ts";
import type { Services } from "../agent/services.ts";
import type { Config } from "../config/config.ts";
import { unlessAborted, withinTime } from "../platform/async.ts";
import { AppError } from "../protocol/errors.ts";
import { splitCommand, type AddedCommand } from "../protocol/extensions.ts";
import type { Provider } from "../providers/provider.ts";
import type { SessionState } from "../sessions/state.ts";
import type { Additions, Discovery } from "../tools/additions.ts";
import { matches } from "../tools/permissions.ts";
import { Calls } from "./mcp/call.ts";
import { prefixOf } from "./mcp/catalog.ts";
import { ServerPool, type ServerPlan } from "./mcp/pool.ts";
import { commandOf, commandWord, expandPrompt } from "./mcp/prompts.ts";
import { listServers, type Listed } from "./mcp/roster.ts";
import type { Server } from "./mcp/server.ts";
import { toolsOf } from "./mcp/tools.ts";
import { Collection, type Owned } from "./plugins/collection.ts";
import { TurnHooks } from "./plugins/hooks.ts";
import { Loader } from "./plugins/loader.ts";
import { causeOf, type Plugin } from "./plugins/plugin.ts";
import { providerOf } from "./plugins/provider.ts";
import type { PluginCommand, PluginTool } from "./plugins/shape.ts";
import { toolOf } from "./plugins/tools.ts";

/** From a server's start, how long a search or a list of commands waits for it. */
const BRIEF_WAIT_MS = 5000;
const MIN_WAIT_MS = 1000;

const familyOf = ({ name }: Server): string => `${prefixOf(name)}*`;

const plansOf = (listed: Listed[]): ServerPlan[] => listed.flatMap(({ plan }) => plan ?? []);

function briefly(server: Server): Promise<unknown> {
  const ready = server.prepare();
  const isLate =
    server.state === "starting" && performance.now() - server.startedAt > BRIEF_WAIT_MS;
  const leftMs = Math.max(server.startedAt + BRIEF_WAIT_MS - performance.now(), MIN_WAIT_MS);
  return withinTime(ready, isLate ? 0 : leftMs);
}

function discovery(servers: Server[], calls: Calls, config: Config): Discovery {
  const problems = servers.flatMap(({ name, state, lastError }) => {
    if (state === "starting") return `The MCP server "${name}" is still starting.`;
    return (state === "failed" && lastError) || [];
  });
  const ready = servers.filter(({ state }) => state === "ready");
  return { tools: ready.flatMap((server) => toolsOf(server, calls, config)), problems };
}

async function runCommand(
  { plugin, part }: Owned<PluginCommand>,
  argument: string,
  seat: Seat,
): Promise<Expanded> {
  try {
    const context = await plugin.callInTime(() =>
      part.run({ argument, sessionId: seat.id, cwd: seat.primary }),
    );
    if (typeof context !== "string") throw new Error("it must give a text");
    return { context };
  } catch (error) {
    throw new AppError(
      "bad_request",
      plugin.sentence(`failed in /${part.name}: ${causeOf(error)}`),
    );
  }
}

export class Extensions implements ExtensionHost {
  readonly servers = new ServerPool();
  readonly loader: Loader;
  /** Those of a program that uses the library. They are no plugin, so they stay when plugins are off. */
  ownTools: Owned<PluginTool>[] = [];
  private readonly calls = new Calls(async (sessionId) => {
    const session = await this.services.sessions.open(sessionId).catch(() => undefined);
    return session?.state.run !== undefined;
  });

  constructor(readonly services: Services) {
    this.loader = new Loader(services.settings);
  }

  async refresh(): Promise<{ collection: Collection; byEntry: ReadonlyMap<string, Plugin> }> {
    const { isPure, settings } = this.services;
    const byEntry = isPure ? new Map<string, Plugin>() : await this.loader.loadAll();
    return { collection: new Collection([...byEntry.values()], settings), byEntry };
  }

  async forTurn(seat: SessionState, bounds: Bounds, signal: AbortSignal): Promise<Additions> {
    const { config } = bounds;
    const { collection } = await unlessAborted(this.refresh(), signal);
    const listed = this.list(seat, collection);
    const servers = this.claim(seat, listed).filter((server) =>
      allowsFamily(familyOf(server), bounds),
    );
    for (const server of servers) void server.prepare();
    const eager = servers.filter((server) => reaches(config.tools.eager, familyOf(server)));
    await unlessAborted(Promise.all(eager.map((server) => server.prepare())), signal);
    const isEager = ({ name }: { name: string }): boolean =>
      config.tools.eager.some((one) => matches(one, name));
    const ofPlugins = [...collection.tools.values()].filter(
      ({ part }) => !this.ownTools.some((own) => own.part.name === part.name),
    );
    const hooks = new TurnHooks(
      collection.plugins,
      { sessionId: seat.id, cwd: seat.primary },
      signal,
    );
    return {
      tools: [
        ...[...this.ownTools, ...ofPlugins].map((owned) => toolOf(owned, config)),
        ...discovery(eager, this.calls, config).tools.filter(isEager),
      ],
      families: servers.map(familyOf),
      hooks,
      notes: (moment) => hooks.notes(moment),
      discover: async (families, purpose) => {
        // The user may have changed a server since the turn began.
        const wanted = this.claim(seat, this.list(seat, collection)).filter((one) =>
          families.includes(familyOf(one)),
        );
        const waits = wanted.map((server) =>
          purpose === "call" ? server.prepare() : briefly(server),
        );
        await unlessAborted(Promise.all(waits), signal);
        return discovery(wanted, this.calls, config);
      },
      warnings: () => [
        ...collection.plugins.flatMap((plugin) => collection.warningsOf(plugin)),
        ...listed.flatMap(({ problem }) => problem ?? []),
        ...servers.flatMap(({ failedAt, lastError }) => (failedAt && lastError) || []),
      ],
    };
  }

  async provider(format: string): Promise<Provider | undefined> {
    const owned = (await this.refresh()).collection.providers.get(format);
    return owned && providerOf(owned);
  }

  async commands(seat: Seat): Promise<AddedCommand[]> {
    const { collection } = await this.refresh();
    const servers = this.claim(seat, this.list(seat, collection));
    await Promise.all(servers.map(briefly));
    const ofPlugins = [...collection.commands.values()].map(({ part }) => {
      return { name: part.name, summary: part.description, argument: part.argument };
    });
    const prompts = servers.flatMap((server) =>
      server.catalog.prompts.map((one) => commandOf(server, one)),
    );
    return [...ofPlugins, ...prompts];
  }

  async expandCommand(seat: Seat, text: string): Promise<Expanded | undefined> {
    const { name = "", argument = "" } = splitCommand(text) ?? {};
    const { collection } = await this.refresh();
    const ofPlugin = collection.commands.get(name);
    if (ofPlugin) return runCommand(ofPlugin, argument, seat);
    const servers = this.claim(seat, this.list(seat, collection));
    const server = servers.find((one) => name.startsWith(`${commandWord(one.name)}:`));
    if (!server) return undefined;
    await server.prepare();
    const prompt = server.catalog.prompts.find((one) => commandOf(server, one).name === name);
    if (prompt) return expandPrompt(server, prompt, argument);
    if (server.state === "failed") throw new AppError("backend_failed", server.lastError ?? "");
    throw new AppError("bad_request", `The MCP server "${server.name}" has no prompt /${name}.`);
  }

  list(seat: Seat, { servers }: Collection): Listed[] {
    const ofPlugins = new Map([...servers].map(([name, { part }]) => [name, part]));
    return listServers(seat, this.services, ofPlugins);
  }

  claim(seat: Seat, listed: Listed[]): Server[] {
    return this.servers.claim(seat, plansOf(listed));
  }

  /** After a change of the settings, so that no process waits for its session's next turn to end. */
  async endUnwantedServers(): Promise<void> {
    const { collection } = await this.refresh();
    await this.servers.revise((seat) => plansOf(this.list(seat, collection)));
  }
}
