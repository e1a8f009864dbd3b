// An artifact as the page is given it. Only a download has the exact bytes; the rest has no keys.
import { imageType } from "../platform/file-types.ts";
import { readableText } from "../platform/text-encoding.ts";
import { unifiedDiff } from "../platform/unified-diff.ts";
import type { FileText } from "../protocol/api.ts";
import { hasText, type ArtifactDiff, type ArtifactVersion } from "../protocol/artifacts.ts";
import { AppError } from "../protocol/errors.ts";
import { fileNameOf, withoutKeys } from "./content.ts";
import { FRAME_HEADERS, framed } from "./frame.ts";
import type { Shelf } from "./shelf.ts";

const MAX_SHOWN_LENGTH = 2_000_000;

interface Served {
  headers: Record<string, string>;
  body: Buffer;
}

function percentEncoded(text: string): string {
  return encodeURIComponent(text).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
}

export class Views {
  constructor(
    private readonly shelf: Shelf,
    private readonly secrets: readonly string[],
  ) {}

  text(version: ArtifactVersion): FileText {
    if (!hasText(version.kind)) return { isCut: false };
    const text = this.wholeText(version);
    return { text: text.slice(0, MAX_SHOWN_LENGTH), isCut: text.length > MAX_SHOWN_LENGTH };
  }

  diff(from: ArtifactVersion, to: ArtifactVersion): ArtifactDiff {
    const [before, after] = [this.text(from), this.text(to)];
    if (before.text === undefined || after.text === undefined) {
      throw new AppError("unsupported_media_type", "Only text can be compared line by line.");
    }
    const { text: patch, added, removed } = unifiedDiff(before.text, after.text);
    return { patch, added, removed, isCut: before.isCut || after.isCut };
  }

  /** An `<img>` shows an attachment, and a tab saves it. So an SVG's scripts never run. */
  download(version: ArtifactVersion): Served {
    const body = this.shelf.read(version);
    const type = version.kind === "svg" ? "image/svg+xml" : imageType(body);
    const headers = {
      "content-type": type ?? "application/octet-stream",
      "content-disposition": `attachment; filename*=UTF-8''${percentEncoded(fileNameOf(version))}`,
      "content-security-policy":
        "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    };
    return { headers, body };
  }

  page(version: ArtifactVersion): Served {
    if (version.kind === "svg") {
      const { headers, body } = this.download(version);
      return { headers, body: withoutKeys(body, this.secrets) };
    }
    if (version.kind !== "html") {
      throw new AppError("unsupported_media_type", "Only an HTML or SVG artifact has a page.");
    }
    const body = Buffer.from(framed(version.name, this.wholeText(version)));
    return { headers: FRAME_HEADERS, body };
  }

  private wholeText(version: ArtifactVersion): string {
    return readableText(withoutKeys(this.shelf.read(version), this.secrets));
  }
}
