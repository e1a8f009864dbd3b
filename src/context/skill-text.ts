// What the model reads of skills: the list of them, and the instructions of one.
import type { FoundSkill } from "../knowledge/skills/shelf.ts";
import type { Skill } from "../knowledge/skills/skill.ts";
import { displayPath } from "../platform/paths.ts";
import { TOOL } from "../protocol/names.ts";
import { fairShare, startOf } from "./excerpt.ts";

const HEADING = `Skills. When one fits the task, first call ${TOOL.skill} {"name": …}:`;
export const MORE_SKILLS = `${TOOL.skill} {} lists more.`;
/** Ends the result of writing a skill that is loaded, and so marks the text for compactions to keep. */
export const REPLACES_LOADED = "Follow this text, and no longer the one that you loaded.";
/** A description shorter than this says too little, so the list leaves skills out instead. */
const MIN_LINE_BYTES = 80;

export function lineStart({ name }: Skill): string {
  return `\n- ${name}: `;
}

/** Whether a list has the skill's description as it is now, whole or shortened. */
export function isListedIn(list: string, skill: Skill): boolean {
  const [, ...rests] = list.split(lineStart(skill));
  return rests.some((rest) => {
    const [told = ""] = rest.split("\n", 1);
    const isStart = told.endsWith("…") && skill.description.startsWith(told.slice(0, -1));
    return isStart || told === skill.description;
  });
}

/** Within `roomBytes`. Long descriptions are cut to one length, so that each skill keeps a place. */
export function skillLines(skills: readonly Skill[], roomBytes: number): string[] {
  const lines = skills.map((skill) => lineStart(skill) + skill.description);
  const sizes = lines.map((line) => Buffer.byteLength(line));
  const fitsAll = fairShare(sizes, roomBytes) >= MIN_LINE_BYTES;
  const count = fitsAll ? lines.length : Math.floor(roomBytes / MIN_LINE_BYTES);
  const share = fairShare(sizes.slice(0, count), roomBytes);
  const shortened = (line: string): string =>
    startOf(line, share) === line ? line : `${startOf(line, share - 3)}…`;
  return lines.slice(0, count).map(shortened);
}

export function listSkills(skills: readonly Skill[], roomBytes: number): string {
  const lines = skillLines(skills, roomBytes - Buffer.byteLength(HEADING + MORE_SKILLS));
  const ending = lines.length < skills.length ? `\n${MORE_SKILLS}` : "";
  return HEADING + lines.join("") + ending;
}

export function skillText(skill: FoundSkill, primary: string, maxBytes: number): string {
  const [file, folder] = [skill.file, skill.folder].map((path) => displayPath(primary, path));
  const start = startOf(skill.body, maxBytes);
  const ending = start === skill.body ? "" : ` It is cut short; read ${file} for the rest.`;
  const heading = `[The skill ${skill.name}. Follow it. Its paths are relative to ${folder}/]`;
  return `${heading}\n${start}\n[End of the skill.${ending}]`;
}
