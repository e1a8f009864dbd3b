// Between the protocol's positions and offsets in a text.
import { EditableText, withLineFeeds, type Replacement } from "../../tools/files/editable-text.ts";
import { ToolError } from "../../tools/tool.ts";
import type { Position, TextEdit } from "./shapes.ts";

export class Lines {
  readonly all: string[];
  private readonly starts = [0];

  constructor(private readonly text: string) {
    this.all = text.split(/\r\n|\r|\n/);
    for (const { index, 0: ending } of text.matchAll(/\r\n|\r|\n/g)) {
      this.starts.push(index + ending.length);
    }
  }

  at(line: number): string {
    return this.all[line] ?? "";
  }

  /** A position past the end of its line, or of the text, means that end. */
  offsetOf({ line, character }: Position): number {
    const start = this.starts[line];
    if (start === undefined) return this.text.length;
    return start + Math.min(character, this.at(line).length);
  }
}

function replacementsIn(text: string, edits: readonly TextEdit[]): Replacement[] {
  const lines = new Lines(text);
  const spans = edits.map(({ range, newText }) => ({
    start: lines.offsetOf(range.start),
    end: lines.offsetOf(range.end),
    newText: withLineFeeds(newText),
  }));
  // The sort is stable, so insertions at one place keep their order.
  spans.sort((first, second) => first.start - second.start || first.end - second.end);
  return spans.map(({ start, end, newText }, index) => {
    if (end < start || start < (spans[index - 1]?.end ?? 0)) {
      throw new ToolError("Nothing changed: the language server's edits overlap.");
    }
    return { start, oldText: text.slice(start, end), newText };
  });
}

/** The encoding, and the ending of each line, stay as they are. */
export function applyTextEdits(bytes: Buffer, edits: readonly TextEdit[]): Buffer {
  const editable = new EditableText(bytes);
  const replacements = replacementsIn(editable.text, edits);
  for (const { newText } of replacements) editable.requireStorable(newText);
  return editable.replace(replacements);
}
