// What an entry of `plugins` is called, and which file it stands for. No project is ever searched.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { packageFile } from "../../platform/package.ts";
import { isDirectory, resolveLinks } from "../../platform/paths.ts";
import { field } from "../../protocol/loose.ts";
import { isObject, tryParseJson } from "../../protocol/schema.ts";

const EXTENSION = /\.[cm]?js$/;
const PACKAGE_NAME = /^(@[\w.-]+\/)?\w[\w.-]*$/;
const CONDITIONS = [".", "node", "import", "default", "require"];
const USUAL_FILES = ["index.mjs", "index.js", "index.cjs"];

export function isPackageName(entry: string): boolean {
  return PACKAGE_NAME.test(entry) && !EXTENSION.test(entry);
}

/** From the entry alone, so that one which is off is never run to learn its name. */
export function nameOf(entry: string): string {
  if (isPackageName(entry)) return entry;
  const path = entry.replaceAll("\\", "/");
  const name = basename(path).replace(EXTENSION, "");
  return name === "index" ? basename(dirname(path)) : name;
}

function exported(exports: unknown): string | undefined {
  if (!isObject(exports)) return typeof exports === "string" ? exports : undefined;
  return CONDITIONS.map((key) => exported(exports[key])).find(Boolean);
}

function mainFileOf(folder: string): string | undefined {
  const manifestFile = join(folder, "package.json");
  const manifest = existsSync(manifestFile) && tryParseJson(readFileSync(manifestFile, "utf8"));
  const main = exported(field(manifest, "exports")) ?? exported(field(manifest, "main"));
  const names = main ? [main, `${main}.js`, join(main, "index.js")] : USUAL_FILES;
  return names
    .map((name) => join(folder, name))
    .find((file) => existsSync(file) && !isDirectory(file));
}

/** Beside the config, or else beside br0agent itself, as after `npm install -g`. */
function packageFolder(name: string, { locations }: Settings): string {
  const places = [dirname(locations.configFile), locations.homes.data].map((folder) =>
    join(folder, "node_modules"),
  );
  const beside = dirname(packageFile());
  if (basename(beside) === "node_modules") places.push(beside);
  const found = places.map((place) => join(place, name)).find(isDirectory);
  if (found) return found;
  throw new Error(
    `it is not installed; run: npm install --prefix "${locations.homes.data}" ${name}`,
  );
}

export function fileOf(entry: string, settings: Settings): string {
  const path = isPackageName(entry) ? packageFolder(entry, settings) : settings.pathOf(entry);
  const file = isDirectory(path) ? mainFileOf(path) : path;
  if (!file || !existsSync(file)) throw new Error(`there is no module at ${path}`);
  return resolveLinks(file);
}
