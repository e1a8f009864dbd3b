// `br0agent agent kill`: stops a sub-agent, whichever process runs it.
import { requestStop, takeStopRequest } from "../agent/team/stop-requests.ts";
import type { App } from "../app.ts";
import { sleep } from "../platform/async.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import { isLive } from "../sessions/members.ts";
import { openAgent } from "./agent-runs.ts";
import type { Arguments } from "./arguments.ts";
import { openApp } from "./open-app.ts";

const KILL_WAIT_MS = 10_000;
const KILL_POLL_MS = 50;

async function askOwnerToStop(
  app: App,
  id: string,
  isAtWork: () => Promise<boolean>,
): Promise<void> {
  const endsAt = Date.now() + KILL_WAIT_MS;
  requestStop(app.sessions.folder, id);
  while ((await isAtWork()) && Date.now() < endsAt) await sleep(KILL_POLL_MS);
  takeStopRequest(app.sessions.folder, id);
  if (await isAtWork()) {
    throw new AppError("session_locked", `The process that runs ${id} does not answer.`);
  }
}

export async function killAgent(args: Arguments): Promise<number> {
  const app = await openApp(args);
  const session = await openAgent(app, args.operand ?? "");
  const { id } = session;
  const isAtWork = async (): Promise<boolean> => {
    const { agents } = (await app.sessions.open(session.state.charter?.chatId ?? id)).state;
    return agents.some((member) => member.id === id && isLive(member));
  };
  const wasAtWork = await isAtWork();
  try {
    (await app.services.teamOf(session)).sequel.doesChatAnswer = false;
    if (wasAtWork) await app.cancel(id);
    await app.whenIdle();
  } catch (error) {
    if (toAppError(error).code !== "session_locked") throw error;
    await askOwnerToStop(app, id, isAtWork);
  } finally {
    await app.close();
  }
  process.stdout.write(wasAtWork ? `Stopped ${id}.\n` : `${id} was not running.\n`);
  return 0;
}
