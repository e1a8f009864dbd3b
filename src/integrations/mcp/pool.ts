// The running servers. Sessions share each one, and it ends when none needs it.
import { ownerOf, type Seat } from "../../agent/extensions.ts";
import type { PeerAddress } from "../../config/peers.ts";
import type { PeerLaunch } from "../../platform/stdio-peer.ts";
import { Server } from "./server.ts";

const IDLE_MS = 30 * 60_000;
const SWEEP_MS = 60_000;

export interface ServerPlan {
  name: string;
  target: PeerLaunch | PeerAddress;
  timeoutMs?: number;
}

const keyOf = ({ name, target, timeoutMs }: ServerPlan): string =>
  JSON.stringify([name, target, timeoutMs]);

export class ServerPool {
  private readonly members = new Map<string, { server: Server; sessions: Set<string> }>();
  private readonly seats = new Map<string, Seat>();
  private readonly sweeper = setInterval(() => void this.endIdle(), SWEEP_MS).unref();
  private isClosed = false;

  find(plan: ServerPlan): Server | undefined {
    return this.members.get(keyOf(plan))?.server;
  }

  /** These are now all that the session uses. None is started yet. */
  claim(seat: Seat, plans: readonly ServerPlan[]): Server[] {
    if (this.isClosed) return [];
    const sessionId = ownerOf(seat);
    this.seats.set(sessionId, seat);
    void this.letGo(sessionId, plans);
    return plans.map((plan) => {
      const { name, target, timeoutMs } = plan;
      const member = this.members.get(keyOf(plan)) ?? {
        server: new Server(name, target, timeoutMs),
        sessions: new Set<string>(),
      };
      this.members.set(keyOf(plan), member);
      member.sessions.add(sessionId);
      return member.server;
    });
  }

  release(sessionId: string): Promise<void> {
    this.seats.delete(sessionId);
    return this.letGo(sessionId, []);
  }

  /** Has each session keep only what it would claim now. */
  async revise(plansOf: (seat: Seat) => ServerPlan[]): Promise<void> {
    await Promise.all(
      [...this.seats].map(([sessionId, seat]) => this.letGo(sessionId, plansOf(seat))),
    );
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.sweeper);
    await Promise.all([...this.members.keys()].map((key) => this.remove(key)));
  }

  private async letGo(sessionId: string, kept: readonly ServerPlan[]): Promise<void> {
    const keptKeys = kept.map(keyOf);
    const dropped = [...this.members].filter(([key]) => !keptKeys.includes(key));
    for (const [, { sessions }] of dropped) sessions.delete(sessionId);
    const unused = dropped.filter(([, { sessions }]) => sessions.size === 0);
    await Promise.all(unused.map(([key]) => this.remove(key)));
  }

  /** A turn may still hold the server, and start it again, so it stays a member. */
  private async endIdle(): Promise<void> {
    for (const { server } of this.members.values()) {
      const isIdle = server.openRequests === 0 && performance.now() - server.usedAt > IDLE_MS;
      if (isIdle && server.state === "ready") await server.stop();
    }
  }

  private async remove(key: string): Promise<void> {
    const member = this.members.get(key);
    this.members.delete(key);
    await member?.server.retire();
  }
}
