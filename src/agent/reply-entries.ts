// Turns a model's reply into calls that can be run, and into records.
import { randomName } from "../platform/atomic-file.ts";
import type { Entry } from "../protocol/records.ts";
import { clip, estimateTokens } from "../protocol/text.ts";
import type { Usage } from "../protocol/usage.ts";
import type { TimedReply } from "../providers/client.ts";
import type { Reply } from "../providers/provider.ts";
import { readArguments } from "../tools/arguments.ts";
import type { PendingCall } from "../tools/pipeline.ts";

const MAX_RAW_ARGUMENTS_LENGTH = 2000;
const CUT_OFF_NOTICE = "The answer was cut off by the model's output limit or context window.";

export interface MeasuredReply extends TimedReply {
  reasoningMs?: number;
  estimate?: number;
  format: string;
}

export interface StoredReply {
  calls: PendingCall[];
  entries: Entry[];
}

function estimateUsage({ requestBytes, text, reasoning, calls }: Reply): Usage {
  const written = [text, reasoning, ...calls.map((call) => call.arguments)].join("");
  const output = estimateTokens(Buffer.byteLength(written));
  return { input: estimateTokens(requestBytes), cachedInput: 0, output };
}

function usageEntry(round: number, reply: MeasuredReply): Entry<"usage"> {
  const { firstTokenMs, durationMs, estimate } = reply;
  const counts = reply.usage ?? { ...estimateUsage(reply), estimated: true };
  return { type: "usage", round, ...counts, estimate, firstTokenMs, durationMs };
}

function readCalls(round: number, reply: Reply, usedIds: ReadonlySet<string>): StoredReply {
  const calls: PendingCall[] = [];
  const entries: Entry[] = [];
  for (const streamed of reply.calls) {
    const isTaken = usedIds.has(streamed.id) || calls.some((call) => call.id === streamed.id);
    const id = streamed.id === "" || isTaken ? `call_${randomName()}` : streamed.id;
    const name = streamed.name.trim();
    const mayBeCut = reply.isCutOff && streamed === reply.calls.at(-1);
    const { args, problem } = readArguments(streamed.arguments, mayBeCut);
    const rawArgs = problem && clip(streamed.arguments, MAX_RAW_ARGUMENTS_LENGTH);
    calls.push({ id, name, args, problem });
    entries.push({ type: "tool_call", round, id, name, args, rawArgs });
  }
  return { calls, entries };
}

export function storeReply(
  round: number,
  reply: MeasuredReply,
  usedIds: ReadonlySet<string>,
): StoredReply {
  const { text, reasoning, reasoningField: field, reasoningMs: durationMs } = reply;
  const { calls, entries: callEntries } = readCalls(round, reply, usedIds);
  const entries: Entry[] = [];
  if (reasoning !== "") entries.push({ type: "reason", round, text: reasoning, field, durationMs });
  if (text !== "") entries.push({ type: "token", round, text });
  entries.push(...callEntries);
  const { format, parts } = reply;
  if (entries.length > 0 && parts.some(({ data }) => data)) {
    entries.push({ type: "echo", round, format, parts });
  }
  if (entries.length > 0) entries.push(usageEntry(round, reply));
  if (reply.isCutOff && calls.length === 0) {
    entries.push({ type: "notice", code: "cut_off", text: CUT_OFF_NOTICE });
  }
  return { calls, entries };
}
