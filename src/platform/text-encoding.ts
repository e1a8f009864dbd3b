// Reads a file's bytes as text in such a way that writing the text gives the same bytes back.

/** `legacy` is any other encoding. It is held one character a byte, because we cannot know which. */
export type Encoding = "utf-8" | "utf-8-bom" | "utf-16le" | "utf-16be" | "legacy";

export interface DecodedText {
  text: string;
  encoding: Encoding;
}

const BOM = "\ufeff";
const SNIFFED_BYTES = 8192;

export function isUtf8(bytes: Buffer, text = bytes.toString()): boolean {
  return !text.includes("\ufffd") || Buffer.from(text).equals(bytes);
}

export function utf16Order(bytes: Buffer): "utf-16le" | "utf-16be" | undefined {
  if (bytes.length % 2 === 1) return undefined;
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  return undefined;
}

export function isBinary(bytes: Buffer): boolean {
  return !utf16Order(bytes) && bytes.subarray(0, SNIFFED_BYTES).includes(0);
}

export function decodeText(bytes: Buffer): DecodedText {
  const order = utf16Order(bytes);
  if (order) {
    const littleEndian = order === "utf-16le" ? bytes : Buffer.from(bytes).swap16();
    return { text: littleEndian.toString("utf16le", 2), encoding: order };
  }
  const text = bytes.toString();
  if (!isUtf8(bytes, text)) return { text: bytes.toString("latin1"), encoding: "legacy" };
  if (text.startsWith(BOM)) return { text: text.slice(1), encoding: "utf-8-bom" };
  return { text, encoding: "utf-8" };
}

export function encodeText({ text, encoding }: DecodedText): Buffer {
  switch (encoding) {
    case "utf-8":
      return Buffer.from(text);
    case "utf-8-bom":
      return Buffer.from(BOM + text);
    case "utf-16le":
      return Buffer.from(BOM + text, "utf16le");
    case "utf-16be":
      return Buffer.from(BOM + text, "utf16le").swap16();
    case "legacy":
      return Buffer.from(text, "latin1");
  }
}

/** For showing, not for writing back: bytes that cannot be read become U+FFFD. */
export function readable({ text, encoding }: DecodedText): string {
  return encoding === "legacy" ? Buffer.from(text, "latin1").toString() : text;
}

/** For what is known to be text. Some editors save UTF-16 with no mark, and a zero gives it away. */
export function decodeSaved(bytes: Buffer): DecodedText {
  const isWide = bytes.length % 2 === 0 && (bytes[0] === 0) !== (bytes[1] === 0);
  if (!isWide) return decodeText(bytes);
  const mark = bytes[0] === 0 ? Buffer.of(0xfe, 0xff) : Buffer.of(0xff, 0xfe);
  return decodeText(Buffer.concat([mark, bytes]));
}

export function readableText(bytes: Buffer): string {
  return readable(decodeSaved(bytes));
}

export function isAscii(text: string): boolean {
  return /^\p{ASCII}*$/u.test(text);
}
