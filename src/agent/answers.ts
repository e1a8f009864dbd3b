// The two ways out of a wait for the user: an answer, or a cancel.
import { APPROVAL, PLAN_CHOICE, type Ask } from "../protocol/asks.ts";
import { AppError } from "../protocol/errors.ts";
import { MODE } from "../protocol/names.ts";
import type { Entry } from "../protocol/records.ts";
import { endRun } from "./run-ending.ts";
import type { SessionContext } from "./services.ts";

export type Answer = Pick<Entry<"answer">, "askId" | "answer" | "note">;

export function openAsk({ session }: Pick<SessionContext, "session">, askId: string): Ask {
  const ask = session.state.run?.ask;
  if (ask?.askId === askId) return ask;
  throw new AppError("not_asked", "That question is no longer open: it was answered or cancelled.");
}

/** A message can wait behind an approval, but only where somebody is there to give it. */
export function requireNoQuestion({ session, services }: SessionContext): void {
  const ask = session.state.run?.ask;
  if (!ask || (ask.kind === "approval" && services.hasUser)) return;
  const message = "This session is waiting for an answer. Give it on the page, or stop the run.";
  throw new AppError("question_open", message);
}

export async function storeAnswer(context: SessionContext, given: Answer): Promise<void> {
  const { kind, options, plan, rules = [] } = openAsk(context, given.askId);
  const { askId, answer, note } = given;
  if (kind === "approval" && !options.includes(answer)) {
    throw new AppError("bad_request", `"answer" must be one of: ${options.join(", ")}.`);
  }
  if (kind === "approval" && answer === APPROVAL.always) {
    const { saveRules } = await import("../config/config-edit.ts");
    saveRules(context.services.settings.configFile, rules);
  }
  const entry = { type: "answer", askId, answer, note: note?.trim() || undefined } as const;
  const startsWork = plan !== undefined && answer === PLAN_CHOICE.start;
  if (!startsWork) return void context.session.append(entry);
  context.session.append({ type: "settings", mode: MODE.work }, { ...entry, mode: MODE.work });
}

/** Gives whether a run was waiting. */
export function stopWaiting(context: SessionContext): boolean {
  const { run } = context.session.state;
  if (!run?.ask) return false;
  endRun(context, run.promptSeq, "cancelled");
  context.session.dropQueue();
  return true;
}
