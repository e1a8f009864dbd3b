// Reads a download as a browser would: by its mark, its header, what it says of itself, or a guess.
import { unfinishedBytes } from "../../platform/console-text.ts";
import { isUtf8 } from "../../platform/text-encoding.ts";

const SNIFFED_BYTES = 4096;
const MARKS: [string, string][] = [
  ["efbbbf", "utf-8"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
];
const IN_HEADER = /charset\s*=\s*["']?([\w:.-]+)/i;
const IN_DOCUMENT = /<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w:.-]+)/i;

/**
 * As a stream, so that a character cut off at the end is no error, and because some versions of
 * Node otherwise read windows-1252 as Latin-1.
 */
function decodeAs(label: string, bytes: Buffer): string | undefined {
  try {
    return new TextDecoder(label).decode(bytes, { stream: true });
  } catch {
    return undefined;
  }
}

export function decodeWestern(bytes: Buffer): string {
  return decodeAs("windows-1252", bytes) ?? bytes.toString("latin1");
}

function declaredInside(bytes: Buffer): string | undefined {
  const start = bytes.toString("latin1", 0, SNIFFED_BYTES).replace(/<!--[^]*?-->/g, "");
  // Text that could be read as ASCII is not in UTF-16, whatever it says.
  return IN_DOCUMENT.exec(start)?.[1]?.replace(/^utf-16.*/i, "utf-8");
}

export function decodeDownload(bytes: Buffer, contentType: string, isCut: boolean): string {
  const start = bytes.toString("hex", 0, 3);
  const labels = [
    MARKS.find(([mark]) => start.startsWith(mark))?.[1],
    IN_HEADER.exec(contentType)?.[1],
    /html|xml|^$/i.test(contentType) ? declaredInside(bytes) : undefined,
  ];
  for (const label of labels) {
    const text = label && decodeAs(label, bytes);
    if (text !== undefined) return text;
  }
  const whole = isCut ? bytes.subarray(0, bytes.length - unfinishedBytes(bytes)) : bytes;
  return isUtf8(whole) ? whole.toString() : decodeWestern(bytes);
}
