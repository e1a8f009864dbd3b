// Drives sessions. The HTTP server and the command line are both thin layers over this.
import { openAsk, type Answer } from "./agent/answers.ts";
import type { ContextDesk } from "./agent/context-desk.ts";
import { hasExtensions, type Seat } from "./agent/extensions.ts";
import { choosePrefix } from "./agent/prefix.ts";
import { requireFolder } from "./agent/run-steps.ts";
import type { Runner } from "./agent/runner.ts";
import { Runners } from "./agent/runners.ts";
import type { Services } from "./agent/services.ts";
import { requireChat, settingsEntry } from "./agent/session-change.ts";
import type { Choices, SessionChange } from "./agent/session-change.ts";
import { skillCommands } from "./agent/skills.ts";
import type { Choice, GoingBack } from "./agent/undo/going-back.ts";
import type { FileHistory } from "./agent/undo/history.ts";
import { readPlacement, type Placement } from "./config/folders.ts";
import { findProfile, type Profile } from "./config/models.ts";
import type { Settings } from "./config/settings.ts";
import { Workspaces } from "./config/workspaces.ts";
import type { Extensions } from "./integrations/extensions.ts";
import { makeFolder } from "./platform/atomic-file.ts";
import { lazy, Mutex } from "./platform/async.ts";
import type { SessionView } from "./protocol/api.ts";
import type { Outcome } from "./protocol/changes.ts";
import { windowOf } from "./protocol/context.ts";
import { AppError } from "./protocol/errors.ts";
import type { AddedCommand } from "./protocol/extensions.ts";
import { MODE, type Mode } from "./protocol/names.ts";
import type { Entry } from "./protocol/records.ts";
import { isLive } from "./sessions/members.ts";
import type { Session } from "./sessions/session.ts";
import { isInTeam } from "./sessions/state.ts";
import type { SessionStore } from "./sessions/store.ts";
import type { Timeline } from "./sessions/timeline.ts";
import type { SnapshotStore } from "./snapshots/store.ts";
import { createServices, type AppOptions } from "./wiring.ts";

export interface ChatRequest extends Choices, Placement {
  sessionId?: string;
  message: string;
  isCommand?: boolean;
  /** During a run, join its next request instead of waiting for its end. */
  steer?: boolean;
  /** Go back to before this prompt first. */
  edit?: Choice & { promptSeq: number };
}

export interface Accepted {
  sessionId: string;
  seq: number;
  modelId: string;
  modelKey: string;
  rewind?: Outcome;
}

export class App {
  readonly settings: Settings;
  readonly sessions: SessionStore;
  readonly workspaces: Workspaces;
  readonly snapshots: SnapshotStore;
  readonly services: Services;
  readonly runners: Runners;
  private readonly recoveries = new Mutex();

  readonly extensions = lazy(async (): Promise<Extensions> => {
    const { Extensions } = await import("./integrations/extensions.ts");
    return new Extensions(this.services);
  });

  private constructor(options: AppOptions) {
    this.services = createServices(options, {
      extensions: this.extensions,
      teamOf: (session) => this.runners.teamOf(session),
    });
    this.settings = this.services.settings;
    this.sessions = this.services.sessions;
    this.snapshots = this.services.snapshots;
    this.workspaces = new Workspaces(this.settings.configAtStart.workspace);
    this.runners = new Runners(this.services);
  }

  static async open(options: AppOptions): Promise<App> {
    const app = new App(options);
    await app.services.telemetry.start(options.environment);
    await app.snapshots.journal.finishTornWrites();
    await app.recoverSnapshots();
    return app;
  }

  createSession(request: Placement & Choices): Session {
    const { mode = MODE.work, model } = request;
    const { modelKey } = model ? this.settings.profile(model) : this.settings.defaultProfile();
    return this.sessions.create({ ...this.place(request), mode, modelKey });
  }

  async chat(request: ChatRequest): Promise<Accepted> {
    const { sessionId, message, model, edit } = request;
    const session = sessionId ? await this.sessions.open(sessionId) : this.createSession(request);
    const profile = model ? this.settings.profile(model) : this.profileOf(session);
    requireFolder(session.state.primary);
    const { modelKey } = profile;
    const mode = session.state.charter ? session.state.mode : (request.mode ?? session.state.mode);
    if (edit) requireChat(session, "Going back");
    let rewind: Outcome | undefined;
    const goBack =
      edit &&
      (async (timeline: Timeline) => {
        const back = await this.goingBack(session, timeline);
        rewind = await back.rewind(edit.promptSeq, edit);
      });
    await this.recoverSnapshots();
    await this.takeChoices(session, request);
    const prompt = {
      text: message,
      mode,
      modelKey,
      isCommand: request.isCommand || undefined,
      steer: request.steer,
    };
    const seq = await this.runners.drive(session, (runner) => runner.prompt(prompt, goBack));
    return { sessionId: session.id, seq, modelId: profile["model-id"], modelKey, rewind };
  }

  async resume(sessionId: string): Promise<Accepted> {
    const session = await this.sessions.open(sessionId);
    const profile = this.profileOf(session);
    requireFolder(session.state.primary);
    await this.recoverSnapshots();
    const seq = await this.runners.drive(session, (runner) => runner.resume());
    return { sessionId, seq, modelId: profile["model-id"], modelKey: profile.modelKey };
  }

  async regenerate(
    sessionId: string,
    choice: Choice,
  ): Promise<Pick<Accepted, "sessionId" | "seq" | "rewind">> {
    const { lastResults } = await import("./agent/team/regenerate.ts");
    const session = await this.sessions.open(sessionId);
    requireChat(session, "Going back");
    // A model that has gone must be refused before anything goes back.
    this.profileOf(session);
    await this.recoverSnapshots();
    const runner = this.runners.of(session);
    const past = await runner.projections();
    const { seq: promptSeq, ...prompt } = await lastResults(session, past.timeline, choice.scope);
    let rewind: Outcome | undefined;
    const seq = await runner.prompt(prompt, async (timeline) => {
      rewind = await (await this.goingBack(session, timeline)).rewind(promptSeq, choice);
    });
    return { sessionId, seq, rewind };
  }

  /** What would end the run at once is refused here, so that the question stays open. */
  async answer(sessionId: string, answer: Answer): Promise<void> {
    const named = await this.sessions.open(sessionId);
    const asker = named.state.agents.find(({ ask }) => ask?.askId === answer.askId);
    const session = asker ? await this.sessions.open(asker.id) : named;
    const { run, primary, charter } = session.state;
    if (run?.ask && !findProfile(this.settings.profiles(), run.modelKey)) {
      const advice = "Put it back; or stop the run, pick a model, and continue.";
      throw new AppError("model_gone", `This run's model is no longer in models.json. ${advice}`);
    }
    requireFolder(primary);
    await this.recoverSnapshots();
    const { conversation } = await this.runners.of(session).projections();
    this.services.telemetry.recall(session, conversation.openCalls);
    if (!isInTeam(session.state)) return this.runners.of(session).answer(answer);
    if (!asker) openAsk({ session }, answer.askId);
    const team = await this.services.teamOf(session);
    team.sequel.recallOwedAnswer(session.id);
    await (charter ? team.answer(session.id, answer) : this.runners.of(session).answer(answer));
  }

  /** Resolves with whether there was a run to stop. */
  async cancel(sessionId: string): Promise<boolean> {
    const session = await this.sessions.open(sessionId);
    const isAnothersRun = !session.isWriting && session.view().state === "running";
    // Asking for the lock gives the error that names the process which has it.
    if (isAnothersRun) await session.write(() => {});
    if (isInTeam(session.state)) return (await this.services.teamOf(session)).stop(session.id);
    const runner = session.state.run?.ask ? this.runners.of(session) : this.runners.find(session);
    return (await runner?.cancel()) ?? false;
  }

  async update(sessionId: string, change: SessionChange): Promise<SessionView> {
    const session = await this.sessions.open(sessionId);
    const entry = settingsEntry(session, change, this.settings);
    const store = async (): Promise<number> => session.append(entry);
    await (entry.folders ? this.runners.of(session).whileIdle(store) : session.write(store));
    return session.view();
  }

  async remove(session: Session): Promise<void> {
    requireChat(session, "Deleting");
    if (session.state.agents.some(isLive)) await this.cancel(session.id);
    await this.runners.stop(session);
    await this.removeAgents(session.state.agents);
    await this.erase(session);
    await endCommands(session.id);
    await this.releaseServers(session.id);
    this.snapshots.manifests.removeSession(session.id);
  }

  async removeAgents(agents: readonly { id: string }[]): Promise<void> {
    for (const { id } of agents.filter((agent) => this.sessions.has(agent.id))) {
      const child = await this.sessions.open(id);
      await this.runners.stop(child);
      await this.erase(child);
    }
  }

  /** A sub-agent's changes are its chat's. */
  async fileHistory(sessionId: string): Promise<FileHistory> {
    const { charter } = (await this.sessions.open(sessionId)).state;
    const session = await this.sessions.open(charter?.chatId ?? sessionId);
    await this.recoverSnapshots();
    const { timeline } = await this.runners.of(session).projections();
    return this.historyOf(session, timeline);
  }

  async goBack<Result>(
    sessionId: string,
    how: (back: GoingBack) => Promise<Result>,
  ): Promise<Result> {
    const session = await this.sessions.open(sessionId);
    requireChat(session, "Going back");
    await this.recoverSnapshots();
    return this.runners
      .of(session)
      .whileIdle(async (timeline) => how(await this.goingBack(session, timeline)));
  }

  async runner(sessionId: string): Promise<Runner> {
    return this.runners.of(await this.sessions.open(sessionId));
  }

  async contextDesk(sessionId: string): Promise<ContextDesk> {
    return (await this.runner(sessionId)).desk();
  }

  /** The fixed start of a session's requests, or of a new session's in `folder`. */
  async prefixOf(sessionId: string | undefined, folder: string): Promise<Entry<"prefix">> {
    const session = sessionId ? await this.sessions.open(sessionId) : undefined;
    const fresh = { folders: [folder], primary: folder, mode: MODE.work, createdAt: Date.now() };
    const profile =
      findProfile(this.settings.profiles(), session?.state.modelKey ?? "") ??
      this.settings.defaultProfile();
    const window = windowOf(profile, session?.state.learnedWindow);
    const frozen = session
      ? (await this.runners.of(session).projections()).conversation.prefixes
      : new Map<Mode, never>();
    return choosePrefix({ ...(session?.state ?? fresh), window }, this.settings, frozen).prefix;
  }

  /** The slash commands of skills, plugins and MCP servers. Asking starts the servers. */
  async commands(seat: Seat): Promise<AddedCommand[]> {
    const host = hasExtensions(this.services, seat) ? await this.extensions() : undefined;
    const added = (await host?.commands(seat)) ?? [];
    const taken = added.map(({ name }) => name);
    return [...skillCommands(seat, this.settings, taken), ...added];
  }

  /** For whoever needs their agent types outside a turn. */
  async loadPlugins(): Promise<void> {
    const seat = { primary: this.settings.locations.homes.data };
    if (hasExtensions(this.services, seat)) await (await this.extensions()).refresh();
  }

  /** Ends the MCP servers that only this session was using. */
  async releaseServers(sessionId: string): Promise<void> {
    this.services.lentServers.delete(sessionId);
    if (this.extensions.isLoaded) await (await this.extensions()).servers.release(sessionId);
  }

  whenIdle(): Promise<void> {
    return this.runners.whenIdle();
  }

  /** Stops every run, and everything that a command has left behind. */
  async close({ isAlone = true } = {}): Promise<void> {
    const sessions = this.runners.close();
    this.services.reviews.close();
    const stopped = Promise.all(sessions.map((session) => this.runners.stop(session)));
    if (this.extensions.isLoaded) await (await this.extensions()).servers.close();
    const owners = isAlone ? [undefined] : sessions.map(({ id }) => id);
    await Promise.all([stopped, ...owners.map(endCommands)]).finally(() =>
      this.services.telemetry.close(),
    );
  }

  /** Stores those that a prompt does not carry. A sub-agent's approvals are its chat's. */
  private async takeChoices({ id, state }: Session, choices: Choices): Promise<void> {
    const { thinking = state.thinking } = choices;
    const oldLevel = state.approvalLevel ?? "none";
    const approvalLevel = state.charter ? undefined : (choices.approvalLevel ?? oldLevel);
    const isSame = thinking === state.thinking && (approvalLevel ?? oldLevel) === oldLevel;
    if (!isSame) await this.update(id, { thinking, approvalLevel });
  }

  private async erase(session: Session): Promise<void> {
    await this.sessions.remove(session);
    this.runners.forget(session.id);
    await this.services.telemetry.forget(session.id);
  }

  private profileOf(session: Session): Profile {
    return this.settings.rememberedProfile(session.state.modelKey);
  }

  private async historyOf(session: Session, timeline: Timeline): Promise<FileHistory> {
    const { FileHistory } = await import("./agent/undo/history.ts");
    return new FileHistory(this.snapshots, session, timeline);
  }

  private async goingBack(session: Session, timeline: Timeline): Promise<GoingBack> {
    const { GoingBack } = await import("./agent/undo/going-back.ts");
    return new GoingBack(await this.historyOf(session, timeline));
  }

  /** Another process may have crashed at any time, so this is checked before each use. */
  private recoverSnapshots(): Promise<void> {
    return this.recoveries.run(async () => {
      if (this.snapshots.orphans().length === 0) return;
      const { recoverOrphans } = await import("./agent/undo/recovery.ts");
      await recoverOrphans(this.snapshots, this.sessions);
    });
  }

  private place(request: Placement): Required<Placement> {
    const { homes } = this.settings.locations;
    const named = readPlacement(request, homes);
    if (named) return named;
    const folder = this.settings.config().defaultProjectRoot;
    makeFolder(folder);
    return this.place({ primary: folder });
  }
}

async function endCommands(sessionId?: string): Promise<void> {
  (await import("./platform/command.ts")).endCommands(sessionId);
}
