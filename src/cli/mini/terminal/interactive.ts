// A terminal with a screen and a keyboard: a line can be typed and edited at any time.
import { withinTime } from "../../../platform/async.ts";
import { oneLine, plural } from "../../../protocol/text.ts";
import { forTerminal } from "../../terminal.ts";
import { candidateRows, commonStart } from "./candidates.ts";
import { Editor } from "./editor.ts";
import { Inbox } from "./inbox.ts";
import { KeyReader, type Key } from "./keys.ts";
import { Screen, type Foot } from "./screen.ts";
import { NOTICE_MS, type Owner, type Query, type Terminal, type Tone } from "./terminal.ts";

interface Question extends Query {
  /** From here on, what is typed is its answer. */
  isOpen: boolean;
  settle(answer?: string): void;
}

const SHOWN_QUEUED = 3;
/** How long later keys wait for a completion, which may itself be waiting for an MCP server. */
const TAB_MS = 1000;
const HOW_TO_LEAVE = "Press Ctrl+C again, or Ctrl+D, to leave.";
const HOW_TO_ANSWER = "A question is waiting. Send this line first, or erase it with Ctrl+U.";

const isFilled = (line: string): boolean => line.trim() !== "";

/** Below a command, a message would become part of it, and a shell would run it. */
function canBeJoined(lines: string[]): boolean {
  return lines.length === 1 || !lines.some((line) => /^[!/]/.test(line));
}

export class InteractiveTerminal implements Terminal {
  readonly hasScreen = true;
  readonly inbox = new Inbox();
  private readonly screen = new Screen(() => this.foot());
  private readonly editor = new Editor();
  private readonly reader = new KeyReader();
  private keysHandled = Promise.resolve();
  private owner: Owner | undefined;
  private question: Question | undefined;
  private quietTimer: NodeJS.Timeout | undefined;
  private lastKeyAt = 0;
  /** Shown until the next key. */
  private hints: string[] = [];

  start(owner: Owner): void {
    this.owner = owner;
    process.stdin.setEncoding("utf8").on("data", (chunk: string) => this.receive(chunk));
    for (const loss of ["end", "error"]) process.stdin.on(loss, () => owner.leave());
    // A crash must not leave the shell with bracketed paste on.
    process.once("exit", () => this.close());
    this.takeOver();
  }

  print(text: string, tone?: Tone): void {
    this.screen.print(text, tone);
  }

  stream(text: string): void {
    this.screen.stream(text);
  }

  endLine(): void {
    this.screen.endLine();
  }

  redraw(): void {
    this.screen.redraw();
  }

  remember(text: string): void {
    this.editor.remember(forTerminal(text));
  }

  /** An open question is given up first, so that a line cannot become its answer. */
  takeBackQueue(): void {
    const { editor, inbox, question } = this;
    const queued = inbox.lines.splice(0).filter(isFilled);
    if (queued.length === 0) return;
    if (question?.isOpen) question.settle();
    const lines = [...queued, editor.text].filter(isFilled);
    if (canBeJoined(lines)) editor.replace(lines.join("\n"));
    else {
      this.print(`Not sent: ${plural(queued.length, "queued line")}, which Up recalls.`, "warning");
    }
    this.redraw();
  }

  ask(query: Query, signal: AbortSignal): Promise<string | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    const ready = query.kind === "next" ? this.inbox.takeAt(0) : undefined;
    if (ready !== undefined) return Promise.resolve(this.recordAnswer(query, ready));
    return new Promise((resolve) => {
      const giveUp = (): void => settle();
      const settle = (answer?: string): void => {
        signal.removeEventListener("abort", giveUp);
        const unsent = this.question?.isOpen ? this.editor.take() : "";
        if (!query.isSecret) this.editor.remember(unsent);
        this.question = undefined;
        this.redraw();
        resolve(answer);
      };
      signal.addEventListener("abort", giveUp);
      this.question = { ...query, isOpen: query.kind === "next", settle };
      this.openWhenQuiet();
      this.redraw();
    });
  }

  async lend(work: () => Promise<void>): Promise<void> {
    this.close();
    await work().finally(() => this.takeOver());
  }

  close(): void {
    if (!process.stdin.isRaw) return;
    this.screen.hide();
    process.stdin.pause().setRawMode(false);
  }

  private takeOver(): void {
    process.stdin.setRawMode(true).resume();
    this.screen.show();
  }

  /** Keys wait their turn, because a completion takes time. */
  private receive(chunk: string): void {
    this.lastKeyAt = performance.now();
    for (const key of this.reader.read(chunk)) {
      this.keysHandled = this.keysHandled.then(() => this.press(key)).then(() => this.redraw());
    }
    this.openWhenQuiet();
  }

  /** A question never takes over a line that has been begun, nor keys that were already on their way. */
  private openWhenQuiet(): void {
    const { question, lastKeyAt } = this;
    clearTimeout(this.quietTimer);
    if (!question || question.isOpen) return;
    const open = (): void => {
      const isTyping = this.lastKeyAt !== lastKeyAt || this.reader.isMidPaste;
      if (!isTyping && this.editor.text === "") question.isOpen = true;
      this.redraw();
    };
    // One more turn of the loop takes in the keys that came during a stall.
    this.quietTimer = setTimeout(() => setImmediate(open), NOTICE_MS);
  }

  private async press(key: Key): Promise<void> {
    const wasWarned = this.hints.includes(HOW_TO_LEAVE);
    this.hints = [];
    switch (key.name) {
      case "text":
        return this.editor.insert(key.text);
      case "enter":
        return this.enter();
      case "tab":
        if (!this.question?.isOpen) await withinTime(this.complete(), TAB_MS);
        return;
      case "interrupt":
        return this.interrupt(wasWarned);
      case "endOfInput":
        return this.editor.text === "" ? this.owner?.leave() : this.editor.press("eraseRight");
      case "suspend":
        return this.suspend();
      case "clearScreen":
        return this.screen.clear();
      default:
        return this.editor.press(key.name);
    }
  }

  private enter(): void {
    const { editor, question } = this;
    if (editor.before.endsWith("\\") && editor.after === "") {
      editor.eraseLeft(1);
      return editor.insert("\n");
    }
    const line = editor.take();
    if (question?.isOpen) return question.settle(this.recordAnswer(question, line));
    editor.remember(line);
    this.inbox.add(line);
  }

  private recordAnswer({ label, isSecret }: Query, answer: string): string {
    if (isSecret) this.editor.forget(answer);
    this.print(isSecret ? label : label + answer, "strong");
    return answer;
  }

  private interrupt(wasWarned: boolean): void {
    const { editor, owner } = this;
    if (owner?.interrupt()) return;
    if (editor.text !== "") return editor.remember(editor.take());
    if (wasWarned) return owner?.leave();
    this.hints = [HOW_TO_LEAVE];
  }

  private async suspend(): Promise<void> {
    if (process.platform === "win32") return;
    // The whole job stops, as it would without raw mode. The call returns when it is resumed.
    await this.lend(async () => void process.kill(0, "SIGTSTP"));
  }

  private async complete(): Promise<void> {
    const { editor, screen } = this;
    const { before } = editor;
    const completion = await this.owner?.complete(before).catch(() => undefined);
    if (!completion || editor.before !== before || this.question?.isOpen) return;
    const { length, candidates } = completion;
    const start = commonStart(candidates);
    if (start.length >= length) {
      editor.eraseLeft(length);
      editor.insert(start);
    }
    if (candidates.length > 1) this.hints = candidateRows(candidates, screen.columns, screen.share);
    this.redraw();
  }

  private foot(): Foot {
    const { editor, question, hints } = this;
    if (question?.isOpen) {
      const { label, isSecret } = question;
      const { before, after } = isSecret ? { before: "", after: "" } : editor;
      return { status: this.queued(), beforeCursor: label + before, afterCursor: after };
    }
    const { label = "", status = [] } = this.owner?.surroundings() ?? {};
    const reminder = question && editor.text !== "" ? [HOW_TO_ANSWER] : [];
    const isAboutToAsk = question !== undefined && editor.text === "";
    return {
      status: [...status, ...this.queued(), ...reminder, ...hints],
      beforeCursor: isAboutToAsk ? "" : label + editor.before,
      afterCursor: editor.after,
    };
  }

  private queued(): string[] {
    const lines = this.inbox.lines.filter(isFilled);
    const shown = lines.slice(0, SHOWN_QUEUED).map((line) => oneLine(line.slice(0, 1000)));
    const more = lines.length > SHOWN_QUEUED ? [`${lines.length - SHOWN_QUEUED} more`] : [];
    return [...shown, ...more].map((text) => `Queued: ${text}`);
  }
}
