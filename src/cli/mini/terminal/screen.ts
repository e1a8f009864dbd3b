// Finished lines scroll away as in any program. Below them is a foot that is drawn afresh at each
// change: the line that is still streaming, the status, and what is being typed.
import { forTerminal } from "../../terminal.ts";
import { layOutField, rowsOf, widthOf, withoutTabs } from "./layout.ts";
import { divertStderr } from "./stderr.ts";
import { painted, type Line, type Output, type Tone } from "./terminal.ts";

export interface Foot {
  status: string[];
  beforeCursor: string;
  afterCursor: string;
}

const CSI = "\u001b[";
const ERASE_BELOW = `${CSI}J`;
const CLEAR = `${CSI}H${CSI}2J`;
const [WRAP_ON, WRAP_OFF] = [`${CSI}?7h`, `${CSI}?7l`];
const [MARK_PASTES, PLAIN_PASTES] = [`${CSI}?2004h`, `${CSI}?2004l`];

const up = (rows: number): string => (rows > 0 ? `${CSI}${rows}A` : "");
const toColumn = (column: number): string => `${CSI}${column + 1}G`;
const plain = (text: string): Line => ({ text, tone: "plain" });

export class Screen implements Output {
  private finished = "";
  private streaming = "";
  /** The widths of the foot's rows as drawn, as far as the cursor. */
  private widths: number[] = [];
  private isShown = false;
  private isDue = false;
  private restoreStderr = (): void => {};

  constructor(private readonly foot: () => Foot) {
    process.stdout.on("resize", () => this.redraw());
  }

  /** The last column stays free, since terminals differ on where the cursor is after it. */
  get columns(): number {
    return Math.max((process.stdout.columns || 80) - 1, 2);
  }

  /** Each of the foot's three parts may take this many rows, so all of it stays in reach. */
  get share(): number {
    return Math.max(Math.floor((process.stdout.rows || 24) / 3), 1);
  }

  print(text: string, tone: Tone = "plain"): void {
    this.endLine();
    for (const line of forTerminal(text).split("\n")) this.finish({ text: line, tone });
    this.redraw();
  }

  stream(text: string): void {
    const lines = (this.streaming + forTerminal(text)).split("\n");
    const rows = rowsOf(lines.pop() ?? "", this.columns);
    const overflow = rows.splice(0, rows.length - this.share);
    for (const line of [...lines, ...overflow]) this.finish(plain(line));
    this.streaming = rows.join("");
    this.redraw();
  }

  endLine(): void {
    if (this.streaming !== "") this.stream("\n");
  }

  redraw(): void {
    if (this.isDue) return;
    this.isDue = true;
    setImmediate(() => {
      this.isDue = false;
      if (this.isShown) process.stdout.write(this.flush() + this.drawFoot());
    });
  }

  clear(): void {
    this.finished = CLEAR + this.finished;
    this.redraw();
  }

  show(): void {
    this.isShown = true;
    this.restoreStderr = divertStderr((text) => this.print(text, "faint"));
    process.stdout.write(MARK_PASTES);
    this.redraw();
  }

  /** What is printed from now on waits for the next `show`. */
  hide(): void {
    this.endLine();
    this.isShown = false;
    this.restoreStderr();
    process.stdout.write(this.flush() + PLAIN_PASTES);
  }

  private finish(line: Line): void {
    this.finished += `${painted(line)}\r\n`;
  }

  /** Erases the foot, and puts the finished lines in its place. */
  private flush(): string {
    // A window that has been narrowed has folded the rows.
    const heights = this.widths.map((width) => Math.ceil(width / (this.columns + 1)) || 1);
    const height = heights.reduce((sum, rows) => sum + rows, 0);
    // Erasing the whole screen from its corner would make some terminals copy it to the scrollback.
    const erasure = `\r${up(height - 1)} ${ERASE_BELOW}\r`;
    const text = erasure + this.finished;
    this.finished = "";
    this.widths = [];
    return text;
  }

  /** Wrapping is off meanwhile, so a character of unexpected width cannot add a row. */
  private drawFoot(): string {
    const { columns, share } = this;
    const { status, beforeCursor, afterCursor } = this.foot();
    const field = layOutField(forTerminal(beforeCursor), forTerminal(afterCursor), columns, share);
    const above = [
      ...(this.streaming === "" ? [] : rowsOf(this.streaming, columns).slice(-share).map(plain)),
      ...status.slice(-share).map((text) => this.statusRow(text)),
    ];
    const rows = [...above, ...field.rows.map(plain)];
    const cursorRow = above.length + field.cursor.row;
    const { column } = field.cursor;
    this.widths = [...rows.slice(0, cursorRow).map(({ text }) => widthOf(text)), column];
    const body = rows.map(({ text, tone }) => painted({ text: withoutTabs(text), tone }));
    const toCursor = up(rows.length - 1 - cursorRow) + toColumn(column);
    return WRAP_OFF + body.join("\r\n") + WRAP_ON + toCursor;
  }

  private statusRow(text: string): Line {
    const [firstRow = ""] = rowsOf(forTerminal(text.slice(0, 4 * this.columns)), this.columns);
    return { text: firstRow, tone: "faint" };
  }
}
