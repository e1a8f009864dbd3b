// Gives a program a terminal without a native module, by way of `script` or of tmux.
import { tmpdir } from "node:os";
import { join } from "node:path";
import { randomName } from "./atomic-file.ts";
import { splitFrames } from "./json-rpc.ts";
import { findProgram } from "./paths.ts";
import type { Invocation } from "./shell.ts";

export interface TerminalHost {
  invocation: Invocation;
  /** Whether its exit code is that of the program. */
  passesStatusOn: boolean;
  /** What to write to the host, for the program to get these keys. */
  encode(keys: string): string;
  decoder(onOutput: (bytes: Buffer) => void): (bytes: Buffer) => void;
}

const KEYS_PER_LINE = 256;

export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The BSD `script` takes its command last, and fails on the socket that Node calls a pipe. */
function scriptHost(script: string, command: string, platform: NodeJS.Platform): TerminalHost {
  const piped = `exec ${shellQuote(script)} -q /dev/null /bin/sh -c "$0" < <(cat)`;
  return {
    invocation:
      platform === "linux"
        ? { program: script, args: ["-qfec", command, "/dev/null"] }
        : { program: "/bin/bash", args: ["-c", piped, command] },
    passesStatusOn: true,
    encode: (keys) => keys,
    decoder: (onOutput) => onOutput,
  };
}

function sendKeys(keys: string): string {
  const codes = [...Buffer.from(keys)].map((byte) => byte.toString(16));
  let lines = "";
  for (let start = 0; start < codes.length; start += KEYS_PER_LINE) {
    lines += `send-keys -H ${codes.slice(start, start + KEYS_PER_LINE).join(" ")}\n`;
  }
  return lines;
}

/** In control mode, with a server of its own that ends when we let go of it. */
function tmuxHost(tmux: string, command: string, folder: string): TerminalHost {
  const socket = join(folder, `br0agent-${randomName()}.tmux`);
  const session = ["new-session", `rm -f ${shellQuote(socket)}; ${command}`];
  const lifetime = ["set-option", "destroy-unattached", "on"];
  const unescape = (line: string): string =>
    line.replace(/\\([0-7]{3})/g, (_escape, code: string) =>
      String.fromCharCode(parseInt(code, 8)),
    );
  return {
    invocation: {
      program: tmux,
      args: ["-S", socket, "-f", "/dev/null", "-u", "-C", ...session, ";", ...lifetime],
    },
    passesStatusOn: false,
    encode: sendKeys,
    decoder(onOutput) {
      function onLine(line: string): void {
        const start = /^%output %\d+ /.exec(line)?.[0].length;
        if (start) onOutput(Buffer.from(unescape(line.slice(start)), "latin1"));
      }
      return splitFrames("\n", onLine, { encoding: "latin1" });
    },
  };
}

/** `command` is for /bin/sh, which both hosts must be given as SHELL. */
export function findTerminalHost(command: string, folder = tmpdir()): TerminalHost | undefined {
  if (process.platform === "win32") return undefined;
  const script = findProgram("script");
  if (script) return scriptHost(script, command, process.platform);
  const tmux = findProgram("tmux");
  return tmux ? tmuxHost(tmux, command, folder) : undefined;
}
