// What the formats share in reading a stream. Any field may be absent, null or empty.
import { asObject, asObjects } from "../protocol/loose.ts";
import type { ReplyPart } from "../protocol/records.ts";
import { isArray, isObject, tryParseJson, type JsonObject } from "../protocol/schema.ts";
import { streamError } from "./classify.ts";
import { ModelError } from "./model-error.ts";
import type { Listeners, Reply, StreamedCall } from "./provider.ts";

export const asCount = (value: unknown): number =>
  typeof value === "number" && value > 0 ? value : 0;

export abstract class ReplyReader {
  /** The stream has said that nothing more will come. */
  isClosed = false;
  /** It has said why the reply ended. More may follow, such as the usage. */
  protected hasEnded = false;
  protected readonly reply: Reply;
  private openText: ReplyPart | undefined;

  constructor(protected readonly listeners: Listeners) {
    this.reply = listeners.reply;
  }

  /** Takes one event, or a whole answer that was not streamed. It may throw a ModelError. */
  read(data: string, name: string): void {
    if (data.startsWith("[DONE]")) this.isClosed = true;
    if (this.isClosed || data.trim() === "") return;
    const value = tryParseJson(data);
    if (name === "error") throw streamError(asObject(value).error ?? value ?? data);
    if (isObject(value)) this.readChunk(value);
    else if (isArray(value)) for (const chunk of asObjects(value)) this.readChunk(chunk);
    else if (data.startsWith("{")) throw new ModelError("broken_stream", "a chunk was not JSON");
  }

  /** Some servers only close the stream, and others only give a reason. With neither, the line broke. */
  finish(): void {
    if (this.isClosed || this.hasEnded) return;
    throw new ModelError("broken_stream", "it never said that it was done");
  }

  protected abstract readChunk(chunk: JsonObject): void;

  protected addPart(part: ReplyPart): ReplyPart {
    this.reply.parts.push(part);
    this.openText = undefined;
    return part;
  }

  /** Without a part of its own, it joins the text just before it. */
  protected addText(text: string, part?: ReplyPart): void {
    if (text === "") return;
    const holder = part ?? (this.openText ??= this.addPart({ kind: "text" }));
    holder.length = (holder.length ?? 0) + text.length;
    this.reply.text += text;
    this.listeners.onPiece("token", text);
  }

  /** `field` names where it goes back, in a format that has no signed form of it. */
  protected addReasoning(text: string, field?: string): void {
    if (text === "") return;
    this.reply.reasoning += text;
    this.reply.reasoningField ??= field;
    this.listeners.onPiece("reason", text);
  }

  protected addCall(id: string, name: string): { call: StreamedCall; part: ReplyPart } {
    const call = { id, name, arguments: "" };
    this.reply.calls.push(call);
    return { call, part: this.addPart({ kind: "call" }) };
  }

  protected addArguments(call: StreamedCall, text: string): void {
    call.arguments += text;
    this.listeners.onPiece("call", text);
  }
}
