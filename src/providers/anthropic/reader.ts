// Assembles a reply from the events of Anthropic's Messages API.
import { asObject, asObjects, asText } from "../../protocol/loose.ts";
import type { ReplyPart } from "../../protocol/records.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import { streamError } from "../classify.ts";
import { ModelError } from "../model-error.ts";
import type { StreamedCall } from "../provider.ts";
import { asCount, ReplyReader } from "../reader.ts";

interface Thought {
  part: ReplyPart;
  thinking: string;
  signature: string;
}

export class MessagesReader extends ReplyReader {
  private readonly thoughts = new Map<unknown, Thought>();
  private readonly calls = new Map<unknown, StreamedCall>();
  private counts: JsonObject = {};

  /** A thought with no signature would be refused, so it is never sent back. */
  override finish(): void {
    super.finish();
    for (const { part, thinking, signature } of this.thoughts.values()) {
      if (signature !== "") part.data = { type: "thinking", thinking, signature };
    }
  }

  protected readChunk(event: JsonObject): void {
    switch (event.type) {
      case "message":
        for (const [index, block] of asObjects(event.content).entries()) {
          this.openBlock(index, block);
        }
        this.hasEnded = true;
        return this.readEnd(event, event.usage);
      case "message_start":
        return this.readUsage(asObject(event.message).usage);
      case "content_block_start":
        return this.openBlock(event.index, asObject(event.content_block));
      case "content_block_delta":
        return this.extendBlock(event.index, asObject(event.delta));
      case "message_delta":
        return this.readEnd(asObject(event.delta), event.usage);
      case "message_stop":
        this.isClosed = true;
        return;
      default:
        if (event.error) throw streamError(event.error);
    }
  }

  private openBlock(index: unknown, block: JsonObject): void {
    if (block.type === "redacted_thinking") {
      this.addPart({ kind: "own", data: { type: block.type, data: block.data } });
    } else if (block.type === "thinking") {
      this.thoughts.set(index, {
        part: this.addPart({ kind: "own" }),
        thinking: "",
        signature: "",
      });
    } else if (block.type === "tool_use") {
      const { call } = this.addCall(asText(block.id), asText(block.name));
      const isWhole = Object.keys(asObject(block.input)).length > 0;
      this.calls.set(index, call);
      this.addArguments(call, isWhole ? JSON.stringify(block.input) : "");
    }
    this.extendBlock(index, block);
  }

  private extendBlock(
    index: unknown,
    { text, thinking, signature, partial_json: json }: JsonObject,
  ): void {
    const [thought, call] = [this.thoughts.get(index), this.calls.get(index)];
    this.addText(asText(text));
    if (call && json) this.addArguments(call, asText(json));
    if (!thought) return;
    thought.thinking += asText(thinking);
    thought.signature += asText(signature);
    this.addReasoning(asText(thinking));
  }

  private readEnd({ stop_reason: reason }: JsonObject, usage: unknown): void {
    this.readUsage(usage);
    this.hasEnded ||= Boolean(reason);
    if (reason === "max_tokens") this.reply.isCutOff = true;
    if (reason === "model_context_window_exceeded") throw new ModelError("context_overflow");
    if (reason === "refusal") throw new ModelError("filtered");
  }

  /** Each report overwrites the counts that it has. `input_tokens` leaves out the cache. */
  private readUsage(usage: unknown): void {
    const given = Object.entries(asObject(usage)).filter(([, count]) => typeof count === "number");
    if (given.length === 0) return;
    const counts = { ...this.counts, ...Object.fromEntries(given) };
    const cachedInput = asCount(counts.cache_read_input_tokens);
    const written = asCount(counts.cache_creation_input_tokens);
    const input = asCount(counts.input_tokens) + cachedInput + written;
    this.counts = counts;
    this.reply.cacheWrites = written;
    this.reply.usage = { input, cachedInput, output: asCount(counts.output_tokens) };
  }
}
