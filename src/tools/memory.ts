import { TOOL } from "../protocol/names.ts";
import { object, oneOf, optional, string, type Infer } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";

const input = object({
  op: oneOf(["save", "search", "forget"]),
  text: optional(string("save, forget: the fact, as one sentence that stands alone")),
  query: optional(string("search: with none, the latest facts")),
});
export type MemoryInput = Infer<typeof input>;

export const memory = defineTool({
  name: TOOL.memory,
  description:
    "Remember a short, lasting fact about this project or the user's wishes, for later " +
    "sessions; search the facts; or forget one that no longer holds.",
  effect: "read",
  runsAlone: true,
  input,
  changes: ({ op }) => op !== "search",
  subject: ({ op }) => ({ paths: [op] }),
  title: ({ op, text, query }) => `Memory: ${op} "${text ?? query ?? ""}"`,
  run: async (given, context) => (await import("./memory-calls.ts")).callMemory(given, context),
});
