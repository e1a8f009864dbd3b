// The transcript as a pure function of a session's events.
import type { Ask } from "../../src/protocol/asks.ts";
import { meantCall } from "../../src/protocol/call-summary.ts";
import { editsInForce, type EditRecord } from "../../src/protocol/context.ts";
import type { ResultsEvent, SessionEvent } from "../../src/protocol/events.ts";
import { wordsOf } from "../../src/protocol/records.ts";
import type { Entry, LogRecord, StopReason, Task } from "../../src/protocol/records.ts";
import { addUsage, NO_USAGE, type Usage } from "../../src/protocol/usage.ts";
import type { Prompt } from "../state/draft.ts";

type Event<Type extends SessionEvent["type"]> = SessionEvent & { type: Type };

interface Rows {
  prompt: { prompt: Prompt; isQueued: boolean; turn?: number };
  divider: { record: LogRecord<"transcript_divider"> };
  results: { record: ResultsEvent };
  edit: { record: LogRecord<"context_edit"> };
  note: { record: LogRecord<"note"> };
  token: { text: string };
  reason: { text: string; durationMs?: number };
  tool: { call: LogRecord<"tool_call">; liveOutput: string; result?: LogRecord<"tool_result"> };
  notice: { text: string; code: string };
  error: { error: Entry<"error">; modelKey?: string };
  reversal: { record: LogRecord<"restore" | "rewind"> };
  ending: { promptSeq: number; reason: StopReason; run?: Run; durationMs?: number; answer: string };
}

/** A row with no `seq` is not stored: it is a draft, or tells of a failure to store. */
export type Row<Kind extends keyof Rows = keyof Rows> = {
  [Key in Kind]: { kind: Key; key: string; seq?: number } & Rows[Key];
}[Kind];

export interface Run {
  /** Undefined when the run began before the oldest page that is loaded. Its sums are then partial. */
  start?: LogRecord<"run_start">;
  isCommand: boolean;
  usage: Usage;
  isEstimated: boolean;
  firstTokenMs?: number;
  generatingMs: number;
  /** When the wait for the model, or for the tools, began. */
  stepStartedAt?: number;
  ask?: Ask;
  retry?: Entry<"stream_reset">;
  progress?: Event<"call_progress">;
  reading?: Event<"prompt_progress">;
}

export interface Transcript {
  rows: readonly Row[];
  /** What the rows were made from, so that they can be made again with an older page in front. */
  stored: readonly SessionEvent[];
  /** Prompts from before the loaded pages, which wait or begin within them. */
  earlierPrompts: readonly SessionEvent[];
  tasks: readonly Task[];
  usage: Usage;
  /** The size of the latest request and its reply. */
  contextTokens?: number;
  edits: readonly EditRecord[];
  /** The seqs of those that have not been taken back. */
  editsInForce: ReadonlySet<number>;
  isCompacting?: boolean;
  run?: Run;
  hasOlder: boolean;
  /** A new object for each loading. Undefined until the first page has arrived. */
  loadId?: object;
  problem?: string;
}

export const EMPTY_TRANSCRIPT: Transcript = {
  rows: [],
  stored: [],
  earlierPrompts: [],
  tasks: [],
  usage: NO_USAGE,
  edits: [],
  editsInForce: new Set(),
  hasOlder: false,
};

const NEW_RUN: Run = { isCommand: false, usage: NO_USAGE, isEstimated: false, generatingMs: 0 };
const KEPT_LIVE_OUTPUT = 8000;
/** What an event refers to is near the end, or else on a page that is not loaded. */
const REACH = 1000;

export const isDraft = (row: Row): boolean =>
  (row.kind === "token" || row.kind === "reason") && row.seq === undefined;
export const isQueued = (row?: Row): boolean => row?.kind === "prompt" && row.isQueued;

export function queuedRows(rows: readonly Row[]): Row<"prompt">[] {
  const start = rows.findLastIndex((row) => !isQueued(row)) + 1;
  return rows.slice(start).filter((row) => row.kind === "prompt");
}

/** Changes its own copy of a transcript, so that a batch of events costs one copy and not many. */
class Builder {
  readonly next: Transcript;
  private readonly rows: Row[];

  constructor(transcript: Transcript) {
    this.rows = [...transcript.rows];
    this.next = { ...transcript, rows: this.rows };
  }

  apply(event: SessionEvent): void {
    const { seq } = event;
    const ids = { seq, key: `${event.type} ${seq ?? `after ${this.next.stored.at(-1)?.seq}`}` };
    // The questions of sub-agents come with the team.
    if ("agentId" in event && event.agentId) return;
    if ("round" in event) this.changeRun({});
    switch (event.type) {
      case "prompt":
        return this.add({ ...ids, kind: "prompt", prompt: event, isQueued: Boolean(event.queued) });
      case "prompt_edit":
      case "prompt_withdrawn":
      case "steer":
        return this.changeQueue(event, ids.key);
      case "note":
        return this.add({ ...ids, kind: "note", record: event });
      case "transcript_divider":
        if (event.kind === "agents") return this.add({ ...ids, kind: "results", record: event });
        this.next.usage = addUsage(this.next.usage, event.usage ?? NO_USAGE);
        if (this.next.run) {
          this.changeRun({ usage: addUsage(this.next.run.usage, event.usage ?? NO_USAGE) });
        }
        return this.addEdit(event, { ...ids, kind: "divider", record: event });
      case "context_edit":
        return this.addEdit(event, { ...ids, kind: "edit", record: event });
      case "compacting":
        this.next.isCompacting = event.isActive;
        return;
      case "prompt_progress":
        return this.changeRun({ reading: event });
      case "run_start":
        return this.startRun(event);
      case "token":
      case "reason":
        return this.addText(event, ids.key);
      case "stream_reset":
        this.dropDrafts();
        return this.changeRun({
          progress: undefined,
          reading: undefined,
          ...(event.message ? { retry: event } : {}),
        });
      case "call_progress":
        return this.changeRun({ progress: event });
      case "tool_call":
        return this.add({ ...ids, kind: "tool", call: meantCall(event), liveOutput: "" });
      case "tool_output":
      case "tool_result":
        return this.updateTool(event);
      case "ask":
        return this.changeRun({ ask: event, stepStartedAt: event.at });
      case "answer":
        return this.changeRun({ ask: undefined, stepStartedAt: event.at });
      case "usage":
        return this.countUsage(event);
      case "tasks":
        this.next.tasks = event.tasks;
        return;
      case "notice":
        return this.add({ ...ids, kind: "notice", text: event.text, code: event.code });
      case "error":
        return this.add({
          ...ids,
          kind: "error",
          error: event,
          modelKey: this.next.run?.start?.modelKey,
        });
      case "done":
        return this.endRun(event, ids.key);
      case "restore":
      case "rewind":
        return this.add({ ...ids, kind: "reversal", record: event });
      case "agent":
      case "board_note":
      case "attachment":
      case "window":
      case "pruned":
      case "settings":
      case "session_usage":
    }
  }

  /** Queued prompts stay at the bottom until their turn comes. */
  add(row: Row): void {
    let index = this.rows.length;
    while (!isQueued(row) && isQueued(this.rows[index - 1])) index--;
    this.rows.splice(index, 0, row);
  }

  /** Looks back no further than the end of the last run. Gives -1 when there is none. */
  private lastIndex(accepts: (row: Row) => boolean): number {
    const first = Math.max(0, this.rows.length - REACH);
    for (let index = this.rows.length - 1; index >= first; index--) {
      const row = this.rows[index];
      if (!row || row.kind === "ending") break;
      if (accepts(row)) return index;
    }
    return -1;
  }

  private changeRun(changes: Partial<Run>): void {
    this.next.run = { ...(this.next.run ?? NEW_RUN), ...changes };
  }

  private changeQueue(
    event: Event<"prompt_edit" | "prompt_withdrawn" | "steer">,
    key: string,
  ): void {
    const index = this.lastIndex((row) => row.seq === event.promptSeq && isQueued(row));
    const row = this.rows[index];
    if (row?.kind === "prompt" && event.type === "prompt_edit") {
      this.rows[index] = {
        ...row,
        prompt: { ...row.prompt, ...wordsOf(event), steer: event.steer },
      };
    } else if (row) {
      this.rows.splice(index, 1);
    }
    if (event.type !== "steer") return;
    this.add({
      kind: "prompt",
      key,
      seq: event.seq,
      prompt: { ...event, steer: true },
      isQueued: false,
    });
  }

  private addEdit(record: EditRecord, row: Row): void {
    const edits = [...this.next.edits, record];
    this.next.edits = edits;
    this.next.editsInForce = new Set(editsInForce(edits).map(({ seq }) => seq));
    this.next.contextTokens = record.tokens;
    this.add(row);
  }

  private addText(event: Event<"token" | "reason">, key: string): void {
    const { type: kind, seq } = event;
    const index = this.lastIndex((row) => row.kind === kind && isDraft(row));
    const draft = this.rows[index];
    const text = (draft?.kind === kind ? draft.text : "") + event.text;
    const timing = event.type === "reason" ? { durationMs: event.durationMs } : {};
    const row = { kind, key: draft?.key ?? key, seq, text, ...timing };
    if (draft) this.rows[index] = row;
    else this.add(row);
  }

  private updateTool(event: Event<"tool_output" | "tool_result">): void {
    if (event.type === "tool_result") this.changeRun({ stepStartedAt: event.at });
    const index = this.lastIndex((row) => row.kind === "tool" && row.call.id === event.id);
    const row = this.rows[index];
    if (row?.kind !== "tool") return;
    if (event.type === "tool_result") {
      this.rows[index] = { ...row, liveOutput: "", result: event };
      return;
    }
    const liveOutput = ((event.replaces ? "" : row.liveOutput) + event.text).slice(
      -KEPT_LIVE_OUTPUT,
    );
    this.rows[index] = { ...row, liveOutput };
  }

  private dropDrafts(): void {
    for (let index = this.lastIndex(isDraft); index >= 0; index = this.lastIndex(isDraft)) {
      this.rows.splice(index, 1);
    }
  }

  private beginPrompt(promptSeq: number, turn?: number): Row<"prompt"> | undefined {
    const index = this.lastIndex((row) => row.seq === promptSeq);
    const row = this.rows[index];
    if (row?.kind !== "prompt" || row.turn !== undefined) return undefined;
    const begun = { ...row, isQueued: false, turn };
    if (row.isQueued) {
      this.rows.splice(index, 1);
      this.add(begun);
    } else {
      this.rows[index] = begun;
    }
    return begun;
  }

  private startRun(start: Event<"run_start">): void {
    const isCommand = Boolean(this.beginPrompt(start.promptSeq, start.turn)?.prompt.isCommand);
    this.next.run = { ...NEW_RUN, start, isCommand, stepStartedAt: start.at };
  }

  private endRun({ seq, promptSeq, reason, at }: Event<"done">, key: string): void {
    const neverBegan = !this.next.run && this.beginPrompt(promptSeq) !== undefined;
    const run = neverBegan ? undefined : (this.next.run ?? NEW_RUN);
    // After a crash, `done` is written at the next start, so its time says nothing about the run.
    const durationMs = run?.start && at && reason !== "interrupted" ? at - run.start.at : undefined;
    this.dropDrafts();
    const last = this.rows[this.lastIndex((row) => row.kind === "token")];
    const answer = last?.kind === "token" ? last.text : "";
    this.add({ kind: "ending", key, seq, promptSeq, reason, run, durationMs, answer });
    this.next.run = undefined;
  }

  private countUsage(event: Event<"usage">): void {
    const run = this.next.run ?? NEW_RUN;
    this.next.usage = addUsage(this.next.usage, event);
    this.next.contextTokens = event.input + event.output;
    this.changeRun({
      usage: addUsage(run.usage, event),
      isEstimated: Boolean(run.isEstimated || event.estimated),
      firstTokenMs: run.firstTokenMs ?? event.firstTokenMs,
      generatingMs: run.generatingMs + event.durationMs - (event.firstTokenMs ?? 0),
      stepStartedAt: event.at,
      retry: undefined,
      reading: undefined,
      progress: undefined,
    });
  }
}

export function reduceTranscript(
  transcript: Transcript,
  events: readonly SessionEvent[],
): Transcript {
  const builder = new Builder(transcript);
  for (const event of events) builder.apply(event);
  const added = events.filter(({ seq }) => seq !== undefined);
  return added.length > 0
    ? { ...builder.next, stored: transcript.stored.concat(added) }
    : builder.next;
}

function mergePrompts(prompts: readonly SessionEvent[], beforeSeq: number): SessionEvent[] {
  const bySeq = new Map(prompts.map((prompt) => [prompt.seq ?? 0, prompt]));
  const earlier = [...bySeq].filter(([seq]) => seq < beforeSeq);
  return earlier.sort(([first], [second]) => first - second).map(([, prompt]) => prompt);
}

/** A stored text carries only what its live pieces did not, so what was streamed is kept from before. */
function keepStreamed(fresh: Row, old: Row | undefined): Row {
  if (fresh.kind === "ending" && old?.kind === "ending") {
    return { ...fresh, answer: old.answer || fresh.answer };
  }
  return old && ["token", "reason", "tool"].includes(old.kind) ? old : fresh;
}

/** A page may begin in mid-turn, so all rows are made again. */
export function withOlder(
  transcript: Transcript,
  older: readonly SessionEvent[],
  prompts: readonly SessionEvent[],
): Transcript {
  const stored = older.concat(transcript.stored);
  const earlierPrompts = mergePrompts(
    [...transcript.earlierPrompts, ...prompts],
    stored[0]?.seq ?? 0,
  );
  const fresh = reduceTranscript(EMPTY_TRANSCRIPT, earlierPrompts.concat(stored));
  const bySeq = new Map(transcript.rows.map((row) => [row.seq, row]));
  const rows = fresh.rows.map((row) => keepStreamed(row, bySeq.get(row.seq)));
  const contextTokens = transcript.contextTokens ?? fresh.contextTokens;
  const builder = new Builder({
    ...transcript,
    rows,
    stored,
    earlierPrompts,
    contextTokens,
    edits: fresh.edits,
    editsInForce: fresh.editsInForce,
    run: fresh.run,
  });
  for (const draft of transcript.rows.filter(isDraft)) builder.add(draft);
  return builder.next;
}
