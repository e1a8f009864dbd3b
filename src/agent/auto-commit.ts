// Decides when a turn's changes are committed, and tells the transcript what came of it.
import { toAppError } from "../protocol/errors.ts";
import type { Entry, StopReason } from "../protocol/records.ts";
import { isLive } from "../sessions/members.ts";
import type { Session } from "../sessions/session.ts";
import { manifestNameOf } from "../sessions/timeline.ts";
import { redactOutput } from "../tools/redaction.ts";
import type { Chat } from "./open-turns.ts";
import type { Services, SessionContext } from "./services.ts";

export interface RunEnding {
  context: SessionContext;
  reason: StopReason | "question";
}

const UNFINISHED = "Nothing was committed, because the turn did not finish.";

function notice(text: string, turn: number, isWhole = false): Entry<"notice"> {
  return { type: "notice", code: isWhole ? "committed" : "not_committed", text, turn };
}

function isOn({ settings }: Services, { state }: Session): boolean {
  return settings.config(state.primary).git.autoCommit;
}

function noticesOfUnfinished(services: Services, session: Session, turn: number): Entry[] {
  const changes = services.snapshots.manifests.read(session.id, turn)?.changes;
  return changes?.length === 0 ? [] : [notice(UNFINISHED, turn)];
}

/** For a run that is about to end. One that waits for an answer has left its turn already. */
export function noticesOfStoppedWait(services: Services, session: Session): Entry[] {
  const { run, charter } = session.state;
  if (!run?.ask || charter || !isOn(services, session)) return [];
  return noticesOfUnfinished(services, session, run.turn);
}

/** What the user asked for. A turn on the reports of sub-agents has no words of its own. */
async function requestOf({ session, timeline }: Chat, turn: number): Promise<string> {
  const { promptSeq = 0 } = timeline.turns.findLast((one) => one.turn === turn) ?? {};
  const edits = new Map<number, string>();
  for await (const { record } of session.log.backwards(session.log.offset)) {
    if (record.type === "prompt_edit" && !edits.has(record.promptSeq)) {
      edits.set(record.promptSeq, record.text);
    }
    if (record.type === "agent" && record.seq === promptSeq) return record.origin?.task ?? "";
    const isUsers = record.type === "prompt" && !record.results && !record.isCommand;
    if (isUsers && record.seq <= promptSeq) return edits.get(record.seq) ?? record.text;
  }
  return "";
}

/** One for each opening of a turn. */
export class AutoCommit {
  private services: Services | undefined;
  private isUnfinished = false;
  /** The sessions whose last run stopped at a question. */
  private readonly askers = new Set<string>();

  constructor(
    private readonly chat: Chat,
    private readonly turn: number,
  ) {}

  /** A chat that finishes has had the chance to make up for a sub-agent that did not. */
  note({ context: { services, session }, reason }: RunEnding): void {
    this.services = services;
    if (reason === "question") return void this.askers.add(session.id);
    this.askers.delete(session.id);
    if (reason !== "normal") this.isUnfinished = true;
    else if (session.id === this.chat.session.id) this.isUnfinished = false;
  }

  /** For when the manifest has been written. */
  async conclude(): Promise<void> {
    const { services, turn } = this;
    const { session } = this.chat;
    if (!services || !isOn(services, session) || this.isWaiting()) return;
    const notices = await this.commit(services).catch((error: unknown) => [
      notice(`Nothing was committed. ${toAppError(error).message}`, turn),
    ]);
    if (notices.length > 0) session.append(...notices);
  }

  private isWaiting(): boolean {
    const { id, run, agents } = this.chat.session.state;
    if (this.askers.has(id) || (run?.turn === this.turn && run.ask)) return true;
    const atWork = agents.filter((member) => member.turn === this.turn && isLive(member));
    return atWork.some((member) => member.ask ?? this.askers.has(member.id));
  }

  private async commit(services: Services): Promise<Entry[]> {
    const { chat, turn } = this;
    if (this.isUnfinished) return noticesOfUnfinished(services, chat.session, turn);
    const { commitTurn } = await import("../git/turn-commit.ts");
    const secrets = services.settings.credentials.secrets();
    const reports = await commitTurn(services.snapshots, {
      sessionId: chat.session.id,
      turn,
      primary: chat.session.state.primary,
      steps: chat.timeline.stepsSince(0).flatMap((step) => manifestNameOf(step) ?? []),
      request: async () => redactOutput(await requestOf(chat, turn), secrets),
    });
    return reports.map(({ text, isWhole }) => notice(text, turn, isWhole));
  }
}
