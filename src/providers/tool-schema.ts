// Fits a tool's JSON Schema to what a vendor takes, since one bad schema fails the whole request.
// A schema only ever gets looser here. The pipeline still checks each call against the real one.
import { asObject, field } from "../protocol/loose.ts";
import { isArray, isObject, type JsonObject } from "../protocol/schema.ts";

export interface SchemaLimits {
  dropped?: readonly string[];
  /** No references, tuples, lists of types, constants, enums of other things, or a type beside `anyOf`. */
  isSimple?: boolean;
}

const CHOICES = ["anyOf", "oneOf", "allOf"];
const MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SINGLES = ["items", "additionalProperties", "not"];

function without(schema: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([key]) => !keys.includes(key)));
}

function resolved(schema: JsonObject, root: JsonObject): JsonObject {
  if (typeof schema.$ref !== "string") return schema;
  const target = field(root, ...schema.$ref.split("/").slice(1));
  return without({ ...asObject(target), ...schema }, ["$ref"]);
}

function simplified(schema: JsonObject): JsonObject {
  const { type, items, properties, required } = schema;
  const choices = "const" in schema ? [schema.const] : schema.enum;
  const isTextChoice = isArray(choices) && choices.every((choice) => typeof choice === "string");
  const types = [type ?? (isTextChoice ? "string" : [])].flat().filter((one) => one !== "null");
  return {
    ...without(schema, ["const", "$defs", "definitions"]),
    type: schema.anyOf || types.length > 1 ? undefined : types[0],
    enum: isTextChoice ? choices : undefined,
    items: isArray(items) ? items[0] : items,
    required:
      isArray(required) && isObject(properties)
        ? required.filter((name) => String(name) in properties)
        : undefined,
  };
}

export function fitSchema(root: JsonObject, { dropped = [], isSimple }: SchemaLimits): JsonObject {
  /** `followed` holds the references on the way here, since a schema may refer to itself. */
  function fit(value: unknown, followed: readonly unknown[]): JsonObject {
    if (!isObject(value) || (isSimple && followed.includes(value.$ref))) return {};
    const schema = without(isSimple ? simplified(resolved(value, root)) : value, dropped);
    const inner = (part: unknown): JsonObject =>
      fit(part, value.$ref ? [...followed, value.$ref] : followed);
    if ([schema.type].flat().includes("array")) schema.items ??= {};
    for (const [key, part] of Object.entries(schema)) {
      if (CHOICES.includes(key) && isArray(part)) schema[key] = part.map(inner);
      if (SINGLES.includes(key) && isObject(part)) schema[key] = inner(part);
      if (!MAPS.includes(key) || !isObject(part)) continue;
      schema[key] = Object.fromEntries(
        Object.entries(part).map(([name, one]) => [name, inner(one)]),
      );
    }
    return schema;
  }
  return asOneObject(fit(root, []));
}

/** Every vendor wants a plain object at the root, so the fields of its choices are pooled. */
function asOneObject(schema: JsonObject): JsonObject {
  const choices = CHOICES.flatMap((key) => (isArray(schema[key]) ? schema[key] : []));
  const fields = [...choices, schema].flatMap((part) =>
    isObject(part) && isObject(part.properties) ? Object.entries(part.properties) : [],
  );
  return { ...without(schema, CHOICES), type: "object", properties: Object.fromEntries(fields) };
}
