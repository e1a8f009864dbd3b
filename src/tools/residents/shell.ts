// An interactive shell on a terminal. Its prompt is an end mark, and what is typed is not echoed.
import { startProgram, type ProcessGroup, type Site } from "../../platform/command.ts";
import { findProgram } from "../../platform/paths.ts";
import { findTerminalHost, shellQuote, type TerminalHost } from "../../platform/pseudo-terminal.ts";
import { TOOL } from "../../protocol/names.ts";
import { oneLine } from "../../protocol/text.ts";
import { ToolError, type ToolContext } from "../tool.ts";
import { endMark } from "./end-marks.ts";
import { Resident } from "./resident.ts";

const START_MS = 10_000;
/** A terminal drops what is beyond 1,024 bytes in a line on macOS, and 4,096 on Linux. */
const MAX_LINE_BYTES = process.platform === "linux" ? 4000 : 1000;
/** What was typed for a program, and not read by it, must not be run as a command. */
const DROP_UNREAD = "while read -r -t 0 _ && read -r -t 1 _; do :; done";
/** After an open quote, bash shows its last prompt again until another `eval` has been parsed. */
const RENEW_PROMPT = '{ eval "(exit $?)"; } 2>/dev/null';
const LINE_PIECE = /[^]{1,200}/gu;
const UNAVAILABLE = `A terminal takes script or tmux, and neither is here. Use ${TOOL.runCommand}.`;

/** The user's own start-up files and history are left alone. */
function startLine(key: string): string {
  const bash = findProgram("bash");
  const prompt = endMark(key, "$?", bash ? "\\j" : "0");
  const variables = {
    PS1: prompt,
    PS2: "",
    // A script that is sourced may set a prompt of its own.
    PROMPT_COMMAND: `${DROP_UNREAD}; PS1=${shellQuote(prompt)}; export -n PS1 PS2 PROMPT_COMMAND`,
    GIT_TERMINAL_PROMPT: "1",
    HISTFILE: "/dev/null",
    SHELL: bash ?? "/bin/sh",
    TERM: "dumb",
    ENV: "",
    BASH_SILENCE_DEPRECATION_WARNING: "1",
  };
  const settings = Object.entries(variables).map(([name, value]) => `${name}=${shellQuote(value)}`);
  const shell = bash ? `${shellQuote(bash)} --norc --noprofile --noediting +H -i` : "/bin/sh -i";
  return `stty -echo cols 120 rows 40; exec env ${settings.join(" ")} ${shell}`;
}

/** As one `eval`, so that many lines end in one mark, and an open quote is an error and no wait. */
function asOneCommand(command: string): string {
  const quoted = (command.match(LINE_PIECE) ?? []).map(shellQuote).join("\\\n");
  return `eval ${quoted}; ${RENEW_PROMPT}\n`;
}

export class Shell {
  /** What the model was last told. */
  wasRunning = false;

  private constructor(
    readonly resident: Resident,
    private readonly host: TerminalHost,
    private readonly group: ProcessGroup,
  ) {}

  static async start(site: Site, context: ToolContext): Promise<Shell> {
    const resident = new Resident(context.secrets());
    const host = findTerminalHost(startLine(resident.key), site.sandbox && "/tmp");
    if (!host) throw new ToolError(UNAVAILABLE);
    const group = await startProgram(host.invocation, {
      ...site,
      env: { SHELL: "/bin/sh", TMUX: "" },
      hasInput: true,
      onOutput: host.decoder(resident.hear),
    });
    resident.moveIn(group, { command: "Terminal", cwd: site.cwd, kind: "terminal" }, context);
    const log = await resident.record(context, () => resident.change(START_MS, context.signal));
    if (resident.ending) return new Shell(resident, host, group);
    await resident.stop();
    context.signal.throwIfAborted();
    throw new ToolError(`The terminal did not start: ${oneLine(log) || "it gave no prompt"}.`);
  }

  /** The last command's, or once the shell has ended its own, where that can be known. */
  get status(): number | undefined {
    if (!this.resident.hasEnded) return this.resident.ending?.status;
    return this.host.passesStatusOn ? this.group.status().exitCode : undefined;
  }

  /** At the shell's prompt it is a command. Otherwise it is a line for the program that is running. */
  enter(text: string): void {
    if (this.resident.ending) return this.press(asOneCommand(text));
    if (text.split("\n").some((line) => Buffer.byteLength(line) > MAX_LINE_BYTES)) {
      throw new ToolError(`Not typed: a terminal takes lines of up to ${MAX_LINE_BYTES} bytes.`);
    }
    this.press(`${text.replace(/\n$/, "")}\n`.replaceAll("\n", "\r"));
  }

  press(keys: string): void {
    this.resident.ending = undefined;
    this.resident.promptedAt = undefined;
    this.group.input?.write(this.host.encode(keys));
  }
}
