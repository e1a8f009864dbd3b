// Assembles a reply from OpenAI-compatible chunks.
import { asObject, asObjects, asText } from "../../protocol/loose.ts";
import type { ReplyPart } from "../../protocol/records.ts";
import { isArray, isObject, tryParseJson, type JsonObject } from "../../protocol/schema.ts";
import type { Usage } from "../../protocol/usage.ts";
import { streamError } from "../classify.ts";
import { ModelError } from "../model-error.ts";
import type { StreamedCall } from "../provider.ts";
import { asCount, ReplyReader } from "../reader.ts";
import { splitAtLoneClosing, ThinkSplitter } from "./think-tags.ts";

interface OpenCall {
  call: StreamedCall;
  part: ReplyPart;
}

/** The fields of OpenRouter's reasoning details that arrive in fragments. */
const FRAGMENTED = ["text", "summary"];

function readUsage(usage: JsonObject, timings: JsonObject): Usage {
  const input = asCount(usage.prompt_tokens);
  const completion = asCount(usage.completion_tokens);
  const cached =
    asCount(asObject(usage.prompt_tokens_details).cached_tokens) ||
    asCount(usage.prompt_cache_hit_tokens) ||
    asCount(usage.cached_tokens) ||
    asCount(timings.cache_n);
  const reasoning = asCount(asObject(usage.completion_tokens_details).reasoning_tokens);
  const countsReasoningApart = usage.total_tokens === input + completion + reasoning;
  return {
    input,
    cachedInput: Math.min(cached, input),
    output: completion + (countsReasoningApart ? reasoning : 0),
  };
}

export class ChatReader extends ReplyReader {
  private readonly callsByIndex = new Map<number, OpenCall>();
  private lastCall: OpenCall | undefined;
  private lastDetail: JsonObject | undefined;
  private readonly content = new ThinkSplitter({
    addText: (text) => this.addText(text),
    addReasoning: (text) => this.addReasoning(text),
  });

  override finish(): void {
    super.finish();
    this.content.end();
    splitAtLoneClosing(this.reply);
  }

  protected readChunk(chunk: JsonObject): void {
    const choice = asObject(isArray(chunk.choices) ? chunk.choices[0] : undefined);
    const usage = chunk.usage ?? asObject(chunk.x_groq).usage ?? choice.usage;
    if (isObject(usage)) {
      this.reply.usage = readUsage(usage, asObject(chunk.timings));
      this.reply.statedCost = asCount(usage.cost) || undefined;
    }
    if (isObject(chunk.prompt_progress)) {
      const { processed, total } = chunk.prompt_progress;
      this.listeners.onProgress?.({ processed: asCount(processed), total: asCount(total) });
    }
    this.readDelta(asObject(choice.delta ?? choice.message));
    const error = chunk.error ?? choice.error ?? (chunk.object === "error" ? chunk : undefined);
    if (error) throw streamError(error);
    if (choice.finish_reason) this.readFinish(choice);
    if (choice.message && !choice.delta) this.hasEnded = true;
  }

  private readFinish({ finish_reason: reason, native_finish_reason: native }: JsonObject): void {
    this.hasEnded = true;
    if (reason === "length" || native === "length") this.reply.isCutOff = true;
    if (reason === "model_context_window_exceeded") throw new ModelError("context_overflow");
    if (reason === "error") throw new ModelError("backend_error", 'finish reason "error"');
    if (reason === "content_filter") throw new ModelError("filtered");
  }

  private readDelta(delta: JsonObject): void {
    // The same text can arrive in both fields.
    const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
    this.addReasoning(asText(delta[field]), field);
    for (const detail of asObjects(delta.reasoning_details)) this.readDetail(detail);
    if (isArray(delta.content)) this.readParts(asObjects(delta.content));
    else this.content.push(asText(delta.content) || asText(delta.refusal));
    for (const fragment of asObjects(delta.tool_calls)) this.readCall(fragment);
    if (isObject(delta.extra_content) && this.lastCall) {
      this.lastCall.part.data ??= { extra_content: delta.extra_content };
    }
  }

  /** Fragments of one type and index are joined. An encrypted entry stays as it is. */
  private readDetail(detail: JsonObject): void {
    const last = this.lastDetail;
    const continues = last?.type === detail.type && last?.index === detail.index && !detail.data;
    if (!last || !continues) {
      this.lastDetail = { ...detail };
      this.addPart({ kind: "own", data: this.lastDetail });
      return;
    }
    for (const [key, value] of Object.entries(detail)) {
      if (FRAGMENTED.includes(key)) last[key] = asText(last[key]) + asText(value);
      else if (value) last[key] = value;
    }
  }

  private readParts(parts: JsonObject[]): void {
    for (const { text, thinking } of parts) {
      const thoughts = isArray(thinking) ? thinking.map((part) => asObject(part).text) : [thinking];
      this.addReasoning(thoughts.map(asText).join(""));
      this.addText(asText(text));
    }
  }

  private readCall(fragment: JsonObject): void {
    const { name, arguments: piece } = asObject(fragment.function);
    const text = isObject(piece) ? JSON.stringify(piece) : asText(piece);
    const { call, part } = this.callFor(fragment, asText(name), text);
    call.id ||= asText(fragment.id);
    call.name ||= asText(name);
    if (isObject(fragment.extra_content)) part.data = { extra_content: fragment.extra_content };
    this.addArguments(call, text);
  }

  /** An index may be missing or used twice, and an id may be missing or repeated. */
  private callFor({ index, id }: JsonObject, name: string, text: string): OpenCall {
    const open = typeof index === "number" ? this.callsByIndex.get(index) : this.lastCall;
    const current = open?.call;
    const hasNewId = Boolean(id) && Boolean(current?.id) && id !== current?.id;
    const opensAnother = name !== "" && text.trimStart().startsWith("{");
    const startsOver = opensAnother && isObject(tryParseJson(current?.arguments ?? ""));
    const hasNewName = name !== "" && Boolean(current?.name) && name !== current?.name;
    if (open && !hasNewId && !startsOver && !hasNewName) return open;
    this.lastCall = this.addCall("", "");
    if (typeof index === "number") this.callsByIndex.set(index, this.lastCall);
    return this.lastCall;
  }
}
