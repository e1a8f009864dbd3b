// Parts of an input that the routes of several features take.
import { modeSchema, rewindScopeSchema } from "../protocol/records.ts";
import { oneOf, optional, refine, string } from "../protocol/schema.ts";

const MAX_QUERY_LENGTH = 1000;

export const querySchema = refine(
  string(),
  (text) => text.length <= MAX_QUERY_LENGTH,
  "is too long",
);

export const choiceFields = {
  mode: optional(modeSchema),
  modelKey: optional(string()),
  modelId: optional(string()),
};

export function modelOf(input: { modelKey?: string; modelId?: string }): string | undefined {
  return input.modelKey || input.modelId || undefined;
}

export const goingBackFields = {
  conflicts: optional(oneOf(["overwrite", "keep"])),
  scope: optional(rewindScopeSchema),
};
