// Reads OpenTelemetry's environment variables.
import type { Environment } from "../config/expand.ts";
import { MAX_TIMER_MS } from "../platform/async.ts";
import { VERSION } from "../platform/package.ts";
import { isWebAddress } from "../protocol/text.ts";

export interface Destination {
  url: URL;
  headers: Record<string, string>;
  timeoutMs: number;
  resource: Record<string, string>;
}

/** With no destination, nothing is sent. No warning quotes a value, which may be a key. */
export interface Choice {
  destination?: Destination;
  warnings: string[];
}

type Pair = [name: string, value: string];

const USUAL_TIMEOUT_MS = 10_000;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e]*$/;
const NOT_SENT = "No traces are sent";

function decoded(text: string): string {
  try {
    return decodeURIComponent(text.trim());
  } catch {
    // A key with a bare % in it was meant as typed.
    return text.trim();
  }
}

class Variables {
  readonly warnings: string[] = [];

  constructor(private readonly environment: Environment) {}

  /** An empty variable counts as unset. */
  text(name: string): string {
    return this.environment[name]?.trim() ?? "";
  }

  /** The name of the exporter's variable that is in force. */
  nameOf(option: string): string {
    const own = `OTEL_EXPORTER_OTLP_TRACES_${option}`;
    return this.text(own) ? own : `OTEL_EXPORTER_OTLP_${option}`;
  }

  pairs(name: string, isValid: (pair: Pair) => boolean): Pair[] {
    const items = this.text(name)
      .split(",")
      .filter((item) => item.trim() !== "");
    const pairs = items
      .map((item): Pair => {
        const [, key = "", value = ""] = /^([^=]*)=([^]*)$/.exec(item) ?? [];
        return [decoded(key), decoded(value)];
      })
      .filter(isValid);
    if (pairs.length < items.length) {
      this.warnings.push(`Part of ${name} was skipped. Write it as name=value,name=value.`);
    }
    return pairs;
  }
}

function isTurnedOff(variables: Variables): boolean {
  const exporters = variables.text("OTEL_TRACES_EXPORTER").toLowerCase() || "otlp";
  const isDisabled = variables.text("OTEL_SDK_DISABLED").toLowerCase() === "true";
  return isDisabled || !exporters.split(/\s*,\s*/).includes("otlp");
}

function readHeaders(variables: Variables): Record<string, string> {
  const isValid = ([name, value]: Pair): boolean =>
    HEADER_NAME.test(name) && HEADER_VALUE.test(value);
  const pairs = variables.pairs(variables.nameOf("HEADERS"), isValid);
  return Object.fromEntries(pairs.map(([name, value]) => [name.toLowerCase(), value]));
}

function readTimeoutMs(variables: Variables): number {
  const name = variables.nameOf("TIMEOUT");
  const typed = variables.text(name);
  // Zero stands for no limit.
  if (/^\d+$/.test(typed)) return Math.min(Number(typed) || Infinity, MAX_TIMER_MS);
  if (typed) variables.warnings.push(`${name} was skipped. Give it in whole milliseconds.`);
  return USUAL_TIMEOUT_MS;
}

function readResource(variables: Variables): Record<string, string> {
  const given = variables.pairs("OTEL_RESOURCE_ATTRIBUTES", ([name]) => name !== "");
  const service = variables.text("OTEL_SERVICE_NAME");
  return {
    "service.name": "br0agent",
    "service.version": VERSION,
    ...Object.fromEntries(given),
    ...(service ? { "service.name": service } : {}),
  };
}

export function chooseDestination(environment: Environment): Choice {
  const variables = new Variables(environment);
  const endpoint = variables.nameOf("ENDPOINT");
  const protocol = variables.nameOf("PROTOCOL");
  if (!variables.text(endpoint) || isTurnedOff(variables)) return { warnings: [] };
  if (variables.text(protocol).toLowerCase() === "grpc") {
    const advice = "Set it to http/json, and name the collector's HTTP port, usually 4318.";
    return {
      warnings: [`${NOT_SENT}: ${protocol} asks for gRPC, which br0agent lacks. ${advice}`],
    };
  }
  if (!isWebAddress(variables.text(endpoint))) {
    return { warnings: [`${NOT_SENT}: ${endpoint} must begin with http:// or https://.`] };
  }
  const url = new URL(variables.text(endpoint));
  if (!endpoint.includes("_TRACES_")) url.pathname = url.pathname.replace(/\/*$/, "/v1/traces");
  const destination = {
    url,
    headers: readHeaders(variables),
    timeoutMs: readTimeoutMs(variables),
    resource: readResource(variables),
  };
  return { destination, warnings: variables.warnings };
}
