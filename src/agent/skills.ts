// A session's skills: those that its prompt lists, and those that the user runs as `/name`.
import { redact } from "../config/credentials.ts";
import type { Settings } from "../config/settings.ts";
import { listSkills, skillText } from "../context/skill-text.ts";
import { Shelf, type SkillPlace } from "../knowledge/skills/shelf.ts";
import { SLASH_NAMES } from "../protocol/commands.ts";
import { splitCommand, type AddedCommand } from "../protocol/extensions.ts";
import { TOOL } from "../protocol/names.ts";
import type { Words } from "../protocol/records.ts";
import { clip } from "../protocol/text.ts";
import { isDisabled, isLean } from "../tools/registry.ts";

/** What the ceilings of the request's fixed start leave for the list. */
const LIST_BYTES = { lean: 220, full: 2000 };
const MAX_SUMMARY_LENGTH = 100;
/** Reaches a skill that has the name of a built-in command. */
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

/** `ownNames` are those of the commands that only the asking client has. */
export function skillCommands(
  seat: Seated,
  settings: Settings,
  ownNames: readonly string[] = [],
): AddedCommand[] {
  const taken = [...SLASH_NAMES, ...ownNames];
  const skills = shelfAt(seat, settings)?.skills.filter(({ isForUser }) => isForUser) ?? [];
  return skills.map(({ name, description, argumentHint }) => ({
    name: taken.includes(name.toLowerCase()) ? QUALIFIER + name : name,
    summary: clip(description, MAX_SUMMARY_LENGTH),
    argument: argumentHint || "details, if any",
  }));
}

/** What goes with a prompt such as "/release 1.2". Undefined where it names no skill. */
export function expandSkill(
  text: string,
  seat: Seated,
  settings: Settings,
  roomBytes: () => number,
): Pick<Words, "skill" | "context"> | undefined {
  const typed = splitCommand(text);
  const shelf = typed && shelfAt(seat, settings);
  if (!shelf) return undefined;
  const found = shelf.find(typed.name) ?? shelf.find(typed.name.replace(QUALIFIER, ""));
  if (!found?.isForUser) return undefined;
  const body = found.body.replaceAll("$ARGUMENTS", () => typed.argument);
  const context = skillText({ ...found, body }, seat.primary, roomBytes());
  return { skill: found.name, context: redact(context, settings.credentials.secrets()) };
}
