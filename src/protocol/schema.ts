// One description of a value gives its type, its check and its JSON Schema.

export type JsonObject = Record<string, unknown>;
export type Path = readonly (string | number)[];

export interface ParseOptions {
  /** Accept a model's harmless slips, such as "5" for 5. */
  coerce?: boolean;
  /** Unknown keys are dropped; this hears of each. */
  onUnknownKey?: (path: Path, knownKeys: string[]) => void;
}

export interface Schema<Value> {
  /** Made on demand, since every start sets up hundreds of schemas and a model is sent few. */
  readonly json: () => JsonObject;
  readonly isOptional?: boolean;
  read(value: unknown, path: Path, options: ParseOptions): Value;
}

export type Infer<Described> = Described extends Schema<infer Value> ? Value : never;
type Shape = Record<string, Schema<unknown>>;
type OptionalKeys<Fields extends Shape> = {
  [Key in keyof Fields]: undefined extends Infer<Fields[Key]> ? Key : never;
}[keyof Fields];
type ObjectOf<Fields extends Shape> = {
  [Key in Exclude<keyof Fields, OptionalKeys<Fields>>]: Infer<Fields[Key]>;
} & { [Key in OptionalKeys<Fields>]?: Infer<Fields[Key]> };

export class SchemaError extends Error {
  constructor(
    readonly path: Path,
    problem: string,
  ) {
    super(`${formatPath(path)} ${problem}`);
  }
}

export function formatPath(path: Path): string {
  if (path.length === 0) return "the value";
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  return `"${steps.join("").replace(/^\./, "")}"`;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isArray(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

/** The value of a JSON text, or undefined when it is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function parse<Value>(
  schema: Schema<Value>,
  value: unknown,
  options: ParseOptions = {},
): Value {
  return schema.read(value, [], options);
}

export function tryParse<Value>(schema: Schema<Value>, value: unknown): Value | undefined {
  try {
    return parse(schema, value);
  } catch (error) {
    if (error instanceof SchemaError) return undefined;
    throw error;
  }
}

function mismatch(value: unknown, path: Path, expected: string): SchemaError {
  return new SchemaError(path, value === undefined ? "is required" : `must be ${expected}`);
}

function unquote(value: unknown, { coerce }: ParseOptions): unknown {
  return coerce && typeof value === "string" ? (tryParseJson(value) ?? value) : value;
}

export function string(description?: string): Schema<string> {
  return {
    json: () => ({ type: "string", description }),
    read(value, path, { coerce }) {
      if (typeof value === "string") return value;
      if (coerce && typeof value === "number") return String(value);
      throw mismatch(value, path, "a string");
    },
  };
}

export function nonBlank(description?: string): Schema<string> {
  return refine(string(description), (text) => text.trim() !== "", "must not be empty");
}

export function number(description?: string): Schema<number> {
  return {
    json: () => ({ type: "number", description }),
    read(raw, path, options) {
      const value = unquote(raw, options);
      if (typeof value === "number" && Number.isFinite(value)) return value;
      throw mismatch(value, path, "a number");
    },
  };
}

const anyNumber = number();

export function integer(
  { min = 0, max }: { min?: number; max?: number } = {},
  description?: string,
): Schema<number> {
  return {
    json: () => ({ type: "integer", description }),
    read(raw, path, options) {
      const value = anyNumber.read(raw, path, options);
      if (Number.isSafeInteger(value) && value >= min && value <= (max ?? Infinity)) return value;
      const range = max === undefined ? `${min} or more` : `from ${min} to ${max}`;
      throw new SchemaError(path, `must be a whole number, ${range}`);
    },
  };
}

export function boolean(description?: string): Schema<boolean> {
  return {
    json: () => ({ type: "boolean", description }),
    read(raw, path, options) {
      const value = unquote(raw, options);
      if (typeof value === "boolean") return value;
      throw mismatch(value, path, "true or false");
    },
  };
}

export function oneOf<const Choice extends string>(
  choices: readonly Choice[],
  description?: string,
): Schema<Choice> {
  return {
    json: () => ({ type: "string", enum: choices, description }),
    read(value, path) {
      const choice = choices.find((candidate) => candidate === value);
      if (choice !== undefined) return choice;
      throw mismatch(value, path, `one of: ${choices.join(", ")}`);
    },
  };
}

export function array<Item>(item: Schema<Item>, description?: string): Schema<Item[]> {
  return {
    json: () => ({ type: "array", items: item.json(), description }),
    read(raw, path, options) {
      const value = unquote(raw, options);
      if (!isArray(value)) throw mismatch(value, path, "a list");
      return value.map((entry, index) => item.read(entry, [...path, index], options));
    },
  };
}

/** Any JSON object, unchecked inside. */
export const anyObject: Schema<JsonObject> = {
  json: () => ({ type: "object" }),
  read(value, path) {
    if (isObject(value)) return value;
    throw mismatch(value, path, "an object");
  },
};

export function dictionary<Item>(item: Schema<Item>): Schema<Record<string, Item>> {
  return {
    json: () => ({ type: "object" }),
    read(value, path, options) {
      const entries = Object.entries(anyObject.read(value, path, options));
      return Object.fromEntries(
        entries.map(([key, entry]) => [key, item.read(entry, [...path, key], options)]),
      );
    },
  };
}

export function object<Fields extends Shape>(fields: Fields): Schema<ObjectOf<Fields>> {
  const entries = Object.entries(fields);
  const keys = Object.keys(fields);
  return {
    json: () => ({
      type: "object",
      properties: Object.fromEntries(entries.map(([key, field]) => [key, field.json()])),
      required: entries.filter(([, field]) => !field.isOptional).map(([key]) => key),
    }),
    read(raw, path, options) {
      const value = anyObject.read(raw, path, options);
      for (const key of options.onUnknownKey ? Object.keys(value) : []) {
        if (!keys.includes(key)) options.onUnknownKey?.([...path, key], keys);
      }
      const result: JsonObject = {};
      for (const [key, field] of entries) {
        const parsed = field.read(value[key], [...path, key], options);
        if (parsed !== undefined) result[key] = parsed;
      }
      return result as ObjectOf<Fields>;
    },
  };
}

/** Null counts as absent, because models and people both write it for "no value". */
export function optional<Value>(schema: Schema<Value>): Schema<Value | undefined> {
  return {
    json: schema.json,
    isOptional: true,
    read: (value, path, options) =>
      value === undefined || value === null ? undefined : schema.read(value, path, options),
  };
}

/** The fallback is parsed too, so `{}` fills in an object's own defaults. */
export function withDefault<Value>(schema: Schema<Value>, fallback: unknown): Schema<Value> {
  return {
    json: schema.json,
    isOptional: true,
    read: (value, path, options) => schema.read(value ?? fallback, path, options),
  };
}

export function transform<From, To>(
  schema: Schema<From>,
  convert: (value: From, path: Path) => To,
): Schema<To> {
  return {
    ...schema,
    read: (value, path, options) => convert(schema.read(value, path, options), path),
  };
}

export function refine<Value>(
  schema: Schema<Value>,
  accepts: (value: Value) => boolean,
  problem: string,
): Schema<Value> {
  return transform(schema, (value, path) => {
    if (accepts(value)) return value;
    throw new SchemaError(path, problem);
  });
}
