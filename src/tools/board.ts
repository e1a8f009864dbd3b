import { TOOL } from "../protocol/names.ts";
import { prioritySchema, type Task } from "../protocol/records.ts";
import { array, nonBlank, object, oneOf, optional, refine, string } from "../protocol/schema.ts";
import type { Infer } from "../protocol/schema.ts";
import { describeTasks, isOpen, refuse, withChanges, type TaskChange } from "./tasks.ts";
import type { SharedBoard } from "./team.ts";
import { defineTool } from "./tool.ts";

const MAX_NOTE_LENGTH = 2000;

const cardSchema = object({
  id: nonBlank(),
  title: optional(string()),
  status: optional(oneOf(["backlog", "todo", "in_progress", "blocked", "done", "dropped"])),
  priority: optional(prioritySchema),
  parent: optional(string("The id of the card that it is a part of")),
  worker: optional(string('An agent\'s id, "me", or "" for nobody')),
});

const columnOf = (status: Task["status"]): string => (status === "pending" ? "todo" : status);

function changeOf(card: Infer<typeof cardSchema>, shared: SharedBoard, ownId: string): TaskChange {
  const { status, ...change } = card;
  const current = shared.cards.find(({ id }) => id === card.id);
  if (current?.worker && isOpen(current) && shared.rivalIds.includes(current.worker)) {
    refuse(`card ${card.id} belongs to ${current.worker}, which is still at work`);
  }
  if (change.worker === "me") change.worker = ownId;
  if (change.worker && !shared.workerIds.includes(change.worker)) {
    refuse(`there is no agent ${change.worker}`);
  }
  return status ? { ...change, status: status === "todo" ? "pending" : status } : change;
}

export const board = defineTool({
  name: TOOL.board,
  description: "See the team's shared board. Add or update its cards by id, or add a note for all.",
  effect: "session",
  input: object({
    cards: optional(array(cardSchema)),
    note: optional(
      refine(string(), (text) => text.length <= MAX_NOTE_LENGTH, "may be 2,000 characters at most"),
    ),
  }),
  async run({ cards = [], note = "" }, context) {
    const team = await context.team();
    const before = team.board();
    const changes = cards.map((card) => changeOf(card, before, context.sessionId));
    if (changes.length > 0) before.saveCards(withChanges(before.cards, changes));
    if (note.trim() !== "") before.addNote(note.trim());
    const after = team.board();
    const notes = after.notes.map(({ by, text }) => `Note by ${by}: ${text}`);
    const lines = [describeTasks(after.cards, columnOf), ...notes].filter(Boolean);
    return { text: lines.join("\n") || "The board is empty." };
  },
});
