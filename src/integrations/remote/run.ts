// A sub-agent's run, done by another agent: a command over ACP, or an address over A2A.
import { RunFailure } from "../../agent/run-ending.ts";
import { requireFolder } from "../../agent/run-steps.ts";
import type { RemoteRunner } from "../../agent/team/remote.ts";
import { redact } from "../../config/credentials.ts";
import { AppError, messageOf, toAppError } from "../../protocol/errors.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import type { TurnSnapshot } from "../../snapshots/turn.ts";
import { sendOverA2a } from "../a2a/client.ts";
import { sendOverAcp } from "../acp/client.ts";
import { admit, START_CALL_ID } from "./admission.ts";
import { assignmentOf, requireStillAllowed, type Assignment } from "./assignment.ts";
import type { Errand } from "./errand.ts";
import { loadThread, messagesOf, saveThread } from "./history.ts";
import { Visit } from "./visit.ts";

function failureOf({ name, filter }: Assignment, error: unknown): unknown {
  const isOurs = error instanceof AppError || error instanceof RunFailure;
  if (isOurs || toAppError(error).code === "disk_full") return error;
  const why = filter.line(messageOf(error)).replace(/\.$/, "");
  return new AppError("backend_failed", `The remote agent ${name} failed: ${why}.`);
}

async function delegate(
  assignment: Assignment,
  texts: Pick<Errand, "message" | "wholeStory">,
  snapshot: TurnSnapshot,
  signal: AbortSignal,
): Promise<unknown> {
  const { peer, context, filter } = assignment;
  const protocol = "url" in peer ? "a2a" : "acp";
  const letter = {
    message: redact(texts.message, filter.secrets),
    wholeStory: redact(texts.wholeStory, filter.secrets),
    thread: await loadThread(context, protocol),
    remember: (thread: JsonObject) => saveThread(context.session, protocol, thread),
  };
  const visit = (client: (errand: Errand) => Promise<void>): Promise<void> =>
    new Visit(assignment).make(letter, client, signal);
  if ("url" in peer) return visit((errand) => sendOverA2a(peer, errand));
  // To undo, the program's whole life is one command.
  return snapshot.aroundCommand(signal, async () => {
    await visit((errand) => sendOverAcp(peer, errand));
    return { hasLeftovers: false };
  });
}

export const runRemotely: RemoteRunner = async (context, snapshot, signal) => {
  const { primary, run } = context.session.state;
  requireFolder(primary);
  const assignment = assignmentOf(context);
  requireStillAllowed(assignment);
  const texts = messagesOf(context.conversation);
  try {
    if (run?.answers.some(({ ask }) => ask.callId !== START_CALL_ID)) {
      throw new Error("br0agent ended while it waited for this answer; a message resumes it");
    }
    const ask = admit(assignment, texts.wholeStory);
    if (ask) return ask;
    assignment.post.allowance.takeRequest(() => 0);
    await delegate(assignment, texts, snapshot, signal);
    return "normal";
  } catch (error) {
    if (signal.aborted) return "cancelled";
    throw failureOf(assignment, error);
  }
};
