// What a compaction keeps word for word, however old it is.
import { keyOf } from "../knowledge/skills/skill.ts";
import { TOOL } from "../protocol/names.ts";
import type { Edits } from "./edits.ts";
import { bytesOf, isOpeningNote, isPrompt, ownBytes, resultsOf, sizeOf, weigh } from "./groups.ts";
import type { Group, Result } from "./groups.ts";
import { REPLACES_LOADED } from "./skill-text.ts";
import type { View } from "./view.ts";

export interface Held {
  /** What is pinned, the first prompt, and the first and last of this turn. */
  always: Group[];
  /** Nested rules, opening notes, skills, and this turn's other prompts. They go only when nothing else would fit. */
  usually: Group[];
  /** The prompts and results that hold a skill's instructions, which are not masked either. */
  skills: Map<Group | Result, Group>;
}

/** Of all that can be sent. Past it, the skills that were loaded first are let go. */
const SKILL_SHARE = 0.4;
/** Of the same. A note that would pass it is let go, and so is a first prompt that a command wrote. */
const OPENING_SHARE = 0.25;

/** The new text of a loaded skill is in the call that wrote it. */
function isRewrite(part: Group | Result): part is Result {
  if ("kind" in part) return false;
  return part.meant.name === TOOL.skillWrite && part.text.includes(REPLACES_LOADED);
}

/** The key of the skill whose instructions it holds, or else "". */
function skillIn(part: Group | Result): string {
  if ("kind" in part) return part.kind !== "reply" && part.skill ? keyOf(part.skill) : "";
  const { name, args } = part.meant;
  const holdsOne = part.ok && (name === TOOL.skill || isRewrite(part));
  return holdsOne && typeof args.name === "string" ? keyOf(args.name) : "";
}

function skillParts(group: Group): (Group | Result)[] {
  return [group, ...resultsOf(group)].filter(skillIn);
}

function holdsSkill(group: Group): boolean {
  return skillIn(group) !== "" || resultsOf(group).some(skillIn);
}

export function isLoaded(name: string, { holdable }: View): boolean {
  return holdable.flatMap(skillParts).map(skillIn).includes(keyOf(name));
}

/** Few groups can be held, and a view lists those, so that a round need not look at all the others. */
export function mayBeHeld(group: Group, { pinned }: Edits): boolean {
  const isInstruction = isPrompt(group) || group.kind === "rules" || isOpeningNote(group);
  return isInstruction || pinned.has(group.id) || holdsSkill(group);
}

function openingNotesIn({ holdable }: View, maxBytes: number): Group[] {
  const notes: Group[] = [];
  for (const note of holdable.filter(isOpeningNote)) {
    if (bytesOf([...notes, note]) <= maxBytes * OPENING_SHARE) notes.push(note);
  }
  return notes;
}

/** The latest text of each skill, with its group. */
function skillsIn({ holdable, edits }: View, maxBytes: number): Held["skills"] {
  const skills: Held["skills"] = new Map();
  const settled = new Set<string>();
  let roomBytes = maxBytes * SKILL_SHARE;
  for (const group of holdable.filter(holdsSkill).reverse()) {
    for (const part of skillParts(group).reverse()) {
      const isStub = edits.hidden.has(part.id) || edits.replaced.has(part.id);
      if (isStub || settled.has(skillIn(part))) continue;
      const bytes = ownBytes(part) + (isRewrite(part) ? weigh(part.meant.args) : 0);
      // An earlier loading may stand in for one that is too large, but not for a new text.
      if (bytes <= roomBytes || isRewrite(part)) settled.add(skillIn(part));
      if (bytes > roomBytes) continue;
      roomBytes -= bytes;
      skills.set(part, group);
    }
  }
  return skills;
}

/** A first prompt that is larger than `maxBytes` could never be sent, so it is not held on to. */
export function heldIn(view: View, maxBytes: number): Held {
  const { holdable, edits } = view;
  const prompts = holdable.filter(isPrompt);
  const turn = prompts.slice(
    Math.max(
      0,
      prompts.findLastIndex(({ kind }) => kind === "prompt"),
    ),
  );
  const first = prompts
    .slice(0, 1)
    .filter((prompt) => sizeOf(prompt).words <= maxBytes * (prompt.isExpanded ? OPENING_SHARE : 1));
  const pinned = holdable.filter(({ id }) => edits.pinned.has(id));
  const always = [...new Set([...pinned, ...first, ...turn.slice(0, 1), ...turn.slice(-1)])];
  const skills = skillsIn(view, maxBytes);
  const rules = holdable.filter(({ kind }) => kind === "rules");
  const others = [...rules, ...openingNotesIn(view, maxBytes), ...skills.values(), ...turn];
  return {
    always,
    usually: [...new Set(others)].filter((group) => !always.includes(group)),
    skills,
  };
}

/** What comes with a prompt can be masked, unless it is pinned. */
export function heldBytes(groups: readonly Group[], { edits }: View): number {
  const sizes = groups.map((group) =>
    edits.pinned.has(group.id) ? bytesOf([group]) : sizeOf(group).words,
  );
  return sizes.reduce((sum, bytes) => sum + bytes, 0);
}

/** What the skills' instructions add to the words of their groups. */
export function skillBytes({ skills }: Held): number {
  const sizes = [...skills.keys()].map((part) =>
    "kind" in part ? sizeOf(part).attached : ownBytes(part),
  );
  return sizes.reduce((sum, bytes) => sum + bytes, 0);
}
