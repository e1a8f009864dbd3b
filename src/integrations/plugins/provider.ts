// A plugin's provider: a generator that is given the request, and yields the reply in pieces.
import { TimeSlices, TimeUp, withDeadline } from "../../platform/async.ts";
import { asObject, field, textAt } from "../../protocol/loose.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import { takenMedia } from "../../providers/media.ts";
import { ModelError } from "../../providers/model-error.ts";
import type { Exchange, Message, Provider } from "../../providers/provider.ts";
import { asCount, ReplyReader } from "../../providers/reader.ts";
import type { Owned } from "./collection.ts";
import { wordsOf } from "./plugin.ts";
import type { Callback } from "./shape.ts";

class PieceReader extends ReplyReader {
  readChunk(piece: JsonObject): void {
    const text = textAt(piece, "text") ?? "";
    if (piece.type === "text") this.addText(text);
    if (piece.type === "reasoning") this.addReasoning(text);
    if (piece.type === "call") {
      const { call } = this.addCall(textAt(piece, "id") ?? "", textAt(piece, "name") ?? "");
      this.addArguments(call, textAt(piece, "args") ?? JSON.stringify(piece.args ?? {}));
    }
    if (piece.type === "usage") {
      const { input, cachedInput, output } = piece;
      this.reply.usage = {
        input: asCount(input),
        cachedInput: asCount(cachedInput),
        output: asCount(output),
      };
    }
  }
}

/** Only what is documented, so that nothing else becomes a promise. */
function publicMessages(message: Message, { request }: Exchange): JsonObject[] {
  const { role } = message;
  if (role === "user") {
    return [{ role, text: message.text, media: takenMedia(request.profile, message.media) }];
  }
  if (role === "assistant") {
    return [
      {
        role,
        text: message.text,
        calls: message.calls.map(({ id, name, args }) => ({ id, name, args })),
      },
    ];
  }
  return message.results.map(({ callId, name, ok, text, media }) => {
    return { role: "tool", callId, name, ok, text, media: takenMedia(request.profile, media) };
  });
}

function publicRequest(exchange: Exchange): JsonObject {
  const { profile, system, tools, messages, maxOutput } = exchange.request;
  return structuredClone({
    ...exchange.credentials,
    model: profile["model-id"],
    baseUrl: profile.baseUrl,
    system,
    tools,
    messages: messages.flatMap((message) => publicMessages(message, exchange)),
    maxOutput,
  });
}

export function providerOf({ plugin, part }: Owned<Callback>): Provider {
  async function* piecesOf(request: JsonObject): AsyncGenerator {
    yield* (await part(request)) as AsyncIterable<unknown>;
  }
  return async (exchange) => {
    const reader = new PieceReader(exchange);
    const over = new AbortController();
    const pieces = piecesOf({ ...publicRequest(exchange), signal: over.signal });
    const next = (): Promise<unknown> =>
      withDeadline(exchange.request.profile.timeoutMs, exchange.signal, () =>
        plugin.call(() => pieces.next()),
      );
    const slices = new TimeSlices(exchange.signal);
    try {
      for (let step = await next(); !field(step, "done"); step = await next()) {
        reader.readChunk(asObject(field(step, "value")));
        if (slices.isOver) await slices.next();
      }
    } catch (error) {
      if (error instanceof TimeUp) throw new ModelError("backend_timeout");
      throw new ModelError("backend_error", `the plugin ${plugin.name}: ${wordsOf(error)}`);
    } finally {
      await plugin.call(() => over.abort());
      // Its own `finally` runs only if it is ended. One that hangs must not hold up a Stop.
      plugin.call(() => pieces.return(undefined)).catch(() => {});
    }
  };
}
