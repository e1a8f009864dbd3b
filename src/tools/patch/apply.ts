// Works out every change of a patch before the first is made.
import { TimeSlices } from "../../platform/async.ts";
import { lstatIfPresent } from "../../platform/paths.ts";
import { isBinary } from "../../platform/text-encoding.ts";
import type { EditDetails } from "../../protocol/changes.ts";
import { editPreview, shortened } from "../files/edit-details.ts";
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
  editable.requireStorable(replacements.map(({ newText }) => newText).join("\n"));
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

function previewOf({ file, movedTo, old, bytes }: Planned, files: ProjectFiles): EditDetails {
  return editPreview(files.display(movedTo ?? file), old?.bytes, bytes ?? NOTHING);
}

/** The diffs go into the log, and from there into an export. */
function diffsToKeep(changes: Planned[], previews: EditDetails[]): EditDetails[] {
  const isSecret = changes.map(({ file, old }) => old && holdsSecrets(file));
  const wasCompared = ({ added, removed, isCut }: EditDetails): boolean =>
    added + removed > 0 || !isCut;
  return previews
    .filter((preview, index) => !isSecret[index] && wasCompared(preview))
    .map((preview) => shortened(preview));
}

/** The work on one file is bounded, and others get the event loop between two. */
async function mapInSlices<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Result | Promise<Result>,
): Promise<Result[]> {
  const slices = new TimeSlices();
  const results: Result[] = [];
  for (const item of items) {
    if (slices.isOver) await slices.next();
    results.push(await work(item));
  }
  return results;
}

export async function applyPatches(patches: FilePatch[], files: ProjectFiles): Promise<ToolOutput> {
  return commitChanges(await mapInSlices(patches, (patch) => plan(patch, files)), files);
}

/** From inside `files.inTurn`: makes all of the changes or none, and so that they can be undone. */
export async function commitChanges(changes: Planned[], files: ProjectFiles): Promise<ToolOutput> {
  const touched = changes.flatMap(({ file, movedTo }) => (movedTo ? [file, movedTo] : [file]));
  const twice = touched.find((file, index) => touched.indexOf(file) !== index);
  if (twice) refuse(`the patch names ${files.display(twice)} twice. Put its hunks together.`);
  const loss = changes.some(({ bytes }) => !bytes) ? "destroys content" : "keeps content";
  const commit = (): Promise<void> => new Transaction(files).commit(changes);
  const previews = await mapInSlices(changes, (change) => previewOf(change, files));
  await files.capture(touched, loss, commit, () => previews);
  for (const { file, movedTo, bytes, hasChanged } of changes) {
    if (bytes && !hasChanged) await files.noteRead(movedTo ?? file, bytes, true);
  }
  return {
    text: changes.map((change) => describe(change, files)).join("\n"),
    details: { diffs: diffsToKeep(changes, previews) },
  };
}
