// A fork's conversation begins with its parent's. That is read from the parent's log, and not copied.
import type { Conversation } from "../context/conversation.ts";
import type { Session } from "../sessions/session.ts";
import type { SessionStore } from "../sessions/store.ts";

export async function inherit(
  conversation: Conversation,
  { state: { charter } }: Session,
  store: SessionStore,
): Promise<void> {
  if (!charter?.inherits) return;
  const parent = await store.open(charter.parentId);
  await inherit(conversation, parent, store);
  for await (const record of parent.log.forwards(0, parent.log.offset)) {
    if (record.seq >= charter.inherits.beforeSeq) break;
    conversation.apply(record);
  }
  conversation.handOver();
}
