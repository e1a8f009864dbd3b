// The notes by which running instances make themselves known.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../platform/paths.ts";
import { isAlive } from "../platform/process-identity.ts";
import { object, string, tryParse, tryParseJson } from "../protocol/schema.ts";

const noteSchema = object({ identity: string() });

export function noteFile(dataFolder: string, port: number): string {
  return join(dataFolder, "run", `${port}.json`);
}

/** The identity of the live instance that has left a note for this port. */
export function notedInstance(dataFolder: string, port: number): string | undefined {
  const text = unlessMissing(() => readFileSync(noteFile(dataFolder, port), "utf8"));
  const note = tryParse(noteSchema, tryParseJson(text ?? ""));
  return note && isAlive(note.identity) ? note.identity : undefined;
}
