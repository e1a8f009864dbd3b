// Builds what every run is handed.
import { join } from "node:path";
import { OpenTurns } from "./agent/open-turns.ts";
import { Reservations } from "./agent/reservations.ts";
import { ReviewQueue } from "./agent/review-queue.ts";
import type { Services } from "./agent/services.ts";
import type { Environment } from "./config/expand.ts";
import { findLocations, type NamedFiles } from "./config/locations.ts";
import { Settings, type Overrides } from "./config/settings.ts";
import type { Extensions } from "./integrations/extensions.ts";
import { lazy, type Lazy } from "./platform/async.ts";
import { WriteJournal } from "./platform/write-journal.ts";
import { ModelClient } from "./providers/client.ts";
import { SessionStore } from "./sessions/store.ts";
import { SnapshotStore } from "./snapshots/store.ts";
import { Telemetry } from "./telemetry/telemetry.ts";
import { withoutPersonalData } from "./tools/personal-data.ts";
import { redactOutput } from "./tools/redaction.ts";

export interface AppOptions extends Pick<Services, "approvesAll" | "hasUser" | "hasPage"> {
  files: NamedFiles;
  environment: Environment;
  isPure?: boolean;
  overrides?: Overrides;
}

/** These need the services themselves, so the app makes them. */
interface LateParts extends Pick<Services, "teamOf"> {
  extensions: Lazy<Extensions>;
}

function createTelemetry(settings: Settings): Telemetry {
  return new Telemetry(settings, (text, folder) => {
    const withoutKeys = redactOutput(text, settings.credentials.secrets());
    return withoutPersonalData(withoutKeys, settings.config(folder).personalData);
  });
}

export function createServices(options: AppOptions, { extensions, teamOf }: LateParts): Services {
  const { files, environment, overrides, approvesAll, hasUser, hasPage, isPure = false } = options;
  const settings = new Settings(findLocations(files, environment), environment, overrides);
  const { port, snapshot, sessions } = settings.configAtStart;
  const { data } = settings.locations.homes;
  const journal = new WriteJournal(join(data, "journal"));
  const snapshots = new SnapshotStore(snapshot, [data, sessions.dir, snapshot.dir], journal);
  return {
    settings,
    client: new ModelClient(settings.credentials, async (format) =>
      (await extensions()).provider(format),
    ),
    snapshots,
    sessions: new SessionStore(sessions.dir),
    telemetry: createTelemetry(settings),
    turns: new OpenTurns(snapshots),
    reservations: new Reservations(),
    reviews: new ReviewQueue(),
    teamOf,
    ownPorts: new Set([port]),
    code: lazy(async () =>
      (await import("./integrations/lsp/service.ts")).createCodeIntelligence(),
    ),
    runRemotely: async (...run) =>
      (await import("./integrations/remote/run.ts")).runRemotely(...run),
    extensions,
    isPure,
    lentServers: new Map(),
    approvesAll,
    hasUser,
    hasPage,
  };
}
