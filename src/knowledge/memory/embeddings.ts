// Orders facts by meaning, through an endpoint that speaks OpenAI's /embeddings.
import { redact, type Credentials } from "../../config/credentials.ts";
import type { EmbeddingSettings } from "../../config/memory-config.ts";
import { validateModels } from "../../config/models.ts";
import { withDeadline } from "../../platform/async.ts";
import { sha256 } from "../../platform/hash.ts";
import { field } from "../../protocol/loose.ts";
import { array, dictionary, integer, number, object, optional } from "../../protocol/schema.ts";
import { string, tryParse, tryParseJson } from "../../protocol/schema.ts";
import { addressOf } from "../../providers/endpoint.ts";
import { ModelError } from "../../providers/model-error.ts";
import { lookUp } from "../../providers/setup/lookup.ts";
import type { MemoryFolder } from "./folder.ts";

const FILE = "vectors.json";
const VERSION = 1;
const BATCH_SIZE = 64;
/** Small embedding models refuse more than 512 tokens. */
const MAX_TEXT_LENGTH = 1000;

const cacheSchema = object({ version: integer(), source: string(), vectors: dictionary(string()) });
const answerSchema = array(object({ index: optional(integer()), embedding: array(number()) }));

const hashOf = (text: string): string => sha256(Buffer.from(text)).slice(0, 32);

function similarity(first: Float32Array, second: Float32Array): number {
  const dot = (one: Float32Array, other: Float32Array): number =>
    one.reduce((sum, value, index) => sum + value * (other[index] ?? 0), 0);
  return dot(first, second) / Math.sqrt(dot(first, first) * dot(second, second));
}

function decoded(base64: string): Float32Array {
  const { buffer, length } = Uint8Array.from(Buffer.from(base64, "base64"));
  return new Float32Array(buffer, 0, Math.floor(length / Float32Array.BYTES_PER_ELEMENT));
}

export class Embeddings {
  constructor(
    private readonly settings: EmbeddingSettings,
    private readonly credentials: Credentials,
    private readonly folder: MemoryFolder,
  ) {}

  /** Only those that are near enough, best first. */
  rank(facts: readonly string[], query: string, outer: AbortSignal): Promise<string[]> {
    return withDeadline(this.settings.timeoutMs, outer, async (signal) => {
      const [wanted = new Float32Array()] = await this.embed([query], signal);
      const vectors = await this.vectorsOf(facts, wanted.length, signal);
      return facts
        .map((fact) => ({ fact, score: similarity(wanted, decoded(vectors[hashOf(fact)] ?? "")) }))
        .filter(({ score }) => score >= this.settings.minSimilarity)
        .sort((first, second) => second.score - first.score)
        .map(({ fact }) => fact);
    });
  }

  /** Each batch is stored as it comes, so a long list is finished over several prompts. */
  private async vectorsOf(
    facts: readonly string[],
    dimensions: number,
    signal: AbortSignal,
  ): Promise<Record<string, string>> {
    const source = hashOf(`${this.settings.baseUrl} ${this.settings.model} ${dimensions}`);
    const cache = tryParse(cacheSchema, tryParseJson(String(this.folder.read(FILE))));
    const known = cache?.version === VERSION && cache.source === source ? cache.vectors : {};
    const hashes = new Set(facts.map(hashOf));
    const vectors = Object.fromEntries(Object.entries(known).filter(([hash]) => hashes.has(hash)));
    const missing = facts.filter((fact) => !(hashOf(fact) in vectors));
    while (missing.length > 0) {
      const batch = missing.splice(0, BATCH_SIZE);
      for (const [index, { buffer }] of (await this.embed(batch, signal)).entries()) {
        vectors[hashOf(batch[index] ?? "")] = Buffer.from(buffer).toString("base64");
      }
      this.folder.write(FILE, JSON.stringify({ version: VERSION, source, vectors }));
    }
    return vectors;
  }

  private async embed(texts: readonly string[], signal: AbortSignal): Promise<Float32Array[]> {
    const { baseUrl, model, apiKey: typedKey, timeoutMs } = this.settings;
    const typed = { "model-id": model, label: "memory.embeddings", baseUrl, apiKey: typedKey };
    const [profile] = validateModels({ models: [typed] }).models;
    if (!profile) return [];
    const { apiKey } = await this.credentials.resolve(profile, signal);
    const key: Record<string, string> = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
    const headers = { "content-type": "application/json", ...key };
    const address = addressOf(baseUrl.replace(/\/embeddings\/?(?=$|\?)/, ""), "/embeddings");
    const input = texts.map((text) => text.slice(0, MAX_TEXT_LENGTH));
    const answer = await lookUp({ profile, headers, timeoutMs, signal }, address, {
      model,
      input,
    }).catch((error: unknown) => {
      const scrub = (text: string): string => redact(text, this.credentials.secrets());
      throw error instanceof ModelError ? new Error(error.explain(profile, scrub).problem) : error;
    });
    const items = tryParse(answerSchema, field(answer, "data")) ?? [];
    if (items.length !== texts.length || items.some(({ embedding }) => embedding.length === 0)) {
      throw new Error("memory.embeddings did not answer with a vector for each text.");
    }
    return items
      .sort((first, second) => (first.index ?? 0) - (second.index ?? 0))
      .map(({ embedding }) => Float32Array.from(embedding));
  }
}
