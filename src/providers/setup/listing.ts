// Lists an endpoint's models, with whatever it says of each.
import type { Credentials } from "../../config/credentials.ts";
import type { Profile } from "../../config/models.ts";
import { asObject, asObjects } from "../../protocol/loose.ts";
import { isArray } from "../../protocol/schema.ts";
import type { Listing } from "../../protocol/setup.ts";
import { addressOf, baseOf, headersFor } from "../endpoint.ts";
import { formatNamed } from "../formats.ts";
import { ModelError } from "../model-error.ts";
import { presetIdOf, PRESETS } from "../presets.ts";
import { recogniseEngine } from "./engines.ts";
import { lookUp, type Asking } from "./lookup.ts";
import { factsOf } from "./model-facts.ts";

/** The formats whose list comes in pages take the largest. */
const QUERIES = new Map([
  ["anthropic", "?limit=1000"],
  ["google", "?pageSize=1000"],
]);

export const tidyAddress = (baseUrl: string): string => baseOf(baseUrl).href.replace(/\/$/, "");

async function entriesAt(asking: Asking, baseUrl: string): Promise<unknown[]> {
  const answer = await lookUp(
    asking,
    addressOf(baseUrl, `/models${QUERIES.get(asking.profile.format) ?? ""}`),
  );
  const entries = isArray(answer) ? answer : (asObject(answer).data ?? asObject(answer).models);
  if (isArray(entries)) return entries;
  // Ollama with no model at all sends null.
  if (asObject(answer).object === "list") return [];
  throw new ModelError("wrong_address", "it has no list of models");
}

/** People leave out the /v1. llama.cpp answers without it, but only for some paths. */
async function findEntries(asking: Asking): Promise<{ baseUrl: string; entries: unknown[] }> {
  const baseUrl = tidyAddress(asking.profile.baseUrl);
  const at = async (base: string): Promise<{ baseUrl: string; entries: unknown[] }> => ({
    baseUrl: base,
    entries: await entriesAt(asking, base),
  });
  const isOwnHost = Object.values(PRESETS).some((preset) => preset.baseUrl === baseUrl);
  if (/\/v\d\w*(\/|$)|\?/.test(baseUrl) || isOwnHost) return at(baseUrl);
  return at(`${baseUrl}/v1`).catch((error: unknown) => {
    if (error instanceof ModelError && error.code === "wrong_address") return at(baseUrl);
    throw error;
  });
}

/** Any failure of the backend is a ModelError. */
export async function listModels(
  profile: Profile,
  credentials: Credentials,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Listing> {
  const headers = headersFor(
    profile,
    await formatNamed(profile.format),
    await credentials.resolve(profile, signal),
  );
  const asking = { profile, headers, timeoutMs, signal };
  const { baseUrl, entries } = await findEntries(asking);
  const listed = asObjects(entries).flatMap((entry) => factsOf(entry) ?? []);
  const root = baseUrl.replace(/\/v1$/, "");
  const ask = (path: string, body?: object): Promise<unknown> =>
    lookUp(asking, addressOf(root, path), body).catch(() => undefined);
  const named = presetIdOf(profile);
  const isHosted = PRESETS[named ?? ""]?.keys !== undefined;
  const engine = isHosted ? undefined : await recogniseEngine(ask, listed, asObjects(entries));
  const provider = engine?.provider ?? named ?? profile.provider;
  const models = (engine?.models ?? listed).sort(
    (first, second) => Number(second.isLoaded ?? false) - Number(first.isLoaded ?? false),
  );
  return { baseUrl, provider, label: PRESETS[provider]?.label ?? new URL(baseUrl).host, models };
}
