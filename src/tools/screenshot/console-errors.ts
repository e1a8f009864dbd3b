// Gathers what a page's console would show in red.
import { asObject } from "../../protocol/loose.ts";
import { isArray, type JsonObject } from "../../protocol/schema.ts";
import { clip, oneLine } from "../../protocol/text.ts";

const MAX_KEPT = 200;
const MAX_LENGTH = 300;
const STACK_LINES = 2;

function describeValue(remote: unknown): string {
  const { value, description, type, subtype, preview } = asObject(remote);
  const { properties } = asObject(preview);
  if (typeof value === "string") return value;
  if (isArray(properties) && subtype !== "error") {
    const pairs = properties
      .map(asObject)
      .map((one) => `${String(one.name)}: ${String(one.value)}`);
    return `{${pairs.join(", ")}}`;
  }
  const text =
    typeof description === "string" ? description : (JSON.stringify(value) ?? String(type));
  return text.split("\n", STACK_LINES).join(" ");
}

function formatted([pattern = "", ...values]: string[]): string {
  const text = pattern.replace(/%[sdifoOc]/g, (place) => {
    const value = values.shift() ?? place;
    return place === "%c" ? "" : value;
  });
  return [text, ...values].join(" ");
}

function errorIn(event: string, facts: JsonObject): string | undefined {
  if (event === "Runtime.consoleAPICalled" && (facts.type === "error" || facts.type === "assert")) {
    return isArray(facts.args) ? formatted(facts.args.map(describeValue)) : undefined;
  }
  if (event === "Runtime.exceptionThrown") {
    const { text, exception } = asObject(facts.exceptionDetails);
    return `${String(text)} ${exception ? describeValue(exception) : ""}`;
  }
  const { level, text, url } = asObject(facts.entry);
  const address = typeof url === "string" ? url : "";
  if (event !== "Log.entryAdded" || level !== "error" || address.endsWith("/favicon.ico")) {
    return undefined;
  }
  return `${String(text)} ${address}`;
}

export class ConsoleErrors {
  readonly lines = new Set<string>();

  hear(event: string, facts: JsonObject): void {
    const text = errorIn(event, facts);
    if (text !== undefined) this.add(text);
  }

  add(text: string): void {
    if (this.lines.size < MAX_KEPT) this.lines.add(clip(oneLine(text), MAX_LENGTH));
  }
}
