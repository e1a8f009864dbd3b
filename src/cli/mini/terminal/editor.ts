// The text that is being typed, its cursor, and the lines that were entered before.
import type { KeyName } from "./keys.ts";

const MAX_HISTORY = 500;
/** A step looks no further than this, so that a huge paste stays quick to edit. */
const REACH = 200;

/** As it is seen: a letter with its accents, a flag, or emoji that are joined into one. */
const PART = String.raw`(?:\p{RI}{2}|\P{M})?[\p{M}\p{EMod}]*`;
const CHARACTER = String.raw`${PART}(?:\u200d${PART})*`;
const LAST_CHARACTER = new RegExp(`${CHARACTER}$`, "u");
const FIRST_CHARACTER = new RegExp(`^${CHARACTER}`, "u");
const LAST_WORD = /\S*\s*$/u;
const FIRST_WORD = /^\s*\S*/u;

export class Editor {
  before = "";
  after = "";
  private history: string[] = [];
  /** While an earlier line is shown: how far back it is, and what was being typed. */
  private recalled: { steps: number; draft: string } | undefined;

  get text(): string {
    return this.before + this.after;
  }

  insert(text: string): void {
    this.before += text;
  }

  eraseLeft(length: number): void {
    this.before = this.before.slice(0, this.before.length - length);
  }

  replace(text: string): void {
    this.before = text;
    this.after = "";
  }

  take(): string {
    const { text } = this;
    this.replace("");
    this.recalled = undefined;
    return text;
  }

  remember(text: string): void {
    if (text.trim() === "") return;
    this.forget(text);
    this.history = [...this.history, text].slice(-MAX_HISTORY);
  }

  forget(text: string): void {
    this.history = this.history.filter((earlier) => earlier !== text);
  }

  press(name: KeyName): void {
    const actions: Partial<Record<KeyName, () => void>> = {
      newLine: () => this.insert("\n"),
      up: () => (this.before.includes("\n") ? this.moveUp() : this.recall(1)),
      down: () => (this.after.includes("\n") ? this.moveDown() : this.recall(-1)),
      left: () => this.move(-this.behind(LAST_CHARACTER)),
      right: () => this.move(this.ahead(FIRST_CHARACTER)),
      wordLeft: () => this.move(-this.behind(LAST_WORD)),
      wordRight: () => this.move(this.ahead(FIRST_WORD)),
      home: () => this.move(-this.toLineStart()),
      end: () => this.move(this.toLineEnd()),
      eraseLeft: () => this.eraseLeft(this.behind(LAST_CHARACTER)),
      eraseRight: () => this.eraseRight(this.ahead(FIRST_CHARACTER)),
      eraseWord: () => this.eraseLeft(this.behind(LAST_WORD)),
      eraseToStart: () => this.eraseLeft(this.toLineStart()),
      eraseToEnd: () => this.eraseRight(this.toLineEnd()),
    };
    actions[name]?.();
  }

  private eraseRight(length: number): void {
    this.after = this.after.slice(length);
  }

  private behind(pattern: RegExp): number {
    return pattern.exec(this.before.slice(-REACH))?.[0].length ?? 0;
  }

  private ahead(pattern: RegExp): number {
    return pattern.exec(this.after.slice(0, REACH))?.[0].length ?? 0;
  }

  private toLineStart(): number {
    return this.before.length - this.before.lastIndexOf("\n") - 1;
  }

  private toLineEnd(): number {
    return `${this.after}\n`.indexOf("\n");
  }

  private move(distance: number): void {
    const { text } = this;
    const cursor = this.before.length + distance;
    this.before = text.slice(0, cursor);
    this.after = text.slice(cursor);
  }

  private moveUp(): void {
    this.move(-this.toLineStart() - 1);
  }

  private moveDown(): void {
    this.move(this.toLineEnd() + 1);
    this.move(this.toLineEnd());
  }

  private recall(direction: 1 | -1): void {
    const { steps: oldSteps = 0, draft = this.text } = this.recalled ?? {};
    const steps = oldSteps + direction;
    if (steps < 0 || steps > this.history.length) return;
    this.recalled = steps === 0 ? undefined : { steps, draft };
    this.replace(this.history[this.history.length - steps] ?? draft);
  }
}
