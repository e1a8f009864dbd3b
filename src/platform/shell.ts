// How a command line is handed to a shell on each operating system.
import { delimiter, win32 } from "node:path";
import { findProgram } from "./paths.ts";

export interface Invocation {
  program: string;
  args: string[];
  /** Windows only: pass the arguments on with no quoting added. */
  verbatim?: boolean;
}

export function defaultShell(platform = process.platform): string {
  if (platform === "win32") return process.env.ComSpec ?? "cmd.exe";
  return findProgram("bash") ?? "/bin/sh";
}

/** As the model should know it: "bash", "cmd", "pwsh". */
export function shellName(program: string): string {
  return win32
    .basename(program)
    .toLowerCase()
    .replace(/\.exe$/, "");
}

export function shellInvocation(
  program: string,
  command: string,
  platform = process.platform,
): Invocation {
  const name = shellName(program);
  if (name === "cmd") {
    // With /s, cmd.exe strips exactly the outer pair of quotes and leaves the rest as written.
    return { program, args: ["/d", "/s", "/c", `"${command}"`], verbatim: true };
  }
  if (name === "powershell" || name === "pwsh") {
    const script = redirectNul(command, "$null", platform);
    const encoded = Buffer.from(script, "utf16le").toString("base64");
    const flags = ["-NoProfile", "-NonInteractive", "-OutputFormat", "Text", "-EncodedCommand"];
    return { program, args: [...flags, encoded], verbatim: false };
  }
  return { program, args: ["-c", redirectNul(command, "/dev/null", platform)], verbatim: false };
}

const CMD_SIGNS = /[()\][%!^"`<>&|;, *?]/g;

/** Windows has npx and its like as .cmd files, which only cmd.exe can run. */
export function programInvocation(
  command: string,
  args: string[],
  platform = process.platform,
): Invocation {
  const isProgram = platform !== "win32" || /\.exe$/i.test(command) || findProgram(command);
  if (isProgram) return { program: command, args };
  const escaped = (word: string): string => word.replace(CMD_SIGNS, "^$&");
  const quoted = (word: string): string => `"${word.replace(/(\\*)("|$)/g, doubleSlashes)}"`;
  // Twice, because the .cmd file hands its arguments to cmd.exe again.
  const words = [escaped(command), ...args.map((word) => escaped(escaped(quoted(word))))];
  return shellInvocation(defaultShell(platform), words.join(" "), platform);
}

function doubleSlashes(_match: string, slashes: string, quote: string): string {
  return `${slashes}${slashes}${quote && '\\"'}`;
}

/** Outside cmd.exe, `2>nul` makes a file called nul, which Windows then refuses to delete. */
function redirectNul(command: string, sink: string, platform: NodeJS.Platform): string {
  if (platform !== "win32") return command;
  const quotedOrRedirect = /"[^"]*"|'[^']*'|(>\s*)nul(?![^\s;&|)])/gi;
  return command.replace(quotedOrRedirect, (match: string, redirect?: string) =>
    redirect === undefined ? match : redirect + sink,
  );
}

/** Nobody is at a keyboard, so editors, pagers and password prompts must give up at once. */
const UNATTENDED_ENVIRONMENT: Readonly<Record<string, string>> = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GH_PAGER: "cat",
  MANPAGER: "cat",
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  TERM: "dumb",
};

/** `npm start` puts its own settings, and br0agent's tools, into the environment. Take them out. */
export function commandEnvironment(own: NodeJS.ProcessEnv, packageRoot: string): NodeJS.ProcessEnv {
  const isUnderNpm = own.npm_config_local_prefix === packageRoot;
  if (!isUnderNpm) return { ...own, ...UNATTENDED_ENVIRONMENT };
  const isAddedFolder = (folder: string): boolean =>
    /(node_modules.\.bin|node-gyp-bin)$/.test(folder);
  const withoutTools = (path = ""): string =>
    path
      .split(delimiter)
      .filter((folder) => !isAddedFolder(folder))
      .join(delimiter);
  const kept = Object.entries(own)
    .filter(([name]) => !name.startsWith("npm_") && name !== "INIT_CWD")
    .map(([name, value]) => [name, /^path$/i.test(name) ? withoutTools(value) : value] as const);
  return { ...Object.fromEntries(kept), ...UNATTENDED_ENVIRONMENT };
}
