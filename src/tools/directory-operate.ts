import { promises as fs, type Stats } from "node:fs";
import { dirname } from "node:path";
import { makeFolder } from "../platform/atomic-file.ts";
import { isDirectory, isInside, lstatIfPresent } from "../platform/paths.ts";
import { systemCode } from "../protocol/errors.ts";
import { DIR_OPS, TOOL, type DirectoryOperation } from "../protocol/names.ts";
import { boolean, nonBlank, object, oneOf, optional, string } from "../protocol/schema.ts";
import type { Infer } from "../protocol/schema.ts";
import { refuseRedactionMark } from "./files/editable-text.ts";
import type { ProjectFiles } from "./files/project-files.ts";
import { hasRules } from "./permissions.ts";
import { defineTool, ToolError } from "./tool.ts";

const input = object({
  op: oneOf(DIR_OPS),
  path: nonBlank(),
  to: optional(string("The new path, for move and rename")),
  content: optional(string("For create")),
  recursive: optional(boolean("To delete a folder that has content")),
});

type Operation = (request: Infer<typeof input>, files: ProjectFiles) => Promise<string>;

function requireAbsent(entry: string, files: ProjectFiles): void {
  if (lstatIfPresent(entry)) throw new ToolError(`${files.display(entry)} already exists.`);
}

function requirePresent(entry: string, files: ProjectFiles): Stats {
  const stats = lstatIfPresent(entry);
  if (!stats) throw files.missing(entry);
  return stats;
}

const create: Operation = async ({ path, content = "" }, files) => {
  const file = files.entryForWriting(path);
  requireAbsent(file, files);
  refuseRedactionMark(content, "");
  await files.change(file, "keeps content", () => {
    requireAbsent(file, files);
    return Buffer.from(content);
  });
  return `Created ${files.display(file)}.`;
};

const addFolder: Operation = async ({ path }, files) => {
  const folder = files.forWriting(path);
  if (isDirectory(folder)) return `The folder ${files.display(folder)} already exists.`;
  const make = async (): Promise<void> => makeFolder(folder);
  await files.inTurn(() => files.capture([folder], "keeps content", make));
  return `Created the folder ${files.display(folder)}.`;
};

const remove: Operation = ({ path, recursive }, files) =>
  files.inTurn(async () => {
    const entry = files.entryForWriting(path);
    const name = files.display(entry);
    const isFolder = requirePresent(entry, files).isDirectory();
    if (isFolder && !recursive && (await fs.readdir(entry)).length > 0) {
      throw new ToolError(`${name} is not empty. Set recursive to delete it with its content.`);
    }
    await files.capture([entry], "destroys content", () => fs.rm(entry, { recursive: isFolder }));
    return `Deleted ${name}.`;
  });

async function moveEntry(source: string, target: string): Promise<void> {
  makeFolder(dirname(target));
  try {
    await fs.rename(source, target);
  } catch (error) {
    const isAcrossDisks = systemCode(error) === "EXDEV";
    if (!isAcrossDisks) throw error;
    const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
    await fs.cp(source, target, options);
    await fs.rm(source, { recursive: true });
  }
}

const move: Operation = ({ op, path, to }, files) =>
  files.inTurn(async () => {
    if (!to) throw new ToolError(`${op} needs "to", the new path.`);
    const source = files.entryForWriting(path);
    const target = files.entryForWriting(to);
    const { ino } = requirePresent(source, files);
    // On a disk that ignores case, a change of case finds its own source in the way.
    const differsInCase = source !== target && source.toLowerCase() === target.toLowerCase();
    if (!differsInCase || lstatIfPresent(target)?.ino !== ino) {
      requireAbsent(target, files);
      if (isInside(source, target)) throw new ToolError("A folder cannot be moved into itself.");
    }
    files.guardRename(source, target);
    await files.capture([source, target], "keeps content", () => moveEntry(source, target));
    return `Moved ${files.display(source)} to ${files.display(target)}.`;
  });

const OPERATIONS: Record<DirectoryOperation, Operation> = {
  create,
  mkdir: addFolder,
  delete: remove,
  move,
  rename: move,
};

function title({ op, path, to = "", recursive }: Infer<typeof input>, files: ProjectFiles): string {
  const name = (given: string): string => files.display(files.entry(given));
  if (op === "delete") return `Delete ${name(path)}${recursive ? ", with everything in it" : ""}`;
  if (op === "move" || op === "rename") return `Move ${name(path)} to ${name(to)}`;
  return `Create ${op === "mkdir" ? "the folder " : ""}${name(path)}`;
}

export const directoryOperate = defineTool({
  name: TOOL.directoryOperate,
  description: "Create a new file or folder, or delete, move or rename one. Never overwrites.",
  effect: "write",
  input,
  title,
  async run(request, context) {
    const operation = OPERATIONS[request.op];
    if ([remove, move].includes(operation) && hasRules(context.config.permissions)) {
      const { checkReach } = await import("./files/path-rules.ts");
      const to = operation === move ? request.to : undefined;
      await checkReach(TOOL.directoryOperate, { path: request.path, to }, context);
    }
    return { text: await operation(request, context.files) };
  },
});
