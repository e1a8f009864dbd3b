// Tells the model what has changed around it. Each thing is appended, so the request's start stays.
import { dirname, resolve } from "node:path";
import { redact } from "../config/credentials.ts";
import { startOf } from "../context/excerpt.ts";
import type { Reply } from "../context/groups.ts";
import { changedRules, gatherRules, NestedRules, type Place } from "../context/rules.ts";
import { isDirectory, resolveLinks } from "../platform/paths.ts";
import { MODE } from "../protocol/names.ts";
import type { Entry } from "../protocol/records.ts";
import { isInTeam } from "../sessions/state.ts";
import type { Additions } from "../tools/additions.ts";
import type { Requests } from "./requests.ts";
import type { Services } from "./services.ts";
import { tellOnce } from "./trust.ts";

const BY_TEAM = "\n[That includes what the other agents of your team have changed.]";

export class Briefing {
  private nested: NestedRules;
  private lastEditSeq: number | undefined;

  constructor(
    private readonly services: Services,
    private readonly requests: Requests,
    private readonly place: Place,
  ) {
    this.nested = new NestedRules(place);
  }

  async atTurnStart(signal: AbortSignal): Promise<void> {
    const { session, conversation, mode } = this.requests;
    await this.noticeChangedRules();
    await this.tellOfSubAgents();
    if (mode === MODE.chat || session.state.needsConfirmation) return;
    const prompt = conversation.groups.at(-1);
    if (conversation.files.asOf > 0) {
      const { noteOfChanges } = await import("../context/outside-changes.ts");
      const ownFolders = this.services.snapshots.ownFolders.map((folder) => resolveLinks(folder));
      const note = await noteOfChanges(conversation.files, this.place, ownFolders, signal);
      const byTeam = isInTeam(session.state) ? BY_TEAM : "";
      if (note) session.append({ ...note, text: note.text + byTeam });
    }
    if (prompt?.kind === "prompt") this.bringRules(prompt.paths ?? []);
  }

  /** What plugins have to say. */
  async bringNotes(additions: Additions, round: number): Promise<void> {
    const { session, conversation } = this.requests;
    const hasBegun = conversation.groups.some(
      (group) => group.kind === "reply" || group.topic === "plugin",
    );
    const notes = await additions.notes({ round, isSessionStart: !hasBegun });
    const secrets = this.services.settings.credentials.secrets();
    for (const note of notes) {
      const text = startOf(redact(note.text, secrets), this.requests.frame().budget.resultBytes());
      session.append({ ...note, text });
    }
  }

  afterCalls({ results }: Reply): void {
    const named = results.flatMap(({ ok, meant: { args } }) =>
      ok ? [args.path, args.to, args.cwd] : [],
    );
    this.bringRules(named.filter((path) => typeof path === "string"));
  }

  private async tellOfSubAgents(): Promise<void> {
    const { session } = this.requests;
    if (!isInTeam(session.state)) return;
    const team = await this.services.teamOf(session);
    const reports = await team.takeUntold(session.id, this.requests.frame().budget.resultBytes());
    const text = `[These sub-agents of yours ended earlier, and you have not had their reports:]\n${reports}`;
    if (reports) session.append({ type: "note", kind: "agents", text, paths: [] });
  }

  private async noticeChangedRules(): Promise<void> {
    const { session, conversation } = this.requests;
    const { settings } = this.services;
    const [frozen] = conversation.prefixes.values();
    if (!frozen) return;
    const { text: current } = gatherRules(settings.config().userRulesPath, session.state);
    const rules = redact(current, settings.credentials.secrets());
    if (rules === frozen.rules) return;
    const { sha256 } = await import("../platform/hash.ts");
    const mark = sha256(Buffer.from(rules));
    const names = changedRules(frozen.rules, rules).join(", ");
    const text = `A rules file has changed: ${names}. New sessions get the new text; this one keeps the text that it began with.`;
    if (!conversation.noticeMarks.has(mark)) {
      session.append({ type: "notice", code: "rules_changed", text, mark });
    }
  }

  bringRules(paths: readonly string[]): void {
    const { session, conversation } = this.requests;
    const folders = paths.map((path) => {
      const target = resolve(this.place.primary, path);
      return isDirectory(target) ? target : dirname(target);
    });
    // A compaction may have had to drop rules, which then come again when they are next needed.
    const lastEditSeq = conversation.edits.at(-1)?.seq;
    if (this.lastEditSeq !== lastEditSeq) this.nested = new NestedRules(this.place);
    this.lastEditSeq = lastEditSeq;
    const { sections, problems } = this.nested.firstMet(folders);
    for (const problem of problems) tellOnce(this.requests, "rules", problem);
    for (const { path, text } of sections) {
      const note = this.rulesNote(path, text);
      if (note) session.append(note);
    }
  }

  /** Undefined for a text that the model has been given already. */
  private rulesNote(path: string, whole: string): Entry<"note"> | undefined {
    const { prefix, budget } = this.requests.frame();
    const { groups, view } = this.requests.conversation;
    const rules = redact(whole, this.services.settings.credentials.secrets());
    const start = startOf(rules, budget.resultBytes());
    const given = groups.filter(
      ({ kind, id }) =>
        kind === "rules" && view.edits.hidden.get(id)?.type !== "transcript_divider",
    );
    const isGiven = given.some((group) => group.kind === "rules" && group.paths?.includes(path));
    if (isGiven || prefix.rules.includes(`\n${rules}`)) return undefined;
    const ending = start === rules ? "" : ` They are cut short; read ${path} for the rest.`;
    const text = `[Project rules for ${dirname(path)}/, from ${path}:]\n${start}\n[End of the rules.${ending} Carry on with the task.]`;
    return { type: "note", kind: "rules", text, paths: [path] };
  }
}
