// Holds a search of content to the rules for reading the place that it names.
import type { Permissions } from "../../config/config.ts";
import { isDirectory } from "../../platform/paths.ts";
import { TOOL } from "../../protocol/names.ts";
import { obey } from "../permission-check.ts";
import { verdictFor } from "../permissions.ts";
import type { ToolContext } from "../tool.ts";

const ANY_CALL = { paths: [] };

/** A tool's "ask" for all paths is met by the search's own approval, or by a rule that allows it. */
function isAskMet(permissions: Permissions, tool: string): boolean {
  const hasOwnRule =
    verdictFor(permissions, TOOL.grep, ANY_CALL) === "ask" ||
    verdictFor(permissions, TOOL.grep, ANY_CALL, "deny") === "allow";
  return hasOwnRule && verdictFor(permissions, tool, ANY_CALL) === "ask";
}

/** Asks where reading would and `grep` has not. Gives the tools whose "ask" is then met beneath the path. */
export function admitSearch(path: string | undefined, context: ToolContext): string[] {
  const {
    files,
    config: { permissions },
    approval,
  } = context;
  const subject = { paths: path ? files.namesOf(path) : [] };
  const asks = (tool: string): boolean => verdictFor(permissions, tool, subject) === "ask";
  const isFile = path && !isDirectory(files.resolved(path));
  const verdict = verdictFor(permissions, TOOL.readFile, subject);
  const isMet = asks(TOOL.grep) || isAskMet(permissions, TOOL.readFile);
  if (verdict === "deny" ? isFile : !isMet) {
    obey(verdict, context);
    approval.settle();
  }
  return [TOOL.grep, TOOL.readFile].filter((tool) => asks(tool) || isAskMet(permissions, tool));
}
