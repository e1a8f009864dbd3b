// What the plugins that are on add, together. Of two things with one name, the first stays.
import { peerSchema, type PeerSettings } from "../../config/peers.ts";
import type { Settings } from "../../config/settings.ts";
import { SLASH_NAMES } from "../../protocol/commands.ts";
import type { Theme } from "../../protocol/extensions.ts";
import { TOOL_NAMES } from "../../protocol/names.ts";
import { isBuiltInFormat } from "../../providers/formats.ts";
import type { Plugin } from "./plugin.ts";
import type { Callback, Parts, PluginCommand, PluginTool } from "./shape.ts";

const OWN_THEMES = ["system", "light", "dark"];
/** Those of the terminal and of editors, which the page does not have. */
const OTHER_COMMANDS = ["sessions", "approvals", "prune", "login", "exit", "quit"];

export interface Owned<Part> {
  plugin: Plugin;
  part: Part;
}

class Shelf<Part> extends Map<string, Owned<Part>> {
  constructor(
    private readonly kind: string,
    private readonly isReserved: (name: string) => boolean,
  ) {
    super();
  }

  /** Gives a warning for each name that is taken. */
  stock(plugin: Plugin, parts: (readonly [string, Part])[]): string[] {
    const warnings: string[] = [];
    for (const [name, part] of parts) {
      const other = this.get(name)?.plugin.name;
      const holder = other ? `the plugin ${other}` : "br0agent or your config";
      const loss = `has a ${this.kind} "${name}", which is left out: ${holder} has that name`;
      if (other || this.isReserved(name)) warnings.push(plugin.sentence(loss));
      else this.set(name, { plugin, part });
    }
    return warnings;
  }
}

const byName = <Part extends { name: string }>(parts: Part[]): [string, Part][] =>
  parts.map((part) => [part.name, part]);

const among =
  (...lists: (readonly string[])[]) =>
  (name: string): boolean =>
    lists.some((list) => list.includes(name));

export class Collection {
  readonly tools = new Shelf<PluginTool>("tool", among(TOOL_NAMES));
  readonly commands = new Shelf<PluginCommand>("command", among(SLASH_NAMES, OTHER_COMMANDS));
  readonly providers = new Shelf<Callback>("provider", isBuiltInFormat);
  readonly themes = new Shelf<Omit<Theme, "name">>("theme", among(OWN_THEMES));
  readonly servers: Shelf<PeerSettings>;
  private readonly collisions = new Map<Plugin, string[]>();

  constructor(
    readonly plugins: readonly Plugin[],
    private readonly settings: Settings,
  ) {
    this.servers = new Shelf("server", among(Object.keys(settings.config().mcpServers)));
    settings.agentTypes.takeBack();
    settings.agentTypes.lentTools = this.tools;
    for (const plugin of plugins) {
      if (plugin.parts) this.collisions.set(plugin, this.take(plugin, plugin.parts));
    }
  }

  warningsOf(plugin: Plugin): string[] {
    return [...plugin.warnings, ...(this.collisions.get(plugin) ?? [])];
  }

  private take(plugin: Plugin, parts: Parts): string[] {
    const { locations, environment, agentTypes } = this.settings;
    const schema = peerSchema(locations.homes, environment);
    const servers = Object.entries(parts.mcpServers).map(
      ([name, entry]) => [name, schema.read(entry, ["mcpServers", name], {})] as const,
    );
    return [
      ...this.tools.stock(plugin, byName(parts.tools)),
      ...this.commands.stock(plugin, byName(parts.commands)),
      ...this.providers.stock(plugin, Object.entries(parts.providers)),
      ...this.themes.stock(plugin, Object.entries(parts.themes)),
      ...this.servers.stock(plugin, servers),
      ...agentTypes.lend(parts.agents).map((warning) => `In the plugin ${plugin.name}: ${warning}`),
    ];
  }
}
