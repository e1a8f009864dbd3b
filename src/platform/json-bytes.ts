// Reads the JSON of a request's body or an archive.
import { AppError } from "../protocol/errors.ts";
import { tryParseJson } from "../protocol/schema.ts";
import { excessIn } from "./json-extent.ts";
import { decodeSaved } from "./text-encoding.ts";

/** An archive must be able to hold the deepest data that a model or a server may send. */
const MAX_DEPTH = 1000;

/** Undefined for what is not JSON in UTF-8 or UTF-16. `subject` names it in an error. */
export function parseJsonBytes(bytes: Buffer, subject: string): unknown {
  const { text, encoding } = decodeSaved(bytes);
  if (encoding === "legacy") return undefined;
  const excess = excessIn(text, MAX_DEPTH);
  if (excess) throw new AppError("too_large", `${subject} ${excess}.`);
  return tryParseJson(text);
}
