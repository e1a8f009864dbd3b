// Assembles a reply from Gemini's events. A signature may sit on any part, and goes back on that one.
import { asObject, asObjects, asText } from "../../protocol/loose.ts";
import { isObject, type JsonObject } from "../../protocol/schema.ts";
import { streamError } from "../classify.ts";
import { ModelError } from "../model-error.ts";
import { asCount, ReplyReader } from "../reader.ts";

/** After one of these the model may well do better next time. */
const SLIPS = ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "OTHER"];

export class GeminiReader extends ReplyReader {
  protected readChunk({ candidates, usageMetadata, promptFeedback, error }: JsonObject): void {
    if (error) throw streamError(error);
    const [{ content, finishReason } = {}] = asObjects(candidates);
    for (const part of asObjects(asObject(content).parts)) this.readPart(part);
    if (isObject(usageMetadata)) this.readUsage(usageMetadata);
    const blocked = asText(asObject(promptFeedback).blockReason);
    if (blocked) throw new ModelError("filtered", blocked);
    if (finishReason) this.readFinish(asText(finishReason));
  }

  private readPart(part: JsonObject): void {
    const { text, thought, functionCall, thoughtSignature } = part;
    if (isObject(functionCall)) {
      const { id, name, args = {} } = functionCall;
      const { call, part: place } = this.addCall(asText(id), asText(name));
      if (id || thoughtSignature) place.data = { id, thoughtSignature };
      this.addArguments(call, JSON.stringify(args));
    } else if (thought) {
      if (thoughtSignature) this.addPart({ kind: "own", data: part });
      this.addReasoning(asText(text));
    } else {
      const signed = thoughtSignature
        ? this.addPart({ kind: "text", data: { thoughtSignature } })
        : undefined;
      this.addText(asText(text), signed);
    }
  }

  private readUsage(counts: JsonObject): void {
    this.reply.usage = {
      input: asCount(counts.promptTokenCount),
      cachedInput: asCount(counts.cachedContentTokenCount),
      output: asCount(counts.candidatesTokenCount) + asCount(counts.thoughtsTokenCount),
    };
  }

  private readFinish(reason: string): void {
    this.hasEnded = true;
    if (reason === "MAX_TOKENS") this.reply.isCutOff = true;
    else if (reason !== "STOP") {
      throw new ModelError(SLIPS.includes(reason) ? "backend_error" : "filtered", reason);
    }
  }
}
