// A session that the editor has open. Its prompts are taken one at a time.
import { isDeepStrictEqual } from "node:util";
import { Mutex } from "../../../platform/async.ts";
import { AppError } from "../../../protocol/errors.ts";
import type { AddedCommand } from "../../../protocol/extensions.ts";
import { describeWait } from "./asks.ts";
import { availableCommands, commandIn } from "./commands.ts";
import type { Host } from "./host.ts";
import { messageFrom, type Block } from "./prompt-content.ts";
import { Turn, type StopReason } from "./turn.ts";
import type { View } from "./view.ts";

const CUT_OFF = "The last run was cut off. Type /continue to carry it on.";

export class Thread {
  private readonly queue = new Mutex();
  private readonly turns = new Set<Turn>();
  private offered: AddedCommand[] | undefined;
  private isClosed = false;

  constructor(
    private readonly host: Host,
    readonly view: View,
  ) {}

  /** For when the editor has had the answer that opens the session, and so knows its id. */
  greet(problems: readonly string[]): void {
    const { transcript, status, session } = this.view;
    this.offer([]);
    this.refreshCommands();
    status.refresh(session.state);
    for (const problem of problems) transcript.notify(problem);
    const { pendingAsk, state } = session.view();
    if (pendingAsk) transcript.say(describeWait(pendingAsk));
    if (state === "interrupted") transcript.notify(CUT_OFF);
  }

  prompt(blocks: readonly Block[]): Promise<StopReason> {
    const command = commandIn(blocks);
    return this.take(async (turn) => {
      if (command) this.view.transcript.say(await command(turn));
      else await this.send(blocks, turn);
    }).finally(() => this.refreshCommands());
  }

  /** Work that is not this process's, and a question that outlasted its turn, are left alone. */
  async cancel(): Promise<void> {
    const hasTurns = this.turns.size > 0;
    for (const turn of this.turns) turn.cancel();
    if (!hasTurns && this.view.session.isWriting) await this.take(async (turn) => turn.cancel());
    else await this.queue.run(async () => {});
  }

  abandon(): void {
    for (const turn of this.turns) turn.abandon();
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.cancel().finally(() => this.view.close());
  }

  private refreshCommands(): void {
    // Asking would start the session's servers again.
    if (this.isClosed) return;
    // A fault of a server or a plugin is told of in the next turn.
    this.host.app.commands(this.view.session.state).then(
      (added) => this.offer(added),
      () => {},
    );
  }

  private offer(added: AddedCommand[]): void {
    if (this.isClosed || isDeepStrictEqual(added, this.offered)) return;
    this.offered = added;
    const { transcript } = this.view;
    transcript.send("available_commands_update", { availableCommands: availableCommands(added) });
  }

  private take(work: (turn: Turn) => Promise<void>): Promise<StopReason> {
    const turn = new Turn(this.host, this.view);
    this.turns.add(turn);
    const performed = this.queue.run(() => turn.perform(() => work(turn)));
    return performed.finally(() => this.turns.delete(turn));
  }

  private async send(blocks: readonly Block[], turn: Turn): Promise<void> {
    const { app } = this.host;
    const { session, narrator } = this.view;
    const { id: sessionId, primary, pendingAsk } = session.view();
    const askId = pendingAsk?.kind === "question" ? pendingAsk.askId : undefined;
    const { maxBytes } = app.services.settings.config(primary).upload;
    const message = await messageFrom(blocks, { session, maxBytes, isAnswer: askId !== undefined });
    if (message.trim() === "") throw new AppError("bad_request", "The prompt is empty.");
    turn.signal.throwIfAborted();
    if (askId) {
      await app.answer(sessionId, { askId, answer: message });
    } else {
      narrator.ownPrompt = message;
      await app.chat({ sessionId, message }).finally(() => (narrator.ownPrompt = undefined));
    }
    await turn.attend();
  }
}
