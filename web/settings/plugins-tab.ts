// Adds, removes and switches plugins, and what comes bundled.
import {
  pluginListSchema,
  type PluginAction,
  type PluginList,
  type PluginView,
} from "../../src/protocol/extensions.ts";
import { button, el, keyedList, showText, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { api, call } from "../server/api.ts";
import { followThemes } from "../shell/theme.ts";
import { checkbox } from "../widgets/picker.ts";
import type { FileTab } from "./file-tab.ts";
import { ListTab } from "./list-tab.ts";

const ABOUT =
  "A plugin runs with all of your rights, so add only what you trust. A change applies from the next turn.";
const FIELD = "A module's path, or an installed package's name";

function pluginRow(
  { name, entry }: PluginView,
  act: (action: PluginAction) => void,
): Component<PluginView> {
  const { element: label, input } = checkbox(name, false, (isOn) => act(isOn ? "on" : "off"));
  const about = el("span", { class: "meta" });
  const remove = button("Remove", () => act("rm"), { "aria-label": `Remove ${name}` });
  const adds = el("p", { class: "meta" });
  const warning = el("p", { class: "callout error" });
  function update(plugin: PluginView): void {
    input.checked = plugin.isEnabled;
    about.textContent = [plugin.description, entry ?? "bundled"].filter(Boolean).join(" · ");
    showText(adds, plugin.adds.join(", "));
    showText(warning, plugin.warnings.join(" "));
  }
  return { element: el("li", {}, label, about, entry ? remove : "", adds, warning), update };
}

export function pluginsTab(page: Page, config: FileTab): HTMLElement {
  const act = (action: PluginAction, name: string): Promise<boolean> =>
    tab.change(() => call("POST", "plugins", pluginListSchema, { action, name }));
  const field = el("input", { "aria-label": FIELD, placeholder: FIELD, required: "" });
  const form = el("form", { class: "actions" }, field, el("button", {}, "Add plugin"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void act("add", field.value).then((isAdded) => isAdded && form.reset());
  });
  const note = el("p", { class: "callout", hidden: "" });
  const list = keyedList<PluginView>(
    el("ul"),
    ({ name, entry }) => `${name} ${entry}`,
    (plugin) => pluginRow(plugin, (action) => void act(action, plugin.entry ?? plugin.name)),
  );
  function show(latest: PluginList): void {
    list.update(latest.plugins);
    showText(note, latest.note);
    followThemes(page, latest.themes);
  }
  const tab: ListTab<PluginList> = new ListTab(
    config,
    { read: api.plugins, show },
    ABOUT,
    note,
    form,
    list.element,
  );
  return tab.element;
}
