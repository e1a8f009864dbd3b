// Finds servers and checkers, and keeps the project's own from running until it is trusted.
import { existsSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { packageFile } from "../../platform/package.ts";
import { ancestry, isInside, resolveLinks, statIfPresent } from "../../platform/paths.ts";
import { commandEnvironment, type Invocation } from "../../platform/shell.ts";
import { tryParseJson } from "../../protocol/schema.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { field } from "../../protocol/loose.ts";

const IS_WINDOWS = process.platform === "win32";
const SUFFIXES = IS_WINDOWS ? [".exe", ".cmd"] : [""];
const PROJECT_PROGRAMS = ["node_modules/.bin", IS_WINDOWS ? ".venv/Scripts" : ".venv/bin"];
/** A program that is installed meanwhile is found after this long. */
const REMEMBER_MS = 60_000;

let pathFolders: string[] | undefined;
const remembered = new Map<string, { files: string[]; at: number }>();

function foldersOnPath(): string[] {
  if (pathFolders) return pathFolders;
  const variables = Object.entries(commandEnvironment(process.env, packageFile()));
  const path = variables.find(([name]) => /^path$/i.test(name))?.[1] ?? "";
  return (pathFolders = path.split(delimiter).filter((folder) => isAbsolute(folder)));
}

function filesNamed(name: string, folders: readonly string[]): string[] {
  return folders
    .flatMap((folder) => SUFFIXES.map((suffix) => join(folder, name + suffix)))
    .filter((file) => existsSync(file) && statIfPresent(file)?.isFile());
}

function onPath(name: string): string[] {
  const known = remembered.get(name);
  if (known && performance.now() - known.at < REMEMBER_MS) return known.files;
  const files = filesNamed(name, foldersOnPath());
  remembered.set(name, { files, at: performance.now() });
  return files;
}

/** The programs that may be run for one folder of a session. */
export class Programs {
  constructor(
    private readonly context: ToolContext,
    private readonly root: string,
  ) {}

  /** Trust is given to the primary folder, and says nothing of the session's others. */
  get isTrusted(): boolean {
    return isInside(this.context.files.primary, this.root) && this.context.trust.isGranted();
  }

  want(name: string): void {
    if (isInside(this.context.files.primary, this.root)) this.context.trust.want(name);
  }

  isFromProject(file: string): boolean {
    const places = existsSync(file) ? [join(resolveLinks(dirname(file)), basename(file))] : [];
    const real = places.map((place) => resolveLinks(place));
    return [file, ...places, ...real].some((place) => this.context.files.folderOf(place));
  }

  /** The project's own comes first, where it may run. */
  find(command: string, fits: (file: string) => boolean = () => true): string | undefined {
    const candidates =
      basename(command) === command
        ? [...filesNamed(command, this.projectFolders()), ...onPath(command)]
        : [resolve(this.root, command)].filter((file) => existsSync(file));
    return candidates.filter(fits).find((file) => {
      if (!this.isFromProject(file) || this.isTrusted) return true;
      this.want(basename(command));
      return false;
    });
  }

  findInstalled(name: string): string | undefined {
    return onPath(name).find((file) => !this.isFromProject(file));
  }

  /** What a program starts in its turn (node, go, python) is bound by trust as well. */
  environment(isTrusted = this.isTrusted): Record<string, string> {
    const folders = isTrusted
      ? [...this.projectFolders().filter((folder) => existsSync(folder)), ...foldersOnPath()]
      : foldersOnPath().filter((folder) => !this.isFromProject(folder));
    return { PATH: folders.join(delimiter) };
  }

  private projectFolders(): string[] {
    return ancestry(this.root)
      .filter((folder) => this.context.files.folderOf(folder))
      .reverse()
      .flatMap((folder) => PROJECT_PROGRAMS.map((name) => join(folder, name)));
  }
}

export interface NodePackage {
  folder: string;
  manifest: unknown;
}

/** The package behind a program that npm installed, as a link or as a small script. */
export function packageOf(program: string, name: string): NodePackage | undefined {
  const beside = [join(program, "../..", name), join(program, "../node_modules", name)];
  const above = ancestry(dirname(resolveLinks(program))).slice(-2);
  for (const folder of [...above, ...beside]) {
    const file = join(folder, "package.json");
    if (!statIfPresent(file)?.isFile()) continue;
    const manifest = tryParseJson(readFileSync(file, "utf8"));
    if (field(manifest, "name") === name) return { folder: resolveLinks(folder), manifest };
  }
  return undefined;
}

/** A .cmd file runs only in a shell, so the script that it stands for is run instead. */
export function invocationOf(program: string, args: string[], packageName?: string): Invocation {
  if (!program.endsWith(".cmd")) return { program, args };
  const name = basename(program, ".cmd");
  const found = packageOf(program, packageName ?? name);
  const scripts = field(found?.manifest, "bin");
  const script = field(scripts, name) ?? scripts;
  if (!found || typeof script !== "string") return { program, args };
  return { program: process.execPath, args: [join(found.folder, script), ...args] };
}
