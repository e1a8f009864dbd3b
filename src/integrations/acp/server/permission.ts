// Has the editor's user pick one of a few options.
import { textAt } from "../../../protocol/loose.ts";
import type { Row } from "./tool-calls.ts";
import type { View } from "./view.ts";

export interface Option {
  optionId: string;
  name: string;
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always";
}

/** Gives the option's id, or nothing when the user has stopped the turn instead. */
export async function requestPermission(
  { editor, session, transcript }: View,
  toolCall: Row,
  options: Option[],
  signal: AbortSignal,
): Promise<string | undefined> {
  transcript.showRow(toolCall);
  const params = { sessionId: session.id, toolCall, options };
  const reply = await editor.request("session/request_permission", params, signal);
  const outcome = textAt(reply, "outcome", "outcome");
  if (outcome === "cancelled") return undefined;
  const picked = options.find(({ optionId }) => optionId === textAt(reply, "outcome", "optionId"));
  if (outcome === "selected" && picked) return picked.optionId;
  throw new Error("its answer is none of the options");
}
