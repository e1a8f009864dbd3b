// Holds a delete or a move to the rules on every path that it reaches, and not only on those it names.
import { promises as fs } from "node:fs";
import { join, posix } from "node:path";
import { lstatIfPresent } from "../../platform/paths.ts";
import { TOOL } from "../../protocol/names.ts";
import { obey } from "../permission-check.ts";
import { hasRules, verdictFor } from "../permissions.ts";
import type { ToolContext } from "../tool.ts";

/** What lies in a folder, by its path from there. No link is followed. */
async function* pathsBeneath(folder: string, from = ""): AsyncGenerator<string> {
  for (const entry of await fs.readdir(join(folder, from), { withFileTypes: true })) {
    const path = posix.join(from, entry.name);
    yield path;
    if (entry.isDirectory()) yield* pathsBeneath(folder, path);
  }
}

/** Under another name, a file could be read that the rules keep from the model. */
function checkExposure(sources: string[], targets: string[], context: ToolContext): void {
  const { permissions } = context.config;
  const before = verdictFor(permissions, TOOL.readFile, { paths: sources });
  const after = verdictFor(permissions, TOOL.readFile, { paths: targets });
  if (after !== before && after !== "deny") obey(before, context);
}

/** `to` is where it would be moved, if anywhere. */
export async function checkReach(
  toolName: string,
  { path, to }: { path: string; to?: string },
  context: ToolContext,
): Promise<void> {
  const { files, config, signal } = context;
  if (!hasRules(config.permissions)) return;
  const [sources, targets] = [files.namesOf(path), to ? files.namesOf(to) : []];
  const entry = files.entryForWriting(path);
  if (!lstatIfPresent(entry)?.isDirectory()) {
    return to ? checkExposure(sources, targets, context) : undefined;
  }
  for await (const inner of pathsBeneath(entry)) {
    signal.throwIfAborted();
    const within = (folder: string): string => `${folder}/${inner}`;
    const paths = [...sources, ...targets].map(within);
    obey(verdictFor(config.permissions, toolName, { paths }), context);
    if (to) checkExposure(sources.map(within), targets.map(within), context);
  }
}
