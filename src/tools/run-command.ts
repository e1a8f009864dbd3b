import { MAX_TIMER_MS } from "../platform/async.ts";
import type { CommandOutcome } from "../platform/command.ts";
import { TOOL } from "../protocol/names.ts";
import { integer, nonBlank, object, optional, string } from "../protocol/schema.ts";
import { formatDuration } from "../protocol/text.ts";
import { Job } from "./commands/jobs.ts";
import { prepareLaunch, withUndo } from "./commands/launch.ts";
import { defineTool } from "./tool.ts";

const SANDBOX_HINT = "[It ran in a sandbox: no network, and no writing outside the project.]";

function describeEnding(outcome: CommandOutcome, timeoutMs: number, leftover?: Job): string {
  const { endedBy, signal, exitCode } = outcome;
  if (endedBy === "cancel") return "[Stopped by the user]";
  if (endedBy === "timeout") {
    return `[Timed out after ${formatDuration(timeoutMs)}. If it needs longer, raise timeout_ms.]`;
  }
  const status = signal ? `[Ended by ${signal}]` : `[exit ${exitCode}]`;
  if (!leftover) return status;
  return `${status} [A process that it started is still running, as job ${leftover.id}.]`;
}

export const runCommand = defineTool({
  name: TOOL.runCommand,
  description:
    "Run a shell command, with no input or terminal. Each call starts afresh in the project folder.",
  effect: "command",
  input: object({
    command: nonBlank(),
    cwd: optional(string("Another folder to start in")),
    timeout_ms: optional(integer()),
  }),
  async run(input, context) {
    const { config, signal, jobs } = context;
    const launch = await prepareLaunch(input, context);
    const { runShellCommand } = await import("../platform/command.ts");
    const { CommandOutput, OutputTail } = await import("./commands/output.ts");
    const timeoutMs = Math.min(input.timeout_ms || config.shell.timeoutMs, MAX_TIMER_MS);
    const output = new CommandOutput(config.shell.maxOutputBytes, (text) => context.onOutput(text));
    const tail = new OutputTail(context.secrets());
    const outcome = await withUndo(context, () =>
      runShellCommand({
        ...launch,
        timeoutMs,
        signal,
        onOutput: (bytes) => output.push(bytes),
        onLateOutput: (bytes) => tail.push(bytes),
      }),
    );
    const facts = { command: launch.command, cwd: launch.cwd, kind: "leftover" } as const;
    const leftover = outcome.hasLeftovers
      ? jobs.add(new Job(facts, outcome.group, tail))
      : undefined;
    const parts = [
      output.finish().trimEnd(),
      launch.sandbox && outcome.exitCode ? SANDBOX_HINT : "",
      describeEnding(outcome, timeoutMs, leftover),
    ];
    return {
      ok: outcome.exitCode === 0 && !outcome.endedBy,
      text: parts.filter((part) => part !== "").join("\n"),
      details: { exitCode: outcome.exitCode, endedBy: outcome.endedBy, jobId: leftover?.id },
    };
  },
});
