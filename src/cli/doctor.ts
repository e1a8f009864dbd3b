// `br0agent doctor`: checks the settings, each model and the optional programs. It changes no setting.
import { accessSync, constants, existsSync } from "node:fs";
import type { Config } from "../config/config.ts";
import { Credentials } from "../config/credentials.ts";
import { findLocations, type Locations } from "../config/locations.ts";
import {
  findProfile,
  isShipped,
  SHIPPED_MODELS,
  validateModels,
  type Profile,
} from "../config/models.ts";
import {
  openConfig,
  openModels,
  profilesFromEnvironment,
  readConfigOnly,
} from "../config/settings.ts";
import { ancestry } from "../platform/paths.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import { ModelClient } from "../providers/client.ts";
import { isBuiltInFormat } from "../providers/formats.ts";
import { namedFiles, type Arguments } from "./arguments.ts";
import { checkProfile, type Finding } from "./doctor-models.ts";
import { loadProviders } from "./doctor-plugins.ts";
import { checkPrograms } from "./doctor-programs.ts";
import { checkJournal, checkTraces } from "./doctor-telemetry.ts";
import { forTerminal } from "./terminal.ts";

const MARKS = { ok: "ok  ", note: "note", fault: "FAIL" };

/** A check that throws has found a fault, and the error says how to mend it. */
function attempt<Value>(findings: Finding[], check: () => Value): Value | undefined {
  try {
    return check();
  } catch (error) {
    findings.push(["fault", toAppError(error).message]);
    return undefined;
  }
}

function checkConfig(findings: Finding[], locations: Locations): Config | undefined {
  const { configFile, homes } = locations;
  const config = attempt(findings, () => readConfigOnly(locations, process.env));
  if (!config) return undefined;
  const warnings = existsSync(configFile) ? openConfig(locations, process.env).warnings() : [];
  findings.push([
    "ok",
    existsSync(configFile) ? configFile : `${configFile} will be written at the first run.`,
  ]);
  findings.push(...warnings.map((warning): Finding => ["note", warning]));
  for (const folder of new Set([homes.data, config.sessions.dir, config.snapshot.dir])) {
    const existing = ancestry(folder).findLast((step) => existsSync(step)) ?? folder;
    attempt(findings, () => accessSync(existing, constants.W_OK));
  }
  if (!existsSync(config.agent.systemPromptPath)) {
    findings.push([
      "fault",
      `${config.agent.systemPromptPath} does not exist. Correct agent.systemPromptPath in config.json.`,
    ]);
  }
  return config;
}

function readProfiles(findings: Finding[], locations: Locations): Profile[] {
  const { modelsFile } = locations;
  const extra = attempt(findings, () => profilesFromEnvironment(process.env)) ?? [];
  if (!existsSync(modelsFile)) {
    return extra.length > 0 ? extra : validateModels(SHIPPED_MODELS).models;
  }
  const models = attempt(findings, () => openModels(locations).current().models);
  if (models) findings.push(["ok", modelsFile]);
  return [...extra, ...(models ?? [])];
}

function chosenFrom(profiles: Profile[], name: string | undefined): Profile[] {
  if (name === undefined) return profiles;
  const profile = findProfile(profiles, name);
  if (!profile) throw new AppError("unknown_model", `There is no model "${name}".`);
  return [profile];
}

export async function doctor(args: Arguments): Promise<number> {
  const locations = findLocations(namedFiles(args), process.env);
  const settings: Finding[] = [];
  const config = checkConfig(settings, locations);
  const profiles = readProfiles(settings, locations);
  let faults = 0;
  function print(findings: Finding[]): void {
    for (const [level, text] of findings) {
      process.stdout.write(`${MARKS[level]}  ${forTerminal(text)}\n`);
    }
    faults += findings.filter(([level]) => level === "fault").length;
  }
  print([...settings, ...checkPrograms(config), ...checkTraces(process.env)]);
  const chosen = chosenFrom(profiles, args.flags.get("--model"));
  const needsPlugins =
    config?.plugins.length && chosen.some(({ format }) => !isBuiltInFormat(format));
  const lent = needsPlugins ? await loadProviders(locations) : undefined;
  print(lent?.findings ?? []);
  const credentials = new Credentials(process.env, () => profiles);
  const client = new ModelClient(credentials, async (format) => lent?.providers.get(format));
  // One at a time, since two on one local engine would each make it load the other's model.
  for (const profile of chosen) {
    const findings = await checkProfile(profile, client);
    // Beside a model of the user's own, the one that br0agent came with need not answer.
    const isSpare = isShipped(profile) && profiles.length > 1;
    print(findings.map(([level, text]) => [isSpare && level === "fault" ? "note" : level, text]));
  }
  print(checkJournal(locations.homes.data));
  return faults > 0 ? 1 : 0;
}
