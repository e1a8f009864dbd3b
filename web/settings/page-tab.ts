// The choices that this browser keeps.
import type { Theme } from "../../src/protocol/extensions.ts";
import { tryParse } from "../../src/protocol/schema.ts";
import { el } from "../dom.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import { themeSchema } from "../state/preferences.ts";
import { checkbox, radios } from "../widgets/picker.ts";

function notificationSwitch(page: Page): HTMLElement {
  async function turn(isWanted: boolean): Promise<void> {
    const canAsk = isWanted && "Notification" in window;
    const notifies = canAsk && (await Notification.requestPermission()) === "granted";
    input.checked = notifies;
    page.prefer({ notifies });
    if (isWanted && !notifies) {
      page.tell("The browser does not allow notifications from this page.", true);
    }
  }
  const { element, input } = checkbox(
    "Notify me when a run ends while I am elsewhere",
    page.state.preferences.notifies,
    (isWanted) => void turn(isWanted),
  );
  return element;
}

function themeChoice(page: Page, added: Theme[]): HTMLElement {
  const { theme, pluginTheme } = page.state.preferences;
  const labels: [string, string][] = [
    ["system", "As the system"],
    ["light", "Light"],
    ["dark", "Dark"],
    ...added.map(({ name }): [string, string] => [name, name]),
  ];
  return radios("Theme", labels, pluginTheme?.name ?? theme, (picked) =>
    page.prefer({
      theme: tryParse(themeSchema, picked) ?? theme,
      pluginTheme: added.find(({ name }) => name === picked),
    }),
  );
}

function themePicker(page: Page): HTMLElement {
  const element = el("div", {}, themeChoice(page, []));
  let shown = "[]";
  async function load(): Promise<void> {
    const { themes } = await api.plugins();
    if (shown !== JSON.stringify(themes)) element.replaceChildren(themeChoice(page, themes));
    shown = JSON.stringify(themes);
  }
  new IntersectionObserver(([entry]) => entry?.isIntersecting && page.attempt(load)).observe(
    element,
  );
  return element;
}

export function pageTab(page: Page): HTMLElement {
  const { enterSends, hasSingleKeys } = page.state.preferences;
  const enter = checkbox("Enter sends (Ctrl+Enter always does)", enterSends, (isOn) =>
    page.prefer({ enterSends: isOn }),
  );
  const keys = checkbox("Single keys work outside text fields", hasSingleKeys, (isOn) =>
    page.prefer({ hasSingleKeys: isOn }),
  );
  return el(
    "div",
    { class: "stack" },
    themePicker(page),
    el("fieldset", {}, el("legend", {}, "Keyboard"), enter.element, keys.element),
    el("fieldset", {}, el("legend", {}, "Notifications"), notificationSwitch(page)),
  );
}
