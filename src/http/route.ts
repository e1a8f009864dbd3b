// A route declares its input and delegates. The router does the rest.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { App } from "../app.ts";
import type { Launch } from "../protocol/api.ts";
import { AppError } from "../protocol/errors.ts";
import { asObject, field, listOf } from "../protocol/loose.ts";
import { parse, SchemaError, type Schema } from "../protocol/schema.ts";

export interface ServerContext {
  app: App;
  launch: Launch;
  shutDown(): void;
}

export interface RouteRequest<Input> {
  /** The query for a GET or a DELETE, and the JSON body otherwise. */
  input: Input;
  /** The part of the path that stands for `<id>`. */
  id: string;
  /** The part that stands for `<number>`: a turn, a seq or a picture's name. */
  number: string;
  incoming: IncomingMessage;
  /** Only for a route that writes its own answer, and then gives undefined. */
  response: ServerResponse;
}

export interface Route<Input = unknown> {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  input?: Schema<Input>;
  maxBodyBytes?: number;
  /** The route reads the body itself, and checks its type. */
  hasRawBody?: boolean;
  handle(request: RouteRequest<Input>, context: ServerContext): unknown;
}

export function route<Input>(definition: Route<Input>): Route {
  return definition;
}

/** Any other field is a name, a path or an address, and what reads those expects them short. */
const FREE_TEXTS = ["message", "text", "replaces", "answer", "note"];
const MAX_FIELD_LENGTH = 10_000;

function isTooLong(value: unknown): boolean {
  return listOf(value).some((item) => typeof item === "string" && item.length > MAX_FIELD_LENGTH);
}

function requireShortFields({ json }: Schema<unknown>, input: unknown): void {
  const names = Object.keys(asObject(json().properties));
  const long = names.find((name) => !FREE_TEXTS.includes(name) && isTooLong(field(input, name)));
  if (long) throw new SchemaError([long], "is too long");
}

export function checkInput<Input>(schema: Schema<Input>, value: unknown, isQuery: boolean): Input {
  try {
    requireShortFields(schema, value);
    return parse(schema, value, { coerce: isQuery });
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    throw new AppError("bad_request", `In the ${isQuery ? "query" : "body"}, ${error.message}.`);
  }
}
