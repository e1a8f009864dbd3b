// The runner of each session that this process has open, and the teams that drive its sub-agents.
import { lazy } from "../platform/async.ts";
import { AppError } from "../protocol/errors.ts";
import { isLive } from "../sessions/members.ts";
import type { Session } from "../sessions/session.ts";
import { isInTeam } from "../sessions/state.ts";
import { Jobs } from "../tools/commands/jobs.ts";
import { Runner } from "./runner.ts";
import { chatOf, type Services } from "./services.ts";
import type { Team } from "./team/team.ts";

/** A request may carry a parent's id, so only its client can say whose it is. */
function watchedServices(services: Services, session: Session): Services {
  const observer = services.telemetry.watch(session);
  return observer ? { ...services, client: services.client.observedBy(observer) } : services;
}

export class Runners {
  private readonly runners = new WeakMap<Session, Runner>();
  /** By session. How a job ended is not in the log, so these outlast an idle session's runner. */
  private readonly jobs = new Map<string, Jobs>();
  private isClosing = false;
  private readonly teams = lazy(async () => {
    const { Teams } = await import("./team/teams.ts");
    // A team must still reach the runners that it has while they are being stopped.
    const runnerOf = (session: Session): Runner => this.find(session) ?? this.of(session);
    return new Teams({ services: this.services, runnerOf, isClosing: () => this.isClosing });
  });

  constructor(private readonly services: Services) {
    services.sessions.opened.isBusy = (session) => this.isBusy(session);
  }

  find(session: Session): Runner | undefined {
    return this.runners.get(session);
  }

  of(session: Session): Runner {
    if (this.isClosing) {
      throw new AppError("shutting_down", "br0agent is stopping; start it again.");
    }
    this.services.sessions.opened.use(session);
    const known = this.find(session);
    if (known) return known;
    const jobs = this.jobs.get(session.id) ?? new Jobs();
    const runner = new Runner(watchedServices(this.services, session), session, jobs);
    this.jobs.set(session.id, jobs);
    this.runners.set(session, runner);
    session.removed.addEventListener("abort", () => {
      this.runners.delete(session);
      this.forget(session.id);
    });
    return runner;
  }

  /** For a session that has been deleted, which may have had no runner by then. */
  forget(sessionId: string): void {
    this.jobs.delete(sessionId);
  }

  async teamOf(session: Session): Promise<Team> {
    return (await this.teams()).of(session);
  }

  /** A sub-agent's runs are started through its team. */
  async drive<Result>(
    session: Session,
    action: (runner: Runner) => Promise<Result>,
  ): Promise<Result> {
    const team = isInTeam(session.state) ? await this.teamOf(session) : undefined;
    await team?.whenStopped();
    return team && session.state.charter
      ? team.engage(session.id, action)
      : action(this.of(session));
  }

  async stop(session: Session): Promise<void> {
    const runner = this.find(session);
    await runner?.halt();
    await runner?.idle();
  }

  async whenIdle(): Promise<void> {
    const all = (): Runner[] => this.sessions().flatMap((session) => this.find(session) ?? []);
    // A sub-agent's end may start a run of its parent.
    do await Promise.all(all().map((runner) => runner.idle()));
    while (all().some((runner) => runner.isWorking));
  }

  /** From here on `of` refuses. Gives the sessions that are left to stop. */
  close(): Session[] {
    this.isClosing = true;
    return this.sessions();
  }

  private sessions(): Session[] {
    return this.services.sessions.opened.all().filter((session) => this.runners.has(session));
  }

  /** Jobs and a team's limits are in memory only. */
  private isBusy(session: Session): boolean {
    const runner = this.find(session);
    if (!runner) return false;
    const chat = chatOf({ post: runner.post, session });
    return runner.jobs.running.length > 0 || chat.state.agents.some(isLive);
  }
}
