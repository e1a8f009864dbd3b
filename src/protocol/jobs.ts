// Commands that run on in the background, as clients read them.
import { array, integer, number, object, oneOf, optional, string, type Infer } from "./schema.ts";

const jobViewSchema = object({
  id: string(),
  command: string(),
  cwd: string(),
  /** A `leftover` is what a finished `run_command` left running. */
  kind: oneOf(["background", "leftover", "terminal", "scratchpad"]),
  state: oneOf(["running", "ended", "stopped"]),
  exitCode: optional(integer()),
  signal: optional(string()),
  startedAt: number(),
  tail: string(),
});
export type JobView = Infer<typeof jobViewSchema>;

export const jobListSchema = object({ processes: array(jobViewSchema) });

export function describeJob({ state, exitCode, signal }: JobView): string {
  if (signal) return `ended by ${signal}`;
  return exitCode === undefined ? state : `exit ${exitCode}`;
}
