// What a check found wrong after an edit, as clients read it in a result's `details.problems`.
import { integer, object, oneOf, string, type Infer } from "./schema.ts";

export const problemSchema = object({
  path: string(),
  /** Both count from 1. */
  line: integer(),
  column: integer(),
  severity: oneOf(["error", "warning"]),
  message: string(),
});
export type Problem = Infer<typeof problemSchema>;
