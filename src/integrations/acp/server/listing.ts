// `session/list`: the page's sessions, latest first, a hundred at a time.
import type { Services } from "../../../agent/services.ts";
import { realPath } from "../../../config/folders.ts";
import type { SessionView } from "../../../protocol/api.ts";
import { object, optional, parse, refine, string } from "../../../protocol/schema.ts";
import type { JsonObject } from "../../../protocol/schema.ts";

const PAGE_LENGTH = 100;

const isCursor = (text: string): boolean => /^\d{1,9}$/.test(text);
const querySchema = object({
  cwd: optional(string()),
  cursor: optional(refine(string(), isCursor, 'must be the "nextCursor" of an earlier answer')),
});

function infoOf({ id, primary, folders, title, updatedAt }: SessionView): JsonObject {
  return {
    sessionId: id,
    cwd: primary,
    additionalDirectories: folders.filter((folder) => folder !== primary),
    title,
    updatedAt: new Date(updatedAt).toJSON(),
  };
}

export async function listSessions(
  { sessions, settings }: Services,
  params: unknown,
): Promise<JsonObject> {
  const { cwd, cursor = "0" } = parse(querySchema, params);
  const folder = cwd === undefined ? undefined : realPath(cwd, settings.locations.homes);
  const { sessions: all } = await sessions.list();
  const found = all.filter(({ primary }) => primary === (folder ?? primary));
  const end = Number(cursor) + PAGE_LENGTH;
  return {
    sessions: found.slice(Number(cursor), end).map(infoOf),
    nextCursor: end < found.length ? String(end) : undefined,
  };
}
