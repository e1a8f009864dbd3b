// Keeps what the user counts as personal data from the model, and from the network.
import { unescape } from "node:querystring";
import type { PersonalPattern } from "../config/personal-data.ts";
import type { JsonObject } from "../protocol/schema.ts";

export const PERSONAL_MARK = "[redacted-personal]";

export function withoutPersonalData(text: string, patterns: readonly PersonalPattern[]): string {
  return patterns.reduce((rest, { expression }) => rest.replace(expression, PERSONAL_MARK), text);
}

/** The names of the patterns that match, as written or as an address would encode it. */
export function personalDataIn(args: JsonObject, patterns: readonly PersonalPattern[]): string[] {
  if (patterns.length === 0) return [];
  const texts = Object.values(args)
    .filter((value) => typeof value === "string")
    .flatMap((text) => [text, unescape(text), unescape(text.replaceAll("+", " "))]);
  return patterns
    .filter(({ expression }) => texts.some((text) => text.search(expression) >= 0))
    .map(({ name }) => name);
}
