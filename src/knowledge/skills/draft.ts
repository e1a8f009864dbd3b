// Makes the text of a new or changed skill in a project's own folder.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { displayPath, resolveLinks } from "../../platform/paths.ts";
import { readableText } from "../../platform/text-encoding.ts";
import { AppError } from "../../protocol/errors.ts";
import { formatBytes, oneLine } from "../../protocol/text.ts";
import { fieldOf, readFrontMatter, valueAt, writeFrontMatter } from "./front-matter.ts";
import type { FrontMatter } from "./front-matter.ts";
import { OWN_SKILLS, type FoundSkill, type Shelf } from "./shelf.ts";
import { MAX_DESCRIPTION_LENGTH, MAX_SKILL_BYTES, SKILL_FILE } from "./skill.ts";

export interface Draft {
  name: string;
  /** An update may leave it out. */
  description?: string;
  content: string;
}

export interface Target {
  /** As the skill spells it, where there is one. */
  name: string;
  file: string;
  /** The skill of that name from another folder, which this one is to be used in place of. */
  rival?: { file: string; text: string };
}

/** Stricter than what is read, so that every other program takes it too. */
const NEW_NAME = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/;

function refuse(problem: string): never {
  throw new AppError("bad_request", `The skill was not written: ${problem}.`);
}

function rivalOf({ name, file, folder }: FoundSkill, primary: string): Target["rival"] {
  if (readdirSync(folder).filter((entry) => !entry.startsWith(".")).length > 1) {
    const advice = `edit ${displayPath(primary, file)}, or choose another name`;
    refuse(`${name} has files beside it that a copy would not find, so ${advice}`);
  }
  return { file, text: readableText(readFileSync(file)) };
}

/** A skill's folder need not be named after it. */
export function targetOf(name: string, primary: string, shelf: Shelf): Target {
  const root = join(primary, OWN_SKILLS);
  const known = shelf.find(name);
  const isOwn = known && dirname(known.folder) === resolveLinks(root);
  if (isOwn) return { name: known.name, file: known.file };
  if (!NEW_NAME.test(name)) {
    refuse("its name must be up to 64 small letters, digits and hyphens, such as release-notes");
  }
  const folder = resolveLinks(join(root, name));
  const tenant = shelf.skills.find((skill) => skill !== known && skill.folder === folder);
  if (tenant) refuse(`its folder holds the skill ${tenant.name}; use that name or another`);
  return { name, file: join(root, name, SKILL_FILE), rival: known && rivalOf(known, primary) };
}

function matterOf(text: string): FrontMatter {
  const matter = readFrontMatter(text);
  const isWhole = typeof matter !== "string" && matter.fields.length > 0;
  return isWhole ? matter : { fields: [], body: text.trim() };
}

/** The other fields of `oldText` stay. Models often put front matter in the content, which is read. */
export function textOfDraft(draft: Draft, oldText = ""): string {
  const [given, old] = [matterOf(draft.content), matterOf(oldText)];
  const descriptions = [draft.description ?? "", ...[given, old].map(descriptionOf)];
  const description = descriptions.map(oneLine).find(Boolean);
  if (description === undefined) refuse("it needs a description that says when to use it");
  if (description.length > MAX_DESCRIPTION_LENGTH) {
    refuse(`its description may have ${MAX_DESCRIPTION_LENGTH} characters at most`);
  }
  if (given.body === "") refuse("it has no instructions");
  const head = [fieldOf("name", draft.name), fieldOf("description", description)];
  const all = [...head, ...given.fields, ...old.fields];
  const keys = all.map(({ key }) => key);
  const fields = all.filter(({ key }, index) => keys.indexOf(key) === index);
  const text = writeFrontMatter({ fields, body: given.body });
  const isTooLarge = Buffer.byteLength(text) > MAX_SKILL_BYTES;
  return isTooLarge ? refuse(`it may have ${formatBytes(MAX_SKILL_BYTES)} at most`) : text;
}

function descriptionOf(matter: FrontMatter): string {
  return valueAt(matter, "description");
}
