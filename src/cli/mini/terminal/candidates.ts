// What Tab does with a list of candidates.
import { widthOf } from "./layout.ts";

export function commonStart([first = "", ...others]: readonly string[]): string {
  let start = "";
  for (const character of first) {
    if (!others.every((other) => other.startsWith(start + character))) break;
    start += character;
  }
  return start;
}

/** Side by side, in at most `height` rows. */
export function candidateRows(candidates: string[], columns: number, height: number): string[] {
  const rows: string[][] = [];
  for (const candidate of candidates.map((text) => text.trimEnd())) {
    const row = rows.at(-1);
    if (row && widthOf([...row, candidate].join("  ")) <= columns) row.push(candidate);
    else rows.push([candidate]);
  }
  const left = rows.length > height ? rows.splice(height - 1).flat() : [];
  const shown = rows.map((row) => row.join("  "));
  return left.length > 0 ? [...shown, `and ${left.length} more`] : shown;
}
