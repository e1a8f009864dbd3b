// Where a request is meant: in a session, in a folder, or else where br0agent was started.
import type { Seat } from "../agent/extensions.ts";
import { requireFolder } from "../agent/run-steps.ts";
import type { App } from "../app.ts";
import { realFolder } from "../config/folders.ts";
import { AppError } from "../protocol/errors.ts";
import { nonBlank, optional } from "../protocol/schema.ts";
import type { Session } from "../sessions/session.ts";
import type { ServerContext } from "./route.ts";

export const placeFields = { sessionId: optional(nonBlank()), folder: optional(nonBlank()) };

export interface Place {
  sessionId?: string;
  folder?: string;
}

export async function seatOf(
  { sessionId, folder }: Place,
  { app, launch }: ServerContext,
): Promise<Seat> {
  if (sessionId !== undefined) return (await app.sessions.open(sessionId)).state;
  const { homes } = app.settings.locations;
  return { primary: realFolder(folder ?? (launch.folder || homes.data), homes) };
}

export async function confirmedSession(app: App, id: string): Promise<Session> {
  const session = await app.sessions.open(id);
  if (session.state.needsConfirmation) {
    throw new AppError("forbidden", "Confirm this imported session's folders first.");
  }
  requireFolder(session.state.primary);
  return session;
}
