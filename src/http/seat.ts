// Where a request is meant: in a session, in a folder, or else where br0agent was started.
import type { Seat } from "../agent/extensions.ts";
import { realFolder } from "../config/folders.ts";
import { nonBlank, optional } from "../protocol/schema.ts";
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
