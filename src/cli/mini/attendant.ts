// Puts a session's open questions to the user, one at a time.
import type { Ask } from "../../protocol/asks.ts";
import { adviceOn, labelOf, readReply, replyOfNobody, showAsk } from "./asks.ts";
import type { Chat } from "./chat.ts";
import { readLine } from "./commands/table.ts";
import type { Terminal } from "./terminal/terminal.ts";

export class Attendant {
  private shownId: string | undefined;
  /** With nobody to answer them, these stay open for whoever comes later. */
  private readonly leftIds = new Set<string>();

  constructor(
    private readonly chat: Chat,
    private readonly terminal: Terminal,
  ) {}

  /** The one on the screen comes first, so that a later one never takes its answer. */
  next(): Ask | undefined {
    const asks = this.chat.asks.filter(({ askId }) => !this.leftIds.has(askId));
    return asks.find(({ askId }) => askId === this.shownId) ?? asks[0];
  }

  /** Gives a slash command, if one was typed in place of an answer. */
  async attend(ask: Ask, isWantedElsewhere: () => boolean): Promise<string | undefined> {
    const { terminal } = this;
    if (this.shownId !== ask.askId) this.show(ask);
    const isMoot = (): boolean => this.next()?.askId !== ask.askId || isWantedElsewhere();
    const typed = await this.read(ask, isMoot);
    if (typed !== undefined) return this.take(ask, typed);
    if (terminal.inbox.hasEnded && !isMoot()) await this.answerForNobody(ask);
    return undefined;
  }

  private show(ask: Ask): void {
    const asker = this.chat.session?.state.agents.find(({ id }) => id === ask.agentId);
    showAsk(this.terminal, ask, asker);
    this.shownId = ask.askId;
  }

  /** The chat's own answer may scroll a sub-agent's question away, so it is repeated at that run's end. */
  private async watch(ask: Ask, isOver: () => boolean): Promise<void> {
    const { chat, terminal } = this;
    let hadRun = false;
    while (!isOver()) {
      if (hadRun && !chat.hasRun && terminal.hasScreen) this.show(ask);
      hadRun = chat.hasRun;
      await terminal.inbox.changed();
    }
  }

  private async read(ask: Ask, isMoot: () => boolean): Promise<string | undefined> {
    const reading = new AbortController();
    void this.watch(ask, () => reading.signal.aborted || isMoot()).then(() => reading.abort());
    const query = { label: labelOf(ask), kind: "unforeseen" } as const;
    return this.terminal.ask(query, reading.signal).finally(() => reading.abort());
  }

  private async take(ask: Ask, typed: string): Promise<string | undefined> {
    const { chat, terminal } = this;
    if (readLine(typed).kind === "slash") {
      // The command's output may push it out of sight.
      this.shownId = undefined;
      return typed;
    }
    const reply = readReply(ask, typed);
    if (reply) await chat.app.answer(chat.requireSession().id, { askId: ask.askId, ...reply });
    else terminal.print(adviceOn(ask), "warning");
    return undefined;
  }

  private async answerForNobody(ask: Ask): Promise<void> {
    const { chat, terminal } = this;
    const { id } = chat.requireSession();
    const { askId } = ask;
    this.leftIds.add(askId);
    const isOwn = chat.ownAskIds.has(askId);
    if (!isOwn) return terminal.print("The input has ended, so this stays open.", "warning");
    terminal.print("The input has ended, so nobody can answer.", "warning");
    await chat.app.answer(id, { askId, ...replyOfNobody(ask) });
  }
}
