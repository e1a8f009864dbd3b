// Connects the loop to one session: its log, its model and its tools.
import type { Profile } from "../config/models.ts";
import { randomName } from "../platform/atomic-file.ts";
import { isDirectory, resolveLinks } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";
import type { RunPlan, StopReason } from "../protocol/records.ts";
import { takesMedia } from "../providers/media.ts";
import type { TurnSnapshot } from "../snapshots/turn.ts";
import type { FileScope } from "../tools/files/project-files.ts";
import { runCalls, type Halt, type PendingCall, type Workbench } from "../tools/pipeline.ts";
import { toolsFor } from "../tools/registry.ts";
import { runCommand } from "../tools/run-command.ts";
import { Asker } from "./asker.ts";
import { Briefing } from "./briefing.ts";
import type { Steps } from "./loop.ts";
import { deliverSteers, waitingSteers } from "./queue.ts";
import { Requests } from "./requests.ts";
import type { SessionContext } from "./services.ts";
import { tellOfRestrictions, trustOf } from "./trust.ts";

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

  constructor(
    private readonly context: SessionContext,
    private readonly snapshot: TurnSnapshot,
    plan: RunPlan,
    private readonly signal: AbortSignal,
  ) {
    const { services, session, conversation } = context;
    const { settings, snapshots, sessionsFolder } = services;
    const { folders, primary } = session.state;
    const { configFile, modelsFile } = settings.locations;
    const { workspace } = settings.configAtStart;
    const ownFiles = [configFile, modelsFile, settings.projects.decisions.path, workspace.file];
    requireFolder(primary);
    this.scope = {
      folders: folders.map((folder) => resolveLinks(folder)),
      primary: resolveLinks(primary),
      userRulesFile: resolveLinks(settings.config().userRulesPath),
      ownFiles: [...ownFiles, sessionsFolder, snapshots.limits.dir].map((file) =>
        resolveLinks(file),
      ),
      seen: conversation.files.hashes,
      store: snapshots,
      snapshot,
    };
    this.requests = new Requests(settings, session, conversation, plan);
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
    if (round === 1) {
      tellOfRestrictions(this.context);
      await this.briefing.atTurnStart(this.signal);
    }
    const calls = await this.asker.ask(round, () => this.takeSteers(round));
    this.onReply?.();
    return calls;
  }

  async runCalls(round: number, calls: PendingCall[]): Promise<Halt | undefined> {
    if (calls.length === 0) return undefined;
    const halt = await runCalls(calls, this.workbench(round, calls.length));
    if (!halt) this.afterCalls();
    return halt;
  }

  private afterCalls(): void {
    const { session, conversation } = this.context;
    const reply = conversation.groups.at(-1);
    if (reply?.kind !== "reply" || this.signal.aborted) return;
    this.briefing.afterCalls(reply);
    const warning = this.context.repeats.check(reply);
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

  private workbench(round: number, callCount: number): Workbench {
    const { scope, signal } = this;
    const { session, conversation, mode } = this.requests;
    const { settings, ownPorts, code, approvesAll, hasPage } = this.context.services;
    const { prefix, budget } = this.asker.frame ?? this.requests.frame();
    const config = settings.config(scope.primary);
    return {
      sessionId: session.id,
      config,
      locations: settings.locations,
      mode,
      tools: toolsFor(mode, config),
      deferred: prefix.deferred ?? [],
      maxResultBytes: budget.resultBytes(callCount),
      ownContext: { conversation, budget, save: (edit) => void session.append(edit) },
      audience: { isPresent: hasPage, approvesAll, answers: session.state.run?.answers ?? [] },
      approvalLevel: session.state.approvalLevel ?? "none",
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
