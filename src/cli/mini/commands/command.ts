// What a slash command is, what it is handed, and the ways in which it asks.
import type { App } from "../../../app.ts";
import type { CommandSpec } from "../../../protocol/commands.ts";
import { AppError } from "../../../protocol/errors.ts";
import { clip } from "../../../protocol/text.ts";
import type { Chat } from "../chat.ts";
import type { Query, Terminal } from "../terminal/terminal.ts";

export interface Context {
  app: App;
  chat: Chat;
  terminal: Terminal;
  /** Aborts at Ctrl+C. */
  signal: AbortSignal;
  leave(): void;
}

export interface Command extends CommandSpec {
  /** During a run it acts at once, where other lines wait their turn. */
  skipsQueue?: boolean;
  /** For Tab. */
  choices?(chat: Chat): readonly string[] | Promise<readonly string[]>;
  run(context: Context, argument: string): void | Promise<void>;
}

export class Cancelled extends Error {}

export function refuse(problem: string): never {
  throw new AppError("bad_request", problem);
}

export async function ask({ terminal, signal }: Context, query: Query): Promise<string> {
  const answer = await terminal.ask(query, signal);
  if (answer === undefined) throw new Cancelled();
  return answer.trim();
}

export async function confirm(context: Context, question: string): Promise<void> {
  const answer = await ask(context, { label: `${question} [y/N] `, kind: "warning" });
  if (!/^y(es)?$/i.test(answer)) throw new Cancelled();
}

export function oneOf<Word extends string>(typed: string, words: readonly Word[]): Word {
  const word = words.find((candidate) => candidate === typed.toLowerCase());
  return word ?? refuse(`"${clip(typed, 60)}" is not one of: ${words.join(", ")}.`);
}

/** By its row from 1, by a whole name, or by a part of a name that fits no other. */
export function pick<Item>(
  typed: string,
  items: readonly Item[],
  namesOf: (item: Item) => string[],
  noun: string,
): Item {
  const wanted = typed.toLowerCase();
  const named = (fits: (name: string) => boolean): Item[] =>
    items.filter((item) => namesOf(item).some((name) => fits(name.toLowerCase())));
  const isRow = /^\d{1,4}$/.test(typed);
  const exact = isRow ? items[Number(typed) - 1] : named((name) => name === wanted)[0];
  const [found, rival] = exact ? [exact] : named((name) => !isRow && name.includes(wanted));
  if (rival) refuse(`More than one ${noun} matches "${clip(typed, 60)}"; give its number.`);
  return found ?? refuse(`No ${noun} matches "${clip(typed, 60)}".`);
}
