// Runs before the first paint, so that a chosen theme never follows a flash of the other.
try {
  const { theme, pluginTheme } = JSON.parse(localStorage.getItem("preferences") ?? "{}");
  document.documentElement.dataset.theme = pluginTheme?.base ?? theme;
  for (const [name, color] of Object.entries(pluginTheme?.colors ?? {})) {
    document.documentElement.style.setProperty(`--${name}`, color);
  }
} catch {
  // With no storage there is no choice, and the system's theme applies.
}
