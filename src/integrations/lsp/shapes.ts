// The parts of the protocol that are read, and files as it names them.
import { fileURLToPath, pathToFileURL } from "node:url";
import { integer, isArray, isObject, object, string, tryParse } from "../../protocol/schema.ts";
import type { Infer, Schema } from "../../protocol/schema.ts";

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

export function field(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((outer, key) => (isObject(outer) ? outer[key] : undefined), value);
}

/** An answer may be a list, one item or null. */
export function listOf(answer: unknown): unknown[] {
  if (isArray(answer)) return answer;
  return answer === null || answer === undefined ? [] : [answer];
}

/** The items of an answer that have this shape. */
export function itemsOf<Item>(schema: Schema<Item>, answer: unknown): Item[] {
  return listOf(answer).flatMap((item) => tryParse(schema, item) ?? []);
}
