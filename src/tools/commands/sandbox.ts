// What shell.sandbox lets a session's programs do. Without bubblewrap, none of them runs.
import { join } from "node:path";
import { bubblewrapArguments, bubblewrapFault } from "../../platform/bubblewrap.ts";
import { guardedInProject } from "../../platform/bubblewrap.ts";
import type { Confinement } from "../../platform/command.ts";
import { packageFile } from "../../platform/package.ts";
import { findProgram, isDirectory, isInside } from "../../platform/paths.ts";
import { ToolError, type ToolContext } from "../tool.ts";

let proven: string | undefined;

function refuse(problem: string): never {
  throw new ToolError(`Not run: shell.sandbox is on, and ${problem}. Tell the user.`);
}

function workingBubblewrap(folders: readonly string[]): string {
  if (process.platform !== "linux") refuse("its sandbox exists only on Linux");
  const program = proven ?? findProgram("bwrap") ?? refuse("bubblewrap (bwrap) is not installed");
  if (folders.some((folder) => isInside(folder, program))) {
    refuse(`${program} lies where a command could replace it`);
  }
  const fault = proven ? undefined : bubblewrapFault(program);
  if (fault) refuse(`bubblewrap does not work on this machine (${fault})`);
  return (proven = program);
}

export function confine(context: ToolContext): Confinement {
  const { config, files, locations } = context;
  const folders = files.folders.filter(isDirectory);
  const program = workingBubblewrap(folders);
  const args = bubblewrapArguments({
    writable: folders,
    readOnly: [...folders.flatMap(guardedInProject), config.userRulesPath],
    hidden: [
      ...files.ownFiles,
      locations.homes.data,
      join(locations.homes.user, ".br0agent"),
      packageFile("models.json"),
    ],
  });
  const { token } = config.local;
  return { program, args, secrets: [...context.secrets(), ...(token ? [token] : [])] };
}
