// The user's config and models, as they stand now.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { makePrivateFolder, replacePrivateFile } from "../platform/atomic-file.ts";
import { rememberingLast } from "../platform/memo.ts";
import { packageFile } from "../platform/package.ts";
import { readableText } from "../platform/text-encoding.ts";
import { AppError, messageOf } from "../protocol/errors.ts";
import { AgentTypes } from "./agent-types.ts";
import { configParser, RESTART_KEYS, type Config } from "./config.ts";
import { Credentials } from "./credentials.ts";
import { expandHome, expandVariables, type Environment } from "./expand.ts";
import { memoryRoot, usersSkills, type Locations } from "./locations.ts";
import { findProfile, isShipped, SHIPPED_MODELS, validateModels } from "./models.ts";
import type { Models, Profile } from "./models.ts";
import { Projects } from "./projects.ts";
import { UserFile } from "./user-file.ts";

function writeFirstRunFiles({ homes, configFile, modelsFile }: Locations): void {
  const shipped = (name: string): string => readableText(readFileSync(packageFile(name)));
  makePrivateFolder(homes.data);
  if (!existsSync(configFile)) replacePrivateFile(configFile, shipped("config.json"));
  if (existsSync(modelsFile)) return;
  const models = existsSync(packageFile("models.json"))
    ? shipped("models.json")
    : `${JSON.stringify(SHIPPED_MODELS, null, 2)}\n`;
  replacePrivateFile(modelsFile, models);
}

export function profilesFromEnvironment(environment: Environment): Profile[] {
  const { BR0AGENT_BASE_URL: baseUrl, BR0AGENT_MODEL: id } = environment;
  if (!baseUrl && !id) return [];
  if (!baseUrl || !id) {
    throw new AppError("bad_models", "Set both BR0AGENT_BASE_URL and BR0AGENT_MODEL, or neither.");
  }
  const apiKey = environment.BR0AGENT_API_KEY ? "$BR0AGENT_API_KEY" : "";
  const format = environment.BR0AGENT_FORMAT || undefined;
  const profile = { "model-id": id, label: id, baseUrl, apiKey, format };
  try {
    return validateModels({ models: [profile] }).models;
  } catch (error) {
    const problem = messageOf(error).replace(/^".*?" /, "");
    throw new AppError("bad_models", `BR0AGENT_BASE_URL or BR0AGENT_MODEL ${problem}.`);
  }
}

export function openConfig(locations: Locations, environment: Environment): UserFile<Config> {
  const parse = configParser(locations, environment);
  return new UserFile({ path: locations.configFile, errorCode: "bad_config", parse });
}

export function openModels({ modelsFile }: Locations): UserFile<Models> {
  return new UserFile({ path: modelsFile, errorCode: "bad_models", parse: validateModels });
}

/** For a command that must leave no trace, not even the first run's files. */
export function readConfigOnly(locations: Locations, environment: Environment): Config {
  if (existsSync(locations.configFile)) return openConfig(locations, environment).current();
  return configParser(locations, environment)({}, () => {});
}

function changedKeys(before: Record<string, unknown>, after: Record<string, unknown>): string[] {
  const keys = Object.keys({ ...before, ...after });
  return keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
}

/** What a program that uses the library has asked for. None of it is stored. */
export interface Overrides {
  profiles?: Profile[];
  tools?: Pick<Config["tools"], "eager" | "only">;
}

export class Settings {
  readonly configFile: UserFile<Config>;
  readonly modelsFile: UserFile<Models>;
  readonly credentials: Credentials;
  readonly projects: Projects;
  readonly agentTypes: AgentTypes;
  /** The source for the keys that need a restart. */
  readonly configAtStart: Config;
  private readonly environmentProfiles: Profile[];

  constructor(
    readonly locations: Locations,
    readonly environment: Environment,
    private readonly overrides: Overrides = {},
  ) {
    writeFirstRunFiles(locations);
    this.configFile = openConfig(locations, environment);
    this.configAtStart = this.configFile.current();
    this.projects = new Projects(locations, environment);
    this.agentTypes = new AgentTypes(join(locations.homes.data, "agents"));
    this.agentTypes.writeStartersOnce();
    this.modelsFile = openModels(locations);
    this.environmentProfiles = overrides.profiles ?? profilesFromEnvironment(environment);
    this.credentials = new Credentials(environment, () => this.profiles());
  }

  /** The user's own, or with that of the project in `folder` laid over it. */
  config(folder?: string): Config {
    const user = this.configFile.recent();
    return this.takeUp(folder === undefined ? user : this.projects.configOf(folder, user));
  }

  private readonly takeUp = rememberingLast((config: Config): Config => {
    for (const peers of [config.mcpServers, config.remoteAgents]) {
      this.credentials.learn(Object.values(peers));
    }
    const { tools } = this.overrides;
    if (!tools) return config;
    const eager = [...config.tools.eager, ...tools.eager];
    return { ...config, tools: { ...config.tools, ...tools, eager } };
  });

  saveConfig(text: string): { applied: string[]; needsRestart: string[] } {
    const before = this.config();
    this.configFile.save(text);
    const after = this.config();
    const waits = (key: string): boolean => RESTART_KEYS.includes(key);
    return {
      applied: changedKeys(before, after).filter((key) => !waits(key)),
      needsRestart: changedKeys(this.configAtStart, after).filter(waits),
    };
  }

  /** Whether that is the profile which br0agent came with, and so may not be set up at all. */
  isShipped(modelKey: string): boolean {
    return this.profiles().some((profile) => profile.modelKey === modelKey && isShipped(profile));
  }

  profiles(): readonly Profile[] {
    return this.withEnvironments(this.modelsFile.recent().models);
  }

  private readonly withEnvironments = rememberingLast((models: Profile[]) => {
    const extra = this.environmentProfiles;
    return [...extra, ...models.filter((profile) => !findProfile(extra, profile.modelKey))];
  });

  defaultProfile(): Profile {
    const { defaultModelId, models } = this.modelsFile.current();
    const key = this.environmentProfiles[0]?.modelKey ?? (defaultModelId || models[0]?.modelKey);
    return this.profile(key ?? "");
  }

  /** The model that the user has set apart for a side job, if any. */
  sideProfile(job: "titleModelId" | "summaryModelId"): Profile | undefined {
    return findProfile(this.profiles(), this.modelsFile.current()[job] ?? "");
  }

  /** For a model that the user has just named. */
  profile(keyOrId: string): Profile {
    const profile = findProfile(this.profiles(), keyOrId);
    if (profile) return profile;
    const known = this.profiles().map(({ label, "model-id": id }) =>
      label === id ? id : `${label} (${id})`,
    );
    const message = `There is no model "${keyOrId}"; pick one of: ${known.join(", ")}.`;
    throw new AppError("unknown_model", message);
  }

  /** For a model that a session remembers. A session never moves to another by itself. */
  rememberedProfile(modelKey: string): Profile {
    const profile = this.profiles().find((candidate) => candidate.modelKey === modelKey);
    if (profile) return profile;
    const message = `This session's model, ${modelKey}, is no longer in models.json; pick a model.`;
    throw new AppError("model_gone", message);
  }

  /** Of a path as it is typed in the user's config. */
  pathOf(typed: string): string {
    const { homes, configFile } = this.locations;
    return resolve(
      dirname(configFile),
      expandVariables(expandHome(typed, homes), this.environment),
    );
  }

  /** All that says what br0agent does. */
  ownFiles(): string[] {
    const { configFile, modelsFile, homes } = this.locations;
    const { projects, agentTypes, configAtStart } = this;
    const modules = this.config().plugins.filter((entry) => /\.[cm]?js$/.test(entry));
    return [
      ...modules.map((entry) => this.pathOf(entry)),
      configFile,
      modelsFile,
      projects.decisions.path,
      agentTypes.folder,
      memoryRoot(homes),
      usersSkills(homes.data),
      // The compiled program, which scripts/load.js keeps there.
      join(homes.data, "cache"),
      configAtStart.workspace.file,
    ];
  }

  warnings(): string[] {
    const ofTypes = this.agentTypes.list().flatMap(({ warning }) => warning ?? []);
    return [...this.configFile.warnings(), ...this.modelsFile.warnings(), ...ofTypes];
  }
}
