// The indexes of all sessions. Each use looks at the disk, since any process may have written there.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isInside, isMissing, statIfPresent, unlessMissing } from "../../platform/paths.ts";
import { toAppError } from "../../protocol/errors.ts";
import { LOG_VERSION } from "../../protocol/records.ts";
import { membersOf } from "../members.ts";
import type { SessionState } from "../state.ts";
import { isSessionId } from "../store.ts";
import { SessionIndex } from "./session-index.ts";

export interface Scope {
  sessionId?: string;
  /** Only the sessions that work in one of these. */
  folders?: string[];
}

export interface Source {
  index: SessionIndex;
  title: string;
  updatedAt: number;
  chatId?: string;
}

/** An archive may name any folder, so its folders count only once the user has agreed to them. */
function worksIn({ folders, needsConfirmation }: SessionState, wanted: string[]): boolean {
  const isWanted = (folder: string): boolean =>
    wanted.some((other) => isInside(folder, other) && isInside(other, folder));
  return !needsConfirmation && folders.some(isWanted);
}

export class Catalog {
  private readonly indexes = new Map<string, SessionIndex>();

  constructor(private readonly folder: string) {}

  /** Latest first. One session that cannot be read never hides the others. */
  async sources(scope: Scope, secrets: string[]): Promise<{ sources: Source[]; warning?: string }> {
    const { sessionId, folders } = scope;
    let warning: string | undefined;
    const refresh = (id: string): Promise<void> =>
      this.refresh(id, secrets).catch((error: unknown) => {
        this.indexes.delete(id);
        if (!isMissing(error)) warning = toAppError(error).message;
      });
    const ids = sessionId === undefined ? this.allIds() : [sessionId];
    for (const id of ids) if (!this.isCurrent(id) && isSessionId(id)) await refresh(id);
    const chatId = this.indexes.get(sessionId ?? "")?.state.charter?.chatId;
    if (chatId && isSessionId(chatId)) await refresh(chatId);
    const sources = ids
      .map((id) => this.sourceOf(id))
      .filter((source) => source !== undefined)
      .filter(({ index }) => !folders || worksIn(index.state, folders))
      .sort((first, second) => second.updatedAt - first.updatedAt);
    return { sources, warning };
  }

  private allIds(): string[] {
    const ids = new Set(unlessMissing(() => readdirSync(this.folder)));
    for (const id of this.indexes.keys()) if (!ids.has(id)) this.indexes.delete(id);
    return [...ids];
  }

  /** Nearly all are, at nearly every query, so this is asked without a wait. */
  private isCurrent(id: string): boolean {
    const index = this.indexes.get(id);
    try {
      return index?.isCurrent(statSync(index.logFile)) ?? false;
    } catch {
      return false;
    }
  }

  private async refresh(id: string, secrets: string[]): Promise<void> {
    const index = this.indexes.get(id) ?? new SessionIndex(id, join(this.folder, id));
    const log = statIfPresent(index.logFile);
    if (!log) return void this.indexes.delete(id);
    this.indexes.set(id, index);
    if (!index.isCurrent(log)) await index.catchUp(log, secrets);
  }

  /** A sub-agent goes by its chat's title, and is gone with the turn that started it. */
  private sourceOf(id: string): Source | undefined {
    const index = this.indexes.get(id);
    if (!index || index.state.logVersion > LOG_VERSION) return undefined;
    const { title, updatedAt, charter } = index.state;
    if (!charter) return { index, title, updatedAt };
    const chat = this.indexes.get(charter.chatId)?.state;
    if (!chat || !membersOf(chat).some((member) => member.id === id)) return undefined;
    return {
      index,
      title: `${chat.title} › ${charter.agentType}`,
      updatedAt,
      chatId: charter.chatId,
    };
  }
}
