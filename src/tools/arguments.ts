// Reads the arguments that a model wrote. Slips of form are forgiven; a missing end never is.
import { excessIn } from "../platform/json-extent.ts";
import { CALL_OPTIONS, JsoncError, MAX_JSONC_DEPTH, parseJsonc } from "../protocol/jsonc.ts";
import { isArray, isObject, parse, SchemaError, tryParseJson } from "../protocol/schema.ts";
import type { JsonObject } from "../protocol/schema.ts";
import { ToolError, type Tool } from "./tool.ts";

export interface ReadArguments {
  /** Always an object, so that the history holds only valid JSON. */
  args: JsonObject;
  /** Why the call cannot run, if so. */
  problem?: string;
}

const CUT_OFF =
  "The call was cut off before its arguments ended, so it was not run and nothing was written. " +
  "Send it again in smaller pieces: write the start of a long file, then add to it with edits.";

/** Some models encode their arguments twice. */
function unquoted(text: string): unknown {
  return excessIn(text, MAX_JSONC_DEPTH, CALL_OPTIONS.maxValues) ? undefined : tryParseJson(text);
}

export function readArguments(text: string, wasReplyCutOff: boolean): ReadArguments {
  const json = text.trim().replace(/^```(?:json)?\s([^]*)```$/, "$1");
  if (json === "") return { args: {}, problem: wasReplyCutOff ? CUT_OFF : undefined };
  try {
    const value = parseJsonc(json, CALL_OPTIONS);
    const args = typeof value === "string" ? unquoted(value) : (value ?? {});
    return isObject(args)
      ? { args }
      : { args: {}, problem: "The arguments must be a JSON object." };
  } catch (error) {
    if (!(error instanceof JsoncError)) throw error;
    const malformed = `The arguments are not valid JSON: ${error.message}.`;
    return { args: {}, problem: error.isUnfinished ? CUT_OFF : malformed };
  }
}

/** Such as `The form is read_file {"path": string, "offset"?: integer}.` */
export function describeForm({ name, input }: Tool): string {
  const json = input.json();
  const required = isArray(json.required) ? json.required : [];
  const fields = Object.entries(isObject(json.properties) ? json.properties : {}).map(
    ([key, field]) => {
      const type = isObject(field) && typeof field.type === "string" ? field.type : "value";
      return `"${key}"${required.includes(key) ? "" : "?"}: ${type}`;
    },
  );
  return `The form is ${name} {${fields.join(", ")}}.`;
}

export function checkArguments(tool: Tool, args: JsonObject): unknown {
  try {
    return parse(tool.input, args, { coerce: true });
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    throw new ToolError(`${error.message}. ${describeForm(tool)}`);
  }
}
