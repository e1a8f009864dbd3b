// Asks a model, once, for a better title than the prompt's first words.
import type { Profile } from "../config/models.ts";
import type { Conversation } from "../context/conversation.ts";
import { clip, oneLine } from "../protocol/text.ts";
import { withoutThinking } from "../providers/thinking.ts";
import type { Session } from "../sessions/session.ts";
import type { RunSteps } from "./run-steps.ts";
import type { Services } from "./services.ts";

const INSTRUCTIONS =
  "Write a title of three to six words for the request that follows, in its own language. " +
  "Do not carry out the request. Reply with the title alone.";
const MAX_PROMPT_LENGTH = 2000;
const MAX_TITLE_LENGTH = 80;

/** Undefined for a reply that is not a title, such as an attempt at the task. */
function cleanTitle(reply: string): string | undefined {
  const answer = reply.trim();
  const title = oneLine(answer.split("\n")[0] ?? "")
    .replace(/^[#*\s]*(title:)?[\s"'“`*]*/i, "")
    .replace(/[\s"'”`*.]{1,8}$/, "");
  const isTitle = title !== "" && title.length <= MAX_TITLE_LENGTH && !/^[<{]/.test(title);
  return isTitle ? title : undefined;
}

export class TitleWriter {
  private isDue = false;
  private attempt: { controller: AbortController; finished: Promise<void> } | undefined;

  constructor(
    private readonly services: Services,
    private readonly session: Session,
  ) {}

  /**
   * For a run that is about to begin. A title model of its own is asked at the first reply. The
   * run's model would make the run wait, so it is asked by the function returned, for the run's end.
   */
  schedule(steps: RunSteps, conversation: Conversation, signal: AbortSignal): () => void {
    this.isDue ||= !conversation.hasReply;
    if (!this.isDue) return () => {};
    const profile = this.services.settings.sideProfile("titleModelId") ?? steps.profile;
    const ask = (): void => {
      if (!signal.aborted) this.start(profile, conversation.firstPrompt());
    };
    if (profile.modelKey !== steps.profile.modelKey) steps.onReply = ask;
    return () => {
      if (this.session.state.queue.length === 0) ask();
    };
  }

  async cancel(): Promise<void> {
    this.attempt?.controller.abort();
    await this.attempt?.finished;
  }

  private start(profile: Profile, prompt: string): void {
    const { titleTimeoutMs } = this.services.settings.config(this.session.state.primary).agent;
    if (this.attempt || !this.services.hasUser || titleTimeoutMs === 0 || !this.isWanted()) return;
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), titleTimeoutMs);
    const finished = this.improve(profile, prompt, controller.signal)
      // The first words are a good enough title, so a failure is not worth the user's attention.
      .catch(() => {})
      .finally(() => clearTimeout(timer));
    this.attempt = { controller, finished };
  }

  private isWanted(): boolean {
    return this.session.state.titleSource === "prompt";
  }

  private async improve(profile: Profile, prompt: string, signal: AbortSignal): Promise<void> {
    const { session } = this;
    const request = {
      profile: withoutThinking(profile),
      sessionId: session.id,
      system: INSTRUCTIONS,
      tools: [],
      isAside: true,
      maxOutput: profile.maxOutput,
      messages: [{ role: "user", text: clip(prompt, MAX_PROMPT_LENGTH) } as const],
    };
    const reply = await this.services.client.ask(request, { attempts: 1, signal });
    const title = cleanTitle(reply.text);
    if (signal.aborted || title === undefined) return;
    await session.write(() => {
      if (this.isWanted()) session.append({ type: "settings", title, titleSource: "model" });
    });
  }
}
