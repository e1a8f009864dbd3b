// What can be done with whole sessions: fork, prune, export, import and delete.
import { tidyStore } from "./agent/run.ts";
import type { App } from "./app.ts";
import { forkWithArtifacts } from "./artifacts/fork.ts";
import { Keeper } from "./artifacts/keeper.ts";
import type { SessionView } from "./protocol/api.ts";
import { AppError } from "./protocol/errors.ts";
import { exportSession } from "./sessions/export.ts";
import { importArchive, type ImportResult } from "./sessions/import.ts";
import { membersOf } from "./sessions/members.ts";
import { removeProjectData } from "./sessions/project-data.ts";
import { measurePrune, prune, type Savings } from "./sessions/prune.ts";

export class WholeSessions {
  constructor(private readonly app: App) {}

  /** The fork holds what came before the first prompt from `atSeq` on, or else all that has ended. */
  async fork(sessionId: string, atSeq = Infinity): Promise<SessionView> {
    const { sessions, snapshots } = this.app;
    const parent = await sessions.open(sessionId);
    if (parent.state.charter?.inherits) {
      throw new AppError(
        "bad_request",
        "This sub-agent's conversation begins in its parent's. Fork that.",
      );
    }
    const { timeline } = await this.app.runners.of(parent).projections();
    const cut = timeline.visibleTurns().find(({ promptSeq }) => promptSeq >= atSeq);
    const fork = await forkWithArtifacts(this.app, parent, cut);
    snapshots.manifests.copy(parent.id, fork.id, fork.state.turnCount);
    return fork.view();
  }

  async prune(sessionId: string, isConfirmed: boolean): Promise<Savings & { pruned: boolean }> {
    const { sessions } = this.app;
    const session = await sessions.open(sessionId);
    const runner = this.app.runners.of(session);
    const unseen = async (): Promise<Set<number>> =>
      (await runner.wholeConversation()).view.unseenIds();
    const savings = isConfirmed
      ? await runner.whileIdle(async () => {
          const kept = membersOf(session.state).map(({ id }) => id);
          await this.app.removeAgents(session.state.agents.filter(({ id }) => !kept.includes(id)));
          return prune(sessions, session, await unseen());
        })
      : await measurePrune(session, await unseen());
    return { ...savings, pruned: isConfirmed };
  }

  async export(sessionId: string): Promise<AsyncIterable<string>> {
    const { sessions, settings } = this.app;
    const { forExport } = new Keeper(this.app);
    return exportSession(await sessions.open(sessionId), settings.credentials.secrets(), forExport);
  }

  import(archive: unknown): Promise<ImportResult> {
    const { sessions, settings } = this.app;
    return importArchive(sessions, archive, settings.credentials.secrets(), new Keeper(this.app));
  }

  async delete(sessionId: string): Promise<void> {
    await this.app.remove(await this.app.sessions.open(sessionId));
    await tidyStore(this.app.snapshots, "now");
  }

  /** The warning is of a session that could not be read, and so stays. */
  async clear(): Promise<{ removed: number; warning?: string }> {
    const { app } = this;
    const { sessions, warning } = await app.sessions.list();
    // A run in another process makes this fail, before anything has been removed.
    await Promise.all(sessions.map(({ id }) => app.cancel(id)));
    for (const { id } of sessions) await app.remove(await app.sessions.open(id));
    // An archive may name any folder, so only the ones that the user has agreed to are touched.
    const confirmed = sessions.filter((session) => !session.needsConfirmation);
    for (const folder of new Set(confirmed.flatMap((session) => session.folders))) {
      await removeProjectData(folder);
    }
    await tidyStore(app.snapshots, "everything");
    return { removed: sessions.length, warning };
  }
}
