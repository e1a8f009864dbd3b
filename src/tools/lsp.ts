import { TOOL } from "../protocol/names.ts";
import { nonBlank, object, type Infer } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";

const input = object({ op: nonBlank() });
export type LspInput = Infer<typeof input>;

export const lsp = defineTool({
  name: TOOL.lsp,
  description: "Ask a language server.",
  effect: "read",
  runsAlone: true,
  input,
  run: async (given, context) => (await context.code()).run(given, context),
});
