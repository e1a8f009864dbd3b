// A session's turns and restores in order: the projection that undo and forking work from.
import { AppError } from "../protocol/errors.ts";
import type { Cut, LogRecord, Task } from "../protocol/records.ts";
import { hiddenSeqTest, type Rewind } from "./cuts.ts";

/** A point that the conversation can go back to. */
export interface Mark extends Cut {
  tasks: Task[];
}

export interface Turn extends Mark {
  turn: number;
  promptSeq: number;
  /** Why it has no snapshot, if that is known. */
  failure?: string;
  /** It has made a call or had a sub-agent, and so may have changed files. */
  hasActed?: boolean;
  wasInterrupted?: boolean;
}

export interface Reversal extends Mark {
  record: LogRecord<"rewind" | "restore">;
  /** What a redo could take back before this one was made. */
  stackBefore: readonly Reversal[];
}

export type Step = Turn | Reversal;

/** Undefined for a rewind that left the files alone. */
export function manifestNameOf(step: Step): number | string | undefined {
  return "turn" in step ? step.turn : step.record.restoreId;
}

export class Timeline {
  /** Hidden ones too, since their changes to files may still be there. */
  readonly turns: Turn[] = [];
  readonly reversals: Reversal[] = [];
  lastCoverageNotice = "";
  private stack: readonly Reversal[] = [];
  private readonly rewinds: Rewind[] = [];
  private tasks: Task[] = [];
  private prunedAt = 0;

  apply(record: LogRecord): void {
    const current = this.turns.at(-1);
    if (record.type === "run_start" && record.turn !== current?.turn) {
      const { turn, promptSeq, seq: startSeq } = record;
      this.turns.push({ turn, promptSeq, fromSeq: promptSeq, startSeq, tasks: this.tasks });
    } else if (record.type === "agent" && (record.turn ?? 0) > (current?.turn ?? 0)) {
      // The user has set a sub-agent to work outside any run of the chat.
      const { turn = 0, seq } = record;
      this.turns.push({ turn, promptSeq: seq, fromSeq: seq, startSeq: seq, tasks: this.tasks });
    } else if (record.type === "tasks") {
      this.tasks = record.tasks;
    } else if (record.type === "notice") {
      const concerned = this.turns.findLast(({ turn }) => turn === record.turn) ?? current;
      if (record.code === "snapshot_failed" && concerned) concerned.failure = record.text;
      if (record.code === "undo_gaps") this.lastCoverageNotice = record.text;
    } else if (record.type === "rewind" || record.type === "restore") {
      this.addReversal(record);
    } else if (record.type === "pruned") {
      this.prunedAt = record.seq;
    }
    this.noteProgress(record);
  }

  visibleTurns(): Turn[] {
    const isHidden = hiddenSeqTest(this.rewinds);
    return this.turns.filter(({ startSeq }) => !isHidden(startSeq));
  }

  /** Turns, hidden ones too, and reversals, in order. */
  stepsSince(seq: number): Step[] {
    return [...this.turns, ...this.reversals]
      .filter((step) => step.startSeq >= seq)
      .sort((first, second) => first.startSeq - second.startSeq);
  }

  /** Less the redos, and what each of those took back. */
  reversalsInForce(): readonly Reversal[] {
    return this.stack;
  }

  turnOfPrompt(promptSeq: number): Turn {
    const turn = this.visibleTurns().find((candidate) => candidate.promptSeq === promptSeq);
    if (turn) return turn;
    throw new AppError("not_found", "No prompt in this transcript has run with that seq.");
  }

  /** The latest restore or rewind still in force. A redo is taken back only when it is named. */
  toRedo(seq: number | undefined): Reversal {
    const found = this.findRedo(seq);
    if (found) return found;
    throw new AppError("nothing_to_redo", "There is no restore or rewind to take back.");
  }

  findRedo(seq?: number): Reversal | undefined {
    const candidates = [this.stack.at(-1), seq === undefined ? undefined : this.reversals.at(-1)];
    const found = candidates.find((one) => one && one.startSeq === (seq ?? one.startSeq));
    const isPruned = found?.record.type === "rewind" && found.startSeq < this.prunedAt;
    return isPruned ? undefined : found;
  }

  private noteProgress(record: LogRecord): void {
    const current = this.turns.at(-1);
    if (!current) return;
    const isOwnAgent = record.type === "agent" && record.turn === current.turn;
    if (record.type === "tool_call" || isOwnAgent) current.hasActed = true;
    if (record.type === "done" && record.reason === "interrupted") current.wasInterrupted = true;
  }

  private addReversal(record: Reversal["record"]): void {
    const { seq, redoOf } = record;
    const reversal = {
      fromSeq: seq,
      startSeq: seq,
      tasks: this.tasks,
      record,
      stackBefore: this.stack,
    };
    const redone = this.reversals.find((earlier) => earlier.startSeq === redoOf);
    this.stack = redone ? redone.stackBefore : [...this.stack, reversal];
    this.reversals.push(reversal);
    if (record.type !== "rewind") return;
    this.rewinds.push(record);
    this.tasks = record.tasks;
  }
}
