// The log as groups, and the edits made to them. Only a rewind removes anything for good.
import type { EditRecord } from "../protocol/context.ts";
import { MODE, type Mode } from "../protocol/names.ts";
import type { Entry, LogRecord, Words } from "../protocol/records.ts";
import { Gauge } from "./gauge.ts";
import type { Group, Said } from "./groups.ts";
import { KnownFiles, type Knowledge } from "./known-files.ts";
import { CARRY_ON } from "./messages.ts";
import { OpenReply, type ReplyRecord } from "./open-reply.ts";
import { deedsIn, part, type Deed } from "./shedding.ts";
import { View } from "./view.ts";

/** A point to go back to. A list is only ever added to, so its first entries stay as they are. */
interface Checkpoint {
  groups: Group[];
  groupCount: number;
  edits: EditRecord[];
  editCount: number;
  files: Knowledge;
  batch: number;
}

/** The past is let go whenever compactions have freed this much, which is about a megabyte. */
const SHED_AFTER_TOKENS = 250_000;

export type WaitingPrompt = Words & Pick<Entry<"prompt">, "steer" | "isCommand">;

export class Conversation {
  readonly files = new KnownFiles();
  readonly gauge = new Gauge();
  /** The frozen prompt and tools of each mode that the session has run in. */
  readonly prefixes = new Map<Mode, Entry<"prefix">>();
  readonly callIds = new Set<string>();
  readonly noticeMarks = new Set<string | undefined>();
  readonly waiting = new Map<number, WaitingPrompt>();
  groups: Group[] = [];
  edits: EditRecord[] = [];
  hasReply = false;
  /** False while some of what compactions have hidden is in the log alone. */
  isWhole = true;
  /** A record has reached back for what was shed. It is not fit for use until `takePast`. */
  isAstray = false;
  /** What the groups that were shed had done, each thing at its latest. */
  private readonly shedDeeds = new Map<string, Deed>();
  private freedTokens = 0;
  private currentView: View | undefined;
  private restoreNotes: Said[] = [];
  private marks = new Map<number, Checkpoint>();
  /** `command` is set where the run is a command of the user's own. */
  private run: { start: LogRecord<"run_start">; command?: string } | undefined;
  private reply: OpenReply | undefined;
  private batch = 0;
  private isHandedOver = false;

  get view(): View {
    return (this.currentView ??= new View(this.groups, this.edits));
  }

  /** The command that the user is running, if the open run is one. */
  get usersCommand(): string | undefined {
    return this.run?.command;
  }

  /** The open run, unless that is a command of the user's own. */
  get modelsRun(): LogRecord<"run_start"> | undefined {
    return this.usersCommand === undefined ? this.run?.start : undefined;
  }

  /** The calls of the open reply that have no result yet. */
  get openCalls(): LogRecord<"tool_call">[] {
    return this.reply?.openCalls ?? [];
  }

  /** The seq of the open reply's first record. */
  get openReplySeq(): number | undefined {
    return this.reply?.id;
  }

  /** What has been applied so far is a parent's, and the next prompt must leave all of it as it is. */
  handOver(): void {
    this.closeReply();
    this.run = undefined;
    this.waiting.clear();
    this.batch++;
    this.isHandedOver = true;
  }

  /** The view as it would be after one more edit. */
  preview(entry: Entry<EditRecord["type"]>): View {
    return new View(this.groups, [...this.edits, { ...entry, seq: Infinity, at: 0 }]);
  }

  /** Of these groups and of those that were shed, oldest first. */
  deedsUpTo(groups: readonly Group[]): Deed[] {
    const deeds = [...this.shedDeeds.values(), ...deedsIn(groups)];
    return deeds.sort((first, second) => first.seq - second.seq);
  }

  shedIfDue(): void {
    if (this.freedTokens >= SHED_AFTER_TOKENS) this.shed();
  }

  putOffShedding(): void {
    this.freedTokens = 0;
  }

  shed(): void {
    const { groups, edits, gone } = part(this.groups, this.edits, this.view.edits);
    if (gone.length === 0) return;
    for (const deed of deedsIn(gone)) {
      const key = `${deed.name} ${deed.path}`;
      if (deed.seq > (this.shedDeeds.get(key)?.seq ?? 0)) this.shedDeeds.set(key, deed);
    }
    this.setPast(groups, edits);
    this.marks.clear();
    this.freedTokens = 0;
    this.isWhole = false;
  }

  /** From a conversation that has had the same records, and has shed nothing. */
  takePast(whole: Conversation): void {
    this.setPast(whole.groups, whole.edits);
    this.marks = whole.marks;
    this.restoreNotes = whole.restoreNotes;
    this.batch = whole.batch;
    this.files.load(whole.files.save());
    this.shedDeeds.clear();
    this.isWhole = true;
    this.isAstray = false;
  }

  firstPrompt(): string {
    return this.groups.find(({ kind }) => kind === "prompt")?.text ?? "";
  }

  apply(record: LogRecord): void {
    this.gauge.apply(record);
    switch (record.type) {
      case "prefix":
        return void this.prefixes.set(record.mode, record);
      case "settings":
        return record.folders && this.prefixes.clear();
      case "notice":
        return void this.noticeMarks.add(record.mark);
      case "prompt":
        return void this.waiting.set(record.seq, record);
      case "prompt_edit":
        return this.editWaiting(record);
      case "prompt_withdrawn":
        return void this.waiting.delete(record.promptSeq);
      case "steer":
        this.waiting.delete(record.promptSeq);
        return this.addPrompt("steer", record.seq, record);
      case "note":
        return this.addNote(record);
      case "run_start":
        return this.startRun(record);
      case "answer":
        if (this.run && record.mode) this.run.start = { ...this.run.start, mode: record.mode };
        return;
      case "echo":
      case "reason":
      case "token":
      case "tool_call":
      case "tool_result":
      case "usage":
        return this.usersCommand === undefined ? this.addToReply(record) : this.addCommand(record);
      case "context_edit":
      case "transcript_divider":
        return this.addEdit(record);
      case "restore":
        return this.addRestore(record);
      case "rewind":
        return this.rewind(record);
      case "done":
        return this.endRun(record);
      default:
    }
  }

  private setPast(groups: Group[], edits: EditRecord[]): void {
    this.groups = groups;
    this.edits = edits;
    this.currentView = undefined;
  }

  private addEdit(record: EditRecord): void {
    if (record.type === "context_edit") this.isAstray = !this.isWhole;
    else this.freedTokens += record.tokensBefore - record.tokens;
    this.edits.push(record);
    this.currentView = undefined;
  }

  private add(group: Group): void {
    this.groups.push(group);
    this.currentView?.add(group);
  }

  private say(said: Omit<Said, "batch">): Said {
    this.closeReply();
    const group = { ...said, batch: this.batch };
    this.add(group);
    return group;
  }

  private editWaiting(edit: LogRecord<"prompt_edit">): void {
    const prompt = this.waiting.get(edit.promptSeq);
    if (prompt) this.waiting.set(edit.promptSeq, { ...edit, isCommand: prompt.isCommand });
  }

  private addPrompt(kind: "prompt" | "steer", id: number, words: Words): void {
    const { expansion, context: attached, media, skill, files = [] } = words;
    const text = expansion ? `${words.text}\n\n${expansion}` : words.text;
    const paths = files.map(({ path }) => path);
    this.say({ kind, id, text, attached, media, skill, paths, isExpanded: Boolean(expansion) });
  }

  private addNote({ seq: id, kind, text, paths, isOpening }: LogRecord<"note">): void {
    this.say({ kind: kind === "rules" ? kind : "note", id, text, paths, topic: kind, isOpening });
  }

  private addCommand(record: ReplyRecord): void {
    if (record.type !== "tool_result") return;
    const { seq: id, output: attached, shownBytes } = record;
    this.say({
      kind: "command",
      id,
      text: `[The user ran: ${this.usersCommand}]`,
      attached,
      shownBytes,
    });
  }

  private addRestore(record: LogRecord<"restore">): void {
    const { seq: id, note: text } = record;
    this.files.noteRestore(record);
    if (text !== "") this.restoreNotes.push(this.say({ kind: "note", id, text }));
  }

  private mark(seq: number): void {
    this.closeReply();
    const { groups, edits, batch } = this;
    const counts = { groupCount: groups.length, editCount: edits.length };
    this.marks.set(seq, { groups, edits, ...counts, batch, files: this.files.save() });
  }

  private rewind(record: LogRecord<"rewind">): void {
    this.isAstray = !this.isWhole;
    this.mark(record.seq);
    const [markSeq = 0, mark] = [...this.marks].find(([seq]) => seq >= record.startSeq) ?? [];
    if (!mark) return;
    this.setPast(mark.groups.slice(0, mark.groupCount), mark.edits.slice(0, mark.editCount));
    this.files.load(mark.files);
    this.files.noteRestore(record);
    this.batch = mark.batch;
    // When the files stay as they are, the restores made since stay too.
    const restores = record.scope === "chat" ? this.restoreNotes : [];
    for (const note of restores) if (note.id > markSeq) this.say(note);
  }

  private startRun(start: LogRecord<"run_start">): void {
    this.mark(start.seq);
    const prompt = this.waiting.get(start.promptSeq);
    this.waiting.delete(start.promptSeq);
    this.run = { start, command: prompt?.isCommand ? prompt.text : undefined };
    if (prompt?.isCommand) return;
    const last = this.groups.at(-1);
    if (prompt) {
      if (!this.isHandedOver) this.dropMedia();
      this.addPrompt(this.isHandedOver ? "steer" : "prompt", start.promptSeq, prompt);
      this.isHandedOver = false;
    } else if (last?.kind !== "reply" && last?.batch === this.batch) {
      this.say({ kind: "note", id: start.seq, text: CARRY_ON });
    }
  }

  private endRun({ promptSeq, gone }: LogRecord<"done">): void {
    this.waiting.delete(promptSeq);
    const { run, files } = this;
    if (run?.start.promptSeq !== promptSeq) return;
    this.closeReply();
    this.run = undefined;
    if (run.command !== undefined) return;
    this.batch++;
    if (run.start.mode === MODE.chat) return;
    files.gone = gone ?? files.gone;
    files.asOf = Math.max(files.asOf, run.start.at);
  }

  /** An attached image is sent in its own turn only. Its path stays, so it can be read again. */
  private dropMedia(): void {
    const hasMedia = (group: Group): boolean => group.kind !== "reply" && group.media !== undefined;
    if (!this.groups.some(hasMedia)) return;
    this.groups = this.groups.map((group) =>
      hasMedia(group) ? { ...group, media: undefined } : group,
    );
    this.currentView = undefined;
    this.gauge.noteBreak("images");
  }

  private addToReply(record: ReplyRecord): void {
    if (record.type === "tool_call") this.callIds.add(record.id);
    if (record.type === "tool_result") this.files.noteResult(record);
    if (this.reply?.round !== record.round) this.closeReply();
    this.reply ??= new OpenReply(record.seq, record.round, this.run?.start.modelKey ?? "");
    this.reply.take(record);
    if (this.reply.isWhole) this.closeReply();
  }

  private closeReply(): void {
    const reply = this.reply?.close();
    this.reply = undefined;
    if (!reply) return;
    this.hasReply = true;
    this.batch++;
    this.add(reply);
  }
}
