// Asks a model what one finished turn has taught, and puts that to the user as proposals.
import type { Profile } from "../../config/models.ts";
import { weigh, type Group } from "../../context/groups.ts";
import { checkedFact } from "../../knowledge/memory/facts.ts";
import { ProjectMemory } from "../../knowledge/memory/project-memory.ts";
import { textIfPresent, textInUse, type StoredProposal } from "../../knowledge/memory/proposals.ts";
import { targetOf, textOfDraft, type Draft } from "../../knowledge/skills/draft.ts";
import type { Shelf } from "../../knowledge/skills/shelf.ts";
import { TimeUp, withDeadline } from "../../platform/async.ts";
import { isInside, resolveLinks } from "../../platform/paths.ts";
import { AppError, messageOf } from "../../protocol/errors.ts";
import { BYTES_PER_TOKEN, formatDuration, plural } from "../../protocol/text.ts";
import { withoutThinking } from "../../providers/thinking.ts";
import { MARKS, redactOutput } from "../../tools/redaction.ts";
import { mayUseFacts } from "../reminders.ts";
import type { FinishedTurn } from "../review-queue.ts";
import type { SessionContext } from "../services.ts";
import { shelfAt } from "../skills.ts";
import { tellOnce } from "../trust.ts";
import { INSTRUCTIONS, isTrivial, questionFor, readLessons, type Lessons } from "./lessons.ts";

/** Of the reviewing model's window. */
const QUESTION_SHARE = 0.5;
const MAX_QUESTION_BYTES = 40_000;

type Lesson = Pick<StoredProposal, "text" | "skill">;

/** As the model was shown it, so nothing that the user has hidden or rewound is sent. */
function groupsOf({ context, promptSeq }: FinishedTurn): Group[] {
  const { shown } = context.conversation.view;
  const start = shown.findIndex(({ kind, id }) => kind === "prompt" && id === promptSeq);
  const end = shown.findIndex(
    ({ kind }, index) => index > start && (kind === "prompt" || kind === "command"),
  );
  return start < 0 ? [] : shown.slice(start, end < 0 ? undefined : end);
}

/** One that would be refused when it is accepted is not proposed. */
function unlessRefused(make: () => Lesson | undefined): Lesson | [] {
  try {
    return make() ?? [];
  } catch (error) {
    if (error instanceof AppError) return [];
    throw error;
  }
}

function skillLesson(draft: Draft, primary: string, shelf: Shelf): Lesson | undefined {
  const { name, file: path, rival } = targetOf(draft.name, primary, shelf);
  if (!isInside(resolveLinks(primary), resolveLinks(path))) return undefined;
  const skill = { name, primary, path, before: textIfPresent(path), rival: rival?.text };
  const text = textOfDraft({ ...draft, name }, textInUse(skill));
  return text === textInUse(skill) ? undefined : { text, skill };
}

/** The reviewing model saw a mark where a key was, and may have copied it. */
function hasGap({ text }: Lesson): boolean {
  return MARKS.some((mark) => text.includes(mark));
}

class Review {
  private readonly memory: ProjectMemory;
  private readonly shelf: Shelf | undefined;
  private readonly usesFacts: boolean;

  constructor(
    private readonly context: SessionContext,
    private readonly turn: Group[],
    private readonly signal: AbortSignal,
  ) {
    const { services, session } = context;
    this.memory = new ProjectMemory(session.state.primary, services.settings);
    this.shelf = shelfAt(session.state, services.settings);
    this.usesFacts = mayUseFacts(services.settings.config(session.state.primary));
  }

  /** Gives the number of new proposals. */
  async propose(): Promise<number> {
    const { shelf } = this;
    if (!shelf && !this.usesFacts) return 0;
    const { id: sessionId, primary } = this.context.session.state;
    const { facts, skills } = await this.askEachModel();
    const lessons = [
      ...(this.usesFacts ? facts : []).flatMap((fact) =>
        unlessRefused(() => ({ text: checkedFact(fact) })),
      ),
      ...skills.flatMap((draft) =>
        unlessRefused(() => shelf && skillLesson(draft, primary, shelf)),
      ),
    ];
    const offered = lessons
      .filter((lesson) => !hasGap(lesson))
      .map((lesson) => ({ ...lesson, sessionId }));
    return offered.length === 0 ? 0 : (await this.memory.proposals.offer(offered)).length;
  }

  private async askEachModel(): Promise<Lessons> {
    const { services, session } = this.context;
    const { models, timeoutMs } = services.settings.config().learning;
    const problems: string[] = [];
    for (const name of models.length > 0 ? models : [session.state.modelKey]) {
      try {
        const profile = withoutThinking(services.settings.profile(name));
        return await withDeadline(timeoutMs, this.signal, (signal) => this.ask(profile, signal));
      } catch (error) {
        this.signal.throwIfAborted();
        const lateness = `${name} gave no answer in ${formatDuration(timeoutMs)}.`;
        problems.push(error instanceof TimeUp ? lateness : messageOf(error));
      }
    }
    throw new Error(problems.join(" "));
  }

  private async ask(profile: Profile, signal: AbortSignal): Promise<Lessons> {
    const { services, session } = this.context;
    const hidden = (text: string): string =>
      redactOutput(text, services.settings.credentials.secrets());
    const windowBytes = profile.contextLength * BYTES_PER_TOKEN;
    const roomBytes = Math.min(windowBytes * QUESTION_SHARE, MAX_QUESTION_BYTES);
    const known = { facts: this.usesFacts ? this.memory.facts.list() : [], shelf: this.shelf };
    const text = hidden(questionFor(this.turn, known, roomBytes - weigh(INSTRUCTIONS)));
    const request = {
      profile,
      sessionId: session.id,
      system: INSTRUCTIONS,
      tools: [],
      isAside: true,
      maxOutput: profile.maxOutput && Math.min(profile.maxOutput, profile.contextLength >> 2),
      messages: [{ role: "user", text } as const],
    };
    const reply = await services.client.ask(request, { attempts: 1, signal });
    const lessons = readLessons(hidden(reply.text));
    if (!lessons) {
      throw new Error(`${profile.label} did not reply with the JSON that was asked for.`);
    }
    return lessons;
  }
}

/** Gives whether the turn is done with, which it is not after an abort. It never rejects. */
export async function review(turn: FinishedTurn, signal: AbortSignal): Promise<boolean> {
  const { context } = turn;
  const { services, session } = context;
  // The proposals are on disk, and the page lists them even where this cannot be said.
  const tell = (say: () => unknown): Promise<unknown> => session.write(say).catch(() => {});
  try {
    const groups = groupsOf(turn);
    const isWanted = services.settings.config().learning.enabled && !session.removed.aborted;
    if (!isWanted || isTrivial(groups)) return true;
    const count = await new Review(context, groups, signal).propose();
    const text = `The learning review proposes ${plural(count, "thing")} to remember.`;
    if (count > 0) await tell(() => session.append({ type: "notice", code: "proposals", text }));
  } catch (error) {
    if (signal.aborted) return false;
    await tell(() =>
      tellOnce(context, "learning", `The learning review failed. ${messageOf(error)}`),
    );
  }
  return true;
}
