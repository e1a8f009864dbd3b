// The rules of .gitignore files. They apply with or without git.
import { statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { readRange } from "./file-range.ts";
import { globToRegExp, MAX_GLOB_LENGTH } from "./glob.ts";
import { ancestry, isInside, withForwardSlashes } from "./paths.ts";

interface Rule {
  /** The folder that the pattern is relative to, with a closing separator. */
  base: string;
  pattern: RegExp;
  isNegated: boolean;
  foldersOnly: boolean;
}

/** Every rule is tried on every path, so these bound the time that a walk takes. */
const MAX_FILE_BYTES = 1_000_000;
const MAX_LINES = 10_000;
const MAX_WILDCARDS = 30_000;

function parseRule(line: string, base: string): Rule | undefined {
  const trimmed = line.replace(/(\\.)| +$/g, "$1");
  if (trimmed === "" || trimmed.startsWith("#")) return undefined;
  const isNegated = trimmed.startsWith("!");
  const foldersOnly = trimmed.endsWith("/");
  const glob = trimmed.slice(isNegated ? 1 : 0, foldersOnly ? -1 : undefined);
  return { base, pattern: globToRegExp(glob), isNegated, foldersOnly };
}

function wholeLinesAtStart(file: string, size: number): string {
  const text = readRange(file, 0, Math.min(size, MAX_FILE_BYTES)).toString();
  return size > MAX_FILE_BYTES ? text.slice(0, text.lastIndexOf("\n") + 1) : text;
}

function usedLines(text: string): string[] {
  let wildcards = 0;
  const fits = (line: string): boolean =>
    line.length <= MAX_GLOB_LENGTH &&
    (wildcards += line.split(/[*?[]/).length - 1) <= MAX_WILDCARDS;
  return text.split(/\r?\n/, MAX_LINES).filter(fits);
}

function readRules(file: string, folder: string): Rule[] {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) return [];
    const base = folder.endsWith(sep) ? folder : folder + sep;
    const text = wholeLinesAtStart(file, stats.size).replace(/^\ufeff/, "");
    return usedLines(text).flatMap((line) => parseRule(line, base) ?? []);
  } catch {
    // Git, too, goes on without a rules file that it cannot read.
    return [];
  }
}

export class IgnoreRules {
  private constructor(private readonly rules: readonly Rule[]) {}

  /**
   * The rules in force when entering `folder`, gathered from `top` down.
   * Whoever asks for an ignored folder by name means it, so the rules above that one are dropped.
   */
  static above(folder: string, top: string): IgnoreRules {
    let rules = new IgnoreRules([]);
    for (const step of ancestry(folder).filter((candidate) => isInside(top, candidate))) {
      if (relative(top, step) !== "" && rules.ignores(step, true)) rules = new IgnoreRules([]);
      if (step !== folder) rules = rules.enter(step);
    }
    return rules;
  }

  /** Adds the folder's own rules. A nested repository starts afresh. */
  enter(folder: string, hasEntry: (name: string) => boolean = entryTest(folder)): IgnoreRules {
    const inherited = hasEntry(".git")
      ? readRules(join(folder, ".git", "info", "exclude"), folder)
      : this.rules;
    const own = hasEntry(".gitignore") ? readRules(join(folder, ".gitignore"), folder) : [];
    return new IgnoreRules([...inherited, ...own]);
  }

  ignores(file: string, isFolder: boolean): boolean {
    const path = withForwardSlashes(file);
    const deciding = this.rules.findLast(
      (rule) => (isFolder || !rule.foldersOnly) && rule.pattern.test(path.slice(rule.base.length)),
    );
    return deciding !== undefined && !deciding.isNegated;
  }
}

function entryTest(folder: string): (name: string) => boolean {
  return (name) => statSync(join(folder, name), { throwIfNoEntry: false }) !== undefined;
}
