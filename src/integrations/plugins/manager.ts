// Lists the plugins, and adds, removes and switches them in the user's config.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { saveList } from "../../config/config-edit.ts";
import type { Settings } from "../../config/settings.ts";
import { AppError } from "../../protocol/errors.ts";
import {
  BUNDLED,
  type PluginAction,
  type PluginList,
  type PluginView,
} from "../../protocol/extensions.ts";
import { clip, didYouMean } from "../../protocol/text.ts";
import type { Extensions } from "../extensions.ts";
import { isPackageName, nameOf } from "./locate.ts";
import type { Parts } from "./shape.ts";

const PURE = "br0agent was started with --pure, so no plugin of yours is loaded.";

function describeParts(parts: Parts): string[] {
  const kinds = {
    tool: parts.tools.map(({ name }) => name),
    command: parts.commands.map(({ name }) => `/${name}`),
    provider: Object.keys(parts.providers),
    theme: Object.keys(parts.themes),
    server: Object.keys(parts.mcpServers),
    agent: Object.keys(parts.agents),
    hook: Object.keys(parts.hooks),
  };
  return Object.entries(kinds).flatMap(([kind, names]) => names.map((name) => `${kind} ${name}`));
}

/** A path as it was typed in a terminal, which is not where the config's paths start. */
export function entryFrom(typed: string, folder: string): string {
  const isPath = !isPackageName(typed) || existsSync(resolve(folder, typed));
  return isPath && !/^[~$%]/.test(typed) && !isAbsolute(typed) ? resolve(folder, typed) : typed;
}

export class PluginManager {
  private readonly settings: Settings;

  constructor(private readonly extensions: Extensions) {
    this.settings = extensions.services.settings;
  }

  async list(): Promise<PluginList> {
    const { plugins: entries, disabledPlugins } = this.settings.config();
    const { collection, byEntry } = await this.extensions.refresh();
    const own = [...new Set(entries)].map((entry): PluginView => {
      const [name, plugin] = [nameOf(entry), byEntry.get(entry)];
      return {
        name,
        entry,
        file: plugin?.file,
        description: plugin?.parts?.description ?? "",
        isEnabled: !disabledPlugins.includes(name),
        state: plugin ? (plugin.parts ? "on" : "failed") : "off",
        adds: plugin?.parts ? describeParts(plugin.parts) : [],
        warnings: plugin ? collection.warningsOf(plugin) : [],
      };
    });
    const bundled = Object.entries(BUNDLED).map(([name, { description, tools }]): PluginView => {
      const isEnabled = !disabledPlugins.includes(name);
      const adds = tools.map((tool) => `tool ${tool}`);
      return { name, description, isEnabled, state: isEnabled ? "on" : "off", adds, warnings: [] };
    });
    const themes = [...collection.themes].map(([name, { part }]) => ({ name, ...part }));
    const note = this.extensions.services.isPure ? PURE : undefined;
    return { plugins: [...own, ...bundled], themes, note };
  }

  /** Gives the plugin's name. */
  async change(action: PluginAction, given: string): Promise<string> {
    if (action === "add") return this.add(given);
    const { configFile } = this.settings;
    const { plugins, disabledPlugins } = configFile.current();
    const name = this.knownName(given);
    const namesakes = plugins.filter((one) => nameOf(one) === name);
    const others = disabledPlugins.filter((one) => one !== name);
    if (action === "rm") {
      const entry = plugins.includes(given) ? given : namesakes[0];
      if (!entry) {
        throw new AppError(
          "bad_request",
          `${name} comes with br0agent, so it can only be turned off.`,
        );
      }
      saveList(
        configFile,
        "plugins",
        plugins.filter((one) => one !== entry),
      );
    }
    if (action === "on") {
      for (const entry of namesakes) await this.extensions.loader.forgetFailure(entry);
    }
    // Removing one of two with a name must not turn the other on.
    const isShared = action === "rm" && (namesakes.length > 1 || Object.hasOwn(BUNDLED, name));
    const disabled = action === "off" ? [...others, name] : others;
    if (!isShared && disabled.length !== disabledPlugins.length) {
      saveList(configFile, "disabledPlugins", disabled);
    }
    await this.extensions.endUnwantedServers();
    return name;
  }

  /** In a terminal, the path that one was added by stands for it too. */
  entryAt(typed: string, folder: string): string {
    const entry = entryFrom(typed, folder);
    return this.settings.config().plugins.includes(entry) ? entry : typed;
  }

  knownName(given: string): string {
    const { plugins } = this.settings.config();
    const names = [...plugins.map(nameOf), ...Object.keys(BUNDLED)];
    if (plugins.includes(given)) return nameOf(given);
    if (names.includes(given)) return given;
    throw new AppError(
      "not_found",
      `There is no plugin "${clip(given, 80)}"${didYouMean(given, names) || "."}`,
    );
  }

  /** It is loaded first, so that a mistake is heard of now and nothing is saved. */
  private async add(entry: string): Promise<string> {
    const { configFile } = this.settings;
    const name = nameOf(entry);
    if (this.extensions.services.isPure) throw new AppError("bad_request", PURE);
    await this.extensions.loader.forgetFailure(entry);
    const isTaken = (): boolean =>
      Object.hasOwn(BUNDLED, name) || configFile.current().plugins.map(nameOf).includes(name);
    const plugin = isTaken() ? undefined : await this.extensions.loader.load(entry);
    if (!plugin || isTaken()) {
      throw new AppError("conflict", `There is already a plugin called ${name}.`);
    }
    if (!plugin.parts) throw new AppError("bad_request", plugin.warnings.join(" "));
    saveList(configFile, "plugins", [...configFile.current().plugins, entry]);
    return name;
  }
}
