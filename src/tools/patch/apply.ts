// Works out every change of a patch before the first is made.
import { lstatIfPresent } from "../../platform/paths.ts";
import { isBinary } from "../../platform/text-encoding.ts";
import type { EditDetails } from "../../protocol/changes.ts";
import { editDetails, editPreview } from "../files/edit-details.ts";
import { EditableText, refuseRedactionMark } from "../files/editable-text.ts";
import type { ProjectFiles } from "../files/project-files.ts";
import { holdsSecrets } from "../secrets.ts";
import type { ToolOutput } from "../tool.ts";
import { addedText, HunkFinder } from "./hunks.ts";
import { refuse, type FilePatch, type Hunk } from "./parse.ts";
import { Transaction, type FileChange } from "./transaction.ts";

export interface Planned extends FileChange {
  /** The model has yet to see someone else's change to it. */
  hasChanged?: boolean;
}

const NOTHING = Buffer.alloc(0);

function newEntry(path: string, files: ProjectFiles): string {
  const file = files.entryForWriting(path);
  return lstatIfPresent(file)
    ? refuse(`${files.display(file)} already exists. Update it, or use write_file.`)
    : file;
}

function patched(name: string, bytes: Buffer, hunks: readonly Hunk[]): Buffer {
  if (hunks.length === 0) return bytes;
  if (isBinary(bytes)) refuse(`${name} is a binary file.`);
  const editable = new EditableText(bytes);
  const finder = new HunkFinder(name, editable.text);
  const replacements = hunks.flatMap((hunk) => finder.replacementsFor(hunk));
  for (const { newText } of replacements) editable.requireStorable(newText);
  return editable.replace(replacements);
}

async function plan({ op, path, to, hunks }: FilePatch, files: ProjectFiles): Promise<Planned> {
  if (op === "add") {
    const text = addedText(path, hunks);
    refuseRedactionMark(text, "");
    return { file: newEntry(path, files), bytes: Buffer.from(text) };
  }
  const isInPlace = op === "update" && to === undefined;
  const changesLines = hunks.some(({ lines }) => lines.some((line) => !line.startsWith(" ")));
  if (isInPlace && !changesLines) refuse(`no line for ${path} begins with - or +.`);
  const file = isInPlace ? files.forWriting(path) : files.entryForWriting(path);
  const stats = lstatIfPresent(file) ?? refuse(files.missing(file).message);
  const { bytes: oldBytes, hasChanged } = await files.readExisting(file, stats);
  const old = { stats, bytes: oldBytes };
  const bytes = patched(path, oldBytes, hunks);
  if (op === "delete") {
    const isKnown = hunks.length > 0 ? new EditableText(bytes).text === "" : !hasChanged;
    return isKnown ? { file, old } : refuse(`${path} is not as you last saw it. Read it again.`);
  }
  const movedTo = to === undefined ? undefined : newEntry(to, files);
  if (movedTo) files.guardRename(file, movedTo);
  return { file, old, bytes, movedTo, hasChanged };
}

function describe({ file, old, bytes, movedTo }: Planned, files: ProjectFiles): string {
  const name = files.display(file);
  if (movedTo) return `Moved ${name} to ${files.display(movedTo)}.`;
  return `${old ? (bytes ? "Edited" : "Deleted") : "Created"} ${name}.`;
}

function diffsOf(
  changes: Planned[],
  files: ProjectFiles,
  compare: typeof editDetails,
): EditDetails[] {
  return changes.flatMap(
    ({ file, movedTo, old, bytes }) =>
      compare(files.display(movedTo ?? file), old?.bytes, bytes ?? NOTHING) ?? [],
  );
}

export async function applyPatches(patches: FilePatch[], files: ProjectFiles): Promise<ToolOutput> {
  const changes: Planned[] = [];
  for (const patch of patches) changes.push(await plan(patch, files));
  return commitChanges(changes, files);
}

/** From inside `files.inTurn`: makes all of the changes or none, and so that they can be undone. */
export async function commitChanges(changes: Planned[], files: ProjectFiles): Promise<ToolOutput> {
  const touched = changes.flatMap(({ file, movedTo }) => (movedTo ? [file, movedTo] : [file]));
  const twice = touched.find((file, index) => touched.indexOf(file) !== index);
  if (twice) refuse(`the patch names ${files.display(twice)} twice. Put its hunks together.`);
  const loss = changes.some(({ bytes }) => !bytes) ? "destroys content" : "keeps content";
  const commit = (): Promise<void> => new Transaction(files).commit(changes);
  await files.capture(touched, loss, commit, () => diffsOf(changes, files, editPreview));
  for (const { file, movedTo, bytes, hasChanged } of changes) {
    if (bytes && !hasChanged) await files.noteRead(movedTo ?? file, bytes, true);
  }
  const shown = changes.filter(({ file, old }) => !old || !holdsSecrets(file));
  return {
    text: changes.map((change) => describe(change, files)).join("\n"),
    details: { diffs: diffsOf(shown, files, editDetails) },
  };
}
