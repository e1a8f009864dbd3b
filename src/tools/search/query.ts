// What is asked of the search worker.
import { array, boolean, dictionary, integer, object, oneOf } from "../../protocol/schema.ts";
import { optional, string, type Infer } from "../../protocol/schema.ts";

const contentQuerySchema = object({
  pattern: string(),
  ignoreCase: boolean(),
  contextLines: integer(),
});
export type ContentQuery = Infer<typeof contentQuerySchema>;

const ruleTableSchema = dictionary(dictionary(oneOf(["allow", "ask", "deny"])));
const permissionsSchema = object({
  user: ruleTableSchema,
  project: optional(ruleTableSchema),
  isTrusted: optional(boolean()),
});

export const querySchema = object({
  primary: string(),
  /** Each file or folder to search, the folder from which ignore rules apply, and its name as written. */
  starts: array(object({ path: string(), top: string(), written: optional(string()) })),
  /** Absent where the user has no rules. */
  permissions: optional(permissionsSchema),
  /** The tools whose "ask" has been met for this search. */
  approvedFor: optional(array(string())),
  glob: optional(string()),
  /** Absent when only names are searched. */
  content: optional(contentQuerySchema),
  ripgrep: optional(string()),
  /** Answer with a list of paths, and not with text for a model. */
  isListing: optional(boolean()),
});
export type Query = Infer<typeof querySchema>;

/** Unicode rules where they allow the pattern; the older rules forgive more, such as a bare {. */
export function compilePattern({ pattern, ignoreCase }: ContentQuery): RegExp {
  const flags = ignoreCase ? "i" : "";
  try {
    return new RegExp(pattern, `${flags}u`);
  } catch {
    return new RegExp(pattern, flags);
  }
}
