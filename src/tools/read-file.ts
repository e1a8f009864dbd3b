import { createReadStream } from "node:fs";
import { readBytes } from "../platform/atomic-file.ts";
import { mediaTypeOf } from "../platform/file-types.ts";
import { decodeText, isBinary, readable, utf16Order } from "../platform/text-encoding.ts";
import { TOOL } from "../protocol/names.ts";
import { integer, nonBlank, object, withDefault } from "../protocol/schema.ts";
import { formatBytes } from "../protocol/text.ts";
import { Pager } from "./files/pager.ts";
import { MAX_EDITED_BYTES } from "./files/project-files.ts";
import { showMedia } from "./media.ts";
import { defineTool, ToolError } from "./tool.ts";

const DEFAULT_LINES = 2000;
const LEGACY_NOTE = "\n(Not UTF-8: \ufffd marks what cannot be shown. Edit only the ASCII text.)";

function binaryError(name: string, size: number): ToolError {
  return new ToolError(`${name} is a binary file (${formatBytes(size)}), so it cannot be shown.`);
}

/** Gives up, with undefined, on a file that turns out to be binary. */
async function pageHugeFile(
  file: string,
  pager: Pager,
  signal: AbortSignal,
): Promise<string | undefined> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    signal.throwIfAborted();
    if (!decoder && isBinary(chunk)) return undefined;
    decoder ??= new TextDecoder(utf16Order(chunk) ?? "utf-8");
    pager.push(decoder.decode(chunk, { stream: true }));
    if (pager.hasOverflowed) return pager.finish(false);
  }
  return pager.finish(true);
}

export const readFile = defineTool({
  name: TOOL.readFile,
  description: "Read a text file or an image. Each line starts with its number and |.",
  effect: "read",
  input: object({
    path: nonBlank(),
    offset: withDefault(integer({}, "First line, from 1"), 1),
    limit: withDefault(integer({ min: 1 }, "Most lines"), DEFAULT_LINES),
  }),
  async run({ path, offset, limit }, { files, takesMedia, maxResultBytes, signal }) {
    const { file, stats } = files.forReading(path);
    files.requireRegular(file, stats);
    const name = files.display(file);
    const pager = new Pager(Math.max(offset, 1), limit, maxResultBytes);
    if (stats.size > MAX_EDITED_BYTES) {
      const text = await pageHugeFile(file, pager, signal);
      if (text === undefined) throw binaryError(name, stats.size);
      return { text };
    }
    const bytes = await readBytes(file, stats.size);
    const mediaType = mediaTypeOf(bytes);
    if (mediaType) return showMedia(name, bytes, mediaType, takesMedia(mediaType));
    if (isBinary(bytes)) throw binaryError(name, stats.size);
    const decoded = decodeText(bytes);
    pager.push(readable(decoded));
    const text = pager.finish(true) + (decoded.encoding === "legacy" ? LEGACY_NOTE : "");
    await files.noteRead(file, bytes, offset <= 1 && !pager.hasOverflowed);
    return { text };
  },
});
