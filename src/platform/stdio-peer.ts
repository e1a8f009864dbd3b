// A child process that speaks JSON-RPC, one message a line, as MCP servers and ACP agents do.
import { spawn } from "node:child_process";
import { messageOf, systemCode } from "../protocol/errors.ts";
import { isArray, tryParseJson, type JsonObject } from "../protocol/schema.ts";
import { clip, oneLine } from "../protocol/text.ts";
import { withinTime } from "./async.ts";
import { startProgram, type ProcessGroup } from "./command.ts";
import { FLOODED, FloodGauge, MAX_FRAME_BYTES, RpcPeer, splitFrames } from "./json-rpc.ts";
import type { RpcHandlers } from "./json-rpc.ts";
import { programInvocation } from "./shell.ts";

export interface PeerLaunch {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  /** For `endCommands`. */
  owner: string;
}

export interface PeerHandlers extends Omit<RpcHandlers, "send"> {
  /** Called once. The reason is a clause, such as "it ended with exit code 1". */
  onEnd?(reason: string): void;
}

/** A banner or a stray log line is forgiven. So many in a row are not. */
const MAX_STRAY_LINES = 1000;
const KEPT_ERROR_LENGTH = 2000;
const SHOWN_ERROR_LENGTH = 300;
const FAREWELL_MS = 500;
const LAST_WORDS_MS = 100;

/** A killed br0agent can end nothing, so a small shell waits for its pipe to close, and does it. */
function guard(group: ProcessGroup): () => void {
  if (process.platform === "win32") return () => {};
  const script = 'read -r _; kill -s KILL -- "-$0"';
  const keeper = spawn("/bin/sh", ["-c", script, String(group.pid)], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  keeper.on("error", () => {});
  return () => keeper.kill("SIGKILL");
}

function notFound({ command, args }: PeerLaunch): string {
  const isWholeLine = command.includes(" ") && args.length === 0;
  return `"${command}" was not found${isWholeLine ? '; a program\'s arguments go in "args"' : ""}`;
}

export class StdioPeer {
  readonly rpc: RpcPeer;
  /** Why it has ended. Each open or later request fails with this. */
  ending: string | undefined;
  private readonly started: Promise<void>;
  private group: ProcessGroup | undefined;
  private dismissGuard = (): void => {};
  private errorOutput = "";
  private strayLines = 0;
  private readonly gauge = new FloodGauge();

  constructor(
    launch: PeerLaunch,
    private readonly handlers: PeerHandlers,
  ) {
    this.rpc = new RpcPeer({ ...handlers, send: (message) => void this.send(message) });
    this.started = this.start(launch).catch((error: unknown) => {
      const isMissing = systemCode(error) === "ENOENT";
      this.end(isMissing ? notFound(launch) : messageOf(error));
    });
  }

  /** Ends its input, which asks it to go, and then makes sure. */
  async close(): Promise<void> {
    await this.started;
    this.finish("it was shut down");
    this.group?.input?.end();
    if (this.group) await withinTime(this.group.exited, FAREWELL_MS);
    this.kill();
  }

  end(reason: string): void {
    this.finish(reason);
    void this.started.then(() => this.kill());
  }

  private finish(reason: string): void {
    if (this.ending !== undefined) return;
    this.ending = reason;
    this.rpc.close(new Error(reason));
    this.handlers.onEnd?.(reason);
  }

  private kill(): void {
    this.group?.kill();
    this.group = undefined;
    this.dismissGuard();
  }

  private async start({ command, args, ...site }: PeerLaunch): Promise<void> {
    const onTooLarge = (): void => this.end("it sent a message of over 64 MB");
    const read = splitFrames("\n", (line) => this.receive(line), { onTooLarge });
    const group = await startProgram(programInvocation(command, args), {
      ...site,
      hasInput: true,
      onOutput: (bytes) => this.ending ?? read(bytes),
      onErrorOutput: (bytes) => {
        const last = bytes.subarray(-KEPT_ERROR_LENGTH).toString();
        this.errorOutput = (this.errorOutput + last).slice(-KEPT_ERROR_LENGTH);
      },
    });
    this.group = group;
    this.dismissGuard = guard(group);
    const onExit = (): Promise<void> => this.reportExit(group);
    void group.exited.then(onExit, onExit);
  }

  private async reportExit(group: ProcessGroup): Promise<void> {
    await withinTime(group.drained, LAST_WORDS_MS);
    const { exitCode, signal } = group.status();
    const lines = this.errorOutput.split("\n").filter((line) => line.trim() !== "");
    const telling = lines.findLast((line) => /^\S*.{0,40}error\b/i.test(line)) ?? lines.at(-1);
    const words = telling ? ` (${clip(oneLine(telling), SHOWN_ERROR_LENGTH)})` : "";
    this.end(`it ended with ${signal ?? `exit code ${exitCode}`}${words}`);
  }

  private receive(line: string): void {
    if (this.ending !== undefined) return;
    const value = tryParseJson(line);
    const isBatch = isArray(value) && value.length > 0;
    for (const message of isBatch ? value : [value]) {
      if (this.ending !== undefined) return;
      this.strayLines = this.rpc.take(message) ? 0 : this.strayLines + 1;
      if (this.strayLines > MAX_STRAY_LINES) this.end("what it sends is not JSON-RPC");
      if (this.gauge.overflows()) this.end(FLOODED);
    }
  }

  private async send(message: JsonObject): Promise<void> {
    await this.started;
    const input = this.group?.input;
    if (input && input.writableLength > MAX_FRAME_BYTES) this.end("it has stopped reading");
    else input?.write(`${JSON.stringify(message)}\n`);
  }
}
