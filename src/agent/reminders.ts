// Appends to a prompt the facts that bear on it, and the skills that the model has not been told of.
import { existsSync } from "node:fs";
import type { Config } from "../config/config.ts";
import { redact } from "../config/credentials.ts";
import { memoryRoot } from "../config/locations.ts";
import type { Said } from "../context/groups.ts";
import { isListedIn, lineStart, MORE_SKILLS, skillLines } from "../context/skill-text.ts";
import type { Skill } from "../knowledge/skills/skill.ts";
import { toAppError } from "../protocol/errors.ts";
import { MAX_FACT_LENGTH } from "../protocol/memory.ts";
import { TOOL } from "../protocol/names.ts";
import { clip } from "../protocol/text.ts";
import { verdictFor } from "../tools/permissions.ts";
import { isDisabled } from "../tools/registry.ts";
import type { Requests } from "./requests.ts";
import type { SessionContext } from "./services.ts";
import { shelfAt } from "./skills.ts";
import { isGranted } from "./tool-set.ts";
import { tellOnce } from "./trust.ts";

const MAX_FACTS = 5;
const MAX_SKILLS = 5;
const MAX_NOTE_BYTES = 2000;
const FACTS_HEADING = "[From this project's memory. It may be out of date:]";
const SKILLS_HEADING = `[More skills that ${TOOL.skill} can load:]`;

/** Facts go to a model unasked only where it could search them itself. */
export function mayUseFacts(config: Config): boolean {
  const verdict = verdictFor(config.permissions, TOOL.memory, { paths: ["search"] });
  return verdict !== "deny" && !isDisabled(TOOL.memory, config);
}

export class Reminders {
  constructor(
    private readonly context: SessionContext,
    private readonly requests: Requests,
  ) {}

  async bring(signal: AbortSignal): Promise<void> {
    const { session, conversation } = this.context;
    const prompt = conversation.groups.findLast(({ kind }) => kind !== "note" && kind !== "rules");
    const isUnanswered = prompt?.kind === "prompt" || prompt?.kind === "steer";
    if (!isUnanswered || session.state.needsConfirmation) return;
    await this.bringSkills(prompt);
    await this.bringFacts(prompt, signal);
  }

  private isShown(text: string): boolean {
    const { shown } = this.context.conversation.view;
    return shown.some((group) => group.kind === "note" && `${group.text}\n`.includes(text));
  }

  private roomBytes(): number {
    return Math.min(MAX_NOTE_BYTES, this.requests.frame().budget.resultBytes());
  }

  /** Those whose latest mention, if they have one, is out of date. */
  private untoldOf(skills: readonly Skill[], instructions: string): Skill[] {
    const { conversation, services } = this.context;
    const notes = conversation.view.shown.filter(
      (group) => group.kind === "note" && group.topic === "skills",
    );
    const lists = [instructions, ...notes.map(({ text }) => text)];
    const secrets = services.settings.credentials.secrets();
    return skills.filter((skill) => {
      const latest = lists.findLast((list) => list.includes(lineStart(skill))) ?? "";
      const redacted = { ...skill, description: redact(skill.description, secrets) };
      return !isListedIn(latest, skill) && !isListedIn(latest, redacted);
    });
  }

  /** Those that are new or changed since the list was frozen. Where it had no room for all, those that fit the prompt. */
  private async bringSkills(prompt: Said): Promise<void> {
    const { services, session } = this.context;
    const shelf = shelfAt(session.state, services.settings);
    for (const warning of shelf?.warnings ?? []) tellOnce(this.context, "skill", warning);
    if (!shelf?.forModel.length) return;
    const { instructions, tools, deferred = [] } = this.requests.frame().prefix;
    if (![...tools.map(({ name }) => name), ...deferred].includes(TOOL.skill)) return;
    let untold = this.untoldOf(shelf.forModel, instructions);
    if (instructions.includes(MORE_SKILLS)) {
      const { byWords } = await import("../knowledge/ranking.ts");
      untold = byWords(untold, prompt.text, ({ name, description }) => `${name} ${description}`);
    }
    const lines = skillLines(untold.slice(0, MAX_SKILLS), this.roomBytes());
    const text = redact(SKILLS_HEADING + lines.join(""), services.settings.credentials.secrets());
    const paths = untold.slice(0, lines.length).map(({ name }) => name);
    if (lines.length > 0) session.append({ type: "note", kind: "skills", text, paths });
  }

  private mayRecall(): boolean {
    const { settings } = this.context.services;
    const { primary, charter } = this.context.session.state;
    if (!existsSync(memoryRoot(settings.locations.homes))) return false;
    return mayUseFacts(settings.config(primary)) && (!charter || isGranted(charter, TOOL.memory));
  }

  private async bringFacts(prompt: Said, signal: AbortSignal): Promise<void> {
    if (!this.mayRecall()) return;
    const lines = (await this.factsFor(prompt, signal))
      .slice(0, MAX_FACTS)
      .map((fact) => `\n- ${clip(fact, MAX_FACT_LENGTH)}`)
      .filter((line) => !this.isShown(`${line}\n`));
    const roomBytes = this.roomBytes();
    while (lines.length > 1 && Buffer.byteLength(lines.join("")) > roomBytes) lines.pop();
    if (lines.length === 0 || signal.aborted) return;
    const text = FACTS_HEADING + lines.join("");
    this.context.session.append({ type: "note", kind: "memory", text, paths: [] });
  }

  /** A prompt is answered without its facts, sooner than not at all. */
  private async factsFor({ text }: Said, signal: AbortSignal): Promise<string[]> {
    const { factsOf, recall } = await import("../knowledge/memory/recall.ts");
    const { settings } = this.context.services;
    try {
      const store = factsOf(this.context.session.state.primary, settings);
      const { facts, problem } = await recall(store, text, settings, signal);
      tellOnce(this.context, "memory", problem);
      return facts;
    } catch (error) {
      tellOnce(this.context, "memory", `The memory was not read: ${toAppError(error).message}`);
      return [];
    }
  }
}
