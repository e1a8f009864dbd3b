// A JSON file that br0agent keeps for itself, and that the user may yet have edited.
import { readFileSync } from "node:fs";
import { unlessMissing } from "../platform/paths.ts";
import { readableText } from "../platform/text-encoding.ts";
import { AppError, messageOf } from "../protocol/errors.ts";
import { parseJsonc } from "../protocol/jsonc.ts";
import { parse, type Schema } from "../protocol/schema.ts";

/** Undefined when there is none. A broken one is an error, so that it is never saved over. */
export function readStored<Value>(file: string, schema: Schema<Value>): Value | undefined {
  const bytes = unlessMissing(() => readFileSync(file));
  try {
    return bytes && parse(schema, parseJsonc(readableText(bytes)));
  } catch (error) {
    const message = `${file} cannot be read (${messageOf(error)}); mend it or remove it.`;
    throw new AppError("file_error", message);
  }
}
