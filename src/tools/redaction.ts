// Keeps the profiles' keys, and what looks like a token or a private key, out of all that a tool gives.
import { redact, REDACTION_MARK } from "../config/credentials.ts";
import { isArray, isObject, type JsonObject } from "../protocol/schema.ts";
import { PERSONAL_MARK } from "./personal-data.ts";
import { withoutPrivateKeys } from "./private-keys.ts";
import { TOKEN } from "./secrets.ts";

/** What stands in the place of hidden text. */
export const MARKS: readonly string[] = [REDACTION_MARK, PERSONAL_MARK];

export function redactOutput(text: string, secrets: readonly string[]): string {
  return redact(withoutPrivateKeys(text), secrets).replace(TOKEN, REDACTION_MARK);
}

/** Live text comes in pieces, so hold back an ending that could be the start of a key. */
export function redactingStream(
  secrets: string[],
  send: (text: string) => void,
): (piece: string, isLast?: boolean) => void {
  let held = "";
  const longest = secrets[0]?.length ?? 0;
  return (piece, isLast) => {
    const text = redact(held + piece, secrets);
    const couldStartKey = (from: number): boolean =>
      secrets.some((secret) => secret.startsWith(text.slice(from)));
    let cut = isLast ? text.length : Math.max(0, text.length - longest);
    while (cut < text.length && !couldStartKey(cut)) cut++;
    held = text.slice(cut);
    if (cut > 0) send(text.slice(0, cut).replace(TOKEN, REDACTION_MARK));
  };
}

export function redactValues(details: JsonObject, secrets: string[]): JsonObject {
  function safe(value: unknown): unknown {
    if (typeof value === "string") return redactOutput(value, secrets);
    if (isArray(value)) return value.map(safe);
    return isObject(value) ? redactValues(value, secrets) : value;
  }
  return Object.fromEntries(Object.entries(details).map(([key, value]) => [key, safe(value)]));
}
