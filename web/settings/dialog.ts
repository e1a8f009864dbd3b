import { button, el } from "../dom.ts";
import { addModel } from "../models/dialogs.ts";
import type { Page } from "../page.ts";
import { api, type SettingsFile } from "../server/api.ts";
import { tabs } from "../widgets/tabs.ts";
import { FileTab } from "./file-tab.ts";
import { openFilesDialog } from "./files-dialog.ts";
import { mcpTab } from "./mcp-tab.ts";
import { pageTab } from "./page-tab.ts";
import { pluginsTab } from "./plugins-tab.ts";
import { toolsTab } from "./tools-tab.ts";

function modelsPane(page: Page, file: FileTab): HTMLElement {
  function add(): void {
    if (file.isChanged) {
      return file.report("Save or reload first, since adding a model changes this file.", true);
    }
    addModel(page).addEventListener("close", () => void file.load());
  }
  const words = el("p", { class: "meta" }, "Finds and tests a model, and adds it to this file.");
  file.element.prepend(el("div", { class: "actions" }, button("Add model", add), words));
  return file.element;
}

export function openSettings(page: Page): void {
  if (document.querySelector("dialog.settings")) return;
  const tabFor = (file: SettingsFile, name: string): FileTab =>
    new FileTab(page, name, {
      read: () => api.readSettings(file),
      save: (text) => api.saveSettings(file, text),
    });
  const [models, config] = [tabFor("models/file", "models.json"), tabFor("config", "config.json")];
  const panes = tabs([
    ["Model", modelsPane(page, models)],
    ["Server", config.element],
    ["Tools", toolsTab(config)],
    ["MCP", mcpTab(page, config)],
    ["Plugins", pluginsTab(page, config)],
    ["Page", pageTab(page)],
  ]);
  openFilesDialog("Settings", [models, config], panes);
}
