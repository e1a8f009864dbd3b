// What the tools ask of language servers and checkers. src/integrations/lsp/ answers.
import type { Problem } from "../protocol/problems.ts";
import type { Edit } from "./files/project-files.ts";
import type { LspInput } from "./lsp.ts";
import type { ToolContext, ToolOutput } from "./tool.ts";

export interface Findings {
  /** Added to the edit's result. */
  text: string;
  problems: Problem[];
}

export interface CodeIntelligence {
  /** What these edits have broken; undefined when there is nothing to say. It never rejects. */
  check(edits: readonly Edit[], context: ToolContext): Promise<Findings | undefined>;
  run(input: LspInput, context: ToolContext): Promise<ToolOutput>;
}
