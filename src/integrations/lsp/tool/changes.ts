// The ops that write: from a server's workspace edits to one change that can be undone.
import { statIfPresent } from "../../../platform/paths.ts";
import { array, isObject, parse } from "../../../protocol/schema.ts";
import { commitChanges, type Planned } from "../../../tools/patch/apply.ts";
import { checkPermission } from "../../../tools/permission-check.ts";
import { strReplace } from "../../../tools/str-replace.ts";
import { ToolError, type Tool, type ToolContext, type ToolOutput } from "../../../tools/tool.ts";
import { readText, textOf } from "../documents.ts";
import { applyTextEdits, Lines } from "../positions.ts";
import { field, listOf } from "../../../protocol/loose.ts";
import { fileOf, textEditSchema, type Range, type TextEdit } from "../shapes.ts";
import type { Call } from "./call.ts";

export interface FileEdits {
  /** As the server names it, which may be through a link. */
  file: string;
  /** The text that the server had in mind. */
  text: string | undefined;
  /** Each is for the text that the one before it leaves. */
  batches: TextEdit[][];
}

const MAX_FILES = 300;

function refuse(problem: string): never {
  throw new ToolError(`Nothing changed: ${problem}.`);
}

function partsOf(edit: unknown): [unknown, unknown][] {
  const [ordered, changes] = [field(edit, "documentChanges"), field(edit, "changes")];
  if (!ordered) return Object.entries(isObject(changes) ? changes : {});
  return listOf(ordered).map((part) => {
    if (field(part, "kind")) {
      refuse("this would create, move or delete a file, which lsp does not do");
    }
    return [field(part, "textDocument", "uri"), field(part, "edits")];
  });
}

export function byFile(workspaceEdits: unknown[], { server, context }: Call): FileEdits[] {
  const batches = new Map<string, TextEdit[][]>();
  for (const [uri, edits] of workspaceEdits.flatMap(partsOf)) {
    const file = fileOf(String(uri)) ?? refuse("the server would change what is not a file");
    const batch = parse(array(textEditSchema), edits ?? []);
    if (batch.length > 0) batches.set(file, [...(batches.get(file) ?? []), batch]);
  }
  if (batches.size > MAX_FILES) refuse(`this would change more than ${MAX_FILES} files`);
  const targets = [...batches.keys()].map((file) => context.files.forWriting(file));
  if (new Set(targets).size < targets.length) refuse("the server names one file by two paths");
  // In a fixed order, since an approval holds only for the very diffs that it showed.
  return [...batches.keys()].sort().map((file) => ({
    file,
    text: server.documents.get(file)?.text ?? readText(file),
    batches: batches.get(file) ?? [],
  }));
}

/** In `self.size = size` the name means two things, and the first may not be the one that is meant. */
function unlessAmbiguous(edits: FileEdits[], call: Call): FileEdits[] {
  const lines = new Lines(call.document.text);
  const own = edits.find(({ file }) => file === call.document.file)?.batches.flat();
  const isRenamed = ({ start, end }: Range): boolean | undefined =>
    own?.some(
      ({ range }) =>
        lines.offsetOf(range.start) <= lines.offsetOf(end) &&
        lines.offsetOf(range.end) >= lines.offsetOf(start),
    );
  if (!own || call.namesakes().every(isRenamed)) return edits;
  return refuse(
    'the name has several meanings on that line. Put text from beside it in "symbol", as in "a.b", "= b" or "b("',
  );
}

/** A server may count a closed file's BOM, or hold an old text of it. So it is asked again. */
export async function renameEdits(call: Call): Promise<FileEdits[]> {
  const { documents } = call.server;
  const newName = call.input.new_name?.trim();
  if (!newName) throw new ToolError('rename needs "new_name".');
  for (;;) {
    const edits = byFile([await call.askOfSymbol("rename", { newName })], call);
    const closed = edits.filter(({ file }) => !documents.get(file));
    if (closed.length === 0) return unlessAmbiguous(edits, call);
    for (const { file, text } of closed) {
      documents.set(
        file,
        text ?? refuse(`${call.context.files.display(file)} cannot be read as text`),
      );
    }
  }
}

function indentationOf(text: string): { tabSize: number; insertSpaces: boolean } {
  const first = /^(\t| {2,8})(?=[^\s*])/m.exec(text)?.[1] ?? "    ";
  return { tabSize: first === "\t" ? 4 : first.length, insertSpaces: first !== "\t" };
}

export async function formatEdits(call: Call): Promise<FileEdits[]> {
  const { uri, text } = call.document;
  const edits = await call.askOfFile("formatting", { options: indentationOf(text) });
  return byFile([{ changes: { [uri]: edits } }], call);
}

async function plan(edits: FileEdits, { files }: ToolContext): Promise<Planned[]> {
  const file = files.forWriting(edits.file);
  const stats = statIfPresent(file) ?? refuse(`${files.display(file)} does not exist`);
  const { bytes: oldBytes, hasChanged } = await files.readExisting(file, stats);
  if (edits.text === undefined) refuse(`${files.display(file)} cannot be read as text`);
  if (textOf(oldBytes) !== edits.text) refuse(`${files.display(file)} has just changed; try again`);
  const bytes = edits.batches.reduce(applyTextEdits, oldBytes);
  return bytes.equals(oldBytes)
    ? []
    : [{ file, old: { stats, bytes: oldBytes }, bytes, hasChanged }];
}

export function writeEdits(all: FileEdits[], context: ToolContext): Promise<ToolOutput> {
  const { files } = context;
  const asEdit: Tool = { ...strReplace, paths: () => all.map(({ file }) => file) };
  if (all.length > 0) checkPermission(asEdit, {}, context);
  return files.inTurn(async () => {
    const changes: Planned[] = [];
    for (const edits of all) changes.push(...(await plan(edits, context)));
    if (changes.length === 0) return { text: "The language server has nothing to change." };
    return commitChanges(changes, files);
  });
}
