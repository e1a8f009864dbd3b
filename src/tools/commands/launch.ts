// What every command goes through before and around its start.
import type { CommandOutcome, ShellCommand, Site } from "../../platform/command.ts";
import { isDirectory } from "../../platform/paths.ts";
import { defaultShell } from "../../platform/shell.ts";
import { systemCode } from "../../protocol/errors.ts";
import type { ProjectFiles } from "../files/project-files.ts";
import { ToolError, type ToolContext } from "../tool.ts";

export type Launch = ShellCommand & Site;

function workingFolder(cwd: string | undefined, files: ProjectFiles): string {
  const folder = cwd ? files.resolved(cwd) : files.primary;
  if (!files.folderOf(folder)) throw new ToolError(`${folder} is outside the session's folders.`);
  if (!isDirectory(folder)) throw new ToolError(`The folder ${folder} does not exist.`);
  return folder;
}

/** Where any program of the session runs. */
export async function siteFor(context: ToolContext, cwd?: string): Promise<Site> {
  const { config, files, chatId, sessionId } = context;
  // So that whatever ends a chat's commands, as after a crash, ends its sub-agents' too.
  const owner = chatId ? `${chatId}/${sessionId}` : sessionId;
  const site = { cwd: workingFolder(cwd, files), owner };
  if (!config.shell.sandbox) return site;
  return { ...site, sandbox: (await import("./sandbox.ts")).confine(context) };
}

function shellOf({ config }: ToolContext): string {
  return config.shell.program ?? defaultShell();
}

export async function prepareLaunch(
  { command, cwd }: { command: string; cwd?: string },
  context: ToolContext,
): Promise<Launch> {
  if (command.includes("\0")) throw new ToolError("A command cannot hold a NUL character.");
  return { shell: shellOf(context), command, ...(await siteFor(context, cwd)) };
}

function explainFailedStart(error: unknown, shell: string): unknown {
  if (systemCode(error) === "E2BIG") {
    return new ToolError("The command is too long. Write it to a file, and run that.");
  }
  if (systemCode(error) !== "ENOENT") return error;
  return new ToolError(`The shell ${shell} was not found. The user must correct shell.program.`);
}

/** While any job of the session runs, undo cannot tell its changes from the user's. */
export async function withUndo<Outcome extends Pick<CommandOutcome, "hasLeftovers">>(
  context: ToolContext,
  command: () => Promise<Outcome>,
): Promise<Outcome> {
  const { snapshot, signal, jobs } = context;
  const { outcome } = await snapshot
    .aroundCommand(signal, async () => {
      const own = await command();
      return { outcome: own, hasLeftovers: own.hasLeftovers || jobs.areWorking };
    })
    .catch((error: unknown) => Promise.reject(explainFailedStart(error, shellOf(context))));
  return outcome;
}

/** Like `withUndo`, for work that may change any file but leaves no process behind. */
export async function asCommand<Result>(
  context: ToolContext,
  work: () => Promise<Result>,
): Promise<Result> {
  const outcome = await withUndo(context, async () => ({
    result: await work(),
    hasLeftovers: false,
  }));
  return outcome.result;
}
