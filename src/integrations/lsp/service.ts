import type { CodeIntelligence } from "../../tools/code-intelligence.ts";
import { ToolError } from "../../tools/tool.ts";

export function createCodeIntelligence(): CodeIntelligence {
  return {
    check: async () => undefined,
    run: () => Promise.reject(new ToolError("No language server is running.")),
  };
}
