// Tells the local engines apart, and reads what each says of its models as they are loaded.
import { asObject, asObjects, asText } from "../../protocol/loose.ts";
import { isArray, isObject, type JsonObject } from "../../protocol/schema.ts";
import type { FoundModel } from "../../protocol/setup.ts";
import { countAt, holds, joined, valueAt } from "./model-facts.ts";

/** Asks the engine's own API, by a path from its root. It gives undefined for any failure. */
export type Ask = (path: string, body?: object) => Promise<unknown>;

export interface Engine {
  provider: string;
  models: FoundModel[];
}

type Recogniser = (
  ask: Ask,
  models: FoundModel[],
  entries: JsonObject[],
) => Promise<Engine | undefined>;

const MAX_DESCRIBED = 40;

const inputsFrom = (flags: Record<string, unknown>): string[] =>
  Object.keys(flags).filter((input) => flags[input] === true);

const vllm: Recogniser = async (_ask, models, entries) =>
  entries.some((entry) => entry.max_model_len) ? { provider: "vllm", models } : undefined;

const llamaCpp: Recogniser = async (ask, models, entries) => {
  const props = await ask("/props");
  if (
    !valueAt(props, "default_generation_settings") &&
    !entries.some((entry) => entry.owned_by === "llamacpp")
  ) {
    return undefined;
  }
  const { vision: image, audio } = asObject(valueAt(props, "modalities"));
  const loaded = {
    contextLength: countAt(props, "default_generation_settings.n_ctx"),
    inputs: inputsFrom({ image, audio }),
  };
  return { provider: "llama.cpp", models: models.map((model) => joined(model, loaded)) };
};

/** Its list has the size that a model was trained for, which is seldom the one that it is loaded with. */
const lmStudio: Recogniser = async (ask, models) => {
  const newer = valueAt(await ask("/api/v1/models"), "models");
  const entries = isArray(newer) ? newer : valueAt(await ask("/api/v0/models"), "data");
  if (!isArray(entries)) return undefined;
  function described(model: FoundModel): FoundModel {
    const entry = asObjects(entries).find(({ key, id }) => (key ?? id) === model.id);
    const [instance] = asObjects(entry?.loaded_instances);
    return {
      ...model,
      label: asText(entry?.display_name) || model.label,
      contextLength:
        countAt(instance, "config.context_length") ?? countAt(entry, "loaded_context_length"),
      inputs: inputsFrom({ image: valueAt(entry, "capabilities.vision") ?? entry?.type === "vlm" }),
      isLoaded: instance !== undefined || entry?.state === "loaded",
    };
  }
  return { provider: "lmstudio", models: models.map(described) };
};

const ollama: Recogniser = async (ask, models) => {
  const running = await ask("/api/ps");
  if (!isObject(running) || !("models" in running)) return undefined;
  async function described(model: FoundModel, index: number): Promise<FoundModel> {
    const instance = asObjects(valueAt(running, "models")).find(({ name, model: id }) =>
      [name, id].includes(model.id),
    );
    const abilities =
      index < MAX_DESCRIBED
        ? valueAt(await ask("/api/show", { model: model.id }), "capabilities")
        : [];
    return {
      ...model,
      contextLength: countAt(instance, "context_length"),
      inputs: inputsFrom({ image: holds(abilities, "vision") }),
      thinkingStyle: holds(abilities, "thinking") ? "reasoning_effort" : undefined,
      isLoaded: instance !== undefined,
    };
  }
  return { provider: "ollama", models: await Promise.all(models.map(described)) };
};

export async function recogniseEngine(
  ask: Ask,
  models: FoundModel[],
  entries: JsonObject[],
): Promise<Engine | undefined> {
  for (const recognise of [vllm, llamaCpp, lmStudio, ollama]) {
    const engine = await recognise(ask, models, entries);
    if (engine) return engine;
  }
  return undefined;
}
