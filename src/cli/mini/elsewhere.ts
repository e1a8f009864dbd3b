// What another process has done to the session. Done from here, the command itself would say so.
import type { SessionEvent } from "../../protocol/events.ts";

const REDONE = "Redone elsewhere.";
const FILES_UNDONE = "Changes to files were undone elsewhere.";
const TURNS_UNDONE = "Undone elsewhere: the latest turns above are no longer in the conversation.";

export function newsOf(event: SessionEvent): string | undefined {
  switch (event.type) {
    case "rewind":
      if (event.redoOf !== undefined) return REDONE;
      return event.scope === "files" ? FILES_UNDONE : TURNS_UNDONE;
    case "restore":
      return event.redoOf === undefined ? FILES_UNDONE : REDONE;
    case "answer":
      return `Answered elsewhere: ${event.answer}`;
    case "prompt_edit":
      return `A queued message was changed elsewhere: ${event.text}`;
    case "prompt_withdrawn":
      return "A queued message was withdrawn elsewhere.";
    default:
      return undefined;
  }
}
