// The keys of config.json that concern language servers and checks.
import { anyObject, boolean, optional, withDefault, type Schema } from "../protocol/schema.ts";

/** `text` reads a string, and expands it. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the type is derived from this
export function describeCodeKeys(_text: Schema<string>) {
  return { diagnostics: withDefault(boolean(), true), lsp: optional(anyObject) };
}
