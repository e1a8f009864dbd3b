// Loads the plugins that the user's config names, each again when its file has changed.
import type { Settings } from "../../config/settings.ts";
import { fingerprint, statIfPresent } from "../../platform/paths.ts";
import { BUNDLED } from "../../protocol/extensions.ts";
import { fileOf, nameOf } from "./locate.ts";
import { causeOf, Plugin } from "./plugin.ts";

function unusable(name: string, cause: string): Plugin {
  const plugin = new Plugin(name);
  plugin.warn("load", `could not be loaded: ${cause}`);
  return plugin;
}

export class Loader {
  private readonly loaded = new Map<string, { version: string; plugin: Promise<Plugin> }>();
  private attempts = 0;

  constructor(private readonly settings: Settings) {}

  /** Those that are on, by entry and in the config's order. */
  async loadAll(): Promise<Map<string, Plugin>> {
    const { plugins, disabledPlugins } = this.settings.config();
    const entries = [...new Set(plugins)].filter(
      (entry) => !disabledPlugins.includes(nameOf(entry)),
    );
    const pairs = entries.map(async (entry, index) => {
      const name = nameOf(entry);
      const isTaken =
        Object.hasOwn(BUNDLED, name) || entries.slice(0, index).map(nameOf).includes(name);
      const plugin = isTaken
        ? unusable(name, `${entry} has the name of another; rename it`)
        : await this.load(entry);
      return [entry, plugin] as const;
    });
    return new Map(await Promise.all(pairs));
  }

  /** For when the user asks for it anew: what it had failed on may have been put right. */
  async forgetFailure(entry: string): Promise<void> {
    const known = await this.loaded.get(entry)?.plugin;
    if (known && !known.parts) this.loaded.delete(entry);
  }

  async load(entry: string): Promise<Plugin> {
    const name = nameOf(entry);
    try {
      const file = fileOf(entry, this.settings);
      const version = fingerprint(statIfPresent(file));
      const known = this.loaded.get(entry);
      if (known?.version === version) return await known.plugin;
      const plugin = new Plugin(name, file);
      // Node remembers a failed import too, so each attempt has an address of its own.
      const loading = plugin.load(`${version}-${++this.attempts}`).then(() => {
        if (plugin.lacksImport) this.loaded.delete(entry);
        return plugin;
      });
      this.loaded.set(entry, { version, plugin: loading });
      return await loading;
    } catch (error) {
      return unusable(name, causeOf(error));
    }
  }
}
