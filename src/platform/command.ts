// Runs one program or shell command with no terminal, and can end all that it started.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import type { Duplex, Readable, Writable } from "node:stream";
import { withinTime } from "./async.ts";
import { openOutputPipe } from "./output-pipe.ts";
import { exists, ownIdentity } from "./process-identity.ts";
import { forceKill, JOB_VARIABLE, killMarked, killTree, sendSignal } from "./process-tree.ts";
import { packageFile } from "./package.ts";
import { commandEnvironment, shellInvocation, type Invocation } from "./shell.ts";

/** A program that runs another inside a sandbox. */
export interface Confinement {
  program: string;
  args: string[];
  /** A variable that holds one of these is not passed on. */
  secrets: string[];
}

export interface Site {
  cwd: string;
  /** Whose command this is, for `endCommands`. */
  owner: string;
  sandbox?: Confinement;
}

export interface ProgramStart extends Site {
  env?: Record<string, string>;
  hasInput?: boolean;
  /** How many two-way pipes it gets, from descriptor 3 on. */
  channelCount?: number;
  onOutput(bytes: Buffer): void;
  /** Without this, stderr is part of the output. */
  onErrorOutput?(bytes: Buffer): void;
}

export interface ShellCommand {
  shell: string;
  command: string;
}

export interface ProgramRequest extends ProgramStart {
  input?: Buffer;
  timeoutMs: number;
  signal: AbortSignal;
  /** What its leftovers print, once it has ended itself. */
  onLateOutput?(bytes: Buffer): void;
}

/** A shell or another program, and all that it has started. */
export interface ProcessGroup {
  pid: number;
  input: Writable | null;
  channels: Duplex[];
  /** The program itself has ended. */
  exited: Promise<unknown>;
  /** Nothing holds its output open any more. */
  drained: Promise<unknown>;
  /** The program's, once it has ended. */
  status(): { exitCode?: number; signal?: string };
  isAlive(): boolean;
  kill(): void;
  /** Gives it a moment to clean up before it is killed. */
  stop(): Promise<void>;
}

export interface CommandOutcome {
  exitCode: number | null;
  signal: string | null;
  endedBy?: "cancel" | "timeout";
  hasLeftovers: boolean;
  group: ProcessGroup;
}

/** How long to wait for the last output, when a background child keeps the pipe open. */
const DRAIN_MS = 100;
const GRACE_MS = 2000;
const GROUP_POLL_MS = 1000;

/** The owner of each process group that is still alive. */
const groups = new Map<number, string>();
let commandCount = 0;
let environment: NodeJS.ProcessEnv | undefined;

function confined(invocation: Invocation, { sandbox, cwd }: Site): Invocation {
  if (!sandbox) return invocation;
  const args = [...sandbox.args, "--chdir", cwd, "--", invocation.program, ...invocation.args];
  return { program: sandbox.program, args };
}

function inheritedVariables(sandbox: Confinement | undefined): NodeJS.ProcessEnv {
  environment ??= commandEnvironment(process.env, packageFile());
  if (!sandbox) return environment;
  const isHarmless = ([, value]: [string, string | undefined]): boolean =>
    !sandbox.secrets.some((secret) => value?.includes(secret));
  return Object.fromEntries(Object.entries(environment).filter(isHarmless));
}

function start(
  invocation: Invocation,
  request: ProgramStart,
  mark: string,
): [ChildProcess, Readable[]] {
  const { program, args, verbatim } = confined(invocation, request);
  const { cwd, env, sandbox, hasInput, channelCount = 0 } = request;
  const pipe = openOutputPipe();
  const output = pipe?.descriptor ?? "pipe";
  const errors = request.onErrorOutput ? "pipe" : output;
  const channels = Array.from({ length: channelCount }, () => "pipe" as const);
  try {
    const child = spawn(program, args, {
      cwd,
      env: { ...inheritedVariables(sandbox), ...env, PWD: cwd, [JOB_VARIABLE]: mark },
      stdio: [hasInput ? "pipe" : "ignore", output, errors, ...channels],
      // A session of its own has no terminal to read from, and can be ended as one group.
      detached: process.platform !== "win32",
      windowsHide: true,
      windowsVerbatimArguments: verbatim,
    });
    return [child, [pipe?.reader, child.stdout, child.stderr].flatMap((stream) => stream ?? [])];
  } finally {
    pipe?.reader.resume();
    if (pipe) closeSync(pipe.descriptor);
  }
}

/** Resolves when the streams have ended. */
function readOutput(
  child: ChildProcess,
  streams: Readable[],
  request: ProgramStart,
): Promise<unknown> {
  // A write to a program that has ended fails, and its ending is reported in its own way.
  for (const stream of child.stdio) stream?.on("error", () => {});
  const ends = streams.map((stream) => {
    const isApart = stream === child.stderr && request.onErrorOutput !== undefined;
    stream.on("data", (bytes: Buffer) =>
      isApart ? request.onErrorOutput?.(bytes) : request.onOutput(bytes),
    );
    return once(stream, "end").catch(() => {});
  });
  return Promise.all(ends);
}

function killGroup(pid: number): void {
  if (exists(pid)) killTree(pid);
  if (process.platform !== "win32") forceKill(-pid);
}

function forgetIfEnded(pid: number): void {
  if (process.platform === "win32" || !exists(-pid)) groups.delete(pid);
}

/** Forgets a group soon after it ends, before the system can give its id to another. */
function forgetWhenEnded(pid: number): void {
  forgetIfEnded(pid);
  if (groups.has(pid)) setTimeout(forgetWhenEnded, GROUP_POLL_MS, pid).unref();
}

async function waitForExit(
  group: ProcessGroup,
  { signal, timeoutMs }: ProgramRequest,
): Promise<CommandOutcome["endedBy"]> {
  let endedBy: CommandOutcome["endedBy"];
  function end(cause: "cancel" | "timeout"): void {
    endedBy ??= cause;
    group.kill();
  }
  const onAbort = (): void => end("cancel");
  const timer = setTimeout(end, timeoutMs, "timeout");
  signal.addEventListener("abort", onAbort);
  try {
    await group.exited;
    return endedBy;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  }
}

/** Its output is read for as long as there is any, so that no child ever blocks on a full pipe. */
export async function startProgram(
  invocation: Invocation,
  request: ProgramStart,
): Promise<ProcessGroup> {
  // However the process ends, short of being killed, it takes its commands with it.
  if (commandCount === 0) process.once("exit", () => endCommands());
  const mark = `${ownIdentity()}/${request.owner}/${++commandCount}/`;
  const [child, streams] = start(invocation, request, mark);
  const { pid } = child;
  if (pid === undefined) throw (await once(child, "error"))[0];
  groups.set(pid, request.owner);
  child.once("exit", () => forgetWhenEnded(pid));

  let isDrained = false;
  let wasKilled = false;
  const group: ProcessGroup = {
    pid,
    input: child.stdin,
    channels: child.stdio.slice(3) as Duplex[],
    exited: once(child, "exit"),
    drained: readOutput(child, streams, request).then(() => (isDrained = true)),
    status: () => ({
      exitCode: child.exitCode ?? undefined,
      signal: child.signalCode ?? undefined,
    }),
    isAlive() {
      const hasExited = (child.exitCode ?? child.signalCode) !== null;
      if (hasExited) forgetIfEnded(pid);
      // Nothing outlives a sandbox.
      if (request.sandbox) return !hasExited;
      // A killed process stays in its group until it is reaped, which is not up to us.
      return !isDrained || (groups.has(pid) && !wasKilled);
    },
    kill() {
      if (groups.has(pid)) killGroup(pid);
      killMarked(mark);
      wasKilled = true;
    },
    stop: () => stopGently(group),
  };
  return group;
}

export function startShellCommand(request: ProgramStart & ShellCommand): Promise<ProcessGroup> {
  return startProgram(shellInvocation(request.shell, request.command), request);
}

async function stopGently(group: ProcessGroup): Promise<void> {
  const ended = Promise.all([group.exited, group.drained]);
  if (process.platform !== "win32" && groups.has(group.pid)) {
    sendSignal(-group.pid, "SIGTERM");
    await withinTime(ended, GRACE_MS);
  }
  group.kill();
  await withinTime(ended, GRACE_MS);
}

export async function runProgram(
  invocation: Invocation,
  request: ProgramRequest,
): Promise<CommandOutcome> {
  request.signal.throwIfAborted();
  let isOver = false;
  const group = await startProgram(invocation, {
    ...request,
    hasInput: request.input !== undefined,
    onOutput: (bytes) => (isOver ? request.onLateOutput?.(bytes) : request.onOutput(bytes)),
  });
  group.input?.end(request.input);
  const endedBy = await waitForExit(group, request);
  await withinTime(group.drained, DRAIN_MS);
  isOver = true;
  const hasLeftovers = !endedBy && group.isAlive();
  const { exitCode = null, signal = null } = group.status();
  return { exitCode, signal, endedBy, hasLeftovers, group };
}

export function runShellCommand(request: ProgramRequest & ShellCommand): Promise<CommandOutcome> {
  return runProgram(shellInvocation(request.shell, request.command), request);
}

/** Ends whatever the commands of one owner, or of all, have left running. */
export function endCommands(owner?: string): void {
  if (commandCount === 0) return;
  for (const [pid, groupOwner] of groups) {
    if (owner === undefined || `${groupOwner}/`.startsWith(`${owner}/`)) killGroup(pid);
  }
  killMarked(owner === undefined ? `${ownIdentity()}/` : `${ownIdentity()}/${owner}/`);
}
