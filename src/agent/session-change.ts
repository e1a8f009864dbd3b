// What the user may change about a session.
import { readPlacement, type Placement } from "../config/folders.ts";
import type { Settings } from "../config/settings.ts";
import type { ApprovalLevel } from "../protocol/asks.ts";
import { AppError } from "../protocol/errors.ts";
import type { Mode } from "../protocol/names.ts";
import type { Entry, ThinkingLevel } from "../protocol/records.ts";
import { clip, oneLine } from "../protocol/text.ts";
import type { Session } from "../sessions/session.ts";
import { MAX_TITLE_LENGTH } from "../sessions/state.ts";

export interface Choices {
  mode?: Mode;
  /** A `modelKey`, or a bare id. */
  model?: string;
  thinking?: ThinkingLevel;
  approvalLevel?: ApprovalLevel;
}

export interface SessionChange extends Choices, Placement {
  title?: string;
  pinned?: boolean;
  confirmFolders?: boolean;
}

export function requireChat({ state }: Session, action: string): void {
  if (!state.charter) return;
  throw new AppError(
    "bad_request",
    `${action} is done in a sub-agent's chat, and not in the sub-agent.`,
  );
}

export function settingsEntry(
  session: Session,
  change: SessionChange,
  settings: Settings,
): Entry<"settings"> {
  const { mode, thinking, approvalLevel, pinned } = change;
  if (mode ?? approvalLevel ?? change.folders ?? change.primary ?? change.confirmFolders) {
    requireChat(session, "Setting the mode, the approvals or the folders");
  }
  const title = change.title && clip(oneLine(change.title), MAX_TITLE_LENGTH);
  const modelKey = change.model && settings.profile(change.model).modelKey;
  const named =
    change.confirmFolders && !change.folders && !change.primary ? session.state : change;
  const place = readPlacement(named, settings.locations.homes);
  return {
    type: "settings",
    title,
    titleSource: title ? "user" : undefined,
    mode,
    modelKey,
    thinking,
    approvalLevel,
    pinned,
    ...(place && { ...place, needsConfirmation: false }),
  };
}
