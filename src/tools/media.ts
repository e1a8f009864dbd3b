import { maxMediaBytes, MEDIA_NOUNS, mediaKind } from "../platform/file-types.ts";
import { formatBytes } from "../protocol/text.ts";
import { ToolError, type ToolOutput } from "./tool.ts";

export function showMedia(
  name: string,
  bytes: Buffer,
  mediaType: string,
  isTaken: boolean,
): ToolOutput {
  const { one, many } = MEDIA_NOUNS[mediaKind(mediaType)];
  const what = `${name} is ${one} (${mediaType}, ${formatBytes(bytes.length)})`;
  const maxBytes = maxMediaBytes(mediaType);
  if (!isTaken) throw new ToolError(`${what}, and this model cannot see ${many}.`);
  if (bytes.length > maxBytes) {
    throw new ToolError(`${what}, over the ${formatBytes(maxBytes)} that can be shown.`);
  }
  return { text: `${what}.`, media: [{ mediaType, base64: bytes.toString("base64") }] };
}
