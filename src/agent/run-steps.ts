// Connects the loop to one session: its log, its model and its tools.
import { redact } from "../config/credentials.ts";
import type { Profile } from "../config/models.ts";
import { randomName } from "../platform/atomic-file.ts";
import { isDirectory } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";
import { MODE } from "../protocol/names.ts";
import type { RunPlan, StopReason } from "../protocol/records.ts";
import { estimateTokens } from "../protocol/text.ts";
import { takesMedia } from "../providers/media.ts";
import { isLive } from "../sessions/members.ts";
import type { TurnSnapshot } from "../snapshots/turn.ts";
import { NO_ADDITIONS, type Additions } from "../tools/additions.ts";
import type { FileScope } from "../tools/files/project-files.ts";
import { runCalls, type Halt, type PendingCall, type Workbench } from "../tools/pipeline.ts";
import { runCommand } from "../tools/run-command.ts";
import type { TeamDesk } from "../tools/team.ts";
import { allowed, discover, type Bounds } from "./added-tools.ts";
import { Asker } from "./asker.ts";
import { Briefing } from "./briefing.ts";
import { hasExtensions } from "./extensions.ts";
import { scopeOf } from "./file-scope.ts";
import type { Steps } from "./loop.ts";
import { deliverSteers, waitingSteers } from "./queue.ts";
import { Reminders } from "./reminders.ts";
import { Requests } from "./requests.ts";
import { chatOf, type SessionContext } from "./services.ts";
import { toolSet } from "./tool-set.ts";
import { tellOfRestrictions, tellOnce, trustOf } from "./trust.ts";

export function requireFolder(folder: string): void {
  if (isDirectory(folder)) return;
  const message = `The folder ${folder} does not exist; put it back, or start a session in another.`;
  throw new AppError("folder_missing", message);
}

export class RunSteps implements Steps {
  readonly profile: Profile;
  onReply: (() => void) | undefined;
  private readonly scope: FileScope;
  private readonly requests: Requests;
  private readonly briefing: Briefing;
  private readonly asker: Asker;
  private additions: Additions | undefined;

  constructor(
    private readonly context: SessionContext,
    private readonly snapshot: TurnSnapshot,
    plan: RunPlan,
    private readonly signal: AbortSignal,
  ) {
    const { services, session, conversation } = context;
    requireFolder(session.state.primary);
    this.scope = scopeOf(context, snapshot);
    this.requests = new Requests(services.settings, session, conversation, plan);
    this.profile = this.requests.profile;
    this.briefing = new Briefing(services, this.requests, this.scope);
    this.asker = new Asker(context, this.requests, snapshot, signal);
  }

  maxRounds(): number {
    return this.context.services.settings.config(this.scope.primary).agent.maxToolRounds;
  }

  hasSteers(): boolean {
    return waitingSteers(this.context).length > 0;
  }

  async askModel(round: number): Promise<PendingCall[]> {
    const additions = this.additions ?? (await this.loadAdditions());
    if (round === 1) {
      tellOfRestrictions(this.context);
      await this.briefing.atTurnStart(this.signal);
    }
    if (additions !== NO_ADDITIONS) await this.briefing.bringNotes(additions, round);
    const { requests } = this;
    if (round === 1) await new Reminders(this.context, requests).bring(this.signal);
    const allowance = this.context.post?.allowance;
    allowance?.takeRequest(() => estimateTokens(requests.bytes(requests.frame())));
    const calls = await this.asker.ask(round, () => this.takeSteers(round));
    this.onReply?.();
    const allowedCount = allowance?.takeReply(calls.length);
    if (allowedCount === 0) allowance?.checkCalls();
    return calls.slice(0, allowedCount);
  }

  async runCalls(round: number, calls: PendingCall[]): Promise<Halt | undefined> {
    if (!this.additions) await this.loadAdditions();
    this.tellOfWarnings();
    if (calls.length === 0) return undefined;
    const halt = await runCalls(calls, this.workbench(round, calls.length));
    if (halt) return halt;
    this.context.post?.allowance.checkCalls();
    this.afterCalls();
    return undefined;
  }

  private bounds(): Bounds {
    const { services, session } = this.context;
    const { charter } = session.state;
    const chat = chatOf(this.context);
    // Leaving Work mode in a chat reaches the sub-agents that are running.
    const mode = charter && chat.state.mode !== MODE.work ? MODE.plan : this.requests.mode;
    return { mode, config: services.settings.config(this.scope.primary), charter };
  }

  private async loadAdditions(): Promise<Additions> {
    const { services, session } = this.context;
    const host = hasExtensions(services, session.state) && (await services.extensions());
    const unlessCancel = (error: unknown): void => {
      if (!this.signal.aborted) throw error;
    };
    const found =
      host && (await host.forTurn(session.state, this.bounds(), this.signal).catch(unlessCancel));
    this.additions = found || NO_ADDITIONS;
    this.requests.added = this.additions;
    this.tellOfWarnings();
    return this.additions;
  }

  private tellOfWarnings(): void {
    const warnings = this.additions?.warnings() ?? [];
    const { credentials } = this.context.services.settings;
    for (const warning of warnings) {
      tellOnce(this.context, "extension", redact(warning, credentials.secrets()));
    }
  }

  private afterCalls(): void {
    const { session, conversation } = this.context;
    const reply = conversation.groups.at(-1);
    if (reply?.kind !== "reply" || this.signal.aborted) return;
    this.briefing.afterCalls(reply);
    const { agents } = chatOf(this.context).state;
    const hasLiveChildren = agents.some((one) => one.parentId === session.id && isLive(one));
    const warning = this.context.repeats.check(reply, hasLiveChildren);
    if (warning) session.append(warning);
  }

  async runUsersCommand(command: string): Promise<StopReason> {
    const call = { id: `user_${randomName()}`, name: runCommand.name, args: { command } };
    const bench = this.workbench(1, 1);
    this.context.session.append({ type: "tool_call", round: 1, ...call });
    await runCalls([call], { ...bench, tools: [runCommand], isUsersOwn: true });
    return this.signal.aborted ? "cancelled" : "normal";
  }

  /** Gives whether there were any. */
  private takeSteers(round: number): boolean {
    const steers = deliverSteers(this.context, round);
    if (steers.length === 0) return false;
    this.context.repeats.reset();
    this.briefing.bringRules(steers.flatMap(({ files = [] }) => files.map(({ path }) => path)));
    return true;
  }

  private async teamDesk(): Promise<TeamDesk> {
    const { services, session } = this.context;
    const { Desk } = await import("./team/desk.ts");
    return new Desk(await services.teamOf(session), this.context);
  }

  private workbench(round: number, callCount: number): Workbench {
    const { scope, signal } = this;
    const { session, conversation } = this.requests;
    const { services } = this.context;
    const { settings, sessions, snapshots, ownPorts, code, approvesAll, hasUser } = services;
    const { prefix, budget } = this.asker.frame ?? this.requests.frame();
    const bounds = this.bounds();
    const { mode, config, charter } = bounds;
    const additions = this.additions ?? NO_ADDITIONS;
    const builtIn = toolSet(mode, config, settings.agentTypes, charter);
    return {
      sessionId: session.id,
      chatId: charter?.chatId,
      team: () => this.teamDesk(),
      config,
      locations: settings.locations,
      settings,
      sessions,
      snapshots,
      mode,
      tools: [...builtIn, ...allowed(additions, bounds).tools],
      discover: (name) => discover(additions, bounds, name),
      hooks: additions.hooks,
      deferred: prefix.deferred ?? [],
      maxResultBytes: budget.resultBytes(callCount),
      ownContext: {
        conversation,
        budget,
        recall: this.context.recall,
        save: (edit) => void session.append(edit),
      },
      audience: { isPresent: hasUser, approvesAll, answers: session.state.run?.answers ?? [] },
      approvalLevel: chatOf(this.context).state.approvalLevel ?? "none",
      jobs: this.context.jobs,
      ownPorts,
      code,
      trust: trustOf(this.context),
      scope,
      signal,
      snapshot: this.snapshot,
      needsConfirmation: session.state.needsConfirmation,
      takesMedia: (mediaType) => takesMedia(this.profile, mediaType),
      tasks: {
        current: () => session.state.tasks,
        save: (tasks) => session.append({ type: "tasks", tasks }),
      },
      secrets: () => settings.credentials.secrets(),
      onOutput: ({ id }, text) => session.feed.addOutput(id, text),
      onResult: ({ id, name }, outcome) =>
        session.append({ type: "tool_result", round, id, name, ...outcome }),
    };
  }
}
