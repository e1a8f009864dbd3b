// The files that the user's rules keep out of a search.
import { posix } from "node:path";
import { displayPath, isInside } from "../../platform/paths.ts";
import { TOOL } from "../../protocol/names.ts";
import { verdictFor } from "../permissions.ts";
import type { Query } from "./query.ts";

/** With links resolved, and as reached from the path that the search was given. */
function namesOf(file: string, { primary, starts }: Query): string[] {
  const asWritten = starts.flatMap(({ path, written }) =>
    written && isInside(path, file) ? posix.join(written, displayPath(path, file)) : [],
  );
  return [displayPath(primary, file), ...asWritten];
}

export function withheldTest(query: Query): (file: string) => boolean {
  const { permissions, approvedFor } = query;
  if (!permissions) return () => false;
  const judges = [TOOL.grep, TOOL.readFile].map((tool) => {
    return { tool, passing: approvedFor?.includes(tool) ? ["allow", "ask"] : ["allow"] };
  });
  return (file) => {
    const subject = { paths: namesOf(file, query) };
    return judges.some(
      ({ tool, passing }) => !passing.includes(verdictFor(permissions, tool, subject)),
    );
  };
}
