// Turns what a terminal sends into keys, typed text and pastes.
import { forTerminal } from "../../terminal.ts";

const SEQUENCES = {
  enter: ["\r", "\n", "\r\n"],
  newLine: ["\u001b\r", "\u001b\n"],
  tab: ["\t"],
  interrupt: ["\u0003"],
  endOfInput: ["\u0004"],
  suspend: ["\u001a"],
  clearScreen: ["\u000c"],
  up: ["\u001b[A", "\u001bOA", "\u0010"],
  down: ["\u001b[B", "\u001bOB", "\u000e"],
  left: ["\u001b[D", "\u001bOD", "\u0002"],
  right: ["\u001b[C", "\u001bOC", "\u0006"],
  wordLeft: ["\u001b[1;5D", "\u001b[1;3D", "\u001bb"],
  wordRight: ["\u001b[1;5C", "\u001b[1;3C", "\u001bf"],
  home: ["\u001b[H", "\u001bOH", "\u001b[1~", "\u001b[7~", "\u0001"],
  end: ["\u001b[F", "\u001bOF", "\u001b[4~", "\u001b[8~", "\u0005"],
  eraseLeft: ["\u007f", "\b"],
  eraseRight: ["\u001b[3~"],
  eraseWord: ["\u0017", "\u001b\u007f"],
  eraseToStart: ["\u0015"],
  eraseToEnd: ["\u000b"],
};

export type KeyName = keyof typeof SEQUENCES;
export type Key = { name: KeyName } | { name: "text"; text: string };

const NAMES = new Map(
  Object.entries(SEQUENCES).flatMap(([name, sequences]) =>
    sequences.map((sequence) => [sequence, name as KeyName] as const),
  ),
);

const ESCAPE = "\u001b";
const PASTE_START = "\u001b[200~";
const PASTE_END = "\u001b[201~";
/* oxlint-disable no-control-regex -- a keyboard's escapes are what these are for */
const TOKEN = /^(?:\P{Cc}+|\r\n|\u001b\[[0-?]*[ -/]*[@-~]|\u001bO[A-S]|\u001b[bf\r\n\u007f]|[^])/u;
const UNFINISHED = /^\u001b(?:\[[0-?]*)?$/;
/* oxlint-enable no-control-regex */

export class KeyReader {
  private held = "";
  private isPasting = false;

  read(chunk: string): Key[] {
    const wasEscapeKey = !this.isPasting && this.held === ESCAPE && !chunk.startsWith("[");
    // Without this, a paste whose end was lost would hold the keyboard for good.
    const isGivenUp = NAMES.get(chunk) === "interrupt";
    if (isGivenUp) this.isPasting = false;
    this.held = wasEscapeKey || isGivenUp ? chunk : this.held + chunk;
    const keys: Key[] = [];
    while (this.hasWholeKey()) keys.push(...(this.isPasting ? this.takePaste() : this.takeKey()));
    return keys;
  }

  get isMidPaste(): boolean {
    return this.isPasting;
  }

  private hasWholeKey(): boolean {
    if (this.isPasting) return this.held.includes(PASTE_END);
    return this.held !== "" && !UNFINISHED.test(this.held);
  }

  private takePaste(): Key[] {
    const end = this.held.indexOf(PASTE_END);
    const text = forTerminal(this.held.slice(0, end).replace(/\r\n?/g, "\n"));
    this.held = this.held.slice(end + PASTE_END.length);
    this.isPasting = false;
    return [{ name: "text", text }];
  }

  private takeKey(): Key[] {
    const [token = this.held] = TOKEN.exec(this.held) ?? [];
    this.held = this.held.slice(token.length);
    this.isPasting = token === PASTE_START;
    const name = NAMES.get(token);
    if (name) return [{ name }];
    return /^\p{Cc}/u.test(token) ? [] : [{ name: "text", text: token }];
  }
}
