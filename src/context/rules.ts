// Reads the user's rules, the project's from its root down to the session's folders, and those below.
import { join } from "node:path";
import { encodingWarnings } from "../knowledge/encoding-warning.ts";
import { objectionToReading } from "../knowledge/project-word.ts";
import { readRange } from "../platform/file-range.ts";
import * as paths from "../platform/paths.ts";
import { readableText } from "../platform/text-encoding.ts";
import { toAppError } from "../protocol/errors.ts";
import { formatBytes } from "../protocol/text.ts";

export interface Rules {
  text: string;
  /** Files that were left out, shortened or garbled, as sentences for the user. */
  problems: string[];
}

export interface Place {
  folders: readonly string[];
  primary: string;
}

const RULES_FILES = ["AGENTS.md", "CLAUDE.md"];
const MAX_RULES_BYTES = 64_000;

/** What is in these was written by others, and is not the project's word. */
const FOREIGN_FOLDER = /[\\/](node_modules|site-packages|\.git|\.br0agent)([\\/]|$)/;

interface Section {
  /** Empty for the user's own rules. */
  path: string;
  text: string;
}

interface Found extends Pick<Rules, "problems"> {
  sections: Section[];
}

interface Candidate extends Pick<Section, "path"> {
  file: string;
  /** Why it may not be read, if so. */
  objection: () => string | undefined;
}

function candidatesIn(levels: readonly string[], { folders, primary }: Place): Candidate[] {
  return [...new Set(levels)]
    .flatMap((level) => RULES_FILES.map((name) => join(level, name)))
    .map((file) => ({
      file,
      path: paths.displayPath(primary, file),
      objection: () => objectionToReading(file, folders),
    }));
}

function readStart(file: string, isCut: boolean): string {
  const text = readableText(readRange(file, 0, MAX_RULES_BYTES));
  // The limit may fall inside a character, which is no fault of the file's encoding.
  const whole = isCut ? text.replace(/\ufffd$/, "") : text;
  return whole.replace(/\r\n?/g, "\n").trim();
}

/** The same file, or the same text, is taken once. */
function readRules(candidates: readonly Candidate[]): Found {
  const sections = new Map<string, Section>();
  const included = new Set<string>();
  const problems: string[] = [];

  function include({ file, path, objection }: Candidate): void {
    const stats = paths.statIfPresent(file);
    if (!stats?.isFile() || included.has(paths.resolveLinks(file))) return;
    const reason = objection();
    if (reason) {
      problems.push(`The rules file ${file} was skipped, because ${reason}.`);
      return;
    }
    included.add(paths.resolveLinks(file));
    const isCut = stats.size > MAX_RULES_BYTES;
    if (isCut) {
      problems.push(`Only the first ${formatBytes(MAX_RULES_BYTES)} of ${file} are used.`);
    }
    const text = readStart(file, isCut);
    problems.push(...encodingWarnings(file, [text]));
    if (text !== "" && !sections.has(text)) sections.set(text, { path, text });
  }

  for (const candidate of candidates) {
    try {
      include(candidate);
    } catch (error) {
      problems.push(`A rules file was skipped: ${toAppError(error).message}`);
    }
  }
  return { sections: [...sections.values()], problems };
}

export function gatherRules(userRulesPath: string, place: Place): Rules {
  const own = { file: userRulesPath, path: "", objection: () => undefined };
  const levels = place.folders.flatMap((folder) => {
    const root = paths.repositoryRoot(folder);
    return paths.ancestry(folder).filter((level) => !root || paths.isInside(root, level));
  });
  const { sections, problems } = readRules([own, ...candidatesIn(levels, place)]);
  const texts = sections.map(
    ({ path, text }) => `# ${path ? `Project rules (${path})` : "The user's rules"}\n${text}`,
  );
  return { text: texts.join("\n\n"), problems };
}

/** Takes gathered rules apart again, file by file. */
export function rulesSections(rules: string): { heading: string; text: string }[] {
  const texts = rules === "" ? [] : rules.split(/\n\n(?=# Project rules \(.*\)\n)/);
  return texts.map((text) => ({ heading: text.slice(2, text.indexOf("\n")), text }));
}

/** The headings of the files that one gathering has and the other lacks, or has otherwise. */
export function changedRules(before: string, after: string): string[] {
  const all = [before, after].flatMap(rulesSections);
  const changed = all.filter(
    (one) => !all.some((other) => other !== one && other.text === one.text),
  );
  return [...new Set(changed.map(({ heading }) => heading))];
}

/** The rules in the folders below the session's own. Each folder is looked at once. */
export class NestedRules {
  private readonly visited = new Set<string>();

  constructor(private readonly place: Place) {}

  /** For the folders that have not been met before, and those above them, outermost first. */
  firstMet(folders: readonly string[]): Found {
    const fresh = folders.filter((folder) => !this.visited.has(folder));
    const levels = fresh
      .flatMap((folder) => paths.ancestry(folder))
      .filter((level) => !this.visited.has(level));
    for (const level of levels) this.visited.add(level);
    return readRules(
      candidatesIn(
        levels.filter((level) => this.isNested(level)),
        this.place,
      ),
    );
  }

  private isNested(level: string): boolean {
    const { folders } = this.place;
    const root = folders.find((folder) => paths.isInside(folder, level));
    return (
      root !== undefined &&
      !folders.includes(level) &&
      !FOREIGN_FOLDER.test(level.slice(root.length))
    );
  }
}
