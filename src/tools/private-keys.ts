// Hides the body of a PEM, OpenSSH or PGP private key. Each line stays one, with its number or quotes.
import { REDACTION_MARK } from "../config/credentials.ts";

const HINT = "PRIVATE KEY";
/** After it, the body of a key whose lines have been joined. */
const HEADER = /(-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----)( ?[\w+/]{40}[\w+/= ]*)?/g;
const FIELD = /\b(Proc-Type|DEK-Info|Version|Comment): /;
/** At most one run of base64, after any line number or file name, and among signs such as quotes. */
const BODY_LINE =
  /^((?:.{0,300}(?:\d[|\t-]|:))?[^A-Za-z\d]{0,200})([A-Za-z\d][A-Za-z\d+/]*=*)?((?:[^A-Za-z\d+/=][^A-Za-z\d]{0,200})?)$/;
/** Only a key's last line is shorter. */
const FULL_LINE_LENGTH = 40;
/** As in a JSON string, or one within another. */
const ESCAPED_BREAK = /(\\{1,2}[rn])/;

/** Takes a text's lines in order. A header that no base64 follows is only a mention, as in code. */
export class KeyMask {
  private place: "outside" | "after header" | "in body" = "outside";

  line(text: string): string {
    if (this.place === "outside" && !text.includes(HINT)) return text;
    const pieces = text.split(ESCAPED_BREAK);
    return pieces.map((piece, index) => (index % 2 ? piece : this.piece(piece))).join("");
  }

  private piece(text: string): string {
    if (text.search(HEADER) >= 0) {
      this.place = "after header";
      return text.replace(HEADER, (whole, header: string, body?: string) =>
        body ? header + REDACTION_MARK : whole,
      );
    }
    if (this.place === "outside") return text;
    if (this.place === "after header" && FIELD.test(text)) return text;
    const [whole, before, run, after] = BODY_LINE.exec(text) ?? [];
    if (whole !== undefined && !run) return text;
    const isFull = run !== undefined && run.length >= FULL_LINE_LENGTH;
    const isLast = run !== undefined && (this.place === "in body" || run.endsWith("="));
    this.place = isFull ? "in body" : "outside";
    return isFull || isLast ? `${before}${REDACTION_MARK}${after}` : text;
  }
}

export function withoutPrivateKeys(text: string): string {
  if (!text.includes(HINT)) return text;
  const mask = new KeyMask();
  return text
    .split("\n")
    .map((line) => mask.line(line))
    .join("\n");
}
