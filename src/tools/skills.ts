import { join } from "node:path";
import { isLoaded } from "../context/held.ts";
import { listSkills, REPLACES_LOADED, skillText } from "../context/skill-text.ts";
import { OWN_SKILLS, Shelf } from "../knowledge/skills/shelf.ts";
import { SKILL_FILE } from "../knowledge/skills/skill.ts";
import { TOOL } from "../protocol/names.ts";
import { nonBlank, object, optional, string, withDefault } from "../protocol/schema.ts";
import { clip } from "../protocol/text.ts";
import { EditableText, refuseRedactionMark } from "./files/editable-text.ts";
import { defineTool, ToolError, type ToolContext } from "./tool.ts";

/** For the lines around a skill's own text. */
const FRAME_BYTES = 300;

function shelfOf({ files, locations }: ToolContext): Shelf {
  return new Shelf(files, locations.homes.data);
}

function choices({ forModel }: Shelf, { maxResultBytes }: ToolContext): string {
  return forModel.length > 0 ? listSkills(forModel, maxResultBytes) : "There are no skills.";
}

export const skill = defineTool({
  name: TOOL.skill,
  description: "Load a skill's instructions. With no name, list the skills.",
  effect: "read",
  input: object({ name: withDefault(string(), "") }),
  subject: ({ name }) => ({ paths: [name.trim().toLowerCase()] }),
  run({ name }, context) {
    const shelf = shelfOf(context);
    if (name.trim() === "") return { text: choices(shelf, context) };
    const found = shelf.find(name);
    if (!found) {
      throw new ToolError(`There is no skill "${clip(name, 80)}". ${choices(shelf, context)}`);
    }
    if (!found.isForModel) throw new ToolError(`Only the user can run it, as /${found.name}.`);
    const roomBytes = Math.max(FRAME_BYTES, context.maxResultBytes - FRAME_BYTES);
    return { text: skillText(found, context.files.primary, roomBytes) };
  },
});

export const skillWrite = defineTool({
  name: TOOL.skillWrite,
  description:
    "Create a skill for this project, or replace one's instructions: a reusable procedure.",
  effect: "write",
  input: object({
    name: nonBlank("Such as release-notes"),
    description: optional(string("What it does, and when to use it")),
    content: nonBlank("All of its instructions, in Markdown"),
  }),
  paths: ({ name }) => [join(OWN_SKILLS, name, SKILL_FILE)],
  async run(draft, context) {
    const { targetOf, textOfDraft } = await import("../knowledge/skills/draft.ts");
    const { files } = context;
    const { name, rival, ...target } = targetOf(draft.name, files.primary, shelfOf(context));
    const file = files.forWriting(target.file);
    const details = await files.change(file, "destroys content", (existing) => {
      const old = new EditableText(existing?.bytes ?? Buffer.alloc(0));
      const newText = textOfDraft({ ...draft, name }, rival?.text ?? old.readable(old.text));
      refuseRedactionMark(newText, old.text);
      if (old.isLegacy) return Buffer.from(newText);
      return old.replace([{ start: 0, oldText: old.text, newText }]);
    });
    const inPlaceOf = rival ? `, in place of ${files.display(rival.file)}` : "";
    const text = `Wrote ${files.display(file)}. It can be used now${inPlaceOf}.`;
    const { view } = context.ownContext.conversation;
    return { text: isLoaded(name, view) ? `${text} ${REPLACES_LOADED}` : text, details };
  },
});
