// Every slash command of the terminal. Reading a line, Tab and /help all go by this table.
import { skillCommands } from "../../../agent/skills.ts";
import { unlessAborted } from "../../../platform/async.ts";
import {
  readTypedWith,
  SLASH_COMMANDS,
  type CommandSpec,
  type Typed,
} from "../../../protocol/commands.ts";
import { splitCommand } from "../../../protocol/extensions.ts";
import type { Chat } from "../chat.ts";
import { changes } from "./changes.ts";
import { approvals, mode, model } from "./choices.ts";
import type { Command } from "./command.ts";
import { redo, undo } from "./going-back.ts";
import { showHelp } from "./help.ts";
import { login } from "./login.ts";
import { memory } from "./memory.ts";
import { compact, prune, resume, stop } from "./runs.ts";
import { fork, rename, sessions, startNew } from "./sessions.ts";
import { settings } from "./settings.ts";
import { trust } from "./trust.ts";

const help: Command = {
  ...SLASH_COMMANDS.help,
  skipsQueue: true,
  async run({ terminal, chat, signal }) {
    showHelp(terminal, await unlessAborted(allCommands(chat), signal));
  },
};

const quit: Command = { summary: "Leave", skipsQueue: true, run: (context) => context.leave() };

const TABLE = {
  model,
  mode,
  approvals,
  new: startNew,
  sessions,
  fork,
  rename,
  changes,
  memory,
  undo,
  redo,
  compact,
  prune,
  stop,
  continue: resume,
  trust,
  settings,
  login,
  help,
  quit,
  exit: quit,
};

type Name = keyof typeof TABLE;

export const COMMANDS: Record<Name, Command> = TABLE;

export function readLine(line: string): Typed<Name> {
  return readTypedWith(COMMANDS, line);
}

/** With those of skills, plugins and MCP servers, which the app turns into prompts. */
export async function allCommands(chat: Chat): Promise<Record<string, CommandSpec>> {
  const skills = skillCommands(chat.seat, chat.app.settings, Object.keys(COMMANDS));
  const added = [...skills, ...(await chat.addedCommands())].filter(
    ({ name }) => !Object.hasOwn(COMMANDS, name.toLowerCase()),
  );
  return { ...COMMANDS, ...Object.fromEntries(added.map((command) => [command.name, command])) };
}

export async function readLineIn(chat: Chat, line: string): Promise<Typed<Name>> {
  const typed = readLine(line);
  if (typed.kind !== "mistake") return typed;
  const name = splitCommand(line)?.name;
  if (name === undefined || Object.hasOwn(COMMANDS, name)) return typed;
  const commands = await allCommands(chat);
  if (Object.hasOwn(commands, name)) return { kind: "prompt" };
  // Read again, so that the correction on offer may be an added command.
  const again = readTypedWith(commands, line);
  return again.kind === "mistake" ? again : typed;
}
