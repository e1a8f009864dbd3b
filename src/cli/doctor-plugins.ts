// The providers of plugins, for the doctor to try a profile through.
import type { Locations } from "../config/locations.ts";
import { Settings } from "../config/settings.ts";
import { Collection } from "../integrations/plugins/collection.ts";
import { Loader } from "../integrations/plugins/loader.ts";
import { providerOf } from "../integrations/plugins/provider.ts";
import type { Provider } from "../providers/provider.ts";
import type { Finding } from "./doctor-models.ts";

interface Lent {
  findings: Finding[];
  providers: Map<string, Provider>;
}

export async function loadProviders(locations: Locations): Promise<Lent> {
  const settings = new Settings(locations, process.env);
  const plugins = [...(await new Loader(settings).loadAll()).values()];
  const collection = new Collection(plugins, settings);
  const warnings = plugins.flatMap((plugin) => collection.warningsOf(plugin));
  const lent = [...collection.providers];
  return {
    findings: warnings.map((warning) => ["note", warning]),
    providers: new Map(lent.map(([format, owned]) => [format, providerOf(owned)])),
  };
}
