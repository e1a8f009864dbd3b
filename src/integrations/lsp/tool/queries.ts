// The ops that only read.
import { integer, object, string, tryParse } from "../../../protocol/schema.ts";
import { clip, formatCount, oneLine } from "../../../protocol/text.ts";
import { WARNING } from "../diagnostics.ts";
import { readText } from "../documents.ts";
import { Lines } from "../positions.ts";
import { foundIn, listProblems } from "../report.ts";
import { field, itemsOf, listOf } from "../../../protocol/loose.ts";
import { fileOf, rangeSchema } from "../shapes.ts";
import type { Call } from "./call.ts";

interface Place {
  uri: string;
  line: number;
  /** Shown instead of the line's text. */
  label?: string;
}

const MAX_ROWS = 50;
const MAX_OUTLINE_ROWS = 200;
const MAX_ROW_LENGTH = 160;
const MAX_HOVER_LENGTH = 2000;
const NOTHING = "Nothing found.";
/** The protocol numbers them from 1. */
const KINDS = (
  "file module namespace package class method property field constructor enum interface function " +
  "variable constant string number boolean array object key null member struct event operator type"
).split(" ");
/** What is declared inside these is local. */
const HAS_LOCALS = ["method", "constructor", "function", "variable", "constant"];

const symbolSchema = object({ name: string(), kind: integer() });

export function capped(rows: string[], total = rows.length, most = MAX_ROWS): string {
  const more = total > most ? [`and ${formatCount(total - most)} more`] : [];
  return [...rows.slice(0, most), ...more].join("\n") || NOTHING;
}

/** Reads a location, a link, a symbol or an item of a call hierarchy. */
function placeOf(item: unknown, ownUri?: string): Place | undefined {
  const holder = field(item, "location") ?? item;
  const uri = field(holder, "uri") ?? field(holder, "targetUri") ?? ownUri;
  const ranges = ["selectionRange", "targetSelectionRange", "range"].map((key) =>
    field(holder, key),
  );
  const [range] = itemsOf(rangeSchema, ranges.filter(Boolean));
  if (typeof uri !== "string" || !range) return undefined;
  const symbol = tryParse(symbolSchema, item);
  const label = symbol && `${KINDS[symbol.kind - 1] ?? "symbol"} ${symbol.name}`;
  return { uri, line: range.start.line, label };
}

function placesOf(answer: unknown): Place[] {
  return listOf(answer).flatMap((item) => placeOf(item) ?? []);
}

function listPlaces(places: Place[], call: Call): string {
  const texts = new Map<string, Lines>();
  function lineOf(file: string, line: number): string {
    const lines = texts.get(file) ?? new Lines(readText(file) ?? "");
    texts.set(file, lines);
    return lines.at(line);
  }
  const distinct = new Map(places.map((place) => [JSON.stringify(place), place]));
  const rows = [...distinct.values()].slice(0, MAX_ROWS).map(({ uri, line, label }) => {
    const file = fileOf(uri);
    const where = `${file ? call.context.files.display(file) : clip(uri, MAX_ROW_LENGTH)}:${line + 1}`;
    if (!file || !call.mayQuote(file)) return where;
    return `${where}: ${clip(oneLine(label ?? lineOf(file, line)), MAX_ROW_LENGTH)}`;
  });
  return capped(rows, distinct.size);
}

export async function locations(call: Call, method: string, params?: object): Promise<string> {
  return listPlaces(placesOf(await call.askOfSymbol(method, params)), call);
}

/** A hover quotes the symbol's declaration, wherever that is. */
export async function hover(call: Call): Promise<string> {
  const canLocate = call.server.connection.capability("definitionProvider");
  const declared = canLocate ? placesOf(await call.askOfSymbol("definition")) : [];
  const files = declared.flatMap(({ uri }) => fileOf(uri) ?? []);
  if (!files.every((file) => call.mayQuote(file) || call.isLibrary(file))) {
    return `It is declared in a file that is not shown unasked:\n${listPlaces(declared, call)}`;
  }
  const parts = listOf(field(await call.askOfSymbol("hover"), "contents"))
    .map((part) => field(part, "value") ?? part)
    .filter((part) => typeof part === "string");
  const text = parts
    .join("\n")
    .replace(/^```.*$/gm, "")
    .replace(/\n\s*\n/g, "\n");
  return clip(text.trim(), MAX_HOVER_LENGTH) || NOTHING;
}

export async function hierarchy(call: Call, method: string, side: "from" | "to"): Promise<string> {
  const [item] = listOf(await call.askOfSymbol("prepareCallHierarchy"));
  if (!item) return NOTHING;
  const calls = listOf(await call.request(`callHierarchy/${method}`, { item }));
  const places = calls.flatMap((one) => {
    const place = placeOf(field(one, side));
    // A caller is shown at its call, and a callee at its declaration.
    const [site] = side === "from" ? itemsOf(rangeSchema, field(one, "fromRanges")) : [];
    return place ? [{ ...place, line: site?.start.line ?? place.line }] : [];
  });
  return listPlaces(places, call);
}

function outline(answer: unknown, uri: string, indent = ""): string[] {
  return listOf(answer)
    .map((item) => ({ item, line: 0, ...placeOf(item, uri) }))
    .sort((first, second) => first.line - second.line)
    .flatMap(({ item, line, label }) => {
      if (!label) return [];
      const row = `${indent}${line + 1}: ${clip(oneLine(label), MAX_ROW_LENGTH)}`;
      if (HAS_LOCALS.some((kind) => label.startsWith(`${kind} `))) return [row];
      return [row, ...outline(field(item, "children"), uri, `${indent}  `)];
    });
}

export async function symbols(call: Call): Promise<string> {
  const query = call.input.query || call.input.symbol;
  if (!query) {
    const rows = outline(await call.askOfFile("documentSymbol"), call.document.uri);
    return capped(rows, rows.length, MAX_OUTLINE_ROWS);
  }
  // A match alone would tell what a file holds.
  const places = placesOf(await call.request("workspace/symbol", { query }));
  const quotable = [...new Set(places.map(({ uri }) => uri))].filter((uri) => {
    const file = fileOf(uri);
    return file !== undefined && call.mayQuote(file);
  });
  const shown = places.filter(({ uri }) => quotable.includes(uri));
  return listPlaces(shown, call);
}

export async function problems({ server, document, signal, context }: Call): Promise<string> {
  const found = (await server.diagnostics.of(document, signal))
    .filter(({ severity }) => severity <= WARNING)
    .map((diagnostic) => foundIn(document.file, diagnostic));
  return listProblems(found, () => true, context, MAX_ROWS).text || "No errors or warnings.";
}
