import { basename } from "node:path";
import type { Shelf } from "../artifacts/shelf.ts";
import { readBytes } from "../platform/atomic-file.ts";
import { mediaTypeOf } from "../platform/file-types.ts";
import { readableText } from "../platform/text-encoding.ts";
import { hasText, type ArtifactVersion } from "../protocol/artifacts.ts";
import { TOOL } from "../protocol/names.ts";
import { integer, object, oneOf, optional, string, type Infer } from "../protocol/schema.ts";
import { formatBytes, listSome } from "../protocol/text.ts";
import { Pager } from "./files/pager.ts";
import { showMedia } from "./media.ts";
import { checkPermission } from "./permission-check.ts";
import { defineTool, ToolError, type ToolContext, type ToolOutput } from "./tool.ts";

const LISTED_VERSIONS = 10;

const inputSchema = object({
  op: oneOf(["save", "list", "read"]),
  name: optional(string("Such as report.html. Saving under it again adds a version")),
  path: optional(string("save: the file to keep")),
  content: optional(string("save: the text to keep, if there is no file")),
  version: optional(integer({}, "read: the latest if left out")),
  offset: optional(integer({}, "read: first line, from 1")),
});
type Input = Infer<typeof inputSchema>;

/** What is kept can be read back, so this must be no way round anything that binds read_file. */
async function readProjectFile(
  path: string,
  context: ToolContext,
): Promise<{ bytes: Buffer; shownPath: string }> {
  const { files, tools } = context;
  const reader = tools.find(({ name }) => name === TOOL.readFile);
  if (!reader) throw new ToolError(`Keeping a file takes ${TOOL.readFile}, which is turned off.`);
  checkPermission(reader, { path }, context);
  const { file, stats } = files.forReading(path);
  files.requireRegular(file, stats);
  const { requireSize } = await import("../artifacts/content.ts");
  requireSize(stats.size);
  return { bytes: await readBytes(file, stats.size), shownPath: files.display(file) };
}

function placeOf({ name, version }: ArtifactVersion): ToolOutput["details"] {
  return { artifact: { name, version } };
}

/** Models fill the fields that they do not need with "", so that counts as left out. */
async function save(shelf: Shelf, input: Input, context: ToolContext): Promise<ToolOutput> {
  const { path = "", content = "" } = input;
  if (Boolean(path) === Boolean(content)) {
    throw new ToolError(
      "To save, give either path (a file to keep) or content (a text), not both.",
    );
  }
  const name = input.name?.trim() || basename(path);
  const file = path ? await readProjectFile(path, context) : undefined;
  const bytes = file?.bytes ?? Buffer.from(content);
  const { saved, isNew } = await shelf.save(name, bytes, file?.shownPath);
  const text = isNew
    ? `Saved ${name} as version ${saved.version} (${formatBytes(saved.bytes)}).`
    : `${name} is the same as version ${saved.version}, so no version was added.`;
  return { text, details: placeOf(saved) };
}

function list(shelf: Shelf): ToolOutput {
  const newestFirst = shelf.list().reverse();
  const lines = [...new Set(newestFirst.map(({ name }) => name))].map((name) => {
    const { kind, bytes } = shelf.find(name);
    const numbers = newestFirst.filter((one) => one.name === name).map((one) => `${one.version}`);
    return `${name} (${kind}, ${formatBytes(bytes)}): versions ${listSome(numbers, LISTED_VERSIONS)}`;
  });
  return { text: lines.join("\n") || "This session has no artifacts." };
}

function read(shelf: Shelf, input: Input, context: ToolContext): ToolOutput {
  const name = input.name?.trim() || basename(input.path ?? "");
  const found = shelf.find(name, input.version || undefined);
  const bytes = shelf.read(found);
  const label = `${name}, version ${found.version}`;
  const details = placeOf(found);
  const mediaType = mediaTypeOf(bytes);
  if (mediaType) {
    return { ...showMedia(`${label},`, bytes, mediaType, context.takesMedia(mediaType)), details };
  }
  if (!hasText(found.kind)) throw new ToolError(`${label}, is binary, so it cannot be shown.`);
  const head = `${label}:\n`;
  const roomBytes = context.maxResultBytes - Buffer.byteLength(head);
  const pager = new Pager(Math.max(input.offset ?? 1, 1), Infinity, roomBytes);
  pager.push(readableText(bytes));
  return { text: head + pager.finish(true), details };
}

export const artifact = defineTool({
  name: TOOL.artifact,
  description:
    "Keep named versions of a generated file, such as a report, page, diagram or image, for the " +
    "user to preview and compare. HTML is shown offline, so inline its scripts, styles and images.",
  effect: "read",
  runsAlone: true,
  input: inputSchema,
  paths: ({ op, path }) => (op === "save" && path ? [path] : []),
  title: ({ op, name = "", path }, files) =>
    op === "save" && path
      ? `Read ${files.display(files.resolved(path))} into an artifact`
      : `Artifact: ${op} ${name}`.trim(),
  async run(input, context) {
    const { Shelf } = await import("../artifacts/shelf.ts");
    const shelf = await Shelf.of(context, context.sessionId);
    if (input.op === "save") return save(shelf, input, context);
    return input.op === "list" ? list(shelf) : read(shelf, input, context);
  },
});
