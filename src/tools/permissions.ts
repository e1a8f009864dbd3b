// The user's allow, ask and deny rules. The last match wins.
import type { Permissions, RuleTable, Verdict } from "../config/config.ts";
import type { Rule } from "../protocol/asks.ts";
import { TOOL } from "../protocol/names.ts";
import { allSpellings, ownSpellings } from "./spellings.ts";

export interface Subject {
  paths: readonly string[];
  command?: string;
  url?: URL;
  /** Its arguments mean nothing to br0agent, so a rule covers all of its calls or none. */
  isOpaque?: boolean;
}

const OPERATOR = /\$\(|[;&|\n`()<>]/;
/** These redirections write no file. */
const HARMLESS = /\d?>&\d|\d?> ?\/dev\/null(?![^\s;&|])/g;
const REDIRECTION = />[^;&|\n`()<>]*/g;
/** With these, a line's parts do not mean alone what they mean in it, so no rule is made of them. */
const INTRICATE = /[\n`()<>]|^[^"'\\]*["'\\][^]*[;&|]|\b(cd|pushd|chdir)\b/;
/** Nobody would read more rules than this before agreeing to them. */
const MAX_OFFERED_RULES = 100;
/** Linux hands a shell no more than this. */
export const MAX_COMMAND_LENGTH = 128 * 1024;
const STRICTNESS: readonly Verdict[] = ["allow", "ask", "deny"];

/** What is set for a tool holds for another that can do the same, which would else be a way round. */
const BOUND_BY = new Map<string, string[]>([
  [TOOL.backgroundStart, [TOOL.runCommand]],
  [TOOL.terminal, [TOOL.runCommand]],
  [TOOL.repl, [TOOL.runCommand]],
  [TOOL.skillWrite, [TOOL.writeFile]],
  [TOOL.applyPatch, [TOOL.writeFile, TOOL.strReplace, TOOL.directoryOperate]],
]);

export function settingNames(toolName: string): string[] {
  return [toolName, ...(BOUND_BY.get(toolName) ?? [])];
}

function strictest(verdicts: readonly Verdict[]): Verdict {
  return STRICTNESS.findLast((verdict) => verdicts.includes(verdict)) ?? "allow";
}

/** `*` stands for any text, and everything else for itself. */
function matcher(pattern: string): (text: string) => boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  return (text) => {
    if (last === undefined) return text === first;
    if (!text.startsWith(first)) return false;
    let position = first.length;
    for (const piece of rest) {
      const found = text.indexOf(piece, position);
      if (found < 0) return false;
      position = found + piece.length;
    }
    return text.length - last.length >= position && text.endsWith(last);
  };
}

export function matches(pattern: string, toolName: string): boolean {
  return ownSpellings(toolName).some(matcher(pattern));
}

/**
 * Each command of a line is judged apart, so that an allowed one cannot carry another.
 * Quotes are not understood, which can only make the verdict stricter.
 */
function commandsIn(line: string): string[] {
  const plain = line.replace(HARMLESS, "");
  // With its sign, so that a rule which lets a script be run does not let it be overwritten.
  const parts = [...plain.split(OPERATOR), ...(plain.match(REDIRECTION) ?? [])];
  return parts.map((part) => part.trim()).filter((part) => part !== "");
}

/** A host's name means the same with a dot at its end. */
function siteOf({ protocol, host }: URL): string {
  return `${protocol}//${host.replace(/(?<!\.)\.+(?=$|:)/, "")}`;
}

function partsOf({ paths, command = "", url }: Subject): string[] {
  const address = url ? [siteOf(url) + url.pathname + url.search] : [];
  return [...new Set([...paths, ...commandsIn(command), ...address])];
}

function isTooLongToSplit({ command = "" }: Subject): boolean {
  return command.length > MAX_COMMAND_LENGTH;
}

function verdictUnder(
  tables: readonly RuleTable[],
  toolNames: readonly string[],
  whole: Subject,
  usual: Verdict,
): Verdict {
  const { command } = whole;
  const rules = tables
    .flatMap((table) => Object.entries(table))
    .filter(([toolPattern]) => toolNames.some(matcher(toolPattern)))
    .flatMap(([, patterns]) => Object.entries(patterns))
    .map(([pattern, verdict]) => ({ pattern, verdict, fits: matcher(pattern) }));
  // Any of the rules might match a line that is not looked into.
  if (isTooLongToSplit(whole)) return strictest([usual, ...rules.map(({ verdict }) => verdict)]);
  const judge = (subject: string, by = rules): Verdict | undefined =>
    by.findLast(({ fits }) => fits(subject))?.verdict;
  const subjects = partsOf(whole);
  const verdicts = (subjects.length > 0 ? subjects : [""]).map(
    (subject) => judge(subject) ?? usual,
  );
  // A pattern such as "curl * | sh" spans several commands, so it is tried on the whole line.
  const spanning = rules.filter(({ pattern }) => OPERATOR.test(pattern));
  if (command !== undefined) verdicts.push(judge(command, spanning) ?? "allow");
  return strictest(verdicts);
}

/** Each is a set of names that the rules are read for, and the strictest reading decides. */
function readingsOf(toolName: string): (readonly string[])[] {
  const bound = BOUND_BY.get(toolName)?.map((other) => [toolName, other]);
  if (bound) return bound;
  const [own, all] = [ownSpellings(toolName), allSpellings(toolName)];
  return all.length > own.length ? [own, all] : [own];
}

/** The strictest on any of a call's paths, or any part of its command. `usual` is for one with no rule. */
export function verdictFor(
  permissions: Permissions,
  toolName: string,
  subject: Subject,
  usual: Verdict = "allow",
): Verdict {
  const { user, project = {}, isTrusted } = permissions;
  const verdicts = readingsOf(toolName).flatMap((names) => [
    verdictUnder(isTrusted ? [user, project] : [user], names, subject, usual),
    isTrusted ? "allow" : verdictUnder([project], names, subject, "allow"),
  ]);
  return strictest(verdicts);
}

export function hasRules({ user, project = {} }: Permissions): boolean {
  return Object.keys(user).length + Object.keys(project).length > 0;
}

/** Each part that asks, exactly as it stands; for an address, its whole site. */
function patternsFor(subject: Subject, asks: (part: string) => boolean): string[] {
  if (subject.url) return subject.url.host.includes("*") ? [] : [`${siteOf(subject.url)}/*`];
  if (subject.isOpaque) return ["*"];
  const all = isTooLongToSplit(subject) ? [] : partsOf(subject);
  if (all.length > MAX_OFFERED_RULES) return [];
  const parts = all.filter(asks);
  const isPlain = !INTRICATE.test((subject.command ?? "").replace(HARMLESS, ""));
  return isPlain && !parts.some((part) => part.includes("*")) ? parts : [];
}

/** The narrowest rules that would let a call run unasked. Undefined where there are none. */
export function rulesToAllow(
  permissions: Permissions,
  tool: string,
  subject: Subject,
  usual: Verdict,
): Rule[] | undefined {
  const patterns = patternsFor(
    subject,
    (part) => verdictFor(permissions, tool, { paths: [part] }, usual) === "ask",
  );
  const allowed = Object.fromEntries(patterns.map((pattern) => [pattern, "allow" as const]));
  const { user } = permissions;
  const changed = { ...permissions, user: { ...user, [tool]: { ...user[tool], ...allowed } } };
  // A rule further down the file, or the project's, may still win.
  if (verdictFor(changed, tool, subject, usual) !== "allow") return undefined;
  return patterns.map((pattern) => ({ tool, pattern }));
}
