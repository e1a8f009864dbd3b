// Spans, and their form in OTLP/HTTP JSON.
import { randomBytes } from "node:crypto";
import { VERSION } from "../platform/package.ts";
import { clip } from "../protocol/text.ts";

/** A plain number is a count, so that an attribute's type never depends on its value. */
type Value = string | boolean | number | { double: number } | string[];
export type Attributes = Record<string, Value | undefined>;

export interface SpanIds {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
}

export interface Span extends SpanIds {
  name: string;
  kind: keyof typeof KINDS;
  /** Milliseconds since 1970. */
  startedAt: number;
  endedAt: number;
  attributes: Attributes;
  /** A code, never a message. */
  errorType?: string;
}

const KINDS = { internal: 1, client: 3 };
const ERROR_STATUS = { code: 2 };
const MAX_TEXT_LENGTH = 256;

/** With no parent, it begins a trace. */
export function idsUnder(parent?: SpanIds): SpanIds {
  const traceId = parent?.traceId ?? randomBytes(16).toString("hex");
  return { traceId, spanId: randomBytes(8).toString("hex"), parentSpanId: parent?.spanId };
}

/** Undefined for a number that OTLP cannot carry, which would cost the whole batch. */
function encodeValue(value: Value): object | undefined {
  if (typeof value === "string") return { stringValue: clip(value, MAX_TEXT_LENGTH) };
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number") {
    return Number.isSafeInteger(value) ? { intValue: String(value) } : undefined;
  }
  if (Array.isArray(value)) return { arrayValue: { values: value.map(encodeValue) } };
  return Number.isFinite(value.double) ? { doubleValue: value.double } : undefined;
}

function encodeAttributes(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, given]) => {
    const value = given === undefined ? undefined : encodeValue(given);
    return value ? [{ key, value }] : [];
  });
}

function encodeSpan(span: Span): object {
  const { traceId, spanId, parentSpanId, startedAt, endedAt, errorType } = span;
  return {
    traceId,
    spanId,
    parentSpanId,
    name: clip(span.name, MAX_TEXT_LENGTH),
    kind: KINDS[span.kind],
    startTimeUnixNano: `${startedAt}000000`,
    // The clock may have been set back meanwhile.
    endTimeUnixNano: `${Math.max(startedAt, endedAt)}000000`,
    attributes: encodeAttributes({ ...span.attributes, "error.type": errorType }),
    status: errorType === undefined ? undefined : ERROR_STATUS,
  };
}

export function encodeBatch(resource: Attributes, spans: readonly Span[]): Buffer {
  const scopeSpans = [
    { scope: { name: "br0agent", version: VERSION }, spans: spans.map(encodeSpan) },
  ];
  const resourceSpans = [{ resource: { attributes: encodeAttributes(resource) }, scopeSpans }];
  return Buffer.from(JSON.stringify({ resourceSpans }));
}
