import type { IncomingMessage } from "node:http";
import { parseJsonBytes } from "../platform/json-bytes.ts";
import { AppError } from "../protocol/errors.ts";
import { MEBIBYTE } from "../protocol/text.ts";

const MAX_BODY_BYTES = 8 * MEBIBYTE;

function collect(incoming: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    // The excess is read and dropped, since a client that is still sending would miss the answer.
    incoming.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
    });
    incoming.on("end", () => {
      if (size <= maxBytes) return resolve(Buffer.concat(chunks));
      const message = `The body is over ${maxBytes / MEBIBYTE} MB; send less at a time.`;
      reject(new AppError("too_large", message));
    });
    incoming.on("error", () => reject(new AppError("bad_request", "The body broke off.")));
  });
}

/** No body at all counts as `{}`. A form cannot send this type, which is why it is required. */
export async function readJsonBody(
  incoming: IncomingMessage,
  maxBytes = MAX_BODY_BYTES,
): Promise<unknown> {
  const { "content-type": type, "content-length": length = "0" } = incoming.headers;
  const hasBody = length !== "0" || incoming.headers["transfer-encoding"] !== undefined;
  if (type === undefined && !hasBody) return {};
  if (!/^application\/json\s*(;|$)/i.test(type ?? "")) {
    throw new AppError("unsupported_media_type", "Send the body as application/json.");
  }
  const bytes = await collect(incoming, maxBytes);
  if (bytes.length === 0) return {};
  const value = parseJsonBytes(bytes, "The body");
  if (value === undefined) {
    throw new AppError("bad_request", "The body is not valid JSON in UTF-8.");
  }
  return value;
}
