// Models and their replies, in the names of OpenTelemetry's GenAI conventions.
import type { Profile } from "../config/models.ts";
import { bare, portOf } from "../platform/addresses.ts";
import { parseUrl } from "../protocol/text.ts";
import type { Usage } from "../protocol/usage.ts";
import type { TimedReply } from "../providers/client.ts";
import type { ModelRequest } from "../providers/provider.ts";
import type { Attributes } from "./otlp.ts";

/** The presets and formats that the conventions call something else. */
const PROVIDERS = new Map([
  ["azure", "azure.ai.openai"],
  ["bedrock", "aws.bedrock"],
  ["google", "gcp.gemini"],
  ["mistral", "mistral_ai"],
  ["openai-chat", "openai"],
  ["openai-responses", "openai"],
  ["vertex", "gcp.vertex_ai"],
  ["xai", "x_ai"],
]);

export function operationOf({ format }: Profile): string {
  return format === "google" ? "generate_content" : "chat";
}

export function modelAttributes(profile: Profile): Attributes {
  const provider = profile.provider.toLowerCase() || profile.format;
  return {
    "gen_ai.provider.name": PROVIDERS.get(provider) ?? provider,
    "gen_ai.request.model": profile["model-id"],
  };
}

export function requestAttributes({ profile, maxOutput, isAside }: ModelRequest): Attributes {
  const url = parseUrl(profile.baseUrl);
  return {
    "gen_ai.operation.name": operationOf(profile),
    ...modelAttributes(profile),
    "gen_ai.request.max_tokens": maxOutput,
    "server.address": url && bare(url.hostname),
    "server.port": url && Number(portOf(url)),
    "br0agent.aside": isAside,
  };
}

export function usageAttributes(usage: Usage | undefined): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage?.input,
    "gen_ai.usage.cache_read.input_tokens": usage?.cachedInput,
    "gen_ai.usage.output_tokens": usage?.output,
    "br0agent.cost_usd": usage?.cost === undefined ? undefined : { double: usage.cost },
  };
}

export function replyAttributes({ usage, cacheWrites, firstTokenMs }: TimedReply): Attributes {
  return {
    ...usageAttributes(usage),
    "gen_ai.usage.cache_creation.input_tokens": cacheWrites,
    "gen_ai.response.time_to_first_chunk":
      firstTokenMs === undefined ? undefined : { double: firstTokenMs / 1000 },
  };
}

export function finishReasonOf({ isCutOff, calls }: TimedReply): string {
  if (isCutOff) return "length";
  return calls.length > 0 ? "tool_calls" : "stop";
}
