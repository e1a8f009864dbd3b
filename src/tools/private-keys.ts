// Hides the body of a PEM, OpenSSH or PGP private key. Each line stays one, with its number or quotes.
import { REDACTION_MARK } from "../config/credentials.ts";

const HINT = "PRIVATE KEY";
/** After it, the body of a key whose lines have been joined. */
const HEADER = /(-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----)( ?[\w+/]{40}[\w+/= ]*)?/g;
const FOOTER = "-----END ";
const BASE64 = /[A-Za-z\d+/]+=*/g;
/** Only a key's last line is shorter. */
const FULL_LINE_LENGTH = 60;
/** How many other lines may come before a line of the body, such as an encrypted key's fields. */
const MAX_GAP = 4;
/** As in a JSON string, one within another, or XML. */
const ESCAPED_BREAK = /(\\{1,2}[rn]|&#(?:1[03]|x[ADad]);)/;

/** A hash or a path lacks at least one of the three kinds of character. */
function isFullLine(run: string): boolean {
  return run.length >= FULL_LINE_LENGTH && [/[A-Z]/, /[a-z]/, /\d/].every((kind) => kind.test(run));
}

/** A key's lines begin alike, as with a file's name or a quote, but for their numbers. */
function isSameLead(first: string, second: string): boolean {
  const shapeOf = (lead: string): string => lead.replace(/[\d\s]/g, "");
  return Math.abs(first.length - second.length) <= 1 && shapeOf(first) === shapeOf(second);
}

/** Takes a text's lines in order. A header that no base64 follows is only a mention, as in code. */
export class KeyMask {
  private gapLeft = 0;
  /** What came before the base64 in the body's latest line, once there is one. */
  private lead: string | undefined;

  line(text: string): string {
    if (this.gapLeft === 0 && !text.includes(HINT)) return text;
    const pieces = text.split(ESCAPED_BREAK);
    return pieces.map((piece, index) => (index % 2 ? piece : this.piece(piece))).join("");
  }

  private piece(text: string): string {
    if (text.search(HEADER) >= 0) return this.header(text);
    if (text.includes(FOOTER)) this.gapLeft = 0;
    if (this.gapLeft === 0 || !/[A-Za-z]/.test(text)) return text;
    const runs = [...text.matchAll(BASE64)];
    const full = runs.findLast(([run]) => isFullLine(run));
    const secret = full ?? runs.findLast(({ index }) => this.hasLead(text, index));
    if (!secret) {
      this.gapLeft--;
      return text;
    }
    const { 0: run, index } = secret;
    this.lead = text.slice(0, index);
    this.gapLeft = run.length >= FULL_LINE_LENGTH ? MAX_GAP : 0;
    return this.lead + REDACTION_MARK + text.slice(index + run.length);
  }

  private header(text: string): string {
    this.gapLeft = MAX_GAP;
    this.lead = undefined;
    return text.replace(HEADER, (whole, header: string, body?: string) =>
      body ? header + REDACTION_MARK : whole,
    );
  }

  private hasLead(text: string, index: number): boolean {
    return this.lead !== undefined && isSameLead(this.lead, text.slice(0, index));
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
