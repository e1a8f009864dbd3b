// OpenAI-compatible chat completions, which most vendors and every local engine speak.
import type { Profile } from "../../config/models.ts";
import { mediaKind } from "../../platform/file-types.ts";
import { asObjects } from "../../protocol/loose.ts";
import type { Media } from "../../protocol/records.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import {
  encodeBody,
  FOREIGN_SIGNATURE,
  piecesOf,
  toJson,
  wireId,
  wireName,
  type Encoder,
} from "../encoding.ts";
import { dataUrl, resultText, takenMedia } from "../media.ts";
import type { Answer, CallResult, Format, ModelRequest } from "../provider.ts";
import { quirksOf } from "../quirks.ts";
import { effortOf } from "../thinking.ts";
import { ChatReader } from "./reader.ts";

const FOREIGN_CALL = { extra_content: { google: { thought_signature: FOREIGN_SIGNATURE } } };

function wireMedia(media: Media): JsonObject {
  const url = dataUrl(media);
  switch (mediaKind(media.mediaType)) {
    case "image":
      return { type: "image_url", image_url: { url } };
    case "video":
      return { type: "video_url", video_url: { url } };
    case "pdf":
      return { type: "file", file: { filename: "document.pdf", file_data: url } };
    case "audio": {
      const format = media.mediaType === "audio/wav" ? "wav" : "mp3";
      return { type: "input_audio", input_audio: { data: media.base64, format } };
    }
  }
}

function wireUser(text: string, media: readonly Media[]): JsonObject {
  return {
    role: "user",
    content: media.length > 0 ? [{ type: "text", text }, ...media.map(wireMedia)] : text,
  };
}

function reasoningFields({ reasoning }: Pick<Answer, "reasoning">, profile: Profile): JsonObject {
  const { field, text = "" } = reasoning?.modelKey === profile.modelKey ? reasoning : {};
  switch (quirksOf(profile).reasoningEcho) {
    case "always":
      return { reasoning_content: text };
    case "reasoning":
      return field ? { reasoning: text } : {};
    case "as_received":
      return field ? { [field]: text } : {};
    case "never":
      return {};
  }
}

function wireAnswer(answer: Answer, profile: Profile): JsonObject {
  const { callId, signsCalls } = quirksOf(profile);
  const pieces = piecesOf(answer, profile);
  const details = pieces.flatMap((piece) => (piece.kind === "own" ? [piece.data] : []));
  const calls = pieces
    .filter((piece) => piece.kind === "call")
    .map(({ call: { id, name, args }, data }, index) => ({
      id: wireId(id, callId),
      type: "function",
      function: { name: wireName(name), arguments: toJson(args) },
      ...(data ?? (signsCalls && index === 0 ? FOREIGN_CALL : {})),
    }));
  return {
    role: "assistant",
    content: answer.text,
    ...(details.length > 0 ? { reasoning_details: details } : reasoningFields(answer, profile)),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/** A tool message holds only text, so media follow the whole run of results. */
function wireResults(results: readonly CallResult[], profile: Profile): JsonObject[] {
  const { callId, needsTurnAfterResults } = quirksOf(profile);
  const toolMessages = results.map((result) => ({
    role: "tool",
    tool_call_id: wireId(result.callId, callId),
    content: resultText(result, profile),
  }));
  const media = results.flatMap((result) => takenMedia(profile, result.media));
  if (media.length === 0) return toolMessages;
  const turn = needsTurnAfterResults ? [{ role: "assistant", content: "(Looking.)" }] : [];
  return [...toolMessages, ...turn, wireUser("The files from those tool calls:", media)];
}

function markCache(message: JsonObject): JsonObject {
  const parts =
    typeof message.content === "string"
      ? [{ type: "text", text: message.content }]
      : asObjects(message.content);
  const [first, ...others] = parts;
  return { ...message, content: [{ ...first, cache_control: { type: "ephemeral" } }, ...others] };
}

const ENCODER: Encoder = {
  message(message, profile) {
    if (message.role === "user") {
      return [wireUser(message.text, takenMedia(profile, message.media))];
    }
    return message.role === "tools"
      ? wireResults(message.results, profile)
      : [wireAnswer(message, profile)];
  },
  tools: (tools) => tools.map((tool) => ({ type: "function", function: tool })),
  mark: markCache,
};

function thinkingFields(profile: Profile): JsonObject {
  const { enabled, style } = profile.thinking;
  switch (style) {
    case "none":
      return {};
    case "glm":
      return { thinking: { type: enabled ? "enabled" : "disabled" } };
    case "chat_template":
      return { chat_template_kwargs: { enable_thinking: enabled } };
    case "enable_thinking":
      return { enable_thinking: enabled };
    case "openrouter":
      return { reasoning: enabled ? { effort: effortOf(profile) } : { enabled } };
    case "reasoning_effort":
    case "adaptive":
    case "budget":
      return { reasoning_effort: enabled ? effortOf(profile) : quirksOf(profile).effortForOff };
  }
}

/** Unknown fields are fatal on several vendors, so nothing optional is sent unless asked for. */
function encode(request: ModelRequest): Buffer {
  const { profile, sessionId, maxOutput, wantsProgress } = request;
  const { outputField, marksCacheFor } = quirksOf(profile);
  const marksCache = !request.isAside && marksCacheFor?.test(profile["model-id"]);
  const system = { role: "system", content: request.system };
  const fields = {
    model: profile["model-id"],
    stream: true,
    stream_options: { include_usage: true },
    [outputField]: maxOutput,
    return_progress: wantsProgress || undefined,
    ...thinkingFields(profile),
    prompt_cache_key: profile.cache.promptCacheKey ? sessionId : undefined,
    cache_salt: profile.cache.cacheSalt === "session" ? sessionId : undefined,
  };
  return encodeBody(request, ENCODER, {
    listName: "messages",
    opening: marksCache ? markCache(system) : system,
    fields,
    marksCache,
  });
}

export const format: Format = {
  path: () => "/chat/completions",
  encode,
  reader: (listeners) => new ChatReader(listeners),
};
