// The keys of config.json for memory and the learning review.
import { array, boolean, nonBlank, number, object, optional, refine } from "../protocol/schema.ts";
import { integer, string, withDefault, type Schema } from "../protocol/schema.ts";
import { MAX_TIMER_MS } from "../platform/async.ts";

export interface EmbeddingSettings {
  baseUrl: string;
  model: string;
  /** As a profile's: a key, `$VAR` or `!command`. */
  apiKey: string;
  minSimilarity: number;
  timeoutMs: number;
}

export interface LearningSettings {
  enabled: boolean;
  /** Tried in order. With none, the session's own is asked. */
  models: string[];
  timeoutMs: number;
}

interface MemoryKeys {
  memory: Schema<{ embeddings?: EmbeddingSettings }>;
  learning: Schema<LearningSettings>;
}

export function describeMemoryKeys(address: Schema<string>): MemoryKeys {
  const duration = integer({ min: 1, max: Math.floor(MAX_TIMER_MS / 2) });
  const similarity = refine(
    number(),
    (value) => value >= 0 && value < 1,
    "must be from 0 to below 1",
  );
  const embeddings = object({
    baseUrl: address,
    model: nonBlank(),
    apiKey: withDefault(string(), ""),
    minSimilarity: withDefault(similarity, 0.4),
    timeoutMs: withDefault(duration, 3000),
  });
  const learning = object({
    enabled: withDefault(boolean(), false),
    models: withDefault(array(nonBlank()), []),
    timeoutMs: withDefault(duration, 120_000),
  });
  return {
    memory: withDefault(object({ embeddings: optional(embeddings) }), {}),
    learning: withDefault(learning, {}),
  };
}
