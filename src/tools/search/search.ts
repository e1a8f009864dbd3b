// Runs a search in a worker, so that a huge tree or a runaway pattern can be ended at any moment.
import { expandBraces } from "../../platform/glob.ts";
import { findProgram, isDirectory, outermost, repositoryRoot } from "../../platform/paths.ts";
import { askWorker } from "../../platform/worker.ts";
import { fileListSchema, type FileList } from "../../protocol/api.ts";
import { parse } from "../../protocol/schema.ts";
import type { ProjectFiles } from "../files/project-files.ts";
import { hasRules } from "../permissions.ts";
import type { ToolContext, ToolOutput } from "../tool.ts";
import { admitSearch } from "./admission.ts";
import type { Query } from "./query.ts";

function startsFor(path: string | undefined, files: ProjectFiles): Query["starts"] {
  return (path ? [path] : outermost(files.folders)).map((start) => {
    const { file } = files.forReading(start);
    const top = repositoryRoot(file) ?? files.folderOf(file) ?? file;
    return { path: file, top, written: files.namesOf(start)[0] };
  });
}

function ask(query: Query, signal?: AbortSignal): Promise<unknown> {
  const advice = "Simplify the pattern, or narrow the path.";
  return askWorker("search-worker", query, { task: "The search", advice, signal });
}

export async function search(
  wanted: Pick<Query, "glob" | "content">,
  path: string | undefined,
  context: ToolContext,
): Promise<ToolOutput> {
  const { files, config, signal } = context;
  // A refusal that is thrown in the worker would arrive as a fault of ours.
  expandBraces(wanted.glob ?? "");
  const isRuled = wanted.content !== undefined && hasRules(config.permissions);
  const approvedFor = isRuled ? admitSearch(path, context) : undefined;
  const query: Query = {
    ...wanted,
    primary: files.primary,
    starts: startsFor(path, files),
    permissions: isRuled ? config.permissions : undefined,
    approvedFor,
    ripgrep: findProgram("rg"),
  };
  return { text: String(await ask(query, signal)) };
}

/** The files that are not ignored, for the user to pick from. */
export async function listFiles(folders: readonly string[], primary: string): Promise<FileList> {
  const starts = outermost(folders.filter(isDirectory)).map((path) => ({
    path,
    top: repositoryRoot(path) ?? path,
  }));
  return parse(fileListSchema, await ask({ primary, starts, isListing: true }));
}
