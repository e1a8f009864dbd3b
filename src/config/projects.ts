// Each project's own config, and how far it counts.
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isInside, lstatIfPresent, resolveLinks, statIfPresent } from "../platform/paths.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import { asObject } from "../protocol/loose.ts";
import {
  anyObject,
  isObject,
  parse,
  SchemaError,
  type JsonObject,
  type Path,
} from "../protocol/schema.ts";
import { PROJECT_CONFIG, PROJECT_SERVERS, type TrustView } from "../protocol/trust.ts";
import { configParser, type Config } from "./config.ts";
import type { Environment } from "./expand.ts";
import type { Locations } from "./locations.ts";
import { overlay, partNeedingTrust, USER_ONLY_KEYS, type ProjectConfig } from "./overlay.ts";
import { TrustFile, type Decision } from "./trust-file.ts";
import { UserFile } from "./user-file.ts";

const MAX_CONFIG_BYTES = 200_000;
const MAX_BAD_SETTINGS = 20;

type Warn = (message: string) => void;

interface Found {
  project?: ProjectConfig;
  warning?: string;
}

/** The order of keys counts only among rules, where the last match wins. */
function isSame(first: JsonObject, second: JsonObject): boolean {
  const rulesOf = ({ permissions }: JsonObject): string => JSON.stringify(permissions);
  return isDeepStrictEqual(first, second) && rulesOf(first) === rulesOf(second);
}

function without(value: JsonObject, [key, ...deeper]: Path): JsonObject {
  const { [String(key)]: inner, ...others } = value;
  const goesDeeper = isObject(inner) && Object.hasOwn(inner, String(deeper[0]));
  return goesDeeper ? { ...value, [String(key)]: without(inner, deeper) } : others;
}

function withServers(own?: ProjectConfig, shared?: ProjectConfig): ProjectConfig | undefined {
  if (!shared || Object.keys(shared.parsed.mcpServers).length === 0) return own;
  if (!own) return shared;
  const typed = { ...asObject(shared.typed.mcpServers), ...asObject(own.typed.mcpServers) };
  const parsed = { ...shared.parsed.mcpServers, ...own.parsed.mcpServers };
  return {
    typed: { ...own.typed, mcpServers: typed },
    parsed: { ...own.parsed, mcpServers: parsed },
  };
}

export class Projects {
  /** For one run from the command line. Nothing is stored. */
  trustsAll = false;
  readonly decisions: TrustFile;
  private readonly files = new Map<string, UserFile<ProjectConfig>>();
  private readonly justFound = new Map<string, Found>();
  private readonly wanted = new Map<string, Set<string>>();

  constructor(
    private readonly locations: Locations,
    private readonly environment: Environment,
  ) {
    this.decisions = new TrustFile(join(locations.homes.data, "trust.json"));
  }

  configOf(folder: string, user: Config): Config {
    const { project } = this.find(folder);
    if (!project) return user;
    const { decision } = this.decisionOn(folder);
    const agreed = decision?.isTrusted ? decision.config : undefined;
    return overlay(user, project, { isTrusted: this.view(folder).isTrusted, agreed });
  }

  view(folder: string): TrustView {
    const { project, warning } = this.find(folder);
    const { decision, problem } = this.decisionOn(folder);
    const config = project ? partNeedingTrust(project) : {};
    const programs = [...(this.wanted.get(folder) ?? [])];
    const hasKeys = Object.keys(config).length > 0;
    const isDecided = decision !== undefined && (!hasKeys || isSame(decision.config, config));
    const isTrusted = this.trustsAll || (isDecided && decision.isTrusted);
    return {
      folder,
      isTrusted,
      isAsking: !isTrusted && !isDecided && (hasKeys || programs.length > 0),
      hasChanged: !isTrusted && decision?.isTrusted === true,
      config,
      programs,
      warning: problem ?? warning,
    };
  }

  /** `shown` is the config that the user was looking at. */
  decide(folder: string, isTrusted: boolean, shown?: JsonObject): void {
    const { config } = this.view(folder);
    if (isTrusted && shown && !isSame(shown, config)) {
      throw new AppError("conflict", "The folder's config has just changed. Look at it again.");
    }
    this.decisions.save(folder, { isTrusted, config });
  }

  want(folder: string, program: string): void {
    this.wanted.set(folder, (this.wanted.get(folder) ?? new Set<string>()).add(program));
  }

  private decisionOn(folder: string): { decision?: Decision; problem?: string } {
    try {
      return { decision: this.decisions.decisionOn(folder) };
    } catch (error) {
      return { problem: `${toAppError(error).message} Until then, no folder is trusted.` };
    }
  }

  /** A round asks several times, so an answer holds until the event loop moves on. */
  private find(folder: string): Found {
    if (this.justFound.size === 0) process.nextTick(() => this.justFound.clear());
    const found = this.justFound.get(folder) ?? this.findAfresh(folder);
    this.justFound.set(folder, found);
    return found;
  }

  private findAfresh(folder: string): Found {
    const [own, shared] = [
      this.findFile(folder, PROJECT_CONFIG),
      this.findFile(folder, PROJECT_SERVERS),
    ];
    return {
      project: withServers(own.project, shared.project),
      warning: own.warning ?? shared.warning,
    };
  }

  /** A project's file never stops br0agent. At worst it is left out, with a warning. */
  private findFile(folder: string, name: string): Found {
    try {
      const file = this.open(folder, join(folder, name));
      return file ? { project: file.current(), warning: file.warnings()[0] } : {};
    } catch (error) {
      const what = name === PROJECT_CONFIG ? "config" : name;
      return { warning: `${toAppError(error).message} The project's ${what} is not in use.` };
    }
  }

  private open(folder: string, path: string): UserFile<ProjectConfig> | undefined {
    if (!lstatIfPresent(path)) return undefined;
    const { configFile, homes } = this.locations;
    const real = resolveLinks(path);
    const isUsersOwn =
      real === resolveLinks(configFile) || dirname(path) === resolveLinks(homes.data);
    if (isUsersOwn) return undefined;
    const stats = statIfPresent(real);
    if (!isInside(folder, real) || !stats?.isFile() || stats.size > MAX_CONFIG_BYTES) {
      throw new AppError("bad_config", `${path} must be a small, regular file inside the project.`);
    }
    const file = this.files.get(path) ?? this.read(path);
    this.files.set(path, file);
    return file;
  }

  private read(path: string): UserFile<ProjectConfig> {
    const parseConfig = configParser({ ...this.locations, configFile: path }, this.environment);
    // One bad setting must not take the project's restrictions down with it.
    function salvage(value: JsonObject, warn: Warn, attempts = MAX_BAD_SETTINGS): ProjectConfig {
      try {
        const parsed = parseConfig(value, warn);
        const known = Object.entries(value).filter(([key]) => Object.hasOwn(parsed, key));
        return { parsed, typed: Object.fromEntries(known) };
      } catch (error) {
        if (!(error instanceof SchemaError) || attempts === 0) throw error;
        warn(`${error.message}, so it is left out.`);
        return salvage(without(value, error.path), warn, attempts - 1);
      }
    }
    function parseProject(value: unknown, warn: Warn): ProjectConfig {
      const entries = Object.entries(parse(anyObject, value)).filter(([key, setting]) => {
        if (USER_ONLY_KEYS.includes(key)) warn(`"${key}" counts only in your own config.`);
        return !USER_ONLY_KEYS.includes(key) && setting !== null;
      });
      return salvage(Object.fromEntries(entries), warn);
    }
    // Other clients have keys of their own in that file, which are no mistake.
    function parseServers(value: unknown): ProjectConfig {
      const { mcpServers = {} } = parse(anyObject, value);
      const typed = { mcpServers };
      return { parsed: parseConfig(typed, () => {}), typed };
    }
    const isServers = basename(path) === PROJECT_SERVERS;
    return new UserFile({
      path,
      errorCode: "bad_config",
      parse: isServers ? parseServers : parseProject,
    });
  }
}
