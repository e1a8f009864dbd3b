// Finds the facts that bear on a text: by meaning where the user has set that up, else by words.
import { redact } from "../../config/credentials.ts";
import type { Settings } from "../../config/settings.ts";
import { TimeUp } from "../../platform/async.ts";
import { messageOf } from "../../protocol/errors.ts";
import { formatDuration } from "../../protocol/text.ts";
import { byWords } from "../ranking.ts";
import { Facts } from "./facts.ts";
import { MemoryFolder } from "./folder.ts";

export interface Recalled {
  /** Best first. */
  facts: string[];
  /** Why words had to do in place of meaning. */
  problem?: string;
}

export function factsOf(primary: string, { locations }: Pick<Settings, "locations">): Facts {
  return new Facts(new MemoryFolder(primary, locations.homes));
}

export async function recall(
  store: Facts,
  query: string,
  settings: Settings,
  signal: AbortSignal,
): Promise<Recalled> {
  const { credentials } = settings;
  const { embeddings } = settings.config().memory;
  const hidden = (text: string): string => redact(text, credentials.secrets());
  const facts = store.list().map(hidden);
  if (!embeddings || facts.length === 0) return { facts: byWords(facts, query, String) };
  try {
    const { Embeddings } = await import("./embeddings.ts");
    const ranker = new Embeddings(embeddings, credentials, store.folder);
    return { facts: await ranker.rank(facts, hidden(query), signal) };
  } catch (error) {
    const lateness = `memory.embeddings gave no answer in ${formatDuration(embeddings.timeoutMs)}.`;
    const cause = error instanceof TimeUp ? lateness : hidden(messageOf(error));
    const problem = `Facts were chosen by their words alone. ${cause}`;
    return { facts: byWords(facts, query, String), problem: signal.aborted ? undefined : problem };
  }
}
