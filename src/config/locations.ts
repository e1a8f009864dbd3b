// Where the user's files are.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { AppError } from "../protocol/errors.ts";
import { expandHome, type Environment, type Homes } from "./expand.ts";

export interface Locations {
  homes: Homes;
  configFile: string;
  modelsFile: string;
}

export interface NamedFiles {
  config?: string;
  models?: string;
}

export function memoryRoot({ data }: Homes): string {
  return join(data, "memory");
}

export function usersSkills(dataFolder: string): string {
  return join(dataFolder, "skills");
}

export function findLocations(named: NamedFiles, environment: Environment): Locations {
  const user = homedir();
  const usual = { user, data: join(user, ".br0agent") };
  const data = resolve(expandHome(environment.BR0AGENT_HOME || usual.data, usual));
  const homes = { user, data };

  function choose(kind: "config" | "models"): string {
    const suffix = kind.toUpperCase();
    const name =
      named[kind] || environment[`BR0AGENT_${suffix}`] || environment[`WEBAGENT_${suffix}`];
    if (!name) return join(data, `${kind}.json`);
    const file = resolve(expandHome(name, homes));
    if (existsSync(file)) return file;
    throw new AppError(`bad_${kind}`, `The ${kind} file ${file} does not exist; check the name.`);
  }

  return { homes, configFile: choose("config"), modelsFile: choose("models") };
}
