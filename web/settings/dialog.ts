import { button, el } from "../dom.ts";
import { addModel } from "../models/dialogs.ts";
import type { Page } from "../page.ts";
import { api, type SettingsFile } from "../server/api.ts";
import { dialogHead, openDialog } from "../widgets/dialog.ts";
import { askToDiscard, FileTab } from "./file-tab.ts";
import { mcpTab } from "./mcp-tab.ts";
import { pageTab } from "./page-tab.ts";
import { pluginsTab } from "./plugins-tab.ts";
import { toolsTab } from "./tools-tab.ts";

export function tabs(panes: [name: string, content: HTMLElement][], first = 0): HTMLElement[] {
  const panels = panes.map(([name, content]) =>
    el("div", { class: "pane", role: "tabpanel", "aria-label": name }, content),
  );
  const buttons = panes.map(([name], index) => button(name, () => select(index), { role: "tab" }));
  function select(chosen: number): void {
    for (const [index, panel] of panels.entries()) panel.hidden = index !== chosen;
    for (const [index, tab] of buttons.entries()) {
      tab.ariaSelected = String(index === chosen);
      tab.tabIndex = index === chosen ? 0 : -1;
    }
    buttons[chosen]?.focus();
  }
  const list = el("div", { role: "tablist", class: "tabs" }, ...buttons);
  list.addEventListener("keydown", ({ key, target }) => {
    const step = { ArrowRight: 1, ArrowLeft: panes.length - 1 }[key];
    if (step) select((buttons.findIndex((tab) => tab === target) + step) % panes.length);
  });
  select(first);
  return [list, ...panels];
}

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

/** It asks before unsaved text is lost, and saves the file in view on Ctrl+S. */
export function openFilesDialog(
  name: string,
  files: readonly FileTab[],
  content: HTMLElement[],
): HTMLDialogElement {
  const hasChanges = (): boolean => files.some((file) => file.isChanged);
  const leave = (): void => (hasChanges() ? askToDiscard(() => dialog.close()) : dialog.close());
  const dialog = openDialog(name, "settings", dialogHead(name, leave), ...content);
  const closed = new AbortController();
  const { signal } = closed;

  dialog.addEventListener("close", () => closed.abort());
  dialog.addEventListener("cancel", (event) => {
    event.preventDefault();
    leave();
  });
  addEventListener("beforeunload", (event) => hasChanges() && event.preventDefault(), { signal });
  addEventListener(
    "keydown",
    (event) => {
      const isOnTop = [...document.querySelectorAll("dialog")].at(-1) === dialog;
      const saves = event.key.toLowerCase() === "s" && (event.ctrlKey || event.metaKey);
      // A browser lets "cancel" be refused only once in a row, so Esc is taken here.
      if (!isOnTop || !(saves || event.key === "Escape")) return;
      event.preventDefault();
      if (saves) void files.find(({ element }) => !element.closest("[hidden]"))?.save();
      else leave();
    },
    { signal },
  );
  for (const file of files) void file.load();
  return dialog;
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
