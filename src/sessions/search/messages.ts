// Which records are messages, and what of them is text.
import { redact } from "../../config/credentials.ts";
import { meantCall } from "../../protocol/call-summary.ts";
import { TOOL } from "../../protocol/names.ts";
import type { LogRecord } from "../../protocol/records.ts";
import { isArray, isObject } from "../../protocol/schema.ts";
import type { MessageKind } from "../../protocol/search.ts";

export interface Message {
  /** Of the record that the transcript shows it at. */
  seq: number;
  kind: MessageKind;
  at: number;
  text: string;
}

/** What must be neither shown nor found. It goes before any cut is made, which could halve it. */
export interface Hiding {
  secrets: string[];
  patterns: { expression: RegExp; mark: string }[];
}

// oxlint-disable-next-line no-control-regex
const COLOUR_CODE = /\u001b\[[\d;?]*[A-Za-z]/g;
const INLINE_MEDIA = /;base64,[A-Za-z\d+/=]+/g;

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  if (isArray(value)) return value.flatMap(stringsIn);
  return isObject(value) ? Object.values(value).flatMap(stringsIn) : [];
}

/** A search's own calls and results are left out, or each search would find the ones before it. */
function contentOf(record: LogRecord): [MessageKind, string] | undefined {
  switch (record.type) {
    case "prompt":
      return record.results ? undefined : ["prompt", record.text];
    case "prompt_edit":
    case "steer":
      return ["prompt", record.text];
    case "token":
      return ["answer", record.text];
    case "reason":
      return ["reasoning", record.text];
    case "transcript_divider":
      return ["summary", record.summary ?? ""];
    case "error":
      return ["error", record.message];
    case "tool_call": {
      const { name, args } = meantCall(record);
      return name === TOOL.sessionSearch ? undefined : ["call", stringsIn(args).join("\n")];
    }
    case "tool_result": {
      const isOwn = record.name === TOOL.sessionSearch || record.details?.isSessionSearch === true;
      return isOwn ? undefined : ["result", record.output];
    }
    default:
      return undefined;
  }
}

export function hide(text: string, { secrets, patterns }: Hiding): string {
  return patterns.reduce(
    (rest, { expression, mark }) => rest.replace(expression, mark),
    redact(text, secrets),
  );
}

/** A change here must raise the index's version. */
export function messageIn(record: LogRecord, hiding: Hiding): Message | undefined {
  const [kind, raw] = contentOf(record) ?? [];
  if (!kind || !raw) return undefined;
  const plain = raw.replace(COLOUR_CODE, "").replace(INLINE_MEDIA, ";base64,…");
  const seq = record.type === "prompt_edit" ? record.promptSeq : record.seq;
  return { seq, kind, at: record.at, text: hide(plain, hiding) };
}
