// The keys of models.json, and how a profile is named and found. docs/models.md is the reference.
import {
  anyObject,
  array,
  boolean,
  dictionary,
  integer,
  nonBlank,
  number,
  object,
  oneOf,
  optional,
  parse,
  refine,
  SchemaError,
  string,
  withDefault,
  type Infer,
} from "../protocol/schema.ts";
import { didYouMean, isWebAddress } from "../protocol/text.ts";
import { durationSchema } from "./config.ts";

export const SHIPPED_MODELS = {
  defaultModelId: "qwen3.8-flash-next",
  models: [
    {
      "model-id": "qwen3.8-flash-next",
      label: "Qwenox Flash (local)",
      provider: "qwenox",
      baseUrl: "http://127.0.0.1:1234/v1",
      contextLength: 262144,
      vision: true,
      thinking: { enabled: true, style: "chat_template" },
    },
  ],
};

const thinkingStyleSchema = oneOf([
  "none",
  "glm",
  "chat_template",
  "enable_thinking",
  "reasoning_effort",
  "openrouter",
  "adaptive",
  "budget",
]);
export type ThinkingStyle = Infer<typeof thinkingStyleSchema>;

const profileSchema = object({
  "model-id": nonBlank(),
  label: nonBlank(),
  baseUrl: refine(string(), isWebAddress, "must be an address such as http://127.0.0.1:1234/v1"),
  name: optional(nonBlank()),
  format: withDefault(nonBlank(), "openai-chat"),
  provider: withDefault(string(), ""),
  apiKey: withDefault(string(), ""),
  headers: withDefault(dictionary(string()), {}),
  contextLength: withDefault(integer({ min: 1 }), 32768),
  maxOutput: optional(integer({ min: 1 })),
  vision: withDefault(boolean(), false),
  inputs: withDefault(array(oneOf(["pdf", "audio", "video"])), []),
  thinking: withDefault(
    object({
      enabled: withDefault(boolean(), true),
      style: withDefault(thinkingStyleSchema, "none"),
      level: optional(nonBlank()),
    }),
    {},
  ),
  cache: withDefault(
    object({
      promptCacheKey: withDefault(boolean(), false),
      cacheSalt: withDefault(oneOf(["none", "session"]), "none"),
    }),
    {},
  ),
  extraBody: withDefault(anyObject, {}),
  timeoutMs: withDefault(durationSchema, 600_000),
  cost: optional(
    object({
      input: optional(number()),
      cachedInput: optional(number()),
      output: optional(number()),
    }),
  ),
  maxConcurrent: optional(integer({ min: 1 })),
});

const fileSchema = object({
  defaultModelId: optional(string()),
  titleModelId: optional(string()),
  summaryModelId: optional(string()),
  models: array(profileSchema),
});

export const MODEL_ROLES = ["defaultModelId", "titleModelId", "summaryModelId"] as const;

export type Profile = Infer<typeof profileSchema> & { modelKey: string };

export interface Models {
  defaultModelId?: string;
  titleModelId?: string;
  summaryModelId?: string;
  models: Profile[];
}

/** FNV-1a. Sessions store the result, so it must never change. */
export function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (const byte of Buffer.from(text)) hash = Math.imul(hash ^ byte, 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

function withKey(profile: Infer<typeof profileSchema>): Profile {
  const suffix = profile.name ?? shortHash(profile.baseUrl.replace(/(?<!\/)\/+$/, ""));
  return { ...profile, modelKey: `${profile["model-id"]}#${suffix}` };
}

export function isShipped(profile: Profile): boolean {
  return SHIPPED_MODELS.models.some(
    (one) => one["model-id"] === profile["model-id"] && one.label === profile.label,
  );
}

/** By `modelKey`, or else the first with that bare id. */
export function findProfile(profiles: readonly Profile[], keyOrId: string): Profile | undefined {
  return (
    profiles.find((profile) => profile.modelKey === keyOrId) ??
    profiles.find((profile) => profile["model-id"] === keyOrId)
  );
}

/** Gives the file's content with defaults and keys filled in, or throws an error that says why not. */
export function validateModels(value: unknown): Models {
  const file = parse(fileSchema, value, {
    onUnknownKey(path, knownKeys) {
      throw new SchemaError(
        path,
        `is not a known key${didYouMean(String(path.at(-1)), knownKeys)}`,
      );
    },
  });
  const models = file.models.map(withKey);
  if (models.length === 0) throw new SchemaError(["models"], "must hold at least one profile");
  for (const [index, profile] of models.entries()) {
    if (findProfile(models, profile.modelKey) === profile) continue;
    const problem = `repeats ${profile.modelKey}; give one of the two a "name" of its own`;
    throw new SchemaError(["models", index], problem);
  }
  for (const key of MODEL_ROLES) {
    const id = file[key];
    if (!id || findProfile(models, id)) continue;
    throw new SchemaError([key], `names "${id}", and no profile has that "model-id"`);
  }
  return { ...file, models };
}
