import { isBinary, readableText } from "../platform/text-encoding.ts";
import { TOOL } from "../protocol/names.ts";
import { nonBlank, object, string } from "../protocol/schema.ts";
import { clip, plural } from "../protocol/text.ts";
import { countLines, EditableText, refuseRedactionMark } from "./files/editable-text.ts";
import type { Existing } from "./files/project-files.ts";
import { defineTool, ToolError } from "./tool.ts";

const COMMENT = /^(\/\/|#|\{?\/\*|<!--|--|;|\*|[[(]|\.{3}\s|…)/;
const ELLIPSIS = /\.{3}|…/;
const OMITTED_PART =
  /\b(rest|remainder|remaining|existing|previous|original|other|same|omitted)\b/i;
const LEFT_AS_IT_WAS = /\b(unchanged|as before|(remains?|stays?) the same|for brevity)\b/i;
const REST_OF_FILE = /\brest of (the )?(file|code|class|function|module|implementation)\b/i;

/** A line such as `// ... rest unchanged`, which stands for code instead of holding it. */
function isPlaceholder(line: string): boolean {
  if (line.length > 200 || !COMMENT.test(line)) return false;
  const saysUnchanged = LEFT_AS_IT_WAS.test(line);
  const namesPart = OMITTED_PART.test(line);
  if (ELLIPSIS.test(line)) return saysUnchanged || namesPart;
  return (saysUnchanged && namesPart) || REST_OF_FILE.test(line);
}

function refusePlaceholder(content: string, oldText: string): void {
  if (content.length >= oldText.length) return;
  const lines = content.split("\n").map((line) => line.trim());
  const placeholder = lines.find((line) => isPlaceholder(line) && !oldText.includes(line));
  if (placeholder === undefined) return;
  throw new ToolError(
    `Nothing was written: "${clip(placeholder, 80)}" would take the place of real code. ` +
      "Edit the part that changes with str_replace, or send the file's whole text.",
  );
}

function rewrite(name: string, content: string, existing?: Existing): Buffer {
  if (existing?.hasChanged) {
    const problem = `${name} has changed since you last read it`;
    throw new ToolError(
      `Nothing was written: ${problem}. Read all of it again, or use str_replace.`,
    );
  }
  if (!existing || isBinary(existing.bytes)) {
    refuseRedactionMark(content, "");
    return Buffer.from(content);
  }
  const file = new EditableText(existing.bytes);
  const newText = content.replace(/^\ufeff/, "");
  file.requireStorable(newText);
  refuseRedactionMark(newText, file.text);
  refusePlaceholder(newText, file.text);
  const choosesEndings = newText.includes("\r\n");
  if (choosesEndings) return file.replaceAllText(newText);
  return file.replace([{ start: 0, oldText: file.text, newText }]);
}

export const writeFile = defineTool({
  name: TOOL.writeFile,
  description: "Create a text file and its folders, or replace all of its content.",
  effect: "write",
  input: object({ path: nonBlank(), content: string("The complete text") }),
  async run({ path, content }, { files }) {
    if (path.endsWith("/")) throw new ToolError(`${path} names a folder; give a file's path.`);
    const file = files.forWriting(path);
    const name = files.display(file);
    let old: Buffer | undefined;
    const details = await files.change(file, "destroys content", (existing) => {
      old = existing?.bytes;
      return rewrite(name, content, existing);
    });
    const size = plural(countLines(content), "line");
    if (!old) return { text: `Created ${name} (${size}).`, details };
    return {
      text: `Wrote ${name} (${size}, in place of ${countLines(readableText(old))}).`,
      details,
    };
  },
});
