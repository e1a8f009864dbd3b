// What a message can hold beside words: slash commands and mentions. Each client runs the commands.
import { didYouMean } from "./text.ts";

export interface CommandSpec {
  summary: string;
  /** What may follow the name. */
  argument?: string;
}

export const SLASH_COMMANDS = {
  new: { summary: "Start a new session" },
  mode: { summary: "Change the mode", argument: "work, plan or chat" },
  model: { summary: "Change the model", argument: "name" },
  changes: { summary: "Show what has changed" },
  context: { summary: "Show what the model sees" },
  processes: { summary: "Show the background commands" },
  board: { summary: "Show the team's board" },
  agents: { summary: "Show the sub-agents' definitions and runs" },
  memory: { summary: "Show this project's facts and skills" },
  compact: { summary: "Compact the conversation now" },
  undo: { summary: "Undo the last turn" },
  redo: { summary: "Take back the last undo" },
  stop: { summary: "Stop the run" },
  continue: { summary: "Carry on a run that stopped" },
  find: { summary: "Find in this session", argument: "text" },
  rename: { summary: "Rename this session", argument: "title" },
  pin: { summary: "Pin or unpin this session" },
  fork: { summary: "Fork this session" },
  export: { summary: "Export this session" },
  delete: { summary: "Delete this session" },
  trust: { summary: "Trust or restrict this folder" },
  settings: { summary: "Open the settings" },
  help: { summary: "Show the keys and commands" },
} satisfies Record<string, CommandSpec>;

export type SlashName = keyof typeof SLASH_COMMANDS;
export const SLASH_NAMES = Object.keys(SLASH_COMMANDS) as SlashName[];

export type Typed<Name extends string = SlashName> =
  | { kind: "prompt" }
  | { kind: "shell"; command: string }
  | { kind: "slash"; name: Name; argument: string }
  | { kind: "mistake"; problem: string };

/** A path such as /usr/bin is no command, and a leading space makes any text a prompt. */
export function readTypedWith<Name extends string>(
  commands: Record<Name, CommandSpec>,
  text: string,
): Typed<Name> {
  if (text.startsWith("!")) {
    const command = text.slice(1).trim();
    return command
      ? { kind: "shell", command }
      : { kind: "mistake", problem: "Type a command after the !." };
  }
  const [, word, argument = ""] = /^\/([a-z]+)(?:\s+([^]*))?$/i.exec(text) ?? [];
  if (word === undefined) return { kind: "prompt" };
  const names = Object.keys(commands) as Name[];
  const name = names.find((known) => known === word.toLowerCase());
  if (name && (commands[name].argument || argument.trim() === "")) {
    return { kind: "slash", name, argument: argument.trim() };
  }
  const fault = name
    ? `/${name} takes nothing after it.`
    : `There is no command /${word}${didYouMean(word, names) || "."}`;
  return { kind: "mistake", problem: `${fault} To send it as text, begin with a space.` };
}

export function readTyped(text: string): Typed {
  return readTypedWith(SLASH_COMMANDS, text);
}

const MENTION = /(?<=^|[\s(])@(?:"([^"\n]+)"|([^\s"]+))/g;

export function mentionOf(path: string): string {
  return /\s/.test(path) ? `@"${path}"` : `@${path}`;
}

/** Each mention as written, and then without the line number or punctuation that may merely follow it. */
export function mentionsIn(text: string): string[][] {
  return [...text.matchAll(MENTION)].map(([, quoted, bare = ""]) =>
    quoted ? [quoted] : [bare, bare.slice(0, 4096).replace(/(:[\d:-]{1,20})?[.,;:!?)']{0,8}$/, "")],
  );
}
