// Reads another program's messages, where a part that is odd must not spoil the rest.
import { isArray, isObject, tryParse, type JsonObject, type Schema } from "./schema.ts";

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asObjects(value: unknown): JsonObject[] {
  return isArray(value) ? value.map(asObject) : [];
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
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

export function textAt(value: unknown, ...keys: string[]): string | undefined {
  const found = field(value, ...keys);
  return typeof found === "string" ? found : undefined;
}
