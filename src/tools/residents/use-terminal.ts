// One call of `pty`: type, then wait for the prompt, for a question, or for the time to run out.
import { TOOL } from "../../protocol/names.ts";
import { siteFor, withUndo } from "../commands/launch.ts";
import { KEYS, type TerminalInput } from "../terminal.ts";
import { ToolError, type ToolContext, type ToolOutput } from "../tool.ts";
import { Register } from "./register.ts";
import type { Resident } from "./resident.ts";
import { Shell } from "./shell.ts";

/** An unfinished line that stands for this long is taken for a question. */
const QUESTION_MS = 700;
const POLL_MS = 100;
const INTERRUPT_MS = 1000;
const AFRESH = "The next call starts a new one, in the project folder and without its variables.";
const STILL_RUNNING =
  "[Still running. command types a line, key presses enter or ctrl-c, and no arguments waits on.]";
const TOO_LATE = "Not typed: the program had ended. Send it again to run it as a command.";
const WAS_LOST = "the terminal's shell was lost, to a restart, a stop or a change of the sandbox";

const register = new Register<Shell>(TOOL.terminal);

async function waitForPause(
  resident: Resident,
  limitMs: number,
  signal: AbortSignal,
): Promise<void> {
  const endsAt = performance.now() + limitMs;
  const isAsking = (): boolean =>
    performance.now() - (resident.promptedAt ?? Infinity) > QUESTION_MS;
  resident.promptedAt = undefined;
  while (!resident.ending && !resident.hasEnded && !signal.aborted && !isAsking()) {
    if (performance.now() >= endsAt) return;
    await resident.change(POLL_MS, signal);
  }
}

async function type(shell: Shell, input: TerminalInput, signal: AbortSignal): Promise<void> {
  const { command, key, timeout_ms } = input;
  const { resident } = shell;
  if (command) shell.enter(command);
  else if (key && !resident.ending) shell.press(KEYS[key]);
  await waitForPause(resident, timeout_ms, signal);
  if (!signal.aborted || resident.ending) return;
  shell.press(KEYS["ctrl-c"]);
  await waitForPause(resident, INTERRUPT_MS, new AbortController().signal);
}

function describeState({ resident, status }: Shell, hasTyped: boolean): string {
  const { hasEnded, ending } = resident;
  if (hasEnded) return `[The shell has ended${status ? `, with exit ${status}` : ""}. ${AFRESH}]`;
  if (!ending) return STILL_RUNNING;
  return hasTyped
    ? `[exit ${ending.status}]`
    : `[At the prompt; the last exit was ${ending.status}]`;
}

export async function useTerminal(input: TerminalInput, context: ToolContext): Promise<ToolOutput> {
  const { signal } = context;
  if (input.command && input.key) throw new ToolError("Give a command or a key, not both.");
  // The terminal would erase or cut the text, so that what runs is not what was approved.
  if (/[^\P{Cc}\t\n]/u.test(input.command ?? "")) {
    throw new ToolError("A command cannot hold a control character. Press one with key.");
  }
  const site = await siteFor(context);
  if (input.restart) await register.end(context);
  const found = await register.find(site, context);
  // What was meant for another folder, or as an answer, could do harm in a new shell.
  if (found === "lost") throw new ToolError(`Not run: ${WAS_LOST}. ${AFRESH}`);
  const shell = found ?? register.add(await Shell.start(site, context), site, context);
  const { resident } = shell;
  // An answer that comes too late would be run as a command.
  const isTooLate = Boolean(input.command) && shell.wasRunning && resident.ending !== undefined;
  const hasTyped = Boolean(input.command) || shell.wasRunning;
  const output = await resident.record(context, () =>
    withUndo(context, async () => {
      if (!isTooLate) await type(shell, input, signal);
      return { hasLeftovers: resident.isBusy };
    }),
  );
  const state = signal.aborted ? "[Stopped by the user]" : describeState(shell, hasTyped);
  const exitCode = hasTyped ? shell.status : undefined;
  const hasFailed = resident.hasEnded ? shell.status !== 0 : Boolean(exitCode);
  const isRunning = !resident.ending && !resident.hasEnded;
  shell.wasRunning = isRunning;
  if (resident.hasEnded) await register.end(context);
  return {
    ok: !hasFailed && !signal.aborted && !isTooLate,
    text: [output, state, isTooLate && TOO_LATE].filter(Boolean).join("\n"),
    details: { exitCode, jobId: isRunning ? resident.id : undefined },
  };
}
