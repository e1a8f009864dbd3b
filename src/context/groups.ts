// The units that a conversation is kept, hidden and measured in. An id is the seq of a record.
import { summarizeCall } from "../protocol/call-summary.ts";
import { TOOL } from "../protocol/names.ts";
import type { Entry, Media } from "../protocol/records.ts";
import type { Call, CallResult, Echo, Reasoning } from "../providers/provider.ts";

export interface Result extends CallResult {
  id: number;
  /** The call, with `use_tool` seen through. */
  meant: Call;
  shownBytes?: number;
}

/** A reply and the results of its calls. They are only ever shown or hidden together. */
export interface Reply {
  kind: "reply";
  id: number;
  text: string;
  reasoning?: Reasoning;
  echo?: Echo & { seq: number };
  calls: readonly Call[];
  results: readonly Result[];
}

/** Whatever is sent on the user's side. A `gap` and a `summary` stand where groups are hidden. */
export interface Said {
  kind: "prompt" | "steer" | "command" | "rules" | "note" | "gap" | "summary";
  id: number;
  /** No request has come between those of one batch, so they can share a message. */
  batch: number;
  text: string;
  /** The files that a prompt mentions, or the output of the user's own command. */
  attached?: string;
  media?: readonly Media[];
  shownBytes?: number;
  paths?: readonly string[];
  /** The skill whose instructions are attached. */
  skill?: string;
  /** Its text has what a slash command gave. */
  isExpanded?: boolean;
  /** The kind of a note's record. */
  topic?: Entry<"note">["kind"];
  isOpening?: boolean;
}

export type Group = Reply | Said;

export interface Size {
  words: number;
  attached: number;
}

/** What the wire and a chat template add around one message or call. */
const FRAME_BYTES = 40;
/** Backends count an image by its area, at up to about 1,500 tokens. */
const IMAGE_BYTES = 6000;
/** A document or a recording is counted by its pages or its length, of which its size is a hint. */
const OTHER_MEDIA_SHARE = 0.005;

/** Line breaks and quotes count twice, as they tend to be tokens of their own. */
export function weigh(value: unknown): number {
  return value ? Buffer.byteLength(JSON.stringify(value)) : 0;
}

export function isPrompt(group: Group): group is Said & { kind: "prompt" | "steer" } {
  return group.kind === "prompt" || group.kind === "steer";
}

/** What a session is told once, at its start: a pull request, or a plugin's word. */
export function isOpeningNote(group: Group): boolean {
  return group.kind === "note" && (group.topic === "pull_request" || group.isOpening === true);
}

export function isMarker(group: Group): group is Said & { kind: "gap" | "summary" } {
  return group.kind === "gap" || group.kind === "summary";
}

export function resultsOf(group: Group): readonly Result[] {
  return group.kind === "reply" ? group.results : [];
}

export function describeCall({ meant }: Result): string {
  const { verb, target } = summarizeCall(meant.name, meant.args);
  const { offset } = meant.args;
  const start = meant.name === TOOL.readFile && typeof offset === "number" ? `:${offset}` : "";
  return `${verb} ${target}${start}`.trimEnd();
}

export function idsOf(group: Group): number[] {
  return [group.id, ...resultsOf(group).map(({ id }) => id)];
}

/** Only reasoning that came in a field of its own, or signed, is sent back. */
export function reasoningBytes(group: Group): number {
  return group.kind === "reply" && (group.reasoning?.field ?? group.echo)
    ? weigh(group.reasoning?.text)
    : 0;
}

export function mediaBytes(holder: { media?: readonly Media[] }): number {
  const sizes = (holder.media ?? []).map(({ mediaType, base64 }) =>
    mediaType.startsWith("image/")
      ? IMAGE_BYTES
      : IMAGE_BYTES + Math.round(base64.length * OTHER_MEDIA_SHARE),
  );
  return sizes.reduce((sum, bytes) => sum + bytes, 0);
}

function measure(part: Group | Result): Size {
  if (!("kind" in part)) {
    return {
      words: FRAME_BYTES + weigh(part.callId) + weigh(part.text),
      attached: mediaBytes(part),
    };
  }
  if (part.kind !== "reply") {
    return {
      words: FRAME_BYTES + weigh(part.text),
      attached: weigh(part.attached) + mediaBytes(part),
    };
  }
  const calls = part.calls.reduce((sum, call) => sum + FRAME_BYTES + weigh(call), 0);
  return { words: FRAME_BYTES + weigh(part.text) + reasoningBytes(part) + calls, attached: 0 };
}

const sizes = new WeakMap<Group | Result, Size>();

/** A reply's own size leaves out its results. */
export function sizeOf(part: Group | Result): Size {
  const size = sizes.get(part) ?? measure(part);
  sizes.set(part, size);
  return size;
}

export function ownBytes(part: Group | Result): number {
  const { words, attached } = sizeOf(part);
  return words + attached;
}

export function bytesOf(groups: readonly Group[]): number {
  let bytes = 0;
  for (const group of groups) {
    bytes += ownBytes(group);
    for (const result of resultsOf(group)) bytes += ownBytes(result);
  }
  return bytes;
}
