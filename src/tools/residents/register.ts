// Knows each session's resident of one kind, and whether the model still counts on one that has gone.
import type { Site } from "../../platform/command.ts";
import type { Jobs } from "../commands/jobs.ts";
import type { ToolContext } from "../tool.ts";
import type { Resident } from "./resident.ts";

interface Lease<Kept> {
  kept: Kept;
  /** One that was started in another folder, or under other bounds, is not used. */
  site: string;
}

const describeSite = ({ cwd, sandbox }: Site): string => JSON.stringify([cwd, sandbox?.args]);

export class Register<Kept extends { resident: Resident }> {
  /** Null once the model knows that there is none. */
  private readonly leases = new WeakMap<Jobs, Lease<Kept> | null>();

  constructor(private readonly toolName: string) {}

  /** A loss is reported once. */
  async find(site: Site, context: ToolContext): Promise<Kept | "lost" | undefined> {
    const lease = this.leases.get(context.jobs);
    if (lease && !lease.kept.resident.hasEnded && lease.site === describeSite(site)) {
      return lease.kept;
    }
    await this.end(context);
    return lease || (lease === undefined && this.wasUsed(context)) ? "lost" : undefined;
  }

  add(kept: Kept, site: Site, { jobs }: ToolContext): Kept {
    this.leases.set(jobs, { kept, site: describeSite(site) });
    return kept;
  }

  async end({ jobs }: ToolContext): Promise<void> {
    const lease = this.leases.get(jobs);
    this.leases.set(jobs, null);
    await lease?.kept.resident.stop();
  }

  /** Before a restart, or in the session that this one was forked from. */
  private wasUsed({ ownContext: { conversation } }: ToolContext): boolean {
    return conversation.deedsUpTo(conversation.groups).some(({ name }) => name === this.toolName);
  }
}
