import type { Config } from "../../config/config.ts";
import { isShipped } from "../../config/models.ts";
import type { Settings } from "../../config/settings.ts";
import type { UserFile } from "../../config/user-file.ts";
import type { ModelList, ToolList } from "../../protocol/api.ts";
import { TOOL_NAMES } from "../../protocol/names.ts";
import { boolean, object, oneOf, string } from "../../protocol/schema.ts";
import { levelsOf, ownLevelOf } from "../../providers/thinking.ts";
import { settingNames } from "../../tools/permissions.ts";
import { findTool, isDisabled, offWithBundle } from "../../tools/registry.ts";
import { route } from "../route.ts";

const fileText = object({ text: string() });

/** Fields are picked one by one, so that no key or address can slip out. */
function listModels(settings: Settings): ModelList {
  const inFile = settings.modelsFile.current().models;
  const models = settings.profiles().map((profile) => {
    const { "model-id": modelId, modelKey, label, provider, contextLength, vision } = profile;
    const thinking = { thinkingLevels: levelsOf(profile), thinking: ownLevelOf(profile) };
    const position = inFile.includes(profile) ? inFile.indexOf(profile) : undefined;
    return { modelKey, modelId, label, provider, contextLength, vision, ...thinking, position };
  });
  const [warning] = settings.modelsFile.warnings();
  const usual = settings.defaultProfile();
  return { defaultModelKey: usual.modelKey, isShipped: isShipped(usual), models, warning };
}

/** What keeps a tool off, beside its own switch. */
function whyOff(name: string, config: Config): string | undefined {
  const bundle = offWithBundle(name, config);
  if (bundle) return `the plugin ${bundle}`;
  return settingNames(name).find((other) => other !== name && isDisabled(other, config));
}

function listTools(settings: Settings): ToolList {
  const config = settings.config();
  const tools = TOOL_NAMES.map((name) => ({
    name,
    description: findTool(name)?.description ?? "",
    isEnabled: !isDisabled(name, config),
    offWith: whyOff(name, config),
  }));
  return { tools };
}

function showFile(file: UserFile<unknown>): { path: string; text: string } {
  return { path: file.path, text: file.text() };
}

export const settingsRoutes = [
  route({
    method: "GET",
    path: "/api/models",
    handle: (_request, { app }) => listModels(app.settings),
  }),
  route({
    method: "GET",
    path: "/api/models/file",
    handle: (_request, { app }) => showFile(app.settings.modelsFile),
  }),
  route({
    method: "POST",
    path: "/api/models/file",
    input: fileText,
    handle({ input }, { app }) {
      app.settings.modelsFile.save(input.text);
      return listModels(app.settings);
    },
  }),
  route({
    method: "GET",
    path: "/api/config",
    handle: (_request, { app }) => showFile(app.settings.configFile),
  }),
  route({
    method: "POST",
    path: "/api/config",
    input: fileText,
    async handle({ input }, { app: { settings, extensions } }) {
      const changes = settings.saveConfig(input.text);
      if (extensions.isLoaded) await (await extensions()).endUnwantedServers();
      return { ...changes, warnings: settings.configFile.warnings() };
    },
  }),
  route({
    method: "GET",
    path: "/api/tools",
    handle: (_request, { app }) => listTools(app.settings),
  }),
  route({
    method: "POST",
    path: "/api/tools",
    input: object({ name: oneOf(TOOL_NAMES), isEnabled: boolean() }),
    async handle({ input }, { app: { settings } }) {
      const { saveToolSwitch } = await import("../../config/config-edit.ts");
      saveToolSwitch(settings.configFile, input.name, input.isEnabled);
      return listTools(settings);
    },
  }),
];
