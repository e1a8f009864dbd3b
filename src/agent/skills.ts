// A session's skills: those that its prompt lists, and those that the user runs as `/name`.
import { redact } from "../config/credentials.ts";
import type { Settings } from "../config/settings.ts";
import { listSkills, skillText } from "../context/skill-text.ts";
import { Shelf, type FoundSkill, type SkillPlace } from "../knowledge/skills/shelf.ts";
import { SLASH_NAMES } from "../protocol/commands.ts";
import { splitCommand, type AddedCommand } from "../protocol/extensions.ts";
import { TOOL } from "../protocol/names.ts";
import { clip } from "../protocol/text.ts";
import { isDisabled, isLean } from "../tools/registry.ts";

/** What the ceilings of the request's fixed start leave for the list. */
const LIST_BYTES = { lean: 220, full: 2000 };
const MAX_SUMMARY_LENGTH = 100;
/** Reaches a skill that has the name of another command. */
const QUALIFIER = "skill:";

export interface Seated extends Partial<SkillPlace> {
  primary: string;
  needsConfirmation?: boolean;
}

/** Undefined where skills are off. */
export function shelfAt(seat: Seated, settings: Settings): Shelf | undefined {
  const { primary, folders = [primary], needsConfirmation } = seat;
  if (needsConfirmation || isDisabled(TOOL.skill, settings.config(primary))) return undefined;
  return new Shelf({ primary, folders }, settings.locations.homes.data);
}

export function skillsForPrompt(seat: Seated, window: number, settings: Settings): string {
  const skills = shelfAt(seat, settings)?.forModel ?? [];
  if (skills.length === 0) return "";
  const list = listSkills(skills, LIST_BYTES[isLean(window) ? "lean" : "full"]);
  return redact(list, settings.credentials.secrets());
}

/** `otherNames` are those of the commands that plugins, servers or the asking client add. */
export function skillCommands(
  seat: Seated,
  settings: Settings,
  otherNames: readonly string[] = [],
): AddedCommand[] {
  const taken = [...SLASH_NAMES, ...otherNames].map((name) => name.toLowerCase());
  const skills = shelfAt(seat, settings)?.skills.filter(({ isForUser }) => isForUser) ?? [];
  return skills.map(({ name, description, argumentHint }) => ({
    name: taken.includes(name.toLowerCase()) ? QUALIFIER + name : name,
    summary: clip(description, MAX_SUMMARY_LENGTH),
    argument: argumentHint || "details, if any",
  }));
}

export interface SkillCall {
  skill: FoundSkill;
  typed: { name: string; argument: string };
}

/** Of a prompt such as "/release 1.2". Undefined where it names no skill. */
export function skillCallIn(text: string, seat: Seated, settings: Settings): SkillCall | undefined {
  const typed = splitCommand(text);
  const shelf = typed && shelfAt(seat, settings);
  if (!shelf) return undefined;
  const skill = shelf.find(typed.name) ?? shelf.find(typed.name.replace(QUALIFIER, ""));
  return skill?.isForUser ? { skill, typed } : undefined;
}

export function expandSkill(
  { skill, typed }: SkillCall,
  seat: Seated,
  settings: Settings,
  roomBytes: number,
): string {
  const body = skill.body.replaceAll("$ARGUMENTS", () => typed.argument);
  const text = skillText({ ...skill, body }, seat.primary, roomBytes);
  return redact(text, settings.credentials.secrets());
}

export function collisionWarning({ skill, typed }: SkillCall): string {
  return `/${typed.name} is a plugin's or an MCP server's command, so the skill of that name is run as /${QUALIFIER}${skill.name}.`;
}
