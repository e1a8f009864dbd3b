// How deep a sub-agent is, counting the levels in the br0agents that started this one.
import type { Config } from "../../config/config.ts";
import type { Environment } from "../../config/expand.ts";
import type { Charter } from "../../protocol/agents.ts";

export interface Nesting {
  depth: number;
  maxDepth: number;
}

function levelIn(text: string | undefined): number | undefined {
  return /^\d{1,9}$/.test(text ?? "") ? Number(text) : undefined;
}

export function nestingOf(
  { depth, localMaxDepth = Infinity }: Pick<Charter, "depth" | "localMaxDepth">,
  config: Config,
  environment: Environment,
): Nesting {
  const above = levelIn(environment.BR0AGENT_DEPTH) ?? 0;
  const allowed = levelIn(environment.BR0AGENT_MAX_DEPTH) ?? Infinity;
  const maxDepth = Math.min(config.agent.maxDepth, allowed, above + localMaxDepth);
  return { depth: above + depth, maxDepth };
}

export function nestingVariables({ depth, maxDepth }: Nesting): Record<string, string> {
  return { BR0AGENT_DEPTH: String(depth), BR0AGENT_MAX_DEPTH: String(maxDepth) };
}
