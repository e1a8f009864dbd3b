// Counts of tokens.
import { number, object, optional, type Infer } from "./schema.ts";

export const tokenCounts = {
  input: number(),
  cachedInput: number(),
  output: number(),
  cost: optional(number()),
};
export const usageSchema = object(tokenCounts);
/** `input` includes `cachedInput`; `output` includes reasoning. `cost` is in dollars. */
export type Usage = Infer<typeof usageSchema>;
export const NO_USAGE: Usage = { input: 0, cachedInput: 0, output: 0 };

export function addUsage(first: Usage, second: Usage): Usage {
  return {
    input: first.input + second.input,
    cachedInput: first.cachedInput + second.cachedInput,
    output: first.output + second.output,
    cost: second.cost === undefined ? first.cost : (first.cost ?? 0) + second.cost,
  };
}
