import { isBinary } from "../platform/text-encoding.ts";
import { TOOL } from "../protocol/names.ts";
import { integer, nonBlank, object, string, withDefault } from "../protocol/schema.ts";
import { EditableText, withLineFeeds } from "./files/editable-text.ts";
import { describeLines, matchEdit } from "./files/matching.ts";
import { hasRules, verdictFor } from "./permissions.ts";
import { defineTool, ToolError, type ToolContext } from "./tool.ts";

/** Where the edit itself asks, its approval covers what a failure quotes. */
function isUnreadable(path: string, { files, config, approval }: ToolContext): boolean {
  if (!hasRules(config.permissions)) return false;
  const verdict = verdictFor(config.permissions, TOOL.readFile, { paths: files.namesOf(path) });
  return verdict === "deny" || (verdict === "ask" && !approval.coversFailure);
}

export const strReplace = defineTool({
  name: TOOL.strReplace,
  description: "Replace exact text in a file.",
  effect: "write",
  input: object({
    path: nonBlank(),
    old_str: string("As in the file, without line numbers; enough to be unique"),
    new_str: string(),
    count: withDefault(integer({ min: 1 }, "Matches expected, default 1"), 1),
  }),
  async run({ path, old_str, new_str, count }, context) {
    const { files } = context;
    const [oldText, newText] = [withLineFeeds(old_str), withLineFeeds(new_str)];
    if (oldText === "") throw new ToolError("old_str is empty. Use write_file to create text.");
    if (oldText === newText) throw new ToolError("old_str and new_str are the same.");
    const file = files.forWriting(path);
    const isSecret = files.isSecret(path, file) || isUnreadable(path, context);
    const edit = { oldText, newText, count, isSecret };
    const name = files.display(file);
    let text = "";
    // The log holds old_str, so an edit loses nothing even in a file too large to store.
    const details = await files.change(file, "keeps content", (existing) => {
      if (!existing) throw files.missing(file);
      if (isBinary(existing.bytes)) throw new ToolError(`${name} is a binary file.`);
      const editable = new EditableText(existing.bytes);
      editable.requireStorable(oldText + newText);
      const { replacements, note } = matchEdit(editable, edit);
      text = `Edited ${name} at ${describeLines(editable, replacements)}.${note}`;
      return editable.replace(replacements);
    });
    return { text, details };
  },
});
