// Reads an ACP agent's tool call as a step. ACP leaves `rawInput` open, so its usual names are tried.
import { resolve } from "node:path";
import { displayPath } from "../../platform/paths.ts";
import { field, listOf, textAt } from "../../protocol/loose.ts";
import { TOOL } from "../../protocol/names.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import type { FileChange, Step } from "../remote/errand.ts";

const TOOL_OF_KIND = new Map<unknown, string>([
  ["execute", TOOL.runCommand],
  ["fetch", TOOL.webfetch],
  ["read", TOOL.readFile],
  ["edit", TOOL.strReplace],
  ["delete", TOOL.directoryOperate],
  ["move", TOOL.directoryOperate],
]);
const PATH_KEYS = ["path", "file_path", "filePath", "to"];
const SHELL_WITH_SCRIPT = /^(?:(?:\/usr)?\/bin\/)?(?:ba|da|z)?sh -l?c$/;

export function textOf(block: unknown): string {
  const text = textAt(block, "text") ?? textAt(block, "resource", "text");
  const link = textAt(block, "uri") ?? textAt(block, "resource", "uri");
  const kind = textAt(block, "type");
  return text ?? link ?? (kind ? `[${kind} left out]` : "");
}

function outputOf({ content, rawOutput }: JsonObject): string {
  const texts = listOf(content).map((item) => textOf(field(item, "content")));
  const raw = typeof rawOutput === "string" ? rawOutput : JSON.stringify(rawOutput);
  return texts.filter(Boolean).join("\n") || (raw ?? "");
}

function changesOf({ content }: JsonObject, primary: string): FileChange[] {
  return listOf(content).flatMap((item) => {
    const [path, before, after] = ["path", "oldText", "newText"].map((key) => textAt(item, key));
    return path && after !== undefined ? { path: resolve(primary, path), before, after } : [];
  });
}

function namedPaths({ locations, rawInput }: JsonObject): string[] {
  return [
    ...listOf(locations).map((place) => textAt(place, "path")),
    ...PATH_KEYS.map((key) => textAt(rawInput, key)),
  ].flatMap((path) => path || []);
}

/** As one would type it. It may be given as a line, or as a program and its arguments. */
function commandIn(input: unknown): string | undefined {
  const words = ["command", "args"].flatMap((key) => listOf(field(input, key)));
  if (!field(input, "command") || !words.every((word) => typeof word === "string")) {
    return undefined;
  }
  if (words.length === 3 && SHELL_WITH_SCRIPT.test(`${words[0]} ${words[1]}`)) return words[2];
  const quoted = (word: string, index: number): string =>
    index === 0 || /^\S+$/.test(word) ? word : JSON.stringify(word);
  return words.map(quoted).join(" ");
}

function argumentsFor(
  tool: string,
  { kind, rawInput }: JsonObject,
  [path, to]: string[],
): JsonObject | undefined {
  const [command, url] = [commandIn(rawInput), textAt(rawInput, "url")];
  if (tool === TOOL.runCommand) return command ? { command } : undefined;
  if (tool === TOOL.webfetch) return url ? { url } : undefined;
  if (!path) return undefined;
  if (tool !== TOOL.directoryOperate) return { path };
  return kind === "move" && to ? { op: kind, path, to } : { op: kind, path };
}

export function stepOf(call: JsonObject, primary: string): Step {
  const changes = changesOf(call, primary);
  const named = [...changes.map(({ path }) => path), ...namedPaths(call)];
  const paths = [...new Set(named.map((path) => resolve(primary, path)))];
  const tool = TOOL_OF_KIND.get(call.kind) ?? (changes.length > 0 ? TOOL.strReplace : undefined);
  const shown = paths.slice(0, 2).map((path) => displayPath(primary, path));
  return {
    title: textAt(call, "title")?.trim() || "A step",
    tool,
    args: tool ? argumentsFor(tool, call, shown) : undefined,
    input: call.rawInput,
    folder: textAt(call.rawInput, "cwd"),
    paths,
    changes,
    output: outputOf(call),
  };
}
