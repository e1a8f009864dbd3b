// The servers of the whole process: started on demand, shared, ended when idle, and tried again.
import { join } from "node:path";
import { statIfPresent } from "../../platform/paths.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { launchesFor, type ServerLaunch } from "./discovery.ts";
import { LOCK_FILES } from "./languages.ts";
import { LanguageServer } from "./server.ts";
import type { Times } from "./timing.ts";
import { entriesOf } from "./watched-files.ts";

const MAX_SERVERS = 8;

export interface Choice {
  server?: LanguageServer;
  /** A sentence for each better one that cannot be used. */
  faults: string[];
}

interface Member {
  server: LanguageServer;
  packages: string;
}

/** It changes with an install. One in a workspace, or under a scope, shows only in the lock file. */
function packagesStamp(root: string): string {
  const pythons = entriesOf(join(root, ".venv/lib")).map(({ name }) => `.venv/lib/${name}`);
  const sites = [...pythons, ".venv/Lib"].map((folder) => `${folder}/site-packages`);
  return ["node_modules", ...LOCK_FILES, ...sites]
    .map((name) => statIfPresent(join(root, name))?.mtimeMs)
    .join();
}

export function faultOf({ name, connection: { ending } }: LanguageServer): string | undefined {
  return ending && `The language server ${name} failed (${ending.reason}).`;
}

export class ServerPool {
  /** The most recently used comes last. */
  private readonly members = new Map<string, Member>();

  constructor(private readonly times: Times) {}

  async choose(file: string, context: ToolContext): Promise<Choice> {
    const faults: string[] = [];
    for await (const launch of launchesFor(file, context)) {
      if (typeof launch === "string") {
        faults.push(`The language server ${launch} is missing, or needs the folder to be trusted.`);
        continue;
      }
      const server = this.serverFor(launch);
      const fault = faultOf(server);
      if (!fault) return { server, faults };
      faults.push(fault);
    }
    return { faults };
  }

  private serverFor(launch: ServerLaunch): LanguageServer {
    const key = JSON.stringify(launch);
    const packages = packagesStamp(launch.site.cwd);
    const known = this.members.get(key);
    if (known && this.isSpent(known, packages)) this.remove(key);
    const member = this.members.get(key) ?? { server: this.start(key, launch), packages };
    this.members.delete(key);
    this.members.set(key, member);
    return member.server;
  }

  /** Installed packages are not watched, so a server would go on saying that a new one is missing. */
  private isSpent({ server, packages }: Member, packagesNow: string): boolean {
    const { ending } = server.connection;
    if (ending) return performance.now() - ending.at >= this.times.retryMs;
    return packages !== packagesNow && !server.isInUse;
  }

  private start(key: string, launch: ServerLaunch): LanguageServer {
    const unused = [...this.members].find(([, { server }]) => !server.isInUse);
    if (unused && this.members.size >= MAX_SERVERS) this.remove(unused[0]);
    const server: LanguageServer = new LanguageServer(launch, this.times, () => {
      if (this.members.get(key)?.server === server) this.remove(key);
    });
    return server;
  }

  private remove(key: string): void {
    void this.members.get(key)?.server.shutDown();
    this.members.delete(key);
  }
}
