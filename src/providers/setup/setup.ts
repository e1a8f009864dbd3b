// Finding a model, proving that it works, and saving it, so that nobody has to edit JSON.
import { saveProfile, type ProfileChange } from "../../config/models-edit.ts";
import { isShipped, SHIPPED_MODELS, validateModels, type Profile } from "../../config/models.ts";
import type { Settings } from "../../config/settings.ts";
import { AppError } from "../../protocol/errors.ts";
import { FIELD_OF_ERROR } from "../../protocol/setup.ts";
import type {
  Connection,
  ConnectionRequest,
  Endpoint,
  FoundModel,
  Listing,
  ProviderChoice,
  Survey,
} from "../../protocol/setup.ts";
import { RequestFailure, type ModelClient } from "../client.ts";
import { ModelError } from "../model-error.ts";
import { presetIdOf, PRESETS, presetOf } from "../presets.ts";
import { Catalog, type CatalogEntry } from "./catalog.ts";
import { changeFor } from "./change.ts";
import { placeOf } from "./draft.ts";
import { listModels, tidyAddress } from "./listing.ts";
import { joined } from "./model-facts.ts";
import { tryProfile, type Proof } from "./trial.ts";

const PROBE_TIMEOUT_MS = 2000;
const LIST_TIMEOUT_MS = 15_000;

const ADVICE = {
  apiKey: "Check the API key.",
  baseUrl: "Check the address, and that the server is running.",
  "model-id": "Check the model's name.",
};

/** llama.cpp serves its one model under any name. */
function modelIn(listing: Listing | undefined, id: string): FoundModel {
  const { models = [], provider } = listing ?? {};
  const [only] = provider === "llama.cpp" && models.length === 1 ? models : [];
  return models.find((model) => model.id === id) ?? { ...only, id, label: undefined };
}

function isAsShipped(profile: Profile): boolean {
  return validateModels(SHIPPED_MODELS).models.some(
    (one) => JSON.stringify(one) === JSON.stringify(profile),
  );
}

export class ModelSetup {
  private readonly catalog: Catalog;

  constructor(
    private readonly settings: Settings,
    private readonly client: ModelClient,
    private readonly signal: AbortSignal,
  ) {
    this.catalog = new Catalog(settings);
  }

  /** It contacts the local engines, and nothing else. */
  async survey(): Promise<Survey> {
    const { engines: addresses } = this.settings.configAtStart.local;
    const engines = (await Promise.all(addresses.map((address) => this.probe(address)))).flat();
    const usual = this.settings.defaultProfile();
    const isUntouched =
      isShipped(usual) && SHIPPED_MODELS.models.some(({ baseUrl }) => baseUrl === usual.baseUrl);
    const isServed = engines.some(
      ({ baseUrl, models }) =>
        baseUrl === usual.baseUrl && models.some(({ id }) => id === usual["model-id"]),
    );
    return { isNeeded: isUntouched && !isServed, engines, providers: this.providers([]) };
  }

  async moreProviders(): Promise<ProviderChoice[]> {
    const place = this.placeOf({ baseUrl: this.settings.config().catalogUrl });
    await this.catalog.refresh(this.signal).catch((error: unknown) => {
      if (!(error instanceof ModelError)) throw error;
      const { problem } = this.client.failureOf(error, { ...place, label: "The catalog" });
      throw new AppError("backend_failed", `${problem} The built-in providers work without it.`);
    });
    return this.providers(this.catalog.known());
  }

  /** Where an endpoint has no list of its own, the catalog's stands in. */
  async list(endpoint: Endpoint): Promise<Listing> {
    const place = this.placeOf(endpoint);
    const known = this.catalogModels(place);
    try {
      const listing = await this.modelsAt(place, LIST_TIMEOUT_MS);
      const catalogued = (id: string): FoundModel | undefined => known.find((one) => one.id === id);
      const models = listing.models.map((model) => joined(model, catalogued(model.id)));
      return { ...listing, models };
    } catch (error) {
      const hasNoList =
        error instanceof ModelError &&
        error.code === "wrong_address" &&
        (known.length > 0 || presetOf(place)?.keys);
      if (!hasNoList) throw this.explained(error, place);
      const { baseUrl, provider, label } = place;
      return { baseUrl, provider, label, models: known };
    }
  }

  async connect(request: ConnectionRequest): Promise<Connection> {
    const id = request.modelId.trim();
    const listing = await this.list(request).catch(() => undefined);
    const endpoint = {
      ...request,
      baseUrl: listing?.baseUrl ?? request.baseUrl,
      provider: request.provider || listing?.provider,
    };
    const listed = modelIn(listing, id);
    const proof = await this.prove(this.changeOf(endpoint, listed).result, request.withoutTools);
    const model = listed.isLoaded === false ? await this.onceLoaded(endpoint, listed) : listed;
    const change = this.changeOf(endpoint, model);
    const spare =
      request.isFirst && change.isWhole ? this.profilesInFile().find(isAsShipped) : undefined;
    const isAdded = request.replaces === undefined;
    saveProfile(this.settings.modelsFile, {
      ...change,
      replaces: spare?.modelKey ?? change.replaces,
      isDefault: isAdded,
    });
    const { modelKey, label, contextLength } = change.result;
    const facts = {
      wasKnown: isAdded && !change.isWhole,
      isWindowKnown: model.contextLength === contextLength,
    };
    return { modelKey, label, contextLength, ...facts, ...proof };
  }

  setWindow(modelKey: string, contextLength: number): void {
    const old = this.inFile(modelKey);
    saveProfile(this.settings.modelsFile, {
      replaces: modelKey,
      fields: { contextLength },
      result: old,
      isDefault: false,
    });
  }

  private profilesInFile(): Profile[] {
    return this.settings.modelsFile.current().models;
  }

  private inFile(modelKey: string): Profile {
    const profile = this.profilesInFile().find((one) => one.modelKey === modelKey);
    if (profile) return profile;
    throw new AppError("not_found", "models.json has no such profile.");
  }

  private modelsAt(place: Profile, timeoutMs: number): Promise<Listing> {
    return listModels(place, this.client.credentials, timeoutMs, this.signal);
  }

  private async probe(baseUrl: string): Promise<Listing[]> {
    try {
      return [await this.modelsAt(this.placeOf({ baseUrl }), PROBE_TIMEOUT_MS)];
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      const place = { baseUrl: tidyAddress(baseUrl), provider: "", label: new URL(baseUrl).host };
      const { code } = error;
      return code === "loading" || code === "auth"
        ? [{ ...place, models: [], obstacle: code }]
        : [];
    }
  }

  private providers(catalog: readonly CatalogEntry[]): ProviderChoice[] {
    const { environment } = this.settings;
    const others = catalog.flatMap(({ id, baseUrl, format, ...entry }) =>
      baseUrl && format && !presetIdOf({ provider: id, baseUrl })
        ? [{ ...entry, id, baseUrl, format, keyCommand: undefined }]
        : [],
    );
    const presets = Object.entries(PRESETS).map(([id, preset]) => ({ id, ...preset }));
    return [...presets, ...others].map(({ id, label, baseUrl, format, keys = [], keyCommand }) => {
      const variable = keys.find((name) => environment[name]);
      const apiKey = variable ? `$${variable}` : keyCommand && `!${keyCommand}`;
      return { provider: id, label, baseUrl, format, apiKey, hasKey: variable !== undefined };
    });
  }

  private catalogModels(place: Profile): FoundModel[] {
    const preset = presetIdOf(place);
    const isTheirs = ({ id, baseUrl = "" }: CatalogEntry): boolean =>
      id === place.provider ||
      baseUrl === place.baseUrl ||
      (preset !== undefined && presetIdOf({ provider: id, baseUrl }) === preset);
    const isLocal = preset !== undefined && PRESETS[preset]?.keys === undefined;
    return isLocal ? [] : (this.catalog.known().find(isTheirs)?.models ?? []);
  }

  private placeOf(endpoint: Endpoint): Profile {
    const old = endpoint.replaces === undefined ? undefined : this.inFile(endpoint.replaces);
    return placeOf(endpoint, this.settings.environment, old);
  }

  private changeOf(endpoint: Endpoint, model: FoundModel): Omit<ProfileChange, "isDefault"> {
    if (endpoint.replaces !== undefined) this.inFile(endpoint.replaces);
    return changeFor({
      endpoint,
      model,
      profiles: this.profilesInFile(),
      environment: this.settings.environment,
    });
  }

  private async prove(profile: Profile, withoutTools = false): Promise<Proof> {
    const proof = await tryProfile(
      this.client,
      profile,
      { signal: this.signal },
      !withoutTools,
    ).catch((error: unknown) => Promise.reject(this.explained(error, profile)));
    if (proof.callsTools || withoutTools) return proof;
    const message = `${profile.label} answered, but did not make the tool call that it was asked for. Pick a model that can use tools, or add this one for Chat mode.`;
    throw new AppError("backend_failed", message, { cause: "no_tools" });
  }

  /** The trial has made the engine load it, so its real window is known now. */
  private async onceLoaded(endpoint: Endpoint, model: FoundModel): Promise<FoundModel> {
    const listing = await this.list(endpoint).catch(() => undefined);
    return listing?.models.find(({ id }) => id === model.id) ?? model;
  }

  private explained(error: unknown, profile: Profile): unknown {
    const failure = error instanceof ModelError ? this.client.failureOf(error, profile) : error;
    if (failure instanceof AppError && failure.code === "bad_models") {
      return new AppError("bad_request", failure.message, { field: "apiKey" });
    }
    if (!(failure instanceof RequestFailure)) return error;
    const field = FIELD_OF_ERROR[failure.code];
    const lacksKey = field === "apiKey" && profile.apiKey === "";
    const explanation = field ? `${failure.problem} ${ADVICE[field]}` : failure.message;
    const message = lacksKey ? "This server needs an API key." : explanation;
    return new AppError("backend_failed", message, { field, cause: failure.code });
  }
}
