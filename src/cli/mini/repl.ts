// The loop: questions first, then each entered line in its turn, once the session can take it.
import { unlessAborted, withinTime } from "../../platform/async.ts";
import { AppError } from "../../protocol/errors.ts";
import { MODE } from "../../protocol/names.ts";
import { plural } from "../../protocol/text.ts";
import { Attendant } from "./attendant.ts";
import type { Chat } from "./chat.ts";
import { Cancelled, type Context } from "./commands/command.ts";
import { COMMANDS, readLine, readLineIn } from "./commands/table.ts";
import { complete } from "./completion.ts";
import type { Completion, Owner, Terminal } from "./terminal/terminal.ts";

/** How often to look for what another process has written. */
const FOLLOW_MS = 500;
/** After Ctrl+C, how long a line that is on its way to the log is waited for. */
const STORING_MS = 1000;

function skipsQueue(line: string): boolean {
  const typed = readLine(line);
  return typed.kind === "slash" && COMMANDS[typed.name].skipsQueue === true;
}

export class Repl implements Owner {
  private readonly attendant: Attendant;
  /** For the line that is being acted on. */
  private current: AbortController | undefined;
  private isLeaving = false;

  constructor(
    private readonly chat: Chat,
    private readonly terminal: Terminal,
  ) {
    this.attendant = new Attendant(chat, terminal);
  }

  async run(): Promise<void> {
    const { chat, terminal } = this;
    // A fault that lasts is reported by the next thing that the user does.
    const follower = setInterval(() => void chat.refresh().catch(() => {}), FOLLOW_MS);
    while (!this.isLeaving) {
      await this.step(terminal.inbox.changed()).catch((error: unknown) => chat.report(error));
      terminal.redraw();
    }
    clearInterval(follower);
  }

  interrupt(): boolean {
    const { chat, current } = this;
    if (!current && !chat.isBusy) return false;
    if (current) current.abort(new Cancelled());
    else chat.stop().catch((error: unknown) => chat.report(error));
    this.terminal.takeBackQueue();
    return true;
  }

  leave(): void {
    this.isLeaving = true;
    this.current?.abort(new Cancelled());
    this.terminal.inbox.wake();
  }

  complete(beforeCursor: string): Promise<Completion> {
    return complete(this.chat, beforeCursor);
  }

  surroundings(): { label: string; status: string[] } {
    const { mode, activity, hasRun, agentsAtWork, isBusy } = this.chat;
    const label = mode === MODE.work ? "> " : `${mode}> `;
    if (this.attendant.next() || !(isBusy || this.current)) return { label, status: [] };
    const doings = [
      agentsAtWork > 0 && `${plural(agentsAtWork, "sub-agent")} at work`,
      (hasRun || agentsAtWork === 0) && activity.describe(),
    ];
    const summary = `[Ctrl+C stops] ${doings.filter(Boolean).join(", ")}`;
    return { label, status: [...activity.latestOutput(), summary] };
  }

  private async step(changed: Promise<void>): Promise<void> {
    const { inbox } = this.terminal;
    const urgent = inbox.takeAt(this.urgentIndex());
    if (urgent !== undefined) return this.act(urgent);
    const ask = this.attendant.next();
    if (ask) {
      const isWantedElsewhere = (): boolean => this.isLeaving || this.urgentIndex() >= 0;
      const command = await this.attendant.attend(ask, isWantedElsewhere);
      return command === undefined ? undefined : this.actOutOfTurn(command);
    }
    if (!(await this.isReady(changed))) return changed;
    const line = inbox.takeAt(0);
    if (line !== undefined) return this.act(line);
    return inbox.hasEnded ? this.leave() : changed;
  }

  /** A script's lines keep their order, and so do those that nothing holds up. */
  private urgentIndex(): number {
    const isHeldUp = this.terminal.hasScreen && this.chat.isBusy;
    return isHeldUp ? this.terminal.inbox.lines.findIndex(skipsQueue) : -1;
  }

  /** A script's next line waits for the sub-agents too, and for the answer from their results. */
  private async isReady(changed: Promise<void>): Promise<boolean> {
    const { chat, terminal } = this;
    if (terminal.hasScreen) return !chat.hasRun;
    const isIdle = await Promise.race([chat.app.whenIdle().then(() => true), changed]);
    const isStuck = chat.asks.length > 0 && !this.attendant.next();
    return isIdle === true && !this.isLeaving && (isStuck || !chat.isBusy);
  }

  /** What was queued for one session must not go to another. */
  private async actOutOfTurn(command: string): Promise<void> {
    const { session } = this.chat;
    await this.act(command, { isShown: true });
    if (this.chat.session?.id !== session?.id) this.terminal.takeBackQueue();
  }

  private async act(line: string, { isShown = false } = {}): Promise<void> {
    if (line.trim() === "") return;
    this.current = new AbortController();
    const context = this.contextFor(this.current.signal);
    try {
      await this.carryOut(line, isShown, context);
    } catch (error) {
      if (!context.signal.aborted && !(error instanceof Cancelled)) throw error;
      this.chat.hasFailed = true;
      this.terminal.print("Cancelled.", "warning");
    } finally {
      this.current = undefined;
    }
  }

  private async carryOut(line: string, isShown: boolean, context: Context): Promise<void> {
    const { chat, terminal, signal } = context;
    const typed = await unlessAborted(readLineIn(chat, line), signal);
    const isForSession = typed.kind === "prompt" || typed.kind === "shell";
    if (!isForSession && !isShown) terminal.print(`> ${line}`, "strong");
    if (typed.kind === "mistake") throw new AppError("bad_request", typed.problem);
    try {
      await chat.refresh();
      if (typed.kind === "slash") await COMMANDS[typed.name].run(context, typed.argument);
      else await this.send(typed.kind === "shell" ? typed.command : line, typed.kind, context);
    } catch (error) {
      if (isForSession) terminal.print(`Not sent: ${line}`, "warning");
      throw error;
    }
  }

  private async send(text: string, kind: "prompt" | "shell", { signal }: Context): Promise<void> {
    const { chat } = this;
    if (chat.hasRun && chat.asks.length > 0) {
      const advice = "Give it in a terminal or on the page, or send /stop.";
      throw new AppError("question_open", `This session is waiting for an answer. ${advice}`);
    }
    const sending = chat.send(text.trimEnd(), kind === "shell");
    await unlessAborted(sending, signal).catch(() => {});
    // A plugin's or a server's command may hang. The stop also cancels a prompt that comes of it later.
    const isStored = await withinTime(sending, STORING_MS);
    if (signal.aborted) await chat.stop();
    if (!isStored) throw new Cancelled();
  }

  private contextFor(signal: AbortSignal): Context {
    const { chat, terminal } = this;
    return { app: chat.app, chat, terminal, signal, leave: () => (this.isLeaving = true) };
  }
}
