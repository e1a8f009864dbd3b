// The public catalog of providers. It is fetched only when the user asks, and kept for a day.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { replacePrivateFile } from "../../platform/atomic-file.ts";
import { unlessMissing } from "../../platform/paths.ts";
import { asObject, asObjects, asText } from "../../protocol/loose.ts";
import {
  array,
  integer,
  isArray,
  number,
  object,
  optional,
  string,
  tryParse,
  tryParseJson,
  type Infer,
  type JsonObject,
} from "../../protocol/schema.ts";
import { foundModelSchema, type FoundModel } from "../../protocol/setup.ts";
import { isWebAddress } from "../../protocol/text.ts";
import { ModelError } from "../model-error.ts";
import { lookUp } from "./lookup.ts";
import { countAt, valueAt } from "./model-facts.ts";

const CATALOG_VERSION = 1;
const FRESH_MS = 24 * 60 * 60_000;
const TIMEOUT_MS = 20_000;
/** The package that the catalog names for a provider tells its format. */
const FORMATS = new Map([
  ["@ai-sdk/openai-compatible", "openai-chat"],
  ["@ai-sdk/openai", "openai-responses"],
  ["@ai-sdk/anthropic", "anthropic"],
  ["@ai-sdk/google", "google"],
]);

const entrySchema = object({
  id: string(),
  label: string(),
  /** These two are absent for a provider that needs a package of its own. */
  baseUrl: optional(string()),
  format: optional(string()),
  keys: array(string()),
  models: array(foundModelSchema),
});
export type CatalogEntry = Infer<typeof entrySchema>;

const fileSchema = object({
  version: integer({ min: CATALOG_VERSION, max: CATALOG_VERSION }),
  fetchedAt: number(),
  providers: array(entrySchema),
});

/** One that needs another package than its provider's would be offered in the wrong format. */
function readModel(id: string, value: unknown, npm: unknown): FoundModel[] {
  const { name, status, tool_call: callsTools, cost, reasoning_options: options } = asObject(value);
  const isUsable =
    status !== "deprecated" &&
    callsTools !== false &&
    (valueAt(value, "provider.npm") ?? npm) === npm;
  const takesEffort =
    asText(npm).startsWith("@ai-sdk/openai") &&
    asObjects(options).some(({ type }) => type === "effort");
  const { input, cache_read: cachedInput, output } = asObject(cost);
  const model = tryParse(foundModelSchema, {
    id,
    label: name,
    contextLength: countAt(value, "limit.input", "limit.context"),
    maxOutput: countAt(value, "limit.output"),
    inputs: valueAt(value, "modalities.input"),
    thinkingStyle: takesEffort ? "reasoning_effort" : undefined,
    cost: cost && { input, cachedInput, output },
  });
  return model && isUsable ? [model] : [];
}

function readProvider(id: string, { name, api, npm, env, models }: JsonObject): CatalogEntry {
  const variables = isArray(env) ? env.map(asText) : [];
  return {
    id,
    label: asText(name) || id,
    baseUrl: isWebAddress(asText(api))
      ? asText(api)
          .replace(/\$\{(\w+)\}/g, "<$1>")
          .replace(/\/$/, "")
      : undefined,
    format: FORMATS.get(asText(npm)),
    keys: variables.filter(
      (variable) => /^[A-Za-z_]\w*$/.test(variable) && /KEY|TOKEN/i.test(variable),
    ),
    models: Object.entries(asObject(models)).flatMap(([modelId, model]) =>
      readModel(modelId, model, npm),
    ),
  };
}

export class Catalog {
  private readonly file: string;

  constructor(private readonly settings: Settings) {
    this.file = join(settings.locations.homes.data, "catalog.json");
  }

  /** Whatever was fetched last, however long ago. */
  known(): CatalogEntry[] {
    return this.stored()?.providers ?? [];
  }

  /** With no network an old copy will do. With neither, it throws a ModelError. */
  async refresh(signal: AbortSignal): Promise<void> {
    const stored = this.stored();
    if (stored && Math.abs(Date.now() - stored.fetchedAt) < FRESH_MS) return;
    try {
      const copy = {
        version: CATALOG_VERSION,
        fetchedAt: Date.now(),
        providers: await this.fetch(signal),
      };
      replacePrivateFile(this.file, JSON.stringify(copy));
    } catch (error) {
      if (!stored) throw error;
    }
  }

  private async fetch(signal: AbortSignal): Promise<CatalogEntry[]> {
    const asking = {
      profile: this.settings.defaultProfile(),
      headers: {},
      timeoutMs: TIMEOUT_MS,
      signal,
    };
    const answer = asObject(await lookUp(asking, new URL(this.settings.config().catalogUrl)));
    const providers = Object.entries(answer).map(([id, value]) =>
      readProvider(id, asObject(value)),
    );
    const useful = providers.filter(({ models }) => models.length > 0);
    if (useful.length === 0) throw new ModelError("wrong_address", "it lists no provider");
    return useful;
  }

  private stored(): Infer<typeof fileSchema> | undefined {
    return tryParse(
      fileSchema,
      tryParseJson(unlessMissing(() => readFileSync(this.file, "utf8")) ?? ""),
    );
  }
}
