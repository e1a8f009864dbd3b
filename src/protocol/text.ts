// Small text helpers that the server and the page share.

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** Shortens to at most `length` UTF-16 units, never through the middle of a surrogate pair. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** Characters that are invisible, or turn the text round, could make one command look like another. */
export function spelledOut(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

const SNIPPET_MARGIN = 40;

/** A match, with a little of what is around it. */
export function snippetAt(text: string, offset: number, length: number): string {
  return oneLine(
    text.slice(Math.max(0, offset - SNIPPET_MARGIN), offset + length + SNIPPET_MARGIN),
  );
}

export function listSome(items: readonly string[], most: number, separator = ", "): string {
  const more = items.length > most ? `${separator}and ${items.length - most} more` : "";
  return items.slice(0, most).join(separator) + more;
}

/** By hand, because the first use of a locale costs tens of milliseconds. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export const MEBIBYTE = 2 ** 20;

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return plural(bytes, "byte");
  if (bytes < 1e6) return `${(bytes / 1e3).toFixed(1)} KB`;
  if (bytes < 1e9) return `${(bytes / 1e6).toFixed(1)} MB`;
  return `${(bytes / 1e9).toFixed(1)} GB`;
}

/** With the digits that a small sum needs. */
export function formatCost(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.1 ? 4 : 2)}`;
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 120_000) return `${Number((milliseconds / 1000).toFixed(1))} s`;
  if (milliseconds < 7_200_000) return `${Math.round(milliseconds / 60_000)} minutes`;
  return `${Math.round(milliseconds / 3_600_000)} hours`;
}

/** Such as 950, 8.2k and 128k. */
export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  return `${Number((count / 1000).toFixed(count < 10_000 ? 1 : 0))}k`;
}

export const BYTES_PER_TOKEN = 4;

/** A rough count, for when a backend reports none. */
export function estimateTokens(bytes: number): number {
  return Math.ceil(bytes / BYTES_PER_TOKEN);
}

function editDistance(first: string, second: string): number {
  let previous = Array.from({ length: second.length + 1 }, (_, index) => index);
  for (let row = 0; row < first.length; row++) {
    const current = [row + 1];
    for (let column = 0; column < second.length; column++) {
      const replace = (previous[column] ?? 0) + (first[row] === second[column] ? 0 : 1);
      const insert = (current[column] ?? 0) + 1;
      const remove = (previous[column + 1] ?? 0) + 1;
      current.push(Math.min(replace, insert, remove));
    }
    previous = current;
  }
  return previous[second.length] ?? 0;
}

/** The candidate that a mistyped word most likely meant. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.slice(0, 64).toLowerCase();
  const ranked = candidates
    .map((candidate) => ({ candidate, distance: editDistance(typed, candidate.toLowerCase()) }))
    .sort((first, second) => first.distance - second.distance);
  return ranked[0]?.candidate;
}

/** The end of a sentence that offers a correction, or nothing when none is close. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const guess = nearest(word, candidates) ?? "";
  const distance = editDistance(word.slice(0, 64).toLowerCase(), guess.toLowerCase());
  return distance <= guess.length / 3 ? `; did you mean "${guess}"?` : "";
}

export function parseUrl(text: string, base?: URL | string): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

export function isWebAddress(text: string): boolean {
  return /^https?:\/\//i.test(text) && parseUrl(text) !== undefined;
}
