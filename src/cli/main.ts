// The entry point. Each command's code is set up only when that command runs.
import { VERSION } from "../platform/package.ts";
import { systemCode, toAppError } from "../protocol/errors.ts";
import { parseArguments, UsageError, type Arguments, type CommandName } from "./arguments.ts";
import { HELP } from "./help.ts";
import { exitWhenFlushed, warn } from "./terminal.ts";

/** Resolves with the exit code. */
type Command = (args: Arguments) => Promise<number>;

const COMMANDS: Record<CommandName, () => Promise<Command>> = {
  serve: async () => (await import("./serve.ts")).serve,
  demo: async () => (await import("./demo.ts")).serveDemo,
  prompt: async () => (await import("./prompt.ts")).runPrompt,
  stop: async () => (await import("./stop.ts")).stop,
  ls: async () => (await import("./list.ts")).listSessions,
  doctor: async () => (await import("./doctor.ts")).doctor,
  acp: async () => (await import("./acp.ts")).serveAcp,
  mini: async () => (await import("./mini/mini.ts")).runMini,
  pr: async () => (await import("./pr.ts")).servePullRequest,
  export: async () => (await import("./archive.ts")).exportCommand,
  import: async () => (await import("./archive.ts")).importCommand,
  "agent spawn": async () => (await import("./agent-runs.ts")).spawnAgent,
  "agent resume": async () => (await import("./agent-runs.ts")).resumeAgent,
  "agent list": async () => (await import("./agent-lists.ts")).listAgents,
  "agent hierarchy": async () => (await import("./agent-lists.ts")).showHierarchy,
  "agent kill": async () => (await import("./agent-kill.ts")).killAgent,
  "plugin list": async () => (await import("./plugins.ts")).listPlugins,
  "plugin info": async () => (await import("./plugins.ts")).showPlugin,
  "plugin add": async () => (await import("./plugins.ts")).changePlugin("add"),
  "plugin rm": async () => (await import("./plugins.ts")).changePlugin("rm"),
  "plugin on": async () => (await import("./plugins.ts")).changePlugin("on"),
  "plugin off": async () => (await import("./plugins.ts")).changePlugin("off"),
};

async function run(argv: readonly string[]): Promise<number> {
  try {
    const args = parseArguments(argv);
    if (args.flags.has("--help") || args.flags.has("--version")) {
      process.stdout.write(args.flags.has("--help") ? HELP : `${VERSION}\n`);
      return 0;
    }
    const command = await COMMANDS[args.command]();
    return await command(args);
  } catch (error) {
    const isUsage = error instanceof UsageError;
    warn(isUsage ? `${error.message} See br0agent --help.` : toAppError(error).message);
    return isUsage ? 2 : 1;
  }
}

export function main(argv: readonly string[]): void {
  // A reader that has gone, as with `| head`, is no reason to crash.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  // Programs read our stdout, and only a plugin would log.
  for (const method of ["log", "info", "debug"] as const) console[method] = console.error;
  let hasLostOutput = false;
  process.stdout.once("error", (error) => {
    hasLostOutput = systemCode(error) !== "EPIPE";
    if (hasLostOutput) warn(`The output could not be written. ${toAppError(error).message}`);
  });
  void run(argv).then((code) => exitWhenFlushed(() => (hasLostOutput ? 1 : code)));
}
