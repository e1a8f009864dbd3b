// What Tab can make of the text before the cursor: a command, its argument, or a path after @.
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDirectory } from "../../platform/paths.ts";
import { mentionOf } from "../../protocol/commands.ts";
import type { Chat } from "./chat.ts";
import { allCommands, COMMANDS, readLine } from "./commands/table.ts";
import type { Completion } from "./terminal/terminal.ts";

const OPEN_MENTION = /(?<=^|[\s(])@(?:"([^"\n]*)|([^\s"]*))$/;
const MAX_MENTION_LENGTH = 4096;

function beginsWith(text: string, start: string): boolean {
  return text.toLowerCase().startsWith(start.toLowerCase());
}

function matching(typed: string, choices: readonly string[]): Completion {
  return { length: typed.length, candidates: choices.filter((one) => beginsWith(one, typed)) };
}

async function commandNames(chat: Chat): Promise<string[]> {
  return Object.entries(await allCommands(chat)).map(
    ([name, { argument }]) => `/${name}${argument ? " " : ""}`,
  );
}

/** A folder's mention is left open, so that the next Tab goes on inside it. */
function mentionsFrom(primary: string, typed: string): string[] {
  const parent = typed.slice(0, typed.lastIndexOf("/") + 1);
  const start = typed.slice(parent.length);
  const folder = resolve(primary, parent);
  const isWanted = (name: string): boolean =>
    beginsWith(name, start) && (start !== "" || !name.startsWith(".")) && !/\p{Cc}/u.test(name);
  const names = isDirectory(folder) ? readdirSync(folder).filter(isWanted) : [];
  return names
    .sort((first, second) => (first < second ? -1 : 1))
    .map((name) =>
      isDirectory(join(folder, name))
        ? mentionOf(`${parent}${name}/`).replace(/"$/, "")
        : `${mentionOf(parent + name)} `,
    );
}

export async function complete(chat: Chat, beforeCursor: string): Promise<Completion> {
  if (/^\/\S*$/.test(beforeCursor)) return matching(beforeCursor, await commandNames(chat));
  const typed = readLine(beforeCursor);
  if (typed.kind === "slash") {
    const choices = (await COMMANDS[typed.name].choices?.(chat)) ?? [];
    return matching(beforeCursor.replace(/^\S+\s+/, ""), choices);
  }
  const [mention, quoted, bare] = OPEN_MENTION.exec(beforeCursor.slice(-MAX_MENTION_LENGTH)) ?? [];
  if (mention === undefined) return { length: 0, candidates: [] };
  return { length: mention.length, candidates: mentionsFrom(chat.folder, quoted ?? bare ?? "") };
}
