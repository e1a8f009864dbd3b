// Reads one entry of a list of models. Each vendor has its own names for the same few facts.
import { asObject, asText, field } from "../../protocol/loose.ts";
import { isArray, type JsonObject } from "../../protocol/schema.ts";
import type { FoundModel } from "../../protocol/setup.ts";
import { PRICED_TOKENS } from "../cost.ts";

const WINDOWS = [
  "meta.n_ctx",
  "loaded_context_length",
  "max_model_len",
  "context_length",
  "context_window",
  "max_context_length",
  "max_input_tokens",
  "inputTokenLimit",
  "metadata.context_length",
  "model_spec.availableContextTokens",
];
const OUTPUTS = ["max_tokens", "outputTokenLimit"];
const INPUTS = {
  image: [
    "capabilities.vision",
    "capabilities.image_input.supported",
    "model_spec.capabilities.supportsVision",
  ],
  pdf: ["capabilities.pdf_input.supported"],
};
const STYLES = {
  adaptive: "capabilities.thinking.types.adaptive.supported",
  budget: "capabilities.thinking.types.enabled.supported",
};
const NOT_FOR_CHAT =
  /embed|rerank|whisper|transcribe|\btts\b|dall-e|moderation|realtime|gpt-image|imagen|\bsora\b/i;

export function valueAt(value: unknown, path: string): unknown {
  return field(value, ...path.split("."));
}

export function countAt(value: unknown, ...paths: string[]): number | undefined {
  const counts = paths.map((path) => valueAt(value, path));
  return counts.find((count): count is number => Number.isSafeInteger(count) && Number(count) > 0);
}

export function holds(list: unknown, word: string): boolean {
  return isArray(list) && list.includes(word);
}

function inputsOf(entry: JsonObject): string[] | undefined {
  const listed = valueAt(entry, "architecture.input_modalities") ?? valueAt(entry, "metadata.tags");
  const words = { image: ["image", "vision"], pdf: ["file"], audio: ["audio"], video: ["video"] };
  if (isArray(listed)) {
    return Object.entries(words).flatMap(([input, names]) =>
      names.some((name) => listed.includes(name)) ? [input] : [],
    );
  }
  const flags = Object.entries(INPUTS).flatMap(([input, paths]) =>
    paths.map((path) => ({ input, value: valueAt(entry, path) })),
  );
  const isStated = flags.some(({ value }) => value !== undefined);
  return isStated
    ? flags.filter(({ value }) => value === true).map(({ input }) => input)
    : undefined;
}

/** OpenRouter's prices are texts, in dollars a token. Venice's are numbers, in dollars a million. */
function pricesOf(entry: JsonObject): FoundModel["cost"] {
  function price(perToken: string, perMillion: string): number | undefined {
    const text = valueAt(entry, `pricing.${perToken}`);
    const count = valueAt(entry, `model_spec.pricing.${perMillion}.usd`);
    const dollars =
      typeof text === "string" ? Number((Number(text) * PRICED_TOKENS).toPrecision(6)) : count;
    return typeof dollars === "number" && dollars >= 0 ? dollars : undefined;
  }
  const [input, output] = [price("prompt", "input"), price("completion", "output")];
  return input === undefined
    ? undefined
    : { input, cachedInput: price("input_cache_read", "cache_input"), output };
}

function isForChat(
  { type, supportedGenerationMethods: methods, capabilities }: JsonObject,
  id: string,
): boolean {
  if (isArray(methods) && !methods.includes("generateContent")) return false;
  return (
    asObject(capabilities).completion_chat !== false && !NOT_FOR_CHAT.test(`${id} ${asText(type)}`)
  );
}

/** Undefined for a model that cannot chat. */
export function factsOf(entry: JsonObject): FoundModel | undefined {
  const id = (asText(entry.id) || asText(entry.name)).replace(/^models\/(?=gem)/, "");
  if (id === "" || !isForChat(entry, id)) return undefined;
  const [style] = Object.entries(STYLES).find(([, path]) => valueAt(entry, path) === true) ?? [];
  return {
    id,
    label: asText(entry.display_name ?? entry.displayName ?? (entry.id && entry.name)) || undefined,
    contextLength: countAt(entry, ...WINDOWS),
    maxOutput: countAt(entry, ...OUTPUTS),
    inputs: inputsOf(entry),
    thinkingStyle:
      holds(entry.supported_parameters, "reasoning") && entry.architecture ? "openrouter" : style,
    cost: pricesOf(entry),
  };
}

/** The first to state a fact gives it. */
export function joined(model: FoundModel, other: Partial<FoundModel> = {}): FoundModel {
  const stated = [other, model].flatMap((one) => Object.entries(one));
  return { ...Object.fromEntries(stated.filter(([, value]) => value !== undefined)), id: model.id };
}
