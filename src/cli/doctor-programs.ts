// The doctor's check of the shell, the sandbox and the optional programs.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Config } from "../config/config.ts";
import { bubblewrapFault } from "../platform/bubblewrap.ts";
import { findChrome } from "../platform/chrome.ts";
import { findProgram } from "../platform/paths.ts";
import { defaultShell } from "../platform/shell.ts";
import type { Finding } from "./doctor-models.ts";

const onPath =
  (...names: string[]) =>
  (): string | undefined =>
    names.map(findProgram).find(Boolean);

const PROGRAMS = [
  { title: "git", find: onPath("git"), loss: "the Changes panel cannot show uncommitted work" },
  { title: "ripgrep", find: onPath("rg"), loss: "searches of a large project are slower" },
  { title: "Chrome, Chromium or Edge", find: findChrome, loss: "screenshot cannot work" },
  { title: "script or tmux", find: onPath("script", "tmux"), loss: "pty cannot work" },
];

function checkSandbox(): Finding {
  const program = findProgram("bwrap");
  const fault = program ? bubblewrapFault(program) : "it is not installed";
  if (!fault) return ["ok", `bubblewrap: ${program}`];
  return ["fault", `shell.sandbox is on, and no command can run without bubblewrap: ${fault}.`];
}

export function checkPrograms(config: Config | undefined): Finding[] {
  const shell = config?.shell.program ?? defaultShell();
  const hasShell = isAbsolute(shell)
    ? existsSync(shell)
    : findProgram(shell.replace(/\.exe$/i, "")) !== undefined;
  const optional = PROGRAMS.map(({ title, find, loss }): Finding => {
    const found = find();
    return found
      ? ["ok", `${title}: ${found}`]
      : ["note", `${title} is not on PATH, so ${loss}. Install it with your package manager.`];
  });
  return [
    hasShell
      ? ["ok", `shell: ${shell}`]
      : ["fault", `The shell ${shell} was not found. Correct shell.program in config.json.`],
    ...optional,
    ...(config?.shell.sandbox ? [checkSandbox()] : []),
  ];
}
