// Finds the calls that a model wrote as text, where its engine did not take them out.
import { CALL_OPTIONS, JsoncError, parseJsonc } from "../protocol/jsonc.ts";
import { isObject } from "../protocol/schema.ts";
import type { Reply, StreamedCall } from "./provider.ts";

const START = /<tool_call>|<function=/g;
const [OPENING, CLOSING] = ["<tool_call>", "</tool_call>"];
const NAME_IN_JSON = /"name"\s*:\s*"([^"]*)"/;
/** Arguments that never end, which the pipeline refuses as cut off. */
const UNFINISHED = "{";
const MAX_CALLS = 64;
const END_TOKEN = /<\|\w{1,20}\|>$/;

interface Found {
  call: StreamedCall;
  end: number;
}

const callOf = (name: string, args: string): StreamedCall => ({ id: "", name, arguments: args });

function readJson(body: string): StreamedCall | undefined {
  try {
    const value = parseJsonc(body, CALL_OPTIONS);
    if (!isObject(value) || typeof value.name !== "string") return undefined;
    return callOf(value.name, JSON.stringify(value.arguments ?? value.parameters ?? {}));
  } catch (error) {
    if (!(error instanceof JsoncError)) throw error;
    return undefined;
  }
}

/** Where the closing tag is, past any that stand inside a string. */
function closingOf(text: string, from: number): number {
  const marks = /\\[^]|"|<\/tool_call>/g;
  let isInString = false;
  marks.lastIndex = from;
  for (const { 0: mark, index } of text.matchAll(marks)) {
    if (mark === '"') isInString = !isInString;
    else if (mark === CLOSING && !isInString) return index;
  }
  return isInString ? text.indexOf(CLOSING, from) : -1;
}

/** A broken call is still a call, so that the model hears what is wrong with it. */
function jsonCall(text: string, from: number): Found | undefined {
  const closing = closingOf(text, from);
  const body = text.slice(from, closing >= 0 ? closing : undefined);
  const name = NAME_IN_JSON.exec(body)?.[1];
  const isExample = closing < 0 && body.includes("```");
  const call = readJson(body) ?? (name === undefined || isExample ? undefined : callOf(name, body));
  return call && { call, end: from + body.length + CLOSING.length };
}

/** A tag sits on a line of its own, so one line break on each side is not part of the value. */
const valueOf = (raw: string): string => raw.replace(/^\r?\n|\r?\n$/g, "");

const FUNCTION = /<function=([^>\s]+)>/y;
const PARAMETER =
  /\s*<parameter=([^>\s]+)>([^]*?)(?:<\/parameter>(?=\s*(?:<parameter=|<\/function>|<\/tool_call>|$))|(?=\n<parameter=|<\/function>\s*(?:<\/?tool_call>|<function=|$)))/y;
const JSON_BODY = /\s*(\{[^]*?\})(?=\s{0,9}<\/function>)/y;
const FUNCTION_END = /\s*(?:<\/function>)?\s*(?:<\/tool_call>)?/y;
const NAMED = /([\w.-]+)(?=\s*(?:<arg_key>|<\/tool_call>))/y;
const ARGUMENT = /\s*<arg_key>([^<]+)<\/arg_key>\s*<arg_value>([^]*?)<\/arg_value>/y;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function taggedCall(text: string, from: number, head: RegExp, field: RegExp): Found | undefined {
  const [opening, name] = matchAt(head, text, from) ?? [];
  if (opening === undefined || name === undefined) return undefined;
  const args = new Map<string, string>();
  let at = from + opening.length;
  for (let found = matchAt(field, text, at); found; found = matchAt(field, text, at)) {
    args.set(found[1] ?? "", valueOf(found[2] ?? ""));
    at += found[0].length;
  }
  const rest = text.slice(at);
  const [whole, json] = (args.size === 0 && matchAt(JSON_BODY, text, at)) || [];
  at += whole?.length ?? 0;
  const isCut = /^\s*<(parameter|arg_key)/.test(rest) && !/<\/(function|tool_call)>/.test(rest);
  if (isCut) return { call: callOf(name, UNFINISHED), end: text.length };
  const end = at + (matchAt(FUNCTION_END, text, at)?.[0].length ?? 0);
  return { call: callOf(name, json ?? JSON.stringify(Object.fromEntries(args))), end };
}

function skipSpace(text: string, from: number): number {
  return from + (matchAt(/\s*/y, text, from)?.[0].length ?? 0);
}

function callAt(text: string, start: number): Found | undefined {
  if (!text.startsWith(OPENING, start)) return taggedCall(text, start, FUNCTION, PARAMETER);
  const from = skipSpace(text, start + OPENING.length);
  if (text[from] === "{") return jsonCall(text, from);
  return taggedCall(text, from, FUNCTION, PARAMETER) ?? taggedCall(text, from, NAMED, ARGUMENT);
}

/** The calls that follow each other from `start`, and where they end. */
function callsFrom(text: string, start: number): { calls: StreamedCall[]; end: number } {
  const calls: StreamedCall[] = [];
  let end = start;
  while (end < text.length && calls.length < MAX_CALLS) {
    const found = callAt(text, end);
    if (!found) break;
    calls.push(found.call);
    end = skipSpace(text, Math.min(found.end, text.length));
  }
  return { calls, end };
}

/** A call in a code block or span, or one that words follow, is an example. */
function splitCalls(text: string): { words: string; calls: StreamedCall[] } | undefined {
  let readUpTo = 0;
  let tries = 0;
  for (const { index } of text.matchAll(START)) {
    if (++tries > MAX_CALLS) break;
    const words = text.slice(0, index);
    const isQuoted = words.endsWith("`") || (words.match(/^[ \t]*```/gm)?.length ?? 0) % 2 === 1;
    if (isQuoted || index < readUpTo) continue;
    const { calls, end } = callsFrom(text, index);
    if (end === text.length) return { words: words.trimEnd(), calls };
    readUpTo = end;
  }
  return undefined;
}

/** Moves such calls into `calls`. A call at the end of the reasoning counts only with no answer after it. */
export function takeTextCalls(reply: Reply): void {
  const field = reply.text.trim() === "" ? "reasoning" : "text";
  const found = splitCalls(reply[field].trimEnd().replace(END_TOKEN, ""));
  if (!found) return;
  reply[field] = found.words;
  reply.calls = found.calls;
  const last = found.calls.at(-1);
  // A call in tags cannot show that it was cut short between two of its values.
  if (last && reply.isCutOff) last.arguments = UNFINISHED;
}
