// The first half of /login: which server, and with which key.
import type { Profile } from "../../../config/models.ts";
import type { Endpoint, Listing, ProviderChoice, Survey } from "../../../protocol/setup.ts";
import { plural } from "../../../protocol/text.ts";
import type { ModelSetup } from "../../../providers/setup/setup.ts";
import { ask, Cancelled, pick, type Context } from "./command.ts";

export interface Place {
  label: string;
  endpoint: Endpoint;
  isKeyless?: boolean;
  /** Known already, where only the key is new. */
  modelId?: string;
}

const ADDRESS = /:\/\/|:\d|^[\w-]+(\.[\w-]+)+\//;
const COLUMN_WIDTH = 26;
const COLUMNS = 3;

function ofEngine({ label, baseUrl, provider, models, obstacle }: Listing): Place {
  const states = { auth: "needs a key", loading: "loading" };
  const state = obstacle ? states[obstacle] : plural(models.length, "model");
  const endpoint = { baseUrl, provider };
  return { label: `${label} at ${baseUrl} (${state})`, endpoint, isKeyless: obstacle !== "auth" };
}

function ofProvider({ label, hasKey: _hasKey, ...endpoint }: ProviderChoice): Place {
  return { label, endpoint };
}

function ofProfile({ label, baseUrl, provider, modelKey, "model-id": modelId }: Profile): Place {
  const endpoint = { baseUrl, provider, replaces: modelKey };
  return { label: `A new key for ${label}`, endpoint, modelId };
}

/** A profile from the environment has no place in the file to keep a key. */
function ownPlaces({ app, chat }: Context, { engines, isNeeded }: Survey): Place[] {
  const inFile = app.settings.modelsFile
    .current()
    .models.filter(({ modelKey }) => !isNeeded && modelKey === chat.profile?.modelKey);
  return [...inFile.map(ofProfile), ...engines.map(ofEngine)];
}

function showPlaces({ terminal }: Context, own: Place[], providers: Place[]): void {
  const cells = [...own, ...providers].map(
    ({ label }, index) => `${String(index + 1).padStart(3)}. ${label}`,
  );
  for (const cell of cells.splice(0, own.length)) terminal.print(cell);
  while (cells.length > 0) {
    const row = cells.splice(0, COLUMNS).map((cell) => cell.padEnd(COLUMN_WIDTH));
    terminal.print(row.join("").trimEnd());
  }
}

async function askWhich(
  context: Context,
  own: Place[],
  known: ProviderChoice[],
): Promise<Place | undefined> {
  const providers = known.map(ofProvider);
  showPlaces(context, own, providers);
  const label = 'A number, a name, an address, or "more": ';
  const typed = await ask(context, { label, kind: "next" });
  if (typed === "") throw new Cancelled();
  if (typed.toLowerCase() === "more") return undefined;
  if (ADDRESS.test(typed)) return { label: typed, endpoint: { baseUrl: typed } };
  return pick(typed, [...own, ...providers], (place) => [place.label], "provider");
}

export async function choosePlace(
  context: Context,
  setup: ModelSetup,
  survey: Survey,
): Promise<Place> {
  const own = ownPlaces(context, survey);
  let place = await askWhich(context, own, survey.providers);
  while (!place) place = await askWhich(context, own, await setup.moreProviders());
  return place;
}

async function fillBlanks(context: Context, address: string): Promise<string> {
  let filled = address;
  for (const blank of new Set(address.match(/<\w+>/g))) {
    const typed = await ask(context, { label: `Your ${blank.slice(1, -1)}: `, kind: "next" });
    filled = filled.replaceAll(blank, () => typed);
  }
  return filled;
}

export async function completeEndpoint(context: Context, place: Place): Promise<Endpoint> {
  const { endpoint, isKeyless } = place;
  if (isKeyless) return endpoint;
  const baseUrl = await fillBlanks(context, endpoint.baseUrl);
  const otherwise = endpoint.replaces ? "the old one" : (endpoint.apiKey ?? "none");
  const label = `API key or $VAR (not shown; Enter for ${otherwise}): `;
  const typed = await ask(context, { label, kind: "next", isSecret: true });
  return { ...endpoint, baseUrl, apiKey: typed || endpoint.apiKey };
}
