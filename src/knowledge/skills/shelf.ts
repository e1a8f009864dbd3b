// Finds the skills that a session can use. They are read afresh each time, so a new one works at once.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { usersSkills } from "../../config/locations.ts";
import * as paths from "../../platform/paths.ts";
import { readableText } from "../../platform/text-encoding.ts";
import { toAppError } from "../../protocol/errors.ts";
import { formatBytes } from "../../protocol/text.ts";
import { encodingWarnings } from "../encoding-warning.ts";
import { objectionToReading } from "../project-word.ts";
import { keyOf, MAX_SKILL_BYTES, parseSkill, SKILL_FILE, type Skill } from "./skill.ts";

export const OWN_SKILLS = ".br0agent/skills";
const PROJECT_SKILLS = [OWN_SKILLS, ".agents/skills", ".claude/skills"];
const SPELLINGS = [SKILL_FILE, "skill.md", "Skill.md", "SKILL.MD"];
const MAX_SKILLS_IN_FOLDER = 500;

export interface SkillPlace {
  folders: readonly string[];
  primary: string;
}

export interface FoundSkill extends Skill {
  /** These have no links in them. Where SKILL.md itself is a link, it is not inside the folder. */
  file: string;
  folder: string;
  source: "project" | "user";
}

/** Up to the root of its repository, nearest first. */
function foldersAbove(folder: string): string[] {
  const root = paths.repositoryRoot(folder);
  const parents = paths.ancestry(folder).slice(0, -1);
  return parents.filter((parent) => root && paths.isInside(root, parent)).reverse();
}

export class Shelf {
  /** What was skipped and why, as sentences for the user. */
  readonly warnings: string[] = [];
  private readonly byKey = new Map<string, FoundSkill>();
  private readonly met = new Set<string>();
  private readonly folders: readonly string[];

  /** Of two with one name, the first wins: the project's own, the shared folders', then the user's. */
  constructor(place: SkillPlace, dataFolder: string) {
    this.folders = place.folders.map((folder) => paths.resolveLinks(folder));
    const own = usersSkills(dataFolder);
    const realOwn = usersSkills(paths.resolveLinks(dataFolder));
    const roots = [
      ...new Set([place.primary, ...place.folders, ...this.folders.flatMap(foldersAbove)]),
    ]
      .flatMap((folder) => PROJECT_SKILLS.map((name) => join(folder, name)))
      .filter((root) => root !== own && root !== realOwn);
    for (const root of roots) this.orWarn(() => this.addAll(root, "project"));
    this.orWarn(() => this.addAll(own, "user"));
  }

  get skills(): FoundSkill[] {
    return [...this.byKey.values()];
  }

  get forModel(): FoundSkill[] {
    return this.skills.filter(({ isForModel }) => isForModel);
  }

  find(name: string): FoundSkill | undefined {
    return this.byKey.get(keyOf(name));
  }

  private orWarn(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.warnings.push(`A skill was skipped: ${toAppError(error).message}`);
    }
  }

  private addAll(root: string, source: FoundSkill["source"]): void {
    if (!paths.isDirectory(root)) return;
    const names = readdirSync(root).filter((name) => !name.startsWith("."));
    if (names.length > MAX_SKILLS_IN_FOLDER) {
      this.warnings.push(`Only the first ${MAX_SKILLS_IN_FOLDER} skills in ${root} are used.`);
    }
    for (const name of names.sort().slice(0, MAX_SKILLS_IN_FOLDER)) {
      this.orWarn(() => this.add(join(root, name), source));
    }
  }

  private add(folder: string, source: FoundSkill["source"]): void {
    const named = SPELLINGS.map((name) => join(folder, name)).find((candidate) =>
      paths.statIfPresent(candidate)?.isFile(),
    );
    if (named === undefined) return;
    const file = paths.resolveLinks(named);
    if (this.met.has(file)) return;
    const skill =
      this.objectionTo(named, source) ??
      parseSkill(readableText(readFileSync(file)), basename(folder));
    if (typeof skill === "string") {
      return void this.warnings.push(`The skill ${named} was skipped, because ${skill}.`);
    }
    this.met.add(file);
    this.warnings.push(...encodingWarnings(named, [skill.description, skill.body]));
    const found = { ...skill, file, folder: paths.resolveLinks(folder), source };
    if (!this.find(skill.name)) this.byKey.set(keyOf(skill.name), found);
  }

  private objectionTo(file: string, source: FoundSkill["source"]): string | undefined {
    const objection = source === "project" && objectionToReading(file, this.folders);
    if (objection) return objection;
    const isTooLarge = (paths.statIfPresent(file)?.size ?? 0) > MAX_SKILL_BYTES;
    return isTooLarge ? `it is larger than ${formatBytes(MAX_SKILL_BYTES)}` : undefined;
  }
}
