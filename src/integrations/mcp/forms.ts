// A server's form, put to the user one field at a time.
import { asObject, field, listOf, textAt } from "../../protocol/loose.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import { clip } from "../../protocol/text.ts";
import type { Interview } from "../foreign-tool.ts";
import { DECLINED } from "./watch.ts";

const DECLINE = "Decline";
const SKIP = "Leave it out";
const USE_DEFAULT = "Use the default";
const MAX_CHOICES = 6;
const MAX_FIELDS = 20;
const MAX_MESSAGE_LENGTH = 2000;

function choicesOf(schema: unknown): Map<string, unknown> {
  if (field(schema, "type") === "boolean") {
    return new Map([
      ["Yes", true],
      ["No", false],
    ]);
  }
  const holder = field(schema, "items") ?? schema;
  const titled = listOf(field(holder, "oneOf") ?? field(holder, "anyOf")).map(
    (choice) => [textAt(choice, "title") ?? "", field(choice, "const")] as const,
  );
  return new Map([
    ...titled,
    ...listOf(field(holder, "enum")).map((one) => [String(one), one] as const),
  ]);
}

/** Undefined for an answer that does not fit the field. */
function valueOf(answer: string, schema: unknown): unknown {
  const { type } = asObject(schema);
  const choices = choicesOf(schema);
  const pick = (word: string): unknown =>
    [...choices].find(([label]) => label.toLowerCase() === word.trim().toLowerCase())?.[1];
  if (type === "array") {
    const picked = answer.split(",").map(pick);
    return picked.includes(undefined) ? undefined : picked;
  }
  if (choices.size > 0) return pick(answer);
  if (type !== "number" && type !== "integer") return answer;
  const isFit = type === "integer" ? Number.isInteger : Number.isFinite;
  return isFit(Number(answer)) ? Number(answer) : undefined;
}

function describeField(name: string, schema: unknown): string {
  const { type, default: usual } = asObject(schema);
  const choices = [...choicesOf(schema).keys()];
  const hints = [
    textAt(schema, "description"),
    type === "array" && "several may be given, with commas",
    choices.length > MAX_CHOICES && `one of ${choices.join(", ")}`,
    usual !== undefined && `default: ${JSON.stringify(usual)}`,
  ].filter(Boolean);
  const title = textAt(schema, "title") ?? name;
  return clip(hints.length > 0 ? `${title} (${hints.join("; ")})` : title, MAX_MESSAGE_LENGTH);
}

/** Undefined when the user declines. */
function askField(
  question: string,
  schema: unknown,
  isRequired: boolean,
  interview: Interview,
): { value: unknown } | undefined {
  const usual = field(schema, "default");
  const ways = usual === undefined ? (isRequired ? [] : [SKIP]) : [USE_DEFAULT];
  const options = [...[...choicesOf(schema).keys()].slice(0, MAX_CHOICES), ...ways, DECLINE];
  for (let attempt = 1; ; attempt++) {
    const again = attempt > 1 ? `\n\nThat answer does not fit (try ${attempt}).` : "";
    const answer = interview.ask(question + again, options);
    if (answer === undefined || answer === DECLINE) return undefined;
    if (ways.includes(answer)) return { value: usual };
    const value = valueOf(answer, schema);
    if (value !== undefined) return { value };
  }
}

/** It throws NeedsAnswer at each question that has no answer yet. With nobody there, it declines. */
export function fillIn(server: string, form: unknown, interview: Interview): JsonObject {
  const message = clip(textAt(form, "message") ?? "", MAX_MESSAGE_LENGTH);
  const opening = `The MCP server "${server}" asks: ${message}`;
  const fields = Object.entries(asObject(field(form, "requestedSchema", "properties")));
  const required = listOf(field(form, "requestedSchema", "required"));
  if (field(form, "mode") === "url" || fields.length > MAX_FIELDS) return DECLINED;
  if (fields.length === 0 && !askField(opening, { enum: ["Accept"] }, true, interview)) {
    return DECLINED;
  }
  const content: [string, unknown][] = [];
  for (const [name, schema] of fields) {
    const question = `${opening}\n\n${describeField(name, schema)}`;
    const given = askField(question, schema, required.includes(name), interview);
    if (!given) return DECLINED;
    content.push([name, given.value]);
  }
  return { action: "accept", content: Object.fromEntries(content) };
}
