// Requests that ask for another protocol. The one that is granted passes the same guards as any.
import { ServerResponse, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { AppError } from "../protocol/errors.ts";
import { parseUrl } from "../protocol/text.ts";
import { subscribe } from "../sessions/replay.ts";
import { closeEventSocket, openEventSocket } from "./event-socket.ts";
import { checkAccount, checkHost, checkOrigin, checkToken } from "./guards.ts";
import { checkInput, type ServerContext } from "./route.ts";
import { answerFailure } from "./router.ts";
import { SUBSCRIBE_PATH, subscriptionSchema } from "./routes/chat.ts";

export async function serveSocket(
  incoming: IncomingMessage,
  socket: Socket,
  { app }: ServerContext,
): Promise<void> {
  try {
    const { local } = app.settings.configAtStart;
    checkHost(incoming);
    await checkAccount(incoming, local.token);
    checkOrigin(incoming, local);
    checkToken(incoming, local.token);
    const url = parseUrl(`http://127.0.0.1${incoming.url}`);
    if (url?.pathname !== SUBSCRIBE_PATH) {
      throw new AppError("not_found", "There is no such socket.");
    }
    const query = checkInput(subscriptionSchema, Object.fromEntries(url.searchParams), true);
    const session = await app.sessions.open(query.sessionId);
    const subscriber = openEventSocket(incoming, socket);
    // After a failure the client connects again, and is then told of it.
    await subscribe(session, query.fromSeq ?? 0, subscriber).catch(() => {});
    closeEventSocket(socket);
  } catch (error) {
    const response = new ServerResponse(incoming);
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    response.on("finish", () => socket.destroySoon());
    answerFailure(response, error);
  }
}
