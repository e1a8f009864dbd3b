// What an artifact's bytes are, and how much of them a session may keep.
import { extname } from "node:path";
import { redact } from "../config/credentials.ts";
import { imageType, mediaTypeOf } from "../platform/file-types.ts";
import { sha256 } from "../platform/hash.ts";
import { decodeText, encodeText, isBinary, readableText } from "../platform/text-encoding.ts";
import type { ArtifactContent, ArtifactKind, ArtifactVersion } from "../protocol/artifacts.ts";
import { AppError } from "../protocol/errors.ts";
import { formatBytes } from "../protocol/text.ts";

export const MAX_VERSION_BYTES = 16_000_000;
/** In base64, these still leave an archive room for its log. */
const MAX_SESSION_BYTES = 100_000_000;
const MAX_SESSION_VERSIONS = 1000;
const SNIFFED_BYTES = 2000;

const KINDS_BY_EXTENSION = new Map<string, ArtifactKind>([
  [".md", "markdown"],
  [".markdown", "markdown"],
  [".html", "html"],
  [".htm", "html"],
  [".svg", "svg"],
]);

/** The ".2" of "Plan v1.2" is none. */
function extensionOf(name: string): string {
  return /^\.[a-z][a-z\d]{0,9}$/.exec(extname(name).toLowerCase())?.[0] ?? "";
}

function kindOf(bytes: Buffer, extension: string): ArtifactKind {
  if (imageType(bytes)) return "image";
  if (mediaTypeOf(bytes) || isBinary(bytes)) return "binary";
  if (extension) return KINDS_BY_EXTENSION.get(extension) ?? "text";
  const start = readableText(bytes.subarray(0, SNIFFED_BYTES)).trimStart();
  if (/^<(!doctype html|html)\b/i.test(start)) return "html";
  if (/^(<\?xml[^>]*>\s*)?<svg\b/.test(start)) return "svg";
  return /^#{1,3} \S/.test(start) ? "markdown" : "text";
}

export function describeContent(bytes: Buffer, name: string, path?: string): ArtifactContent {
  const kind = kindOf(bytes, extensionOf(name) || extensionOf(path ?? ""));
  return { hash: sha256(bytes), bytes: bytes.length, kind, path };
}

/** One with no folder in it, and with an extension where any is known. */
export function fileNameOf({ name, path = "", kind }: ArtifactVersion): string {
  const usual = [...KINDS_BY_EXTENSION].find(([, known]) => known === kind)?.[0] ?? "";
  const added = extensionOf(name) ? "" : extensionOf(path) || usual;
  return name.replace(/[\\/:*?"<>|]/g, "_") + added;
}

export function withoutKeys(bytes: Buffer, secrets: readonly string[]): Buffer {
  if (isBinary(bytes)) return Buffer.from(redact(bytes.toString("latin1"), secrets), "latin1");
  const decoded = decodeText(bytes);
  const text = redact(decoded.text, secrets);
  return text === decoded.text ? bytes : encodeText({ ...decoded, text });
}

export function requireSize(bytes: number): void {
  if (bytes <= MAX_VERSION_BYTES) return;
  const limit = formatBytes(MAX_VERSION_BYTES);
  throw new AppError("too_large", `An artifact may be ${limit}; this is ${formatBytes(bytes)}.`);
}

/** Nothing is ever dropped to make room. */
export function requireRoom(contents: readonly ArtifactContent[]): void {
  const sizes = new Map(contents.map(({ hash, bytes }) => [hash, bytes]));
  const total = [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0);
  if (total <= MAX_SESSION_BYTES && contents.length <= MAX_SESSION_VERSIONS) return;
  const limits = `${formatBytes(MAX_SESSION_BYTES)} in ${MAX_SESSION_VERSIONS} versions`;
  const advice = "The user can delete some in the Artifacts tab.";
  throw new AppError("too_large", `A session's artifacts may be ${limits} at most. ${advice}`);
}
