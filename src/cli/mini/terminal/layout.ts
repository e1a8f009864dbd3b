// How many cells text takes, and where it breaks into rows.
const TAB_CELLS = 4;
const NO_CELLS = /[\p{Mn}\p{Me}\p{Cf}]/u;
const EMOJI = /\p{Emoji_Presentation}/u;
/** The wide and full-width blocks of East Asian scripts. */
const WIDE_RANGES = [
  [0x1100, 0x115f],
  [0x2e80, 0xa4cf],
  [0xac00, 0xd7a3],
  [0xf900, 0xfaff],
  [0xfe30, 0xfe6f],
  [0xff00, 0xff60],
  [0xffe0, 0xffe6],
  [0x20000, 0x3fffd],
] as const;

function cellsOf(character: string): number {
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x300) return character === "\t" ? TAB_CELLS : 1;
  if (NO_CELLS.test(character)) return 0;
  const isWide = WIDE_RANGES.some(([first, last]) => code >= first && code <= last);
  return isWide || EMOJI.test(character) ? 2 : 1;
}

export function widthOf(text: string): number {
  let width = 0;
  for (const character of text) width += cellsOf(character);
  return width;
}

export function withoutTabs(text: string): string {
  return text.replaceAll("\t", " ".repeat(TAB_CELLS));
}

/** There is always at least one. */
export function rowsOf(text: string, columns: number): string[] {
  const rows: string[] = [];
  let row = "";
  let width = 0;
  for (const character of text) {
    const isBreak = character === "\n";
    const cells = isBreak ? 0 : cellsOf(character);
    if (isBreak || width + cells > columns) {
      rows.push(row);
      row = "";
      width = 0;
    }
    if (!isBreak) row += character;
    width += cells;
  }
  return [...rows, row];
}

export interface Field {
  rows: string[];
  cursor: { row: number; column: number };
}

/** Of a text that is too tall, the rows round the cursor. */
export function layOutField(before: string, after: string, columns: number, height: number): Field {
  const reach = 4 * columns * height;
  const start = before.slice(-reach);
  const upToCursor = rowsOf(start, columns);
  const rows = rowsOf(start + after.slice(0, reach), columns);
  const first = Math.max(0, upToCursor.length - height);
  const cursor = { row: upToCursor.length - 1 - first, column: widthOf(upToCursor.at(-1) ?? "") };
  return { rows: rows.slice(first, first + height), cursor };
}
