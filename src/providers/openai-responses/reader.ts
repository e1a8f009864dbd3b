// Assembles a reply from the events of OpenAI's Responses API. The finished item is what counts.
import { asObject, asObjects, asText } from "../../protocol/loose.ts";
import type { ReplyPart } from "../../protocol/records.ts";
import { isObject, type JsonObject } from "../../protocol/schema.ts";
import { streamError } from "../classify.ts";
import { ModelError } from "../model-error.ts";
import type { StreamedCall } from "../provider.ts";
import { asCount, ReplyReader } from "../reader.ts";

interface Item {
  part: ReplyPart;
  call?: StreamedCall;
  /** The text or reasoning that has come in deltas. */
  streamed: string;
}

const textIn = (parts: unknown): string =>
  asObjects(parts)
    .map(({ text, refusal }) => asText(text) || asText(refusal))
    .join("");

export class ResponsesReader extends ReplyReader {
  private readonly items = new Map<unknown, Item>();

  protected readChunk(event: JsonObject): void {
    const delta = asText(event.delta);
    switch (event.type) {
      case "response.output_item.added":
        return void this.itemOf(event, asObject(event.item));
      case "response.output_item.done":
        return this.closeItem(event, asObject(event.item));
      case "response.output_text.delta":
      case "response.refusal.delta":
        return this.extend(this.itemOf(event, { type: "message" }), delta);
      case "response.reasoning_summary_part.added":
        return this.addReasoning(asCount(event.summary_index) > 0 ? "\n\n" : "");
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        return this.extend(this.itemOf(event, { type: "reasoning" }), delta);
      case "response.function_call_arguments.delta":
        return this.extend(this.itemOf(event, { type: "function_call" }), delta);
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        return this.readEnd(asObject(event.response));
      case "error":
        throw streamError(event.error ?? event);
      default:
        if (event.object === "response" || event.error) this.readEnd(event);
    }
  }

  /** An id may change between events, so the index comes first. llama.cpp sends none. */
  private itemOf(event: JsonObject, item: JsonObject): Item {
    const key = event.output_index ?? event.item_id ?? item.id ?? item.call_id;
    const known = this.items.get(key) ?? this.open(item);
    this.items.set(key, known);
    return known;
  }

  private open({ type, call_id: id, name }: JsonObject): Item {
    if (type === "function_call") {
      return { ...this.addCall(asText(id), asText(name)), streamed: "" };
    }
    return { part: this.addPart({ kind: type === "message" ? "text" : "own" }), streamed: "" };
  }

  private extend(item: Item, text: string): void {
    item.streamed += text;
    if (item.call) this.addArguments(item.call, text);
    else if (item.part.kind === "text") this.addText(text, item.part);
    else this.addReasoning(text);
  }

  private closeItem(event: JsonObject, done: JsonObject): void {
    const item = this.itemOf(event, done);
    const { part, call } = item;
    const whole = call ? asText(done.arguments) : textIn(done.summary) || textIn(done.content);
    if (whole.startsWith(item.streamed)) this.extend(item, whole.slice(item.streamed.length));
    if (call) {
      Object.assign(call, {
        id: asText(done.call_id) || call.id,
        name: asText(done.name) || call.name,
        arguments: whole || call.arguments,
      });
    }
    if (part.kind !== "own") {
      part.data = { id: done.id, phase: done.phase };
    } else if (done.type === "reasoning" && (done.encrypted_content || textIn(done.content))) {
      // With neither, only a vendor that had stored the item could make use of it.
      part.data = done;
    }
  }

  private readEnd({ output, usage, error, status, incomplete_details: details }: JsonObject): void {
    this.isClosed = true;
    if (this.items.size === 0) {
      for (const [index, item] of asObjects(output).entries()) {
        this.closeItem({ output_index: index }, item);
      }
    }
    if (isObject(usage)) {
      const cachedInput = asCount(asObject(usage.input_tokens_details).cached_tokens);
      this.reply.usage = {
        input: asCount(usage.input_tokens),
        cachedInput,
        output: asCount(usage.output_tokens),
      };
    }
    if (error || status === "failed") throw streamError(error ?? "it gave no reason");
    if (asObject(details).reason === "content_filter") throw new ModelError("filtered");
    if (status === "incomplete") this.reply.isCutOff = true;
  }
}
