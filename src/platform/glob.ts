// Glob patterns, as git reads them, turned into regular expressions over paths with "/".
import { AppError } from "../protocol/errors.ts";

const POSIX_CLASSES: Record<string, string> = {
  alnum: "a-zA-Z0-9",
  alpha: "a-zA-Z",
  blank: " \\t",
  digit: "0-9",
  lower: "a-z",
  space: "\\s",
  upper: "A-Z",
  xdigit: "0-9a-fA-F",
};

const TOKEN = /\\.?|\*+\/?|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|./gsu;
const CLASS_ITEM = /\[:(\w+):\]|\\?(.)(?:-\\?(.))?/gsu;
const MATCHES_NOTHING = "(?!)";
const SLASH = "\\/";
const ANY_TEXT = "[^/]*?";
const ANY_FOLDERS = "(?:[^/]*/)*?";
const MAX_ALTERNATIVES = 1000;
export const MAX_GLOB_LENGTH = 1000;

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

function codePoint(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

function translateClass(token: string): string {
  const isNegated = /^\[[!^]/.test(token);
  const body = token.slice(isNegated ? 2 : 1, -1);
  if (body === "") return MATCHES_NOTHING;
  const items = [...body.matchAll(CLASS_ITEM)].map(([, name, low = "", high]) => {
    if (name !== undefined) return Object.hasOwn(POSIX_CLASSES, name) ? POSIX_CLASSES[name] : "";
    const isRange = high !== undefined && (high.codePointAt(0) ?? 0) >= (low.codePointAt(0) ?? 0);
    return isRange ? `${codePoint(low)}-${codePoint(high)}` : codePoint(low);
  });
  return `(?!/)[${isNegated ? "^" : ""}${items.join("")}]`;
}

/** Two stars cross folders only when they are a whole part of the path. */
function translateStars(token: string, startsPart: boolean, isLast: boolean): string[] {
  const hasSlash = token.endsWith("/");
  if (token.startsWith("**") && startsPart) {
    if (hasSlash) return [ANY_FOLDERS];
    if (isLast) return [".*"];
  }
  return hasSlash ? [ANY_TEXT, SLASH] : [ANY_TEXT];
}

function piecesOf(glob: string): string[] {
  const tokens = glob.match(TOKEN) ?? [];
  return tokens.flatMap((token, index) => {
    if (token === "\\" || token === "[") return MATCHES_NOTHING;
    if (token.startsWith("\\")) return escapeRegExp(token.slice(1));
    if (token.startsWith("[")) return translateClass(token);
    if (token === "?") return "[^/]";
    if (!token.startsWith("*")) return escapeRegExp(token);
    const startsPart = tokens[index - 1]?.endsWith("/") ?? true;
    return translateStars(token, startsPart, index === tokens.length - 1);
  });
}

function splitAt(pieces: readonly string[], separator: string): string[][] {
  const stretches: string[][] = [[]];
  for (const piece of pieces) {
    if (piece === separator) stretches.push([]);
    else stretches.at(-1)?.push(piece);
  }
  return stretches;
}

function translate(glob: string): string {
  let groupCount = 0;

  /**
   * What lies between two wildcards is best taken where it first fits. A lookahead is never tried
   * again, which spares the search every other way, and their number grows exponentially.
   */
  function joinBy(wildcard: string, stretches: string[]): string {
    const joined = stretches.map((stretch, index) => {
      if (index === 0) return stretch;
      if (index === stretches.length - 1) return wildcard + stretch;
      const group = `fit${groupCount++}`;
      return `(?=(?<${group}>${wildcard}${stretch}))\\k<${group}>`;
    });
    return joined.join("");
  }

  function name(pieces: string[]): string {
    const texts = splitAt(pieces, ANY_TEXT).map((fixed) => fixed.join(""));
    return joinBy(ANY_TEXT, texts);
  }

  const path = (pieces: string[]): string => splitAt(pieces, SLASH).map(name).join(SLASH);
  return joinBy(ANY_FOLDERS, splitAt(piecesOf(glob), ANY_FOLDERS).map(path));
}

/** A pattern with a slash is tied to the top; one without matches a name at any depth. */
export function globToRegExp(glob: string): RegExp {
  if (glob.length > MAX_GLOB_LENGTH) return new RegExp(MATCHES_NOTHING);
  const start = glob.includes("/") ? "^" : "(?:^|/)";
  return new RegExp(`${start}${translate(glob.replace(/^\//, ""))}$`, "su");
}

function refuse(excess: string): never {
  throw new AppError("too_large", `The glob has over ${excess}. Use a simpler one.`);
}

/** "*.{ts,js}" gives "*.ts" and "*.js". */
export function expandBraces(glob: string): string[] {
  if (glob.length > MAX_GLOB_LENGTH) refuse(`${MAX_GLOB_LENGTH} characters`);
  const pending = [glob];
  const expanded: string[] = [];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const group = /\{([^{},]*,[^{}]*)\}/.exec(next);
    if (group) {
      const before = next.slice(0, group.index);
      const after = next.slice(group.index + group[0].length);
      pending.push(...(group[1] ?? "").split(",").map((choice) => before + choice + after));
    } else {
      expanded.push(next);
    }
    if (pending.length + expanded.length > MAX_ALTERNATIVES) refuse(`${MAX_ALTERNATIVES} choices`);
  }
  return expanded;
}
