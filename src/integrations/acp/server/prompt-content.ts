// A prompt's blocks as one message. Files of the project become mentions, and the rest attachments.
import { promises as fs } from "node:fs";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { projectFile } from "../../../agent/mentions.ts";
import { displayPath, statIfPresent } from "../../../platform/paths.ts";
import { mentionOf } from "../../../protocol/commands.ts";
import { anyObject, object, oneOf, optional, string, transform } from "../../../protocol/schema.ts";
import type { JsonObject, Path } from "../../../protocol/schema.ts";
import { parseUrl } from "../../../protocol/text.ts";
import { attach } from "../../../sessions/attachments.ts";
import type { Session } from "../../../sessions/session.ts";
import type { SessionState } from "../../../sessions/state.ts";

export type Block =
  | { kind: "text"; text: string }
  | { kind: "link"; uri: string; name: string }
  | { kind: "content"; uri?: string; name: string; bytes: Buffer };

const typeSchema = object({ type: oneOf(["text", "image", "audio", "resource_link", "resource"]) });
const textSchema = object({ text: string() });
const linkSchema = object({ uri: string(), name: string() });
const mediaSchema = object({ data: string(), mimeType: string() });
const resourceSchema = object({ uri: string(), text: optional(string()) });
const blobSchema = object({ blob: string() });

function readMedia(block: JsonObject, path: Path): Block {
  const { data, mimeType } = mediaSchema.read(block, path, {});
  return { kind: "content", name: mimeType.replace("/", "."), bytes: Buffer.from(data, "base64") };
}

function readResource(resource: unknown, path: Path): Block {
  const { uri, text } = resourceSchema.read(resource, path, {});
  const name = filePathOf(uri) ?? uri;
  if (text === undefined) {
    const { blob } = blobSchema.read(resource, path, {});
    return { kind: "content", uri, name, bytes: Buffer.from(blob, "base64") };
  }
  // With its own ending, a script's text would be refused as a program.
  return { kind: "content", uri, name: `${name}.txt`, bytes: Buffer.from(text) };
}

export const blockSchema = transform(anyObject, (block, path): Block => {
  const { type } = typeSchema.read(block, path, {});
  if (type === "text") return { kind: "text", ...textSchema.read(block, path, {}) };
  if (type === "resource_link") return { kind: "link", ...linkSchema.read(block, path, {}) };
  if (type === "resource") return readResource(block.resource, [...path, "resource"]);
  return readMedia(block, path);
});

function filePathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

/** The fragment is where editors put the lines of a selection. */
function describe(uri: string, { primary }: SessionState): string {
  const path = filePathOf(uri);
  return path ? displayPath(primary, path) + (parseUrl(uri)?.hash ?? "") : uri;
}

function fileOf(uri: string | undefined, state: SessionState): string | undefined {
  const path = uri && filePathOf(uri);
  return path ? projectFile(state, path) : undefined;
}

async function holds(file: string, bytes: Buffer): Promise<boolean> {
  return statIfPresent(file)?.size === bytes.length && bytes.equals(await fs.readFile(file));
}

export interface Reading {
  session: Session;
  maxBytes: number;
  /** Mentions in the answer to a question are not expanded, so it gets paths. */
  isAnswer: boolean;
}

async function wordsFor(block: Block, { session, maxBytes, isAnswer }: Reading): Promise<string> {
  if (block.kind === "text") return block.text;
  const { state } = session;
  const file = fileOf(block.uri, state);
  const mention = file && mentionOf(displayPath(state.primary, file));
  if (block.kind === "link") {
    const lines = parseUrl(block.uri)?.hash;
    if (mention) return lines ? `${mention} (${lines})` : mention;
    return filePathOf(block.uri) ? describe(block.uri, state) : `[${block.name}](${block.uri})`;
  }
  if (mention && (await holds(file, block.bytes))) return mention;
  const content = Readable.from([block.bytes]);
  const { id, path } = await attach(session, { name: block.name, content, maxBytes });
  const source = block.uri ? ` (${describe(block.uri, state)}, as the editor has it)` : "";
  return (isAnswer ? path : `@${id}`) + source;
}

export async function messageFrom(blocks: readonly Block[], reading: Reading): Promise<string> {
  let message = "";
  for (const [index, block] of blocks.entries()) {
    const words = await wordsFor(block, reading);
    const isApart = message === "" || /\s/.test(message.slice(-1) + words.slice(0, 1));
    const gap = block.kind === "text" && blocks[index - 1]?.kind === "text" ? "\n" : " ";
    message += isApart ? words : gap + words;
  }
  return message;
}
