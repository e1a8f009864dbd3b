// The parts of the protocol that are read, and files as it names them.
import { fileURLToPath, pathToFileURL } from "node:url";
import { integer, object, string, type Infer } from "../../protocol/schema.ts";

/** Both count from 0, and `character` in UTF-16 units. */
const positionSchema = object({ line: integer(), character: integer() });
export type Position = Infer<typeof positionSchema>;

export const rangeSchema = object({ start: positionSchema, end: positionSchema });
export type Range = Infer<typeof rangeSchema>;

export const textEditSchema = object({ range: rangeSchema, newText: string() });
export type TextEdit = Infer<typeof textEditSchema>;

export function uriOf(file: string): string {
  return pathToFileURL(file).href;
}

/** Undefined for what is not a file, such as a library that is built into the server. */
export function fileOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri).replace(/^[a-z]:/, (drive) => drive.toUpperCase());
  } catch {
    return undefined;
  }
}
