// A plugin's theme. The browser keeps a copy, which theme.js applies before the first paint.
import { THEME_COLORS, type Theme } from "../../src/protocol/extensions.ts";
import type { Page } from "../page.ts";
import type { Preferences } from "../state/preferences.ts";

export function applyTheme(theme: Preferences["theme"], pluginTheme: Theme | undefined): void {
  const { dataset, style } = document.documentElement;
  dataset.theme = pluginTheme?.base ?? theme;
  for (const name of THEME_COLORS) style.setProperty(`--${name}`, pluginTheme?.colors[name] ?? "");
}

/** The copy follows its plugin, and goes with it. */
export function followThemes(page: Page, themes: readonly Theme[]): void {
  const { pluginTheme } = page.state.preferences;
  if (pluginTheme) {
    page.prefer({ pluginTheme: themes.find(({ name }) => name === pluginTheme.name) });
  }
}
