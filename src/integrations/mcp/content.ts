// A server's content blocks, as text and as the media that the model can take.
import { maxMediaBytes, mediaTypeOf } from "../../platform/file-types.ts";
import { field, listOf, textAt } from "../../protocol/loose.ts";
import type { Media } from "../../protocol/records.ts";
import { formatBytes } from "../../protocol/text.ts";

const MAX_MEDIA = 8;

export class Content {
  readonly media: Media[] = [];
  private readonly parts: string[] = [];

  constructor(private readonly takesMedia: (mediaType: string) => boolean) {}

  get text(): string {
    return this.parts.join("\n");
  }

  addText(text: string): void {
    if (text !== "") this.parts.push(text);
  }

  addBlocks(blocks: unknown): void {
    for (const block of listOf(blocks)) {
      const type = textAt(block, "type");
      if (type === "text") this.addText(textAt(block, "text") ?? "");
      else if (type === "resource") this.addResource(field(block, "resource"));
      else if (type === "resource_link") this.addText(`[Resource: ${describeResource(block)}]`);
      else this.addBytes(textAt(block, "data") ?? "", textAt(block, "mimeType") ?? type);
    }
  }

  addResource(resource: unknown): void {
    const text = textAt(resource, "text");
    this.addText(`[${textAt(resource, "uri") ?? "A resource"}]`);
    if (text !== undefined) this.addText(text);
    else this.addBytes(textAt(resource, "blob") ?? "", textAt(resource, "mimeType"));
  }

  /** The bytes say what it is: a backend refuses every later request for one bad image. */
  private addBytes(base64: string, claimedType = "data"): void {
    const bytes = Buffer.from(base64, "base64");
    const mediaType = mediaTypeOf(bytes);
    const what = `${mediaType ?? claimedType}, ${formatBytes(bytes.length)}`;
    if (!mediaType) return this.addText(`[${what}, which cannot be shown]`);
    if (!this.takesMedia(mediaType)) return this.addText(`[${what}, which this model cannot see]`);
    const fits = bytes.length <= maxMediaBytes(mediaType) && this.media.length < MAX_MEDIA;
    if (fits) this.media.push({ mediaType, base64: bytes.toString("base64") });
    this.addText(fits ? `[${what}]` : `[${what}, which is too much to show]`);
  }
}

export function describeResource(resource: unknown): string {
  const keys = ["uri", "uriTemplate", "name", "description"];
  return keys.flatMap((key) => textAt(resource, key) ?? []).join(" | ");
}
