// Writes what another agent does into the log, as the records that a run of our own would leave.
import type { Allowance } from "../../agent/team/allowance.ts";
import { endsOf } from "../../context/excerpt.ts";
import { randomName } from "../../platform/atomic-file.ts";
import type { Entry } from "../../protocol/records.ts";
import { clip } from "../../protocol/text.ts";
import type { Session } from "../../sessions/session.ts";
import { editDetails } from "../../tools/files/edit-details.ts";
import { redactingStream } from "../../tools/redaction.ts";
import type { Recorder, Step } from "./errand.ts";
import type { Filter } from "./filter.ts";

type TextKind = "reason" | "token";

interface Call {
  id: string;
  name: string;
  startedAt: number;
  step: Step;
  /** Set once it has ended. */
  ok?: boolean;
  /** Why it did not succeed, where we know better than the agent. */
  remark?: string;
}

const TEXT_KINDS = ["reason", "token"] as const;
const MAX_TEXT_LENGTH = 200_000;
const MAX_ARGUMENT_LENGTH = 8000;
const MAX_PLAN_ENTRIES = 100;
/** Of one run's text, plans and requests. Steps have a limit of their own. */
const FLOOD_LENGTH = 4_000_000;
const RECORD_LENGTH = 2000;
const UNREPORTED = "The agent did not say how this ended.";

export class Transcript implements Recorder {
  private round = 1;
  private drafts = { reason: "", token: "" };
  private streams: Partial<Record<TextKind, (piece: string) => void>> = {};
  private readonly open = new Map<string, Call>();
  private length = 0;

  constructor(
    private readonly session: Session,
    private readonly allowance: Allowance,
    private readonly filter: Filter,
  ) {}

  say(text: string): void {
    this.addText("token", text);
  }

  think(text: string): void {
    this.addText("reason", text);
  }

  restate(text: string): void {
    this.drafts.token = text;
  }

  showStep(key: string, step: Step, ok?: boolean): void {
    Object.assign(this.open.get(key) ?? this.begin(key, step), { step, ok });
    this.storeResults();
  }

  showPlan(entries: Parameters<Recorder["showPlan"]>[0]): void {
    const tasks = entries.slice(0, MAX_PLAN_ENTRIES).map(({ title, status }, index) => {
      return { id: String(index + 1), title: this.filter.line(title), status, dependsOn: [] };
    });
    this.count(RECORD_LENGTH + JSON.stringify(tasks).length);
    this.session.append({ type: "tasks", tasks });
  }

  /** Gives the id of the call that the request is about. */
  showRequest(key: string, step: Step): string {
    this.count(RECORD_LENGTH);
    return (this.open.get(key) ?? this.begin(key, step)).id;
  }

  showDenial(key: string, denial: string): void {
    const call = this.open.get(key);
    if (call) call.remark = denial;
  }

  /** A result would close an open question, so those that come during one wait for its answer. */
  storeResults(): void {
    if (this.session.state.run?.ask) return;
    for (const [key, call] of this.open) {
      if (call.ok === undefined) continue;
      this.session.append(this.resultOf(call));
      this.open.delete(key);
      if (this.open.size === 0) this.round++;
    }
  }

  /** Its last words come after its last result, and so are its report. */
  finish(): void {
    for (const call of this.open.values()) {
      if (call.ok === undefined) {
        Object.assign(call, { ok: false, remark: call.remark ?? UNREPORTED });
      }
    }
    this.storeResults();
    this.storeText();
  }

  private count(length: number): void {
    this.length += length;
    if (this.length > FLOOD_LENGTH) throw new Error("it sent a flood of text");
  }

  private addText(kind: TextKind, text: string): void {
    this.count(text.length);
    const room = Math.max(0, MAX_TEXT_LENGTH - this.drafts[kind].length);
    this.drafts[kind] += text;
    const send = (safe: string): void => this.session.feed.addText(kind, this.round, safe);
    const stream = (this.streams[kind] ??= redactingStream(this.filter.secrets, send));
    if (text.length <= room) stream(text);
  }

  private storeText(): void {
    const { round, session } = this;
    const safe = (kind: TextKind): string =>
      endsOf(this.filter.text(this.drafts[kind]), MAX_TEXT_LENGTH);
    const texts = { reason: safe("reason"), token: safe("token") };
    const entries: Entry[] = TEXT_KINDS.filter((type) => texts[type] !== "").map((type) => {
      return { type, round, text: texts[type] };
    });
    if (!session.feed.agreesWith(texts)) entries.unshift({ type: "stream_reset", round });
    this.drafts = { reason: "", token: "" };
    this.streams = {};
    if (entries.length > 0) session.append(...entries);
  }

  private begin(key: string, step: Step): Call {
    const { filter, round } = this;
    this.allowance.takeReply(1);
    this.allowance.checkCalls();
    this.storeText();
    const name = step.tool && step.args ? step.tool : filter.line(step.title);
    const safe = Object.entries(step.args ?? {}).map(([field, value]) => {
      return [field, clip(filter.text(String(value)), MAX_ARGUMENT_LENGTH)] as const;
    });
    const call = { id: `remote_${randomName()}`, name, startedAt: performance.now(), step };
    this.session.append({
      type: "tool_call",
      round,
      id: call.id,
      name,
      args: Object.fromEntries(safe),
    });
    this.open.set(key, call);
    return call;
  }

  private resultOf({ id, name, startedAt, step, ok = false, remark }: Call): Entry<"tool_result"> {
    const { filter, round } = this;
    const text =
      [!ok && remark, step.output].filter(Boolean).join("\n") || (ok ? "Done." : "Failed.");
    const output = endsOf(filter.text(text), filter.config.shell.maxOutputBytes);
    const diffs = ok ? filter.diffs(step.changes, editDetails) : [];
    const details = diffs.length > 1 ? { diffs } : diffs[0];
    const durationMs = Math.round(performance.now() - startedAt);
    return { type: "tool_result", round, id, name, ok, output, durationMs, details };
  }
}
