import { MAX_TIMER_MS } from "../platform/async.ts";
import { TOOL } from "../protocol/names.ts";
import { integer, nonBlank, object, optional } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";

export const repl = defineTool({
  name: TOOL.repl,
  description:
    "Run JavaScript in a Node scratchpad that keeps its variables between calls, and get its output " +
    "and last value. It has await, require, and load for import, and `await tools.grep({pattern})` gives any tool's text.",
  effect: "command",
  input: object({ code: nonBlank(), timeout_ms: optional(integer({ max: MAX_TIMER_MS })) }),
  // Code is no command line, so only a rule for "*" matches it.
  subject: () => ({ paths: [] }),
  async run({ code, timeout_ms }, context) {
    const { useScratchpad } = await import("./residents/use-scratchpad.ts");
    return useScratchpad(code, timeout_ms || context.config.shell.timeoutMs, context);
  },
});
