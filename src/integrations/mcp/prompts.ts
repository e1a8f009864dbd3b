// A server's prompts, as slash commands.
import type { Expanded } from "../../agent/extensions.ts";
import { AppError, messageOf } from "../../protocol/errors.ts";
import type { AddedCommand } from "../../protocol/extensions.ts";
import { field, listOf } from "../../protocol/loose.ts";
import { clip, oneLine } from "../../protocol/text.ts";
import type { OfferedPrompt } from "./catalog.ts";
import { Content } from "./content.ts";
import type { Server } from "./server.ts";

const MAX_SUMMARY_LENGTH = 200;
const WORD = /\s*(?:([\w.-]+)=)?(?:"([^"]*)"|(\S+))/y;

export const commandWord = (name: string): string => name.replace(/[^\w.-]/g, "-");

export function commandOf(server: Server, prompt: OfferedPrompt): AddedCommand {
  const names = prompt.arguments.map(({ name, required }) => (required ? name : `[${name}]`));
  return {
    name: `${commandWord(server.name)}:${commandWord(prompt.name)}`,
    summary: clip(oneLine(prompt.description ?? prompt.title ?? prompt.name), MAX_SUMMARY_LENGTH),
    argument: names.join(" ") || undefined,
  };
}

/** Values come in order, or as name=value. The last argument takes the rest of the line. */
export function readArguments(text: string, names: readonly string[]): Record<string, string> {
  const given = new Map<string, string>();
  for (let rest = text.trim(); rest !== "";) {
    WORD.lastIndex = 0;
    const [whole = rest, key = "", quoted, bare = ""] = WORD.exec(rest) ?? [];
    const isNamed = names.includes(key);
    const open = names.filter((name) => !given.has(name));
    const [next] = open;
    if (next === undefined) break;
    const takesRest = !isNamed && open.length === 1 && whole !== rest;
    const value = key && !isNamed ? whole : (quoted ?? bare);
    given.set(isNamed ? key : next, takesRest ? rest : value);
    rest = takesRest ? "" : rest.slice(whole.length).trim();
  }
  return Object.fromEntries(given);
}

export async function expandPrompt(
  server: Server,
  prompt: OfferedPrompt,
  text: string,
): Promise<Expanded> {
  const given = readArguments(
    text,
    prompt.arguments.map(({ name }) => name),
  );
  if (prompt.arguments.some(({ name, required }) => required && !Object.hasOwn(given, name))) {
    const { name, argument } = commandOf(server, prompt);
    throw new AppError("bad_request", `Write it as: /${name} ${argument}`);
  }
  const result = await server
    .request("prompts/get", { name: prompt.name, arguments: given }, {})
    .catch((error: unknown) => Promise.reject(new AppError("backend_failed", messageOf(error))));
  // What the session's model cannot see is left out when a request is made.
  const content = new Content(() => true);
  for (const message of listOf(field(result, "messages"))) {
    if (field(message, "role") === "assistant") content.addText("[As if you had said:]");
    content.addBlocks(field(message, "content"));
  }
  return { context: content.text, media: content.media.length > 0 ? content.media : undefined };
}
