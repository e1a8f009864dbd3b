// The command line's grammar.
import { portSchema } from "../config/config.ts";
import { MODE, type Mode } from "../protocol/names.ts";
import { modeSchema } from "../protocol/records.ts";
import { tryParse } from "../protocol/schema.ts";
import { nearest } from "../protocol/text.ts";

export class UsageError extends Error {}

const AGENT_ACTIONS = ["spawn", "list", "hierarchy", "resume", "kill"] as const;
const PLUGIN_ACTIONS = ["list", "add", "rm", "on", "off", "info"] as const;

export type CommandName =
  | "serve"
  | "demo"
  | "prompt"
  | "stop"
  | "ls"
  | "export"
  | "import"
  | "doctor"
  | "acp"
  | "mini"
  | "pr"
  | `agent ${(typeof AGENT_ACTIONS)[number]}`
  | `plugin ${(typeof PLUGIN_ACTIONS)[number]}`;

const FILES = ["--config", "--models"] as const;
const EVERYWHERE = ["--help", "--version"] as const;

const PROMPTS = ["--prompt", "--prompt-file"] as const;
const LIMITS = ["--max-iterations", "--max-context-tokens", "--max-auto-turns"] as const;
const UNATTENDED = ["--json", "--trust", "--yes", "--pure"] as const;

const COMMAND_FLAGS = {
  serve: [...FILES, "--port", "--no-browser", "--pure"],
  demo: [...FILES, "--port", "--no-browser", "--pure", "--demo"],
  pr: [...FILES, "--port", "--no-browser", "--pure", "--model", "--mode"],
  prompt: [...FILES, "-p", "-c", "--model", "--mode", ...UNATTENDED],
  stop: [...FILES, "--port", "--print-port"],
  ls: [...FILES, "--json"],
  doctor: [...FILES, "--model"],
  acp: [...FILES, "--acp", "--model", "--trust", "--yes", "--pure"],
  mini: [...FILES, "-c", "--model", "--mode", "--trust", "--yes", "--pure"],
  export: FILES,
  import: [...FILES, "--json", "--yes"],
  "agent spawn": [...FILES, ...PROMPTS, ...LIMITS, ...UNATTENDED, "--role", "--model", "--mode"],
  "agent resume": [...FILES, ...PROMPTS, ...UNATTENDED],
  "agent list": [...FILES, "--json"],
  "agent hierarchy": [...FILES, "--json"],
  "agent kill": FILES,
  "plugin list": [...FILES, "--json"],
  "plugin info": [...FILES, "--json"],
  "plugin add": FILES,
  "plugin rm": FILES,
  "plugin on": FILES,
  "plugin off": FILES,
} as const satisfies Record<CommandName, readonly string[]>;

type Flag = (typeof COMMAND_FLAGS)[CommandName][number] | (typeof EVERYWHERE)[number];

const ALL_FLAGS: readonly Flag[] = [...EVERYWHERE, ...Object.values(COMMAND_FLAGS).flat()];
const NEEDS_VALUE: readonly Flag[] = [
  ...FILES,
  ...PROMPTS,
  ...LIMITS,
  "--port",
  "--model",
  "--mode",
  "--role",
];
const MAY_HAVE_VALUE: readonly Flag[] = ["-p", "-c"];
const SHORT_FORMS = new Map([
  ["-h", "--help"],
  ["-v", "--version"],
]);
const CIRCUMSTANCES: Partial<Record<CommandName, string>> = {
  serve: "without -p or a command",
  demo: "with --demo",
  prompt: "with -p",
};
const SUBCOMMANDS = [
  "stop",
  "ls",
  "export",
  "import",
  "doctor",
  "agent",
  "plugin",
  "acp",
  "mini",
  "pr",
] as const;
const MAX_SLIPPED_LETTERS = 2;
const OPERANDS: Partial<Record<CommandName, string>> = {
  export: "a session's id",
  import: "a file",
  pr: "a pull request's number",
  "agent resume": "a sub-agent's id",
  "agent kill": "a sub-agent's id",
  "plugin add": "a module's path or a package's name",
  "plugin info": "a plugin's name",
  "plugin rm": "a plugin's name",
  "plugin on": "a plugin's name",
  "plugin off": "a plugin's name",
};

export interface Arguments {
  command: CommandName;
  /** A flag that was given with no value maps to "". */
  flags: ReadonlyMap<Flag, string>;
  /** The word after the command, for one that needs it. */
  operand?: string;
  port?: number;
  mode?: Mode;
}

/** A prompt may begin with a dash, but then it has a space before any "=". */
function looksLikeFlag(word: string): boolean {
  return /^--?[a-z][\w-]*(=|$)/i.test(word);
}

function knownFlag(name: string): Flag {
  const flag = ALL_FLAGS.find((candidate) => candidate === (SHORT_FORMS.get(name) ?? name));
  if (flag) return flag;
  throw new UsageError(`There is no flag ${name}; did you mean ${nearest(name, ALL_FLAGS)}?`);
}

function split(argv: readonly string[]): { flags: Map<Flag, string>; words: string[] } {
  const flags = new Map<Flag, string>();
  const words: string[] = [];
  const rest = [...argv];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") {
      words.push(...rest.splice(0));
    } else if (looksLikeFlag(word)) {
      const [name = "", attached] = word.split(/=(.*)/s);
      const flag = knownFlag(name);
      const takesValue = NEEDS_VALUE.includes(flag) || MAY_HAVE_VALUE.includes(flag);
      if (!takesValue && attached !== undefined) throw new UsageError(`${flag} takes no value.`);
      const takesNext = takesValue && rest[0] !== "--" && !looksLikeFlag(rest[0] ?? "");
      const value = attached ?? (takesNext ? rest.shift() : undefined);
      if (NEEDS_VALUE.includes(flag) && !value) throw new UsageError(`${flag} needs a value.`);
      flags.set(flag, value ?? "");
    } else {
      words.push(word);
    }
  }
  return { flags, words };
}

function actionOf<Action extends string>(
  command: string,
  actions: readonly Action[],
  word?: string,
): Action {
  const action = actions.find((candidate) => candidate === word);
  if (action) return action;
  throw new UsageError(`${command} needs one of: ${actions.join(", ")}.`);
}

function lettersLacking(word: string, other: string): number {
  return word.split("").filter((letter) => !other.includes(letter)).length;
}

/** Only a near miss gets a guess, or whoever types "start" would be sent to "stop". */
function unknownCommand(name: string): UsageError {
  const guess = nearest(name, SUBCOMMANDS) ?? "";
  const isSlip = lettersLacking(name, guess) + lettersLacking(guess, name) <= MAX_SLIPPED_LETTERS;
  const advice = isSlip
    ? `; did you mean ${guess}?`
    : ". Without one, br0agent serves the page for the current folder. A prompt goes after -p.";
  return new UsageError(`There is no command "${name}"${advice}`);
}

function chooseCommand(flags: Map<Flag, string>, words: string[]): CommandName {
  if (flags.has("-p")) {
    if (flags.get("-p") === "") flags.set("-p", words.shift() ?? "");
    return "prompt";
  }
  const name = words.shift();
  if (name === undefined && flags.has("--acp")) return "acp";
  if (name === undefined) return flags.has("--demo") ? "demo" : "serve";
  const command = SUBCOMMANDS.find((candidate) => candidate === name);
  if (!command) throw unknownCommand(name);
  if (command === "stop" && words.length > 0) flags.set("--port", words.shift() ?? "");
  if (command === "agent") return `agent ${actionOf(command, AGENT_ACTIONS, words.shift())}`;
  if (command === "plugin") return `plugin ${actionOf(command, PLUGIN_ACTIONS, words.shift())}`;
  return command;
}

function checkFit(command: CommandName, flags: Map<Flag, string>, words: string[]): void {
  const allowed: readonly Flag[] = COMMAND_FLAGS[command];
  const stray = [...flags.keys()].find((flag) => !allowed.includes(flag));
  if (stray) {
    throw new UsageError(`${stray} cannot be used ${CIRCUMSTANCES[command] ?? `with ${command}`}.`);
  }
  if (words.length === 0) return;
  const hint = command === "prompt" ? "; put the whole prompt in quotes" : "";
  throw new UsageError(`"${words[0]}" was not expected${hint}.`);
}

function readPort(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const port = /^\d+$/.test(text) ? tryParse(portSchema, Number(text)) : undefined;
  if (port === undefined) throw new UsageError(`"${text}" is not a port, which is 0 to 65535.`);
  return port;
}

function readMode(text: string | undefined): Mode | undefined {
  const mode = tryParse(modeSchema, text);
  if (text === undefined || mode) return mode;
  throw new UsageError(`"${text}" is not a mode; choose from ${Object.values(MODE).join(", ")}.`);
}

export function parseArguments(argv: readonly string[]): Arguments {
  const { flags, words } = split(argv);
  if (EVERYWHERE.some((flag) => flags.has(flag))) return { command: "serve", flags };
  const command = chooseCommand(flags, words);
  const wanted = OPERANDS[command];
  const operand = wanted || command === "agent hierarchy" ? words.shift() : undefined;
  if (wanted && !operand) throw new UsageError(`${command} needs ${wanted}.`);
  checkFit(command, flags, words);
  const port = readPort(flags.get("--port"));
  return { command, flags, operand, port, mode: readMode(flags.get("--mode")) };
}

export function namedFiles({ flags }: Arguments): { config?: string; models?: string } {
  return { config: flags.get("--config"), models: flags.get("--models") };
}
