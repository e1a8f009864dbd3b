// Which servers could serve a file, and exactly how each would be started.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Site } from "../../platform/command.ts";
import { ancestry, isInside, resolveLinks } from "../../platform/paths.ts";
import type { Invocation } from "../../platform/shell.ts";
import { isObject, type JsonObject } from "../../protocol/schema.ts";
import { siteFor } from "../../tools/commands/launch.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { languagesFor, type Language, type ServerProgram } from "./languages.ts";
import { invocationOf, packageOf, Programs } from "./programs.ts";
import { field } from "../../protocol/loose.ts";

/** Sessions that would start a server in the same way share it. */
export interface ServerLaunch {
  name: string;
  invocation: Invocation;
  /** Its `cwd` is the project's root. */
  site: Site;
  env: Record<string, string>;
  extensions: string[];
  initializationOptions?: JsonObject;
  settings?: JsonObject;
  watchLagMs?: number;
}

/** Not a session's id, or deleting that session would end the servers of the others. */
const OWNER = "language-servers";

function rootOf(file: string, { rootMarkers }: Language, { files }: ToolContext): string {
  const top = files.folderOf(file) ?? files.primary;
  const folders = ancestry(dirname(file)).filter((folder) => isInside(top, folder));
  for (const marker of rootMarkers) {
    const root = folders.findLast((folder) => existsSync(join(folder, marker)));
    if (root) return root;
  }
  return top;
}

function isRecentEnough(file: string, { since, packageName = "" }: ServerProgram): boolean {
  if (since === undefined) return true;
  return parseInt(String(field(packageOf(file, packageName)?.manifest, "version"))) >= since;
}

/** The TypeScript that was installed along with a server. */
function typeScriptBeside(file: string): string | undefined {
  const start = packageOf(file, "typescript-language-server")?.folder ?? resolveLinks(file);
  return ancestry(start)
    .map((folder) => join(folder, "node_modules/typescript/lib/tsserver.js"))
    .findLast((candidate) => existsSync(candidate));
}

/** The program as it may run in a folder that is not trusted, if it may. */
function restrained(
  program: ServerProgram,
  file: string,
  programs: Programs,
): ServerProgram | undefined {
  if (program.needsTrust) return undefined;
  const env = { ...program.untrustedEnv, ...program.env };
  if (!program.loadsTypeScript) return { ...program, env };
  const path = typeScriptBeside(file);
  if (!path || programs.isFromProject(path)) return undefined;
  const options = program.initializationOptions;
  const tsserver = { ...(isObject(options?.tsserver) ? options.tsserver : {}), path };
  return { ...program, env, initializationOptions: { ...options, tsserver } };
}

function launchOf(
  program: ServerProgram,
  root: string,
  context: ToolContext,
): Omit<ServerLaunch, "site" | "extensions"> | undefined {
  const programs = new Programs(context, root);
  const name = basename(program.command);
  const file = programs.find(program.command, (found) => isRecentEnough(found, program));
  if (!file) return undefined;
  const allowed = programs.isTrusted ? program : restrained(program, file, programs);
  const wouldGain = program.wouldUse !== undefined && existsSync(join(root, program.wouldUse));
  if (!allowed || (wouldGain && !programs.isTrusted)) programs.want(name);
  if (!allowed) return undefined;
  const { args, packageName, initializationOptions, settings, watchLagMs } = allowed;
  const env = { ...programs.environment(), ...allowed.env };
  const invocation = invocationOf(file, args, packageName);
  return { name, invocation, env, initializationOptions, settings, watchLagMs };
}

/** Best first. A string is the name of a server in the config that cannot be started. */
export async function* launchesFor(
  file: string,
  context: ToolContext,
): AsyncGenerator<ServerLaunch | string> {
  for (const language of languagesFor(file, context.config)) {
    const root = rootOf(file, language, context);
    for (const program of language.programs) {
      const launch = launchOf(program, root, context);
      if (launch) {
        const site = { ...(await siteFor(context, root)), owner: OWNER };
        yield { ...launch, site, extensions: language.extensions };
      } else if (program.isConfigured) {
        yield basename(program.command);
      }
    }
  }
}
