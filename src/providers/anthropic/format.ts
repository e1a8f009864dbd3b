// Anthropic's Messages API.
import type { Profile } from "../../config/models.ts";
import { mediaKind } from "../../platform/file-types.ts";
import { asObjects } from "../../protocol/loose.ts";
import type { Media } from "../../protocol/records.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import { encodeBody, piecesOf, wireId, wireName, type Encoder, type Piece } from "../encoding.ts";
import { resultText, takenMedia } from "../media.ts";
import type { CallResult, Format, Message, ModelRequest } from "../provider.ts";
import { budgetOf, effortOf } from "../thinking.ts";
import { MessagesReader } from "./reader.ts";

const CALL_ID = /^[\w-]{1,64}$/;
const BREAKPOINT = { cache_control: { type: "ephemeral" } };
/** The API has no default. This is what is left for the answer, beside any thinking. */
const USUAL_OUTPUT = 16_384;
const MIN_BUDGET = 1024;

/** A block of only white space is refused. */
function textBlocks(text: string): JsonObject[] {
  return text.trim() === "" ? [] : [{ type: "text", text }];
}

function mediaBlock({ mediaType, base64 }: Media): JsonObject {
  const source = { type: "base64", media_type: mediaType, data: base64 };
  return { type: mediaKind(mediaType) === "image" ? "image" : "document", source };
}

function answerBlocks(piece: Piece): JsonObject[] {
  if (piece.kind === "own") return [piece.data];
  if (piece.kind === "text") return textBlocks(piece.text);
  const { id, name, args } = piece.call;
  return [{ type: "tool_use", id: wireId(id, CALL_ID), name: wireName(name), input: args }];
}

function resultBlock(result: CallResult, profile: Profile): JsonObject {
  const text = resultText(result, profile);
  const media = takenMedia(profile, result.media).map(mediaBlock);
  return {
    type: "tool_result",
    tool_use_id: wireId(result.callId, CALL_ID),
    content: media.length > 0 ? [...textBlocks(text), ...media] : text,
    is_error: result.ok ? undefined : true,
  };
}

function blocksOf(message: Message, profile: Profile): JsonObject[] {
  if (message.role === "assistant") return piecesOf(message, profile).flatMap(answerBlocks);
  if (message.role === "tools") {
    return message.results.map((result) => resultBlock(result, profile));
  }
  return [...takenMedia(profile, message.media).map(mediaBlock), ...textBlocks(message.text)];
}

const ENCODER: Encoder = {
  message: (message, profile) => [
    {
      role: message.role === "assistant" ? "assistant" : "user",
      content: blocksOf(message, profile),
    },
  ],
  tools: (tools) =>
    tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: parameters,
    })),
  mark(message) {
    if (message.role === "assistant") return message;
    const blocks = asObjects(message.content);
    return { ...message, content: [...blocks.slice(0, -1), { ...blocks.at(-1), ...BREAKPOINT }] };
  },
};

function outputFields({ profile, maxOutput }: ModelRequest): JsonObject {
  const { enabled, style } = profile.thinking;
  if (!enabled || style === "none") return { max_tokens: maxOutput ?? USUAL_OUTPUT };
  const limit = maxOutput ?? USUAL_OUTPUT + Math.min(budgetOf(profile), USUAL_OUTPUT - MIN_BUDGET);
  if (style === "adaptive") {
    const thinking = { type: "adaptive", display: "summarized" };
    return { max_tokens: limit, thinking, output_config: { effort: effortOf(profile) } };
  }
  const budget = Math.min(Math.max(budgetOf(profile), MIN_BUDGET), Math.floor(limit * 0.8));
  const thinking = budget >= MIN_BUDGET ? { type: "enabled", budget_tokens: budget } : undefined;
  return { max_tokens: limit, thinking };
}

function encode(request: ModelRequest): Buffer {
  // A title or a summary is asked for once, and writing the cache costs extra.
  const marksCache = !request.isAside;
  const system = [{ type: "text", text: request.system, ...(marksCache ? BREAKPOINT : {}) }];
  const fields = {
    model: request.profile["model-id"],
    system,
    stream: true,
    ...outputFields(request),
  };
  return encodeBody(request, ENCODER, { listName: "messages", fields, marksCache });
}

export const format: Format = {
  path: () => "/messages",
  keyHeader: "x-api-key",
  headers: { "anthropic-version": "2023-06-01" },
  encode,
  reader: (listeners) => new MessagesReader(listeners),
};
