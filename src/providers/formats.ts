// Every wire format is registered here, and is set up on first use.
import { ModelError } from "./model-error.ts";
import type { Format } from "./provider.ts";

const LOADERS = new Map<string, () => Promise<{ format: Format }>>([
  ["openai-chat", () => import("./openai-chat/format.ts")],
  ["openai-responses", () => import("./openai-responses/format.ts")],
  ["anthropic", () => import("./anthropic/format.ts")],
  ["google", () => import("./google/format.ts")],
]);

export function isBuiltInFormat(name: string): boolean {
  return LOADERS.has(name);
}

export async function formatNamed(name: string): Promise<Format> {
  const load = LOADERS.get(name);
  if (!load) throw new ModelError("unsupported_format", name);
  return (await load()).format;
}
