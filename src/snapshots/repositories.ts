// Notices changes to a git repository's own data, which undo does not take back.
// Git is never run, since its config could name any program.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { sha256 } from "../platform/hash.ts";
import { repositoryRoot } from "../platform/paths.ts";
import type { Gap } from "./changes.ts";

/** The index is left out, because even `git status` rewrites it. */
const WATCHED = ["refs/heads", "refs/tags", "refs/stash", "packed-refs", "config", "hooks"];

/** A file's text, or the names in a folder. */
function read(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) return readdirSync(path).join("/");
    return stats?.isFile() ? readFileSync(path, "utf8").trim() : undefined;
  } catch {
    return undefined;
  }
}

function describeHead(gitFolder: string, common: string): string {
  const head = read(join(gitFolder, "HEAD")) ?? "";
  if (!head.startsWith("ref: ")) return head;
  const branch = head.slice("ref: ".length);
  const packed = (): string | undefined =>
    read(join(common, "packed-refs"))
      ?.split("\n")
      .find((line) => line.endsWith(` ${branch}`))
      ?.split(" ")[0];
  const table = (): string | undefined => read(join(common, "reftable", "tables.list"));
  return `${branch} ${read(join(common, branch)) ?? packed() ?? table() ?? ""}`;
}

function gitFolderOf(folder: string): string {
  const pointer = /^gitdir: (.*)/.exec(read(join(folder, ".git")) ?? "")?.[1];
  return resolve(folder, pointer ?? ".git");
}

/** The start of a commit's id when no branch is checked out. Undefined outside a repository. */
export function branchOf(folder: string): string | undefined {
  const root = repositoryRoot(folder);
  const head = root && read(join(gitFolderOf(root), "HEAD"));
  // A repository that keeps its refs in a table has this in HEAD, whatever its branch.
  if (head === "ref: refs/heads/.invalid") return undefined;
  return /^ref: refs\/heads\/(.*)/.exec(head ?? "")?.[1] ?? head?.slice(0, 8);
}

/** Where HEAD points, a NUL, and a hash of the rest that is watched. */
export function describeRepository(folder: string): string {
  const gitFolder = gitFolderOf(folder);
  const common = resolve(gitFolder, read(join(gitFolder, "commondir")) ?? ".");
  const rest = WATCHED.map((name) => read(join(common, name))).join("\0");
  return `${describeHead(gitFolder, common)}\0${sha256(Buffer.from(rest))}`;
}

/** Takes descriptions by folder. */
export function repositoryGaps(
  before: Record<string, string>,
  after: Record<string, string>,
): Gap[] {
  const headOf = (description?: string): string | undefined => description?.split("\0")[0];
  return Object.keys({ ...before, ...after })
    .filter((folder) => before[folder] !== after[folder])
    .map((folder) =>
      headOf(before[folder]) === headOf(after[folder])
        ? { path: join(folder, ".git"), reason: "git_folder" }
        : { path: folder, reason: "git_head" },
    );
}
