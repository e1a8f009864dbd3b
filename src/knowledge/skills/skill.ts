// One SKILL.md, as the Agent Skills convention has it. docs/skills.md is the reference.
import { clip, oneLine } from "../../protocol/text.ts";
import { readFrontMatter, valueAt, type FrontMatter } from "./front-matter.ts";

export const SKILL_FILE = "SKILL.md";
export const MAX_SKILL_BYTES = 200_000;
export const MAX_DESCRIPTION_LENGTH = 1024;

/** A function, since setting up these classes of characters would slow every start. */
const isName = (text: string): boolean => /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.:-]{0,63}$/u.test(text);
const MAX_HINT_LENGTH = 80;

export interface Skill {
  name: string;
  description: string;
  body: string;
  /** What may follow `/name`. */
  argumentHint: string;
  /** Otherwise only the user can run it. */
  isForModel: boolean;
  /** Otherwise it is not offered as a slash command. */
  isForUser: boolean;
}

/** Names that differ only in case, or in how an accent is stored, are one name. */
export function keyOf(name: string): string {
  return name.trim().normalize("NFC").toLowerCase();
}

function wordAt(matter: FrontMatter, key: string): string {
  return oneLine(valueAt(matter, key)).replace(/ #.*/, "");
}

/** Gives what is wrong, as the rest of a sentence, where the text is no skill. */
export function parseSkill(text: string, folderName: string): Skill | string {
  const matter = readFrontMatter(text);
  if (typeof matter === "string") return matter;
  const name = [wordAt(matter, "name"), folderName, folderName.replaceAll(" ", "-")]
    .map((candidate) => candidate.normalize("NFC"))
    .find(isName);
  if (name === undefined) return "it has no name made of letters, digits and hyphens";
  const description = clip(oneLine(valueAt(matter, "description")), MAX_DESCRIPTION_LENGTH);
  if (description === "") return "its front matter has no description";
  return {
    name,
    description,
    body: matter.body,
    argumentHint: clip(wordAt(matter, "argument-hint"), MAX_HINT_LENGTH),
    isForModel: !/^(true|yes|on)$/i.test(wordAt(matter, "disable-model-invocation")),
    isForUser: !/^(false|no|off)$/i.test(wordAt(matter, "user-invocable")),
  };
}
