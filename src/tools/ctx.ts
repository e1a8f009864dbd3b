import { idsSchema } from "../protocol/context.ts";
import { TOOL } from "../protocol/names.ts";
import { integer, object, oneOf, optional, string, type Infer } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";

const input = object({
  op: oneOf(["stats", "search", "read", "hide", "rewrite", "restore"]),
  query: optional(string()),
  ids: optional(idsSchema),
  text: optional(string("For hide, a note of what to remember; for rewrite, the shorter result")),
  offset: optional(integer({}, "For read")),
});
export type ContextCall = Infer<typeof input>;

export const ctx = defineTool({
  name: TOOL.ctx,
  description:
    "Tidy your context: see what takes the room, search or read all of it (hidden items too), hide steps, shorten a result, or restore them.",
  effect: "session",
  input,
  async run(call, context) {
    const { performContextCall } = await import("./context-calls.ts");
    await context.ownContext.recall();
    return { text: performContextCall(call, context) };
  },
});
