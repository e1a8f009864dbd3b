// What a remote agent has been told and has answered, read from its sub-agent's log.
import type { SessionContext } from "../../agent/services.ts";
import type { Conversation } from "../../context/conversation.ts";
import { endsOf } from "../../context/excerpt.ts";
import type { Group } from "../../context/groups.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import type { Session } from "../../sessions/session.ts";
import type { Errand } from "./errand.ts";

export type Protocol = "acp" | "a2a";

const MAX_RECAP_BYTES = 40_000;

function wordsIn(group: Group): string {
  return [group.text, group.kind === "prompt" && group.attached].filter(Boolean).join("\n\n");
}

export function messagesOf({ groups }: Conversation): Pick<Errand, "message" | "wholeStory"> {
  const spoken = groups.filter(
    (group) => group.kind === "prompt" || (group.kind === "reply" && group.calls.length === 0),
  );
  const latest = spoken.findLastIndex(({ kind }) => kind === "prompt");
  const message = spoken
    .slice(latest, latest + 1)
    .map(wordsIn)
    .join("");
  if (latest < 1) return { message, wholeStory: message };
  const recap = spoken
    .slice(0, latest)
    .map(
      (group) =>
        `[Earlier, you ${group.kind === "reply" ? "answered" : "were told"}:]\n${wordsIn(group)}`,
    );
  const wholeStory = `${endsOf(recap.join("\n\n"), MAX_RECAP_BYTES)}\n\n[Now:]\n${message}`;
  return { message, wholeStory };
}

/** Its ids are kept like a vendor's signature: stored to be sent back, and shown to no client. */
export function saveThread(session: Session, format: Protocol, data: JsonObject): void {
  const round = session.state.run?.round ?? 1;
  session.append({ type: "echo", round, format, parts: [{ kind: "own", data }] });
}

export async function loadThread(
  { session: { log } }: SessionContext,
  format: Protocol,
): Promise<JsonObject | undefined> {
  for await (const { record } of log.backwards(log.offset)) {
    if (record.type === "echo" && record.format === format) return record.parts[0]?.data;
  }
  return undefined;
}
