// The parts of a request that the stateless revision repeats in HTTP headers, for proxies to route by.
import { asObject, field } from "../../protocol/loose.ts";
import { isArray, isObject, type JsonObject } from "../../protocol/schema.ts";

const MARK = "x-mcp-header";
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const MIRRORED_TYPES: readonly unknown[] = ["string", "integer", "boolean"];
const DATA_KEYWORDS = ["default", "const", "enum", "examples"];
const MAX_DEPTH = 64;

export interface Mirror {
  header: string;
  path: string[];
}

interface Marked {
  schema: JsonObject;
  /** Undefined where it is not reached through `properties` alone. */
  path: string[] | undefined;
}

function markedIn(schema: unknown, path: string[] | undefined, depth: number): Marked[] {
  if (depth > MAX_DEPTH) return [];
  if (isArray(schema)) return schema.flatMap((item) => markedIn(item, undefined, depth + 1));
  if (!isObject(schema)) return [];
  const inside = Object.entries(schema).flatMap(([keyword, value]) => {
    if (DATA_KEYWORDS.includes(keyword)) return [];
    if (keyword !== "properties") return markedIn(value, undefined, depth + 1);
    return Object.entries(asObject(value)).flatMap(([name, property]) =>
      markedIn(property, path && [...path, name], depth + 1),
    );
  });
  return MARK in schema ? [{ schema, path }, ...inside] : inside;
}

/** The arguments that a tool wants as headers too. Undefined where its marks break the rules. */
export function mirrorsOf(inputSchema: unknown): Mirror[] | undefined {
  const mirrors: Mirror[] = [];
  for (const { schema, path } of markedIn(inputSchema, [], 0)) {
    const name = schema[MARK];
    if (typeof name !== "string" || !TOKEN.test(name)) return undefined;
    const header = `mcp-param-${name.toLowerCase()}`;
    const isTaken = mirrors.some((other) => other.header === header);
    if (!path?.length || isTaken || !MIRRORED_TYPES.includes(schema.type)) return undefined;
    mirrors.push({ header, path });
  }
  return mirrors;
}

/** What a header cannot carry as it is goes as base64, and so does what would be taken for that. */
function encoded(text: string): string {
  const isPlain =
    /^[\x20-\x7e]*$/.test(text) && text === text.trim() && !text.startsWith("=?base64?");
  return isPlain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

export function routingHeaders(
  { method, params }: JsonObject,
  mirrorsByTool: ReadonlyMap<unknown, Mirror[]>,
): Record<string, string> {
  const name = field(params, "name") ?? field(params, "uri");
  const mirrors = (method === "tools/call" && mirrorsByTool.get(name)) || [];
  const values = [
    ["mcp-method", method],
    ["mcp-name", name],
    ...mirrors.map(({ header, path }) => [header, field(params, "arguments", ...path)] as const),
  ] as const;
  const given = values.filter(([, value]) => /^(string|number|boolean)$/.test(typeof value));
  return Object.fromEntries(given.map(([header, value]) => [header, encoded(String(value))]));
}
