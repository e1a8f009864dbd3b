// An edit's patch as the protocol's diffs: one pair of texts for each hunk.
import { resolve } from "node:path";
import type { EditDetails } from "../../../protocol/changes.ts";
import type { JsonObject } from "../../../protocol/schema.ts";

const HUNK_HEADER = /^@@ -(\d+),\d+ \+(\d+),/;

interface Hunk {
  isNewFile: boolean;
  line: number;
  oldText: string;
  newText: string;
}

function hunksIn(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  const lines = patch.split("\n");
  for (const [index, line] of lines.entries()) {
    const [, oldStart, newStart] = HUNK_HEADER.exec(line) ?? [];
    if (oldStart) {
      hunks.push({ isNewFile: oldStart === "0", line: Number(newStart), oldText: "", newText: "" });
    }
    const hunk = hunks.at(-1);
    const text = line.slice(1) + (lines[index + 1]?.startsWith("\\") ? "" : "\n");
    if (hunk && /^[ -]/.test(line)) hunk.oldText += text;
    if (hunk && /^[ +]/.test(line)) hunk.newText += text;
  }
  return hunks;
}

export function textContent(text: string): JsonObject {
  return { type: "content", content: { type: "text", text } };
}

export function diffContent(edit: EditDetails, primary: string): JsonObject[] {
  const path = resolve(primary, edit.path);
  const diffs = hunksIn(edit.patch).map(({ isNewFile, oldText, newText }) => {
    return { type: "diff", path, oldText: isNewFile ? null : oldText, newText };
  });
  const warning = textContent(`Not all of the change to ${edit.path} can be shown here.`);
  return edit.isCut ? [...diffs, warning] : diffs;
}

export function locationOf(edit: EditDetails, primary: string): JsonObject {
  return { path: resolve(primary, edit.path), line: hunksIn(edit.patch)[0]?.line };
}
