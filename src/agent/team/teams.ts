// Every chat's team in this process, and the places that they share.
import type { Session } from "../../sessions/session.ts";
import { refusal } from "./charter.ts";
import type { Host } from "./roster.ts";
import type { Places } from "./staff.ts";
import { Team } from "./team.ts";

export class Teams implements Places {
  private readonly teams = new WeakMap<Session, Team>();
  private readonly taken = new Set<string>();

  constructor(private readonly host: Host) {}

  /** For a chat, or for any sub-agent in it. */
  async of(session: Session): Promise<Team> {
    const { charter } = session.state;
    const chat = charter ? await this.host.services.sessions.open(charter.chatId) : session;
    const team = this.teams.get(chat) ?? new Team(chat, this.host, this);
    this.teams.set(chat, team);
    return team;
  }

  /** It counts and takes in one step, so that no two can both get the last place. */
  take(id: string, isOwed = false): void {
    const { maxConcurrent } = this.host.services.settings.config().agent;
    if (this.taken.size >= maxConcurrent && !isOwed && !this.taken.has(id)) {
      const problem = `${maxConcurrent} sub-agents are at work, which is the most at once.`;
      throw refusal("resource_exhausted", `${problem} Try again when one has ended.`);
    }
    this.taken.add(id);
  }

  free(id: string): void {
    this.taken.delete(id);
  }
}
