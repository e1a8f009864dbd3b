// A session that the editor has open. Its prompts are taken one at a time.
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

  constructor(
    private readonly host: Host,
    readonly view: View,
  ) {}

  /** For when the editor has had the answer that opens the session, and so knows its id. */
  greet(problems: readonly string[]): void {
    const { transcript, status, session } = this.view;
    function offer(added: AddedCommand[]): void {
      transcript.send("available_commands_update", { availableCommands: availableCommands(added) });
    }
    offer([]);
    // A fault of a server or a plugin is told of in the first turn.
    this.host.app.commands(session.state).then(
      (added) => added.length > 0 && offer(added),
      () => {},
    );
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
    });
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
    return this.cancel().finally(() => this.view.close());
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
