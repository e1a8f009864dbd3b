import { TOOL } from "../protocol/names.ts";
import { integer, nonBlank, object, oneOf, optional, string } from "../protocol/schema.ts";
import type { Infer } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";

const input = object({
  op: oneOf([
    "definition",
    "references",
    "hover",
    "implementations",
    "callers",
    "callees",
    "symbols",
    "diagnostics",
    "actions",
    "apply_action",
    "rename",
    "format",
  ]),
  path: nonBlank(),
  line: optional(integer({ min: 1 })),
  symbol: optional(string("A name as written on that line; a.b means b")),
  query: optional(string("symbols: search the whole project of path for this name")),
  end_line: optional(integer({ min: 1 }, "actions, apply_action: the selection's last line")),
  action: optional(string("apply_action: a title that actions gave")),
  new_name: optional(string("rename")),
});
export type LspInput = Infer<typeof input>;

export const lsp = defineTool({
  name: TOOL.lsp,
  description:
    "Ask a language server about code: a symbol's definition, references, type (hover), " +
    "implementations, callers or callees; a file's symbols or diagnostics; the fixes and " +
    "refactorings for a line (actions). apply_action, rename (across files) and format edit files.",
  // Plan mode has its queries. Each op that writes checks the mode, and the rules for edits.
  effect: "read",
  runsAlone: true,
  input,
  title: ({ op, path }, files) => `${TOOL.lsp} ${op} in ${files.display(files.resolved(path))}`,
  run: async (given, context) => (await context.code()).run(given, context),
});
