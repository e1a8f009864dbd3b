// The config's `personalData`: by name, `true` for a pattern of ours, or a regular expression.
import { dictionary, SchemaError, transform, type Path, type Schema } from "../protocol/schema.ts";

const KNOWN = new Map([
  [
    "email",
    /(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?!\d(?:\.\d)?x\.)(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}\b/gi,
  ],
  ["phone", /(?<![\w+])(?:\+\d{1,3}(?:[ .-]?\(?\d\)?){7,12}|\(?\d{3}\)?[ .-]\d{3}[.-]\d{4})\b/g],
  ["card", /\b(?:[2-6]\d{3}([ -]?)\d{4}\1\d{4}\1\d{4}|3[47]\d\d([ -]?)\d{6}\2\d{5})\b/g],
  ["iban", /\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b/g],
  ["ssn", /\b\d{3}-\d\d-\d{4}\b/g],
]);

export interface PersonalPattern {
  name: string;
  expression: RegExp;
  isKnown: boolean;
  /** As it was typed. */
  source: string;
}

function compile(source: string, path: Path): RegExp {
  let expression: RegExp;
  try {
    expression = new RegExp(source, "g");
  } catch {
    throw new SchemaError(path, "is not a valid regular expression");
  }
  if ("".search(expression) < 0) return expression;
  throw new SchemaError(path, "must not match empty text");
}

const patternSchema: Schema<PersonalPattern | undefined> = {
  json: () => ({}),
  read(value, path) {
    const name = String(path.at(-1));
    if (value === false) return undefined;
    if (typeof value === "string") {
      return { name, expression: compile(value, path), isKnown: false, source: value };
    }
    const expression = value === true ? KNOWN.get(name) : undefined;
    if (expression) return { name, expression, isKnown: true, source: name };
    const names = [...KNOWN.keys()].join(", ");
    throw new SchemaError(path, `must be a regular expression; true is only for ${names}`);
  },
};

export const personalDataSchema: Schema<PersonalPattern[]> = transform(
  dictionary(patternSchema),
  (patterns) => Object.values(patterns).flatMap((pattern) => pattern ?? []),
);
