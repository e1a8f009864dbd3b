// Finds a browser that can be driven without a window.
import { existsSync } from "node:fs";
import { win32 } from "node:path";
import { findProgram } from "./paths.ts";

const NAMES = `chromium chromium-browser google-chrome google-chrome-stable chrome microsoft-edge
  microsoft-edge-stable msedge`.split(/\s+/);
const ON_MACOS = ["Google Chrome", "Chromium", "Microsoft Edge"];
const ON_WINDOWS = [
  "Google\\Chrome\\Application\\chrome.exe",
  "Microsoft\\Edge\\Application\\msedge.exe",
];

/** Their installers put nothing on PATH. */
export function usualChromePlaces(
  platform: NodeJS.Platform,
  variables: NodeJS.ProcessEnv,
): string[] {
  if (platform === "darwin") {
    return ON_MACOS.map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  }
  if (platform !== "win32") return [];
  const roots = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].flatMap(
    (name) => variables[name] ?? [],
  );
  return ON_WINDOWS.flatMap((program) => roots.map((root) => win32.join(root, program)));
}

export function findChrome(): string | undefined {
  const candidates = [
    ...NAMES.map(findProgram),
    ...usualChromePlaces(process.platform, process.env),
  ];
  return candidates.find((file) => file !== undefined && existsSync(file));
}
