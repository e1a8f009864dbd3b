// Checks a change to what the model sees, and makes the record of it.
// The model has the user's powers, but none over the user's words, rules, pins or edits.
import { editsInForce, type EditRecord, type EditRequest } from "../protocol/context.ts";
import { AppError } from "../protocol/errors.ts";
import type { Entry } from "../protocol/records.ts";
import { formatCount } from "../protocol/text.ts";
import type { Budget } from "./budget.ts";
import type { Conversation } from "./conversation.ts";
import { authorOf } from "./edits.ts";
import { idsOf, isMarker, isOpeningNote, isPrompt, sizeOf, type Group } from "./groups.ts";
import { partsOf, standingOf, type Part } from "./items.ts";

type Edit = Entry<"context_edit">;

const MAX_TEXT_LENGTH = 20_000;

function refuse(problem: string): never {
  throw new AppError("bad_request", `Nothing was changed: ${problem}.`);
}

export class Editor {
  private readonly parts: Part[];

  constructor(
    private readonly conversation: Conversation,
    private readonly budget: Budget,
    private readonly by: Edit["by"],
  ) {
    this.parts = partsOf(conversation).filter(({ group }) => !isMarker(group));
  }

  prepare(request: EditRequest): Edit {
    const { conversation, budget, by } = this;
    const { op, seq } = request;
    const text =
      (op === "hide" || op === "rewrite") && request.text?.trim() ? request.text : undefined;
    if (text && text.length > MAX_TEXT_LENGTH) {
      refuse(`"text" may have ${formatCount(MAX_TEXT_LENGTH)} characters`);
    }
    if (op === "rewrite" && !text) refuse('a rewrite needs "text", the shorter version');
    const target =
      op === "undo" ? { ids: [], undoes: this.undoable(seq) } : { ids: this.idsFor(request) };
    const tokensBefore = budget.requestTokens(conversation.view.bytes);
    const edit: Edit = { type: "context_edit", op, by, ...target, text, tokensBefore, tokens: 0 };
    const tokens = budget.requestTokens(conversation.preview(edit).bytes);
    if (by === "model" && tokens > Math.max(tokensBefore, budget.threshold)) {
      refuse('that would not fit the window. Hide something first, or use "read"');
    }
    return { ...edit, tokens };
  }

  private undoable(seq: number | undefined): number {
    const edit = editsInForce(this.conversation.edits).find((record) => record.seq === seq);
    return edit?.seq ?? refuse('"seq" must name an edit or a compaction that is in force');
  }

  private idsFor({ op, ids = [] }: EditRequest): number[] {
    if (ids.length === 0) refuse(`${op} needs "ids"`);
    const parts = ids.flatMap((id) => this.partsNamed(op, id));
    if (op === "rewrite" && parts.length > 1) refuse("a rewrite takes one id");
    return [...new Set(parts.flatMap((part) => this.reachOf(op, part)))];
  }

  /** A range takes the groups in it that the change applies to. A single id must be one such. */
  private partsNamed(op: Edit["op"], name: string): Part[] {
    const [, first, last] = /^#?(\d+)(?:\s*[-–]\s*#?(\d+))?$/.exec(name.trim()) ?? [];
    if (first === undefined) refuse('each of "ids" is a number, or a range such as "12-40"');
    const [from, to] = [Number(first), Number(last ?? first)];
    const within = this.parts.filter(({ whole }) => whole.id >= from && whole.id <= to);
    if (last !== undefined) {
      const taken = within.filter(
        (part) => !this.objection(op, part) && !(op === "hide" && isProtected(part.group)),
      );
      return taken.length > 0 ? taken : refuse(`there is nothing to ${op} in ${from}-${to}`);
    }
    const part = within[0] ?? refuse(`there is no item #${from}`);
    const objection = this.objection(op, part);
    return objection ? refuse(`#${from} ${objection}`) : [part];
  }

  private objection(op: Edit["op"], part: Part): string | false {
    const { edits } = this.conversation.view;
    const { group, whole } = part;
    const { state, by } = standingOf(part, edits);
    const isPinned = edits.pinned.has(group.id);
    const isModel = this.by === "model";
    if (isModel && by === "user") return "is as the user has set it";
    if (op === "restore") return state === "shown" && "is not hidden";
    if (op === "unpin") return !isPinned && "is not pinned";
    if (state === "hidden") {
      return op === "hide" ? "is hidden already" : "is hidden; restore it first";
    }
    if (op === "pin") return isPinned && "is pinned already";
    if (isPinned) return "is pinned by the user";
    if (isModel && isOpeningNote(group)) return "was given for the whole session, and stays";
    if (isModel && isProtected(group)) return "holds the user's words, which stay as they are";
    const isRewritable = whole !== group || sizeOf(group).attached > 0;
    return op === "rewrite" && !isRewritable && "is not a tool's result or an attachment";
  }

  /** A pin holds a whole group, and a result comes back only with its call. */
  private reachOf(op: Edit["op"], { group, whole }: Part): number[] {
    if (op === "pin" || op === "unpin") return idsOf(group);
    if (op !== "restore") return [whole.id];
    const { edits } = this.conversation.view;
    const isUsers = (edit?: EditRecord): boolean => edit !== undefined && authorOf(edit) === "user";
    const mayRestore = (id: number): boolean =>
      this.by === "user" || !(isUsers(edits.hidden.get(id)) || isUsers(edits.replaced.get(id)));
    return (whole === group ? idsOf(group) : [group.id, whole.id]).filter(mayRestore);
  }
}

function isProtected(group: Group): boolean {
  return isPrompt(group) || group.kind === "rules" || isOpeningNote(group);
}
