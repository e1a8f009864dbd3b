// What the ctx tool does. It is loaded on first use.
import { Editor } from "../context/editor.ts";
import { startOf } from "../context/excerpt.ts";
import { isMarker } from "../context/groups.ts";
import { heldIn } from "../context/held.ts";
import { itemOf, partsOf, search, standingOf, textOf, type Part } from "../context/items.ts";
import type { ContextItem, EditRequest } from "../protocol/context.ts";
import { TOOL } from "../protocol/names.ts";
import type { Entry } from "../protocol/records.ts";
import { formatCount, plural } from "../protocol/text.ts";
import type { ContextCall } from "./ctx.ts";
import { ToolError, type ToolContext } from "./tool.ts";

const LARGEST = 10;
const MAX_HITS = 15;
/** What a page leaves free for the line that says how to go on. */
const FOOTER_BYTES = 100;

const EDITS = { hide: "Hid", rewrite: "Rewrote", restore: "Restored" };

function describe({ id, kind, label, tokens, state, pinned }: ContextItem): string {
  const marks = [
    kind,
    `${formatCount(tokens)} tokens`,
    state !== "shown" && state,
    pinned && "pinned",
  ];
  return `#${id} ${label} (${marks.filter(Boolean).join(", ")})`;
}

/** What the user has hidden or rewritten is not the model's to bring back. */
function ownParts({ ownContext: { conversation } }: ToolContext): Part[] {
  const { edits } = conversation.view;
  return partsOf(conversation).filter(
    (part) => !isMarker(part.group) && standingOf(part, edits).by !== "user",
  );
}

function stats(context: ToolContext): string {
  const { conversation, budget } = context.ownContext;
  const { view } = conversation;
  const items = ownParts(context).map((part) => itemOf(part, view.edits, budget));
  const shown = items.filter(({ state }) => state !== "hidden");
  const largest = [...shown]
    .sort((first, second) => second.tokens - first.tokens)
    .slice(0, LARGEST);
  const [used, fixed, threshold] = [
    budget.requestTokens(view.bytes),
    budget.fixedTokens,
    budget.threshold,
  ].map(formatCount);
  return [
    `${used} of ${formatCount(budget.window)} tokens are in use, ${fixed} of them fixed. Compaction starts at ${threshold}.`,
    `Shown: ${plural(shown.length, "item")}, #${shown[0]?.id} to #${shown.at(-1)?.id}. Hidden: ${items.length - shown.length}. The largest:`,
    ...largest.map(describe),
  ].join("\n");
}

function find({ query = "" }: ContextCall, context: ToolContext): string {
  if (query.trim() === "") throw new ToolError('search needs "query", the text to look for.');
  const { conversation, budget } = context.ownContext;
  const isEcho = ({ group }: Part): boolean =>
    group.kind === "reply" &&
    group.results.length > 0 &&
    group.results.every(({ meant }) => meant.name === TOOL.ctx);
  const rows: string[] = [];
  for (const { part, offset, snippet } of search(
    ownParts(context).filter((one) => !isEcho(one)),
    query,
  )) {
    if (rows.length === MAX_HITS) {
      return [...rows, "(There are older ones. Narrow the query.)"].join("\n");
    }
    rows.push(
      `${describe(itemOf(part, conversation.view.edits, budget))} at offset ${offset}: ${snippet}`,
    );
  }
  return rows.join("\n") || "No item holds that text.";
}

function read({ ids = [], offset = 0 }: ContextCall, context: ToolContext): string {
  const id = Number(ids[0]?.replace("#", ""));
  const part = ids.length === 1 && ownParts(context).find(({ whole }) => whole.id === id);
  if (!part) throw new ToolError('read needs "ids", with the id of one item from stats or search.');
  const text = textOf(part.whole);
  if (offset >= text.length) {
    throw new ToolError(`#${id} has only ${plural(text.length, "character")}.`);
  }
  const page = startOf(text.slice(offset), context.maxResultBytes - FOOTER_BYTES);
  const next = offset + page.length;
  return next < text.length
    ? `${page}\n(Up to character ${next} of ${text.length}. Continue with offset ${next}.)`
    : page;
}

/** The skills that a compaction would keep are passed over, each with the call that loaded it. */
function editSparingSkills(request: EditRequest, context: ToolContext): Entry<"context_edit"> {
  const { conversation, budget } = context.ownContext;
  const editor = new Editor(conversation, budget, "model");
  const edit = editor.prepare(request);
  if (request.op === "restore") return edit;
  const { skills } = heldIn(conversation.view, budget.maxBytes);
  const spared = new Set([...skills].flatMap(([part, group]) => [part.id, group.id]));
  const ids = edit.ids.filter((id) => !spared.has(id));
  if (ids.length === 0) throw new ToolError("Nothing was changed: a loaded skill stays as it is.");
  return ids.length < edit.ids.length ? editor.prepare({ ...request, ids: ids.map(String) }) : edit;
}

export function performContextCall(call: ContextCall, context: ToolContext): string {
  const { op } = call;
  if (op === "stats") return stats(context);
  if (op === "search") return find(call, context);
  if (op === "read") return read(call, context);
  const edit = editSparingSkills({ ...call, op }, context);
  context.ownContext.save(edit);
  const sizes = `from ${formatCount(edit.tokensBefore)} to ${formatCount(edit.tokens)} tokens`;
  return `${EDITS[op]} ${plural(edit.ids.length, "item")}. The context went ${sizes}.`;
}
