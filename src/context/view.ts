// The conversation as the model is shown it: its groups, less what compactions and edits have taken.
import type { EditRecord } from "../protocol/context.ts";
import type { LogRecord } from "../protocol/records.ts";
import { formatCount } from "../protocol/text.ts";
import type { Message } from "../providers/provider.ts";
import { authorOf, Edits } from "./edits.ts";
import { endsOf } from "./excerpt.ts";
import { bytesOf, idsOf, type Group, type Result, type Said } from "./groups.ts";
import { mayBeHeld } from "./held.ts";
import { MessageList } from "./messages.ts";

const GAP = "[Steps are hidden here.]";
const DROPPED = "[Your earlier steps are hidden to save room. ctx can search them.]";
const SUMMARY_HEADING = "[Your own summary of the earlier steps, which are hidden to save room:]";

function capped(text: string, { id, shownBytes = Infinity }: Result | Said): string {
  return endsOf(text, shownBytes, (offset, length) => {
    const call = `ctx {"op":"read","ids":[${id}],"offset":${offset}}`;
    return `[… ${formatCount(length)} characters left out; ${call} shows them …]`;
  });
}

function stub(id: number, edit: EditRecord): string {
  const text = edit.type === "context_edit" && edit.text;
  const who = authorOf(edit) === "user" ? "the user" : "you";
  if (text) return `[#${id}, as shortened by ${who}:] ${text}`;
  return `[#${id} is hidden ${authorOf(edit) === "user" ? "by the user" : "to save room; ctx can read it"}.]`;
}

function summaryText({ summary, recap, taskList }: LogRecord<"transcript_divider">): string {
  const parts = [
    summary ? `${SUMMARY_HEADING}\n${summary}` : DROPPED,
    recap,
    taskList && `[The task list:]\n${taskList}`,
  ];
  return parts.filter(Boolean).join("\n\n");
}

function noteText(edit: LogRecord<"context_edit">): string {
  const heading =
    edit.by === "user"
      ? "The user has hidden steps here, and notes"
      : "You hid steps here, and noted";
  return `[${heading}:] ${edit.text}`;
}

export class View {
  /** In order, with stubs in place and with markers where groups are hidden. */
  readonly shown: Group[] = [];
  readonly holdable: Group[] = [];
  readonly edits: Edits;
  bytes = 0;
  private readonly list = new MessageList();

  constructor(
    private readonly groups: readonly Group[],
    records: readonly EditRecord[],
  ) {
    this.edits = new Edits(records);
    const markers = this.markers();
    for (const [index, group] of groups.entries()) {
      if (!this.edits.hidden.has(group.id)) this.add(group);
      for (const marker of markers.get(index) ?? []) this.add(marker);
    }
  }

  add(group: Group): void {
    const shown = this.present(group);
    this.shown.push(shown);
    if (mayBeHeld(shown, this.edits)) this.holdable.push(shown);
    this.list.add(shown);
    this.bytes += bytesOf([shown]);
  }

  messages(): Message[] {
    return this.list.forRequest();
  }

  /** The items whose own content the model no longer sees. */
  unseenIds(): Set<number> {
    const { hidden, replaced } = this.edits;
    const inHiddenGroups = this.groups.filter(({ id }) => hidden.has(id));
    const echoes = inHiddenGroups.flatMap(
      (group) => (group.kind === "reply" && group.echo?.seq) || [],
    );
    return new Set([
      ...inHiddenGroups.flatMap(idsOf),
      ...echoes,
      ...hidden.keys(),
      ...replaced.keys(),
    ]);
  }

  private present(group: Group): Group {
    if (group.kind === "reply") {
      return { ...group, results: group.results.map((result) => this.presentResult(result)) };
    }
    const edit = this.edits.replaced.get(group.id);
    if (edit) return { ...group, attached: stub(group.id, edit), media: undefined };
    return group.attached ? { ...group, attached: capped(group.attached, group) } : group;
  }

  private presentResult(result: Result): Result {
    const edit = this.edits.hidden.get(result.id) ?? this.edits.replaced.get(result.id);
    if (edit) return { ...result, text: stub(result.id, edit), media: [] };
    return result.shownBytes ? { ...result, text: capped(result.text, result) } : result;
  }

  /** What stands after each position. A compaction takes in the notes that it has passed over. */
  private markers(): Map<number, Said[]> {
    const { hidden, cuts } = this.edits;
    const lastPositions = new Map<EditRecord, number>();
    const markers = new Map<number, Said[]>();
    for (const [index, { id }] of this.groups.entries()) {
      const edit = hidden.get(id);
      if (edit) lastPositions.set(edit, index);
    }
    const place = (index: number, kind: "gap" | "summary", id: number, text: string): void => {
      markers.set(index, [...(markers.get(index) ?? []), { kind, id, batch: -1, text }]);
    };
    const cut = cuts.at(-1);
    const cutEnd = cuts.reduce((end, one) => Math.max(end, lastPositions.get(one) ?? -1), -1);
    if (cut && cutEnd >= 0) place(cutEnd, "summary", cut.seq, summaryText(cut));
    for (const [edit, index] of lastPositions) {
      const isTakenIn = cut !== undefined && edit.seq < cut.seq && index < cutEnd;
      if (edit.type === "context_edit" && edit.text && !isTakenIn) {
        place(index, "gap", edit.seq, noteText(edit));
      }
    }
    for (const [index, { id }] of this.groups.entries()) {
      const endsGap = hidden.has(id) && !hidden.has(this.groups[index + 1]?.id ?? -1);
      if (endsGap && !markers.has(index)) place(index, "gap", hidden.get(id)?.seq ?? id, GAP);
    }
    return markers;
  }
}
