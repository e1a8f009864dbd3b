import type { CodeIntelligence } from "../../tools/code-intelligence.ts";
import { EditChecker } from "./edit-check.ts";
import { ServerPool } from "./pool.ts";
import { TIMES, type Times } from "./timing.ts";

export function createCodeIntelligence(times: Times = TIMES): CodeIntelligence {
  const pool = new ServerPool(times);
  const checker = new EditChecker(pool, times);
  return {
    // The edit has been made, so nothing that goes wrong here may make it look failed.
    check: (edits, context) => checker.check(edits, context).catch(() => undefined),
    run: async (input, context) => (await import("./tool/run.ts")).runTool(input, pool, context),
  };
}
