// The commands of the `checks` key.
import { stripVTControlCharacters } from "node:util";
import { runProgram } from "../../platform/command.ts";
import { expandBraces, globToRegExp } from "../../platform/glob.ts";
import { messageOf } from "../../protocol/errors.ts";
import { clip, listSome } from "../../protocol/text.ts";
import { asCommand, siteFor } from "../../tools/commands/launch.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { mayQuote } from "./disclosure.ts";
import { invocationOf, Programs } from "./programs.ts";

const FILE = "{file}";
const MAX_OUTPUT_BYTES = 100_000;
const MAX_LINES = 12;
const MAX_LINE_LENGTH = 240;

/** A bare extension is short for every file that has it. */
function covers(pattern: string, path: string): boolean {
  const glob = /^\.\w+$/.test(pattern) ? `*${pattern}` : pattern;
  return expandBraces(glob).some((choice) => globToRegExp(choice).test(path));
}

export function commandsFor(file: string, { config, files }: ToolContext): string[][] {
  return Object.entries(config.checks)
    .filter(([pattern]) => covers(pattern, files.display(file)))
    .map(([, command]) => command);
}

function excerpt(output: Buffer[], { files }: ToolContext): string {
  const text = files.shortenPaths(stripVTControlCharacters(Buffer.concat(output).toString()));
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== "");
  const clipped = lines.map((line) => clip(line, MAX_LINE_LENGTH));
  return listSome(clipped, MAX_LINES, "\n");
}

/** A `fault` is the command's own, and a `note` is about the file. */
export async function runCheck(
  [name = "", ...given]: string[],
  file: string,
  context: ToolContext,
): Promise<{ note?: string; fault?: string }> {
  const { files, signal, config } = context;
  const folder = files.folderOf(file) ?? files.primary;
  const programs = new Programs(context, folder);
  const program = programs.find(name);
  if (!program) {
    return { fault: `The check ${name} is missing, or needs the folder to be trusted.` };
  }
  // The path is absolute, so it cannot be taken for an option.
  const args = given.includes(FILE)
    ? given.map((one) => (one === FILE ? file : one))
    : [...given, file];
  const output: Buffer[] = [];
  let size = 0;
  function onOutput(bytes: Buffer): void {
    if (size < MAX_OUTPUT_BYTES) output.push(bytes);
    size += bytes.length;
  }
  const unfinished = { note: `The check by ${name} did not finish.` };
  try {
    const site = await siteFor(context, folder);
    const { timeoutMs } = config.shell;
    const request = { ...site, env: programs.environment(), timeoutMs, signal, onOutput };
    const { exitCode, endedBy } = await asCommand(context, async () => {
      const outcome = await runProgram(invocationOf(program, args), request);
      if (outcome.hasLeftovers) outcome.group.kill();
      return outcome;
    });
    if (endedBy) return unfinished;
    if (exitCode === 0) return {};
    const shown = mayQuote(file, context) ? excerpt(output, context) : "(not shown)";
    return { note: `The check ${name} fails on ${files.display(file)}:\n${shown}`.trimEnd() };
  } catch (error) {
    if (signal.aborted) return unfinished;
    return { fault: `The check ${name} could not be run (${messageOf(error)}).` };
  }
}
