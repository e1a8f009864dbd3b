// What a turn's journal says so far. A live turn and one recovered after a crash both use this.
import type { Note } from "./activity.ts";
import { ChangeSet, type Change, type Gap } from "./changes.ts";

export interface Period {
  from: number;
  /** Infinity while it lasts. */
  to: number;
}

export class Ledger {
  folders: readonly string[] = [];
  readonly changes = new ChangeSet();
  readonly gaps: Gap[] = [];
  /** Of things that have left the baseline, and may yet turn up elsewhere. */
  readonly formerInodes = new Set<number | undefined>();
  readonly toolChanges: { at: number; change: Change }[] = [];
  baseline: Note<"baseline"> | undefined;
  /** When the baseline was last brought up to date. */
  settledAt = 0;
  readonly commands: Period[] = [];
  readonly tools: Period[] = [];
  /** Since then, something that a command left running may have been writing. */
  unattendedSince = Infinity;
  /** Something was still running when the latest command ended. */
  hasLeftovers = false;
  openTool: Note<"tool"> | undefined;
  private settledCommands = 0;

  constructor(notes: Iterable<Note> = []) {
    for (const note of notes) this.apply(note);
  }

  /** The commands whose changes have not been looked for yet. */
  get pendingCommands(): Period[] {
    return this.commands.slice(this.settledCommands);
  }

  get mayHaveUnseenChanges(): boolean {
    return this.commands.length > this.settledCommands || this.unattendedSince < Infinity;
  }

  apply(note: Note): void {
    switch (note.type) {
      case "turn":
        this.folders = note.folders;
        break;
      case "baseline":
        this.baseline = note;
        this.settledAt = note.at;
        break;
      case "seen":
        if (note.at !== undefined) this.settledCommands = this.commands.length;
        this.settledAt = note.at ?? this.settledAt;
        break;
      case "command":
        this.commands.push({ from: note.at, to: Infinity });
        break;
      case "command_end":
        close(this.commands, note.at);
        this.hasLeftovers = note.hasLeftovers;
        if (note.hasLeftovers) this.unattendedSince = Math.min(this.unattendedSince, note.at);
        break;
      case "tool":
        this.openTool = note;
        this.tools.push({ from: note.at, to: Infinity });
        break;
      case "tool_end":
        this.endTool(note);
        break;
      case "found":
        for (const change of note.changes) this.changes.add(change);
        for (const { before } of note.changes) this.formerInodes.add(before.inode);
        for (const gap of note.gaps) this.gaps.push(gap);
        break;
      case "restore":
    }
  }

  private endTool({ at, changes }: Note<"tool_end">): void {
    this.openTool = undefined;
    close(this.tools, at);
    for (const change of changes) {
      this.changes.add(change);
      this.toolChanges.push({ at, change });
    }
  }
}

function close(periods: Period[], at: number): void {
  const last = periods.at(-1);
  if (last) last.to = at;
}
