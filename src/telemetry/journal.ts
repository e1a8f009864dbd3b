// Notes each failed call, off the run's path, and forgets those of a deleted session.
import { existsSync } from "node:fs";
import { findProfile } from "../config/models.ts";
import type { Settings } from "../config/settings.ts";
import { Mutex } from "../platform/async.ts";
import type { LogRecord } from "../protocol/records.ts";
import type { JsonObject } from "../protocol/schema.ts";
import { clip, oneLine, parseUrl } from "../protocol/text.ts";
import type { Call } from "../providers/provider.ts";
import { takeLock } from "../sessions/lock.ts";
import type { SessionState } from "../sessions/state.ts";
import { failureOf, toolNameOf } from "./failures.ts";
import { JournalFile, type JournalEntry } from "./journal-file.ts";
import type { Scrub } from "./telemetry.ts";

export interface FailedCall {
  state: SessionState;
  /** The session's own. */
  folder: string;
  result: LogRecord<"tool_result">;
  call?: Call;
}

const MAX_TEXT_LENGTH = 200;
const USERS_CALL = /^user_/;
const PROGRAM = /^\s*(?:cd [^&;\n]+&&\s*)?([\w./-]+)(?:\s|$)/;

/** The rest of a command or an address may hold a password, or a whole file. */
function targetOf({ path, url, command }: JsonObject): string {
  if (typeof command === "string") return PROGRAM.exec(command)?.[1] ?? "";
  if (typeof url === "string") return parseUrl(url)?.host ?? "";
  return typeof path === "string" ? (path.split("\n", 1)[0] ?? "") : "";
}

export class Journal {
  private readonly file: JournalFile;
  private readonly changes = new Mutex();
  private readonly waiting: { entry: JournalEntry; folder: string }[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly scrub: Scrub,
  ) {
    this.file = new JournalFile(settings.locations.homes.data);
  }

  async add(failed: FailedCall): Promise<void> {
    const entry = this.entryOf(failed);
    if (!entry) return;
    const isFirst = this.waiting.push({ entry, folder: failed.folder }) === 1;
    if (isFirst) await this.change(() => this.writeWaiting());
  }

  /** It never fails, since the session has gone either way. */
  async forget(sessionId: string): Promise<void> {
    await this.change(() => this.file.remove(sessionId)).catch(() => {});
  }

  settled(): Promise<void> {
    return this.changes.run(async () => {});
  }

  private entryOf({ state, result, call }: FailedCall): JournalEntry | undefined {
    const failure = failureOf(result, call, state);
    if (!failure || USERS_CALL.test(result.id)) return undefined;
    const { id: sessionId, charter, primary, run } = state;
    const { modelKey } = run ?? state;
    const model = findProfile(this.settings.profiles(), modelKey)?.["model-id"] ?? modelKey;
    const safe = (text: string): string | undefined =>
      clip(oneLine(this.scrub(text, primary)), MAX_TEXT_LENGTH) || undefined;
    return {
      sessionId,
      chatId: charter?.chatId,
      seq: result.seq,
      at: result.at,
      tool: toolNameOf(call ?? result, state, failure),
      model: charter?.isRemote ? charter.agentType : model,
      kind: failure.kind,
      target: safe(targetOf(call?.args ?? {})),
      message: safe(failure.message),
    };
  }

  private writeWaiting(): void {
    // Another process may have deleted a session since its call failed.
    const kept = this.waiting.splice(0).filter(({ folder }) => existsSync(folder));
    if (kept.length > 0) this.file.append(kept.map(({ entry }) => entry));
  }

  /** A lock that cannot be had, as on a full disk, risks a line of another process and no more. */
  private change(work: () => void): Promise<void> {
    return this.changes.run(async () => {
      const release = await takeLock(this.file.folder).catch(() => undefined);
      try {
        work();
      } finally {
        release?.();
      }
    });
  }
}
