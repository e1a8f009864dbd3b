// Gathers the records of one reply until it is whole.
import { meantCall } from "../protocol/call-summary.ts";
import type { LogRecord } from "../protocol/records.ts";
import type { Call, Reasoning } from "../providers/provider.ts";
import type { Reply, Result } from "./groups.ts";

export type ReplyRecord = LogRecord<
  "echo" | "reason" | "token" | "tool_call" | "tool_result" | "usage"
>;

const LOST_RESULT = "The result of this call was lost.";
const PRUNED_RESULT = "(This output has been pruned.)";

export class OpenReply {
  private text = "";
  private reasoning: Reasoning | undefined;
  private echo: Reply["echo"];
  private hasEnded = false;
  private readonly calls: LogRecord<"tool_call">[] = [];
  private readonly results = new Map<string, LogRecord<"tool_result">>();

  constructor(
    readonly id: number,
    readonly round: number,
    private readonly modelKey: string,
  ) {}

  get isWhole(): boolean {
    return this.hasEnded && this.calls.every(({ id }) => this.results.has(id));
  }

  get openCalls(): LogRecord<"tool_call">[] {
    return this.calls.filter(({ id }) => !this.results.has(id));
  }

  take(record: ReplyRecord): void {
    switch (record.type) {
      case "reason":
        this.reasoning = { text: record.text, field: record.field, modelKey: this.modelKey };
        break;
      case "echo":
        this.echo = {
          seq: record.seq,
          modelKey: this.modelKey,
          format: record.format,
          parts: record.parts,
        };
        break;
      case "token":
        this.text = record.text;
        break;
      case "tool_call":
        this.calls.push(record);
        break;
      case "tool_result":
        this.results.set(record.id, record);
        break;
      case "usage":
        this.hasEnded = true;
    }
  }

  /** Undefined for a reply with nothing in it, which a backend would refuse. */
  close(): Reply | undefined {
    const { id, text, reasoning, echo } = this;
    if (this.calls.length === 0 && text.trim() === "") return undefined;
    const calls = this.calls.map(callOf);
    const results = this.calls.map((call) => this.resultOf(call));
    return { kind: "reply", id, text, reasoning, echo, calls, results };
  }

  private resultOf(call: LogRecord<"tool_call">): Result {
    const record = this.results.get(call.id);
    const known = { callId: call.id, name: call.name, meant: meantCall(callOf(call)) };
    if (!record) return { ...known, id: -call.seq, ok: false, text: LOST_RESULT, media: [] };
    const { seq: id, ok, output, media = [], shownBytes } = record;
    return { ...known, id, ok, text: output || PRUNED_RESULT, media, shownBytes };
  }
}

function callOf({ id, name, args }: Call): Call {
  return { id, name, args };
}
