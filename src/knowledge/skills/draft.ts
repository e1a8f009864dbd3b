// Makes the text of a new or changed skill in a project's own folder.
import { dirname, join } from "node:path";
import { resolveLinks } from "../../platform/paths.ts";
import { AppError } from "../../protocol/errors.ts";
import { formatBytes, oneLine } from "../../protocol/text.ts";
import { fieldOf, readFrontMatter, valueAt, writeFrontMatter } from "./front-matter.ts";
import type { FrontMatter } from "./front-matter.ts";
import { OWN_SKILLS, type Shelf } from "./shelf.ts";
import { MAX_DESCRIPTION_LENGTH, MAX_SKILL_BYTES, SKILL_FILE } from "./skill.ts";

export interface Draft {
  name: string;
  /** An update may leave it out. */
  description?: string;
  content: string;
}

/** Stricter than what is read, so that every other program takes it too. */
const NEW_NAME = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/;

function refuse(problem: string): never {
  throw new AppError("bad_request", `The skill was not written: ${problem}.`);
}

/** A skill's folder need not be named after it. */
export function fileForDraft(name: string, primary: string, shelf: Shelf): string {
  const root = join(primary, OWN_SKILLS);
  const known = shelf.find(name);
  if (known && dirname(known.folder) === resolveLinks(root)) return known.file;
  if (!NEW_NAME.test(name)) {
    refuse("its name must be up to 64 small letters, digits and hyphens, such as release-notes");
  }
  return join(root, name, SKILL_FILE);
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
