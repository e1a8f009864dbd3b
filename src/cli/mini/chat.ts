// The session that the terminal shows, or the choices for one that the first message will create.
import type { Choices } from "../../agent/session-change.ts";
import type { Seated } from "../../agent/skills.ts";
import type { App } from "../../app.ts";
import { findProfile, isShipped, type Profile } from "../../config/models.ts";
import { resolveLinks } from "../../platform/paths.ts";
import type { ApprovalLevel, Ask } from "../../protocol/asks.ts";
import { AppError, toAppError } from "../../protocol/errors.ts";
import type { SessionEvent } from "../../protocol/events.ts";
import type { AddedCommand } from "../../protocol/extensions.ts";
import { MODE, type Mode } from "../../protocol/names.ts";
import { FIELD_OF_ERROR } from "../../protocol/setup.ts";
import { isLive } from "../../sessions/members.ts";
import { readPage } from "../../sessions/replay.ts";
import type { Session } from "../../sessions/session.ts";
import { hasWork } from "../../sessions/state.ts";
import { Activity } from "./activity.ts";
import { newsOf } from "./elsewhere.ts";
import type { Terminal } from "./terminal/terminal.ts";
import { Transcript } from "./transcript.ts";

const REPLAYED_RECORDS = 60;

export class Chat {
  session: Session | undefined;
  readonly activity = new Activity();
  /** The questions of runs in this process, as against those found in a log. */
  readonly ownAskIds = new Set<string>();
  hasFailed = false;
  private readonly transcript: Transcript;
  /** For a session that does not exist yet. */
  private choices: Choices = {};
  private newFolder = resolveLinks(process.cwd());
  private stopListening = (): void => {};

  constructor(
    readonly app: App,
    private readonly terminal: Terminal,
  ) {
    this.transcript = new Transcript(terminal);
  }

  get folder(): string {
    return this.session?.state.primary ?? this.newFolder;
  }

  get mode(): Mode {
    return this.session?.state.mode ?? this.choices.mode ?? MODE.work;
  }

  get approvalLevel(): ApprovalLevel {
    return (this.session?.state ?? this.choices).approvalLevel ?? "none";
  }

  /** Undefined once it has gone from models.json. */
  get profile(): Profile | undefined {
    const { settings } = this.app;
    const key = this.session?.state.modelKey ?? this.choices.model;
    return key === undefined ? settings.defaultProfile() : findProfile(settings.profiles(), key);
  }

  get modelLabel(): string {
    return this.profile?.label ?? "no model";
  }

  get seat(): Seated {
    return this.session?.state ?? { primary: this.folder };
  }

  addedCommands(): Promise<AddedCommand[]> {
    return this.app.commands(this.seat);
  }

  get usesShippedModel(): boolean {
    return this.profile !== undefined && isShipped(this.profile);
  }

  /** The run's own, and those of its sub-agents. */
  get asks(): Ask[] {
    const { run, agents = [] } = this.session?.state ?? {};
    return [run, ...agents].flatMap((asker) => asker?.ask ?? []);
  }

  /** Whether a message would have to wait. Sub-agents alone do not make it. */
  get hasRun(): boolean {
    const { session } = this;
    return session !== undefined && (hasWork(session.state) || session.feed.isCompacting);
  }

  get agentsAtWork(): number {
    return this.session?.state.agents.filter(isLive).length ?? 0;
  }

  get isBusy(): boolean {
    return this.hasRun || this.agentsAtWork > 0;
  }

  get hasStoppedShort(): boolean {
    return (this.session?.state.lastRun?.reason ?? "normal") !== "normal";
  }

  requireSession(): Session {
    if (this.session) return this.session;
    throw new AppError("bad_request", "This session has no messages yet.");
  }

  /** Work that went on out of sight could ask something, and never be answered. */
  requireRest(): void {
    if (!this.session?.isWriting || !this.isBusy) return;
    throw new AppError("session_busy", "This session is still at work; wait for it, or /stop it.");
  }

  /** Shows the end of its transcript. */
  async open(session: Session): Promise<void> {
    const page = await readPage(session, Infinity, REPLAYED_RECORDS);
    if (process.stdin.isTTY) this.transcript.replay(page);
    this.follow(session);
  }

  /** The next session keeps this one's folder and choices. */
  startAfresh(): void {
    const { mode, approvalLevel } = this;
    this.choices = { mode, approvalLevel, model: this.profile?.modelKey };
    this.newFolder = this.folder;
    this.follow(undefined);
  }

  /** Takes in what other processes have done to the session. */
  async refresh(): Promise<void> {
    const { session, app } = this;
    if (!session) return;
    if (!app.sessions.has(session.id)) {
      this.terminal.print("This session has been deleted, so a new one begins.", "warning");
      return this.startAfresh();
    }
    const latest = await app.sessions.open(session.id);
    if (this.session === session && latest !== session) this.follow(latest);
  }

  async choose({ mode, model, approvalLevel }: Choices): Promise<void> {
    const { app, session, choices } = this;
    if (session) {
      await app.update(session.id, { mode, model, approvalLevel });
      return;
    }
    this.choices = {
      mode: mode ?? choices.mode,
      model: model ? app.settings.profile(model).modelKey : choices.model,
      approvalLevel: approvalLevel ?? choices.approvalLevel,
    };
  }

  async send(message: string, isCommand: boolean): Promise<void> {
    const { app, approvalLevel } = this;
    if (!this.session) this.follow(app.createSession({ ...this.choices, primary: this.folder }));
    await app.chat({ sessionId: this.requireSession().id, message, isCommand, approvalLevel });
  }

  async stop(): Promise<void> {
    if (this.session) await this.app.cancel(this.session.id);
  }

  report(error: unknown): void {
    this.hasFailed = true;
    this.terminal.print(toAppError(error).message, "error");
  }

  follow(session: Session | undefined): void {
    this.stopListening();
    this.session = session;
    this.activity.reset();
    if (session) this.stopListening = session.feed.listen((event) => this.take(event));
    this.terminal.inbox.wake();
  }

  private take(event: SessionEvent): void {
    const { terminal } = this;
    this.activity.take(event);
    this.transcript.show(event);
    const news = this.session?.isWriting ? undefined : newsOf(event);
    if (news) terminal.print(news, "warning");
    if (event.type === "ask" && this.session?.isWriting) this.ownAskIds.add(event.askId);
    if (event.type === "error") this.hasFailed = true;
    if (event.type === "error" && FIELD_OF_ERROR[event.code]) {
      terminal.print("/login sets up a model or a key, and /model picks another.", "faint");
    }
    if (event.type === "done" && this.hasStoppedShort && !this.hasRun && terminal.hasScreen) {
      terminal.print("/continue carries on the last run.", "faint");
    }
    terminal.redraw();
    terminal.inbox.wake();
  }
}
