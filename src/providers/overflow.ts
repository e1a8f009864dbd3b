// Reads the real size of a backend's window out of what it says, or does, when that is full.
import type { Reply } from "./provider.ts";

export interface Overflow {
  window?: number;
  /** The size of the request that did not fit. */
  input?: number;
}

const COUNT = String.raw`\b(\d[\d,]{0,14})`;

/** Each `#` is the number. The first match wins. */
const WINDOWS = [
  String.raw`"n_ctx":\s*#`,
  String.raw`maximum (?:context|prompt) length (?:is |of |\()#`,
  String.raw`context (?:size|length|window) (?:is |of (?:only )?|\()#`,
  String.raw`> # maximum`,
  String.raw`tokens allowed \(#`,
  String.raw`# maximum context length`,
  String.raw`token limit: #`,
  String.raw`input length should be \[1, #\]`,
  String.raw`\blimit (?:is|of) # tokens`,
];
/** A count of what was "requested" is left alone, since it may include the output limit. */
const INPUTS = [
  String.raw`"n_prompt_tokens":\s*#`,
  String.raw`# (?:in the messages|input tokens|of text input)`,
  String.raw`(?:too long: |token count \(|request \(|prompt contains |request contains |resulted in )#`,
];

function firstCount(sources: string[], text: string): number | undefined {
  const patterns = sources.map((source) => new RegExp(source.replace("#", COUNT), "i"));
  const [, digits = ""] = patterns.map((pattern) => pattern.exec(text)).find(Boolean) ?? [];
  const count = Number(digits.replaceAll(",", ""));
  return Number.isSafeInteger(count) && count > 0 ? count : undefined;
}

const MIN_WINDOW = 256;
/** Engines round a window up to the first. One that people choose is nearly always a multiple of the second. */
const WINDOW_STEP = 256;
const USUAL_WINDOW_STEP = 1024;
const WINDOW_SLACK = 2;

export function readOverflow(response: string): Overflow {
  const window = firstCount(WINDOWS, response) ?? 0;
  return { window: window >= MIN_WINDOW ? window : undefined, input: firstCount(INPUTS, response) };
}

/**
 * An engine whose window fills in mid-reply says only "length". That is told from an output limit
 * by a reply of no round size, which brings the total to a size that a window can have.
 */
export function filledWindow(
  { isCutOff, usage }: Reply,
  limits: { window: number; maxOutput?: number },
): Overflow | undefined {
  if (!isCutOff || !usage) return undefined;
  const { input, output } = usage;
  if (input + output + WINDOW_SLACK >= limits.window) return { window: limits.window, input };
  const isRound = output > 0 && (output % WINDOW_STEP === 0 || output % 100 === 0);
  const window = Math.round((input + output) / WINDOW_STEP) * WINDOW_STEP;
  const isFull =
    window >= 2 * USUAL_WINDOW_STEP && Math.abs(input + output - window) <= WINDOW_SLACK;
  if (!isFull || isRound || output >= (limits.maxOutput ?? Infinity)) return undefined;
  return { window: window % USUAL_WINDOW_STEP === 0 ? window : undefined, input };
}
