import { integer, object, optional, string, withDefault } from "../../protocol/schema.ts";
import { TOKEN_PATTERN } from "../../tools/session-search.ts";
import { querySchema } from "../fields.ts";
import { route } from "../route.ts";

const DEFAULT_LIMIT = 30;
const MAX_LIMIT = 100;
const SNIPPET_LENGTH = 120;

export const searchRoutes = [
  route({
    method: "GET",
    path: "/api/search",
    input: object({
      q: withDefault(querySchema, ""),
      sessionId: optional(string()),
      limit: withDefault(integer({ min: 1, max: MAX_LIMIT }), DEFAULT_LIMIT),
    }),
    async handle({ input: { q: text, sessionId, limit } }, { app: { sessions, settings } }) {
      if (sessionId !== undefined) await sessions.open(sessionId);
      const { askSessions } = await import("../../sessions/search/searcher.ts");
      const { result } = await askSessions(sessions.folder, {
        query: { text, limit, snippetLength: SNIPPET_LENGTH },
        scope: { sessionId },
        hiding: { secrets: settings.credentials.secrets(), patterns: [TOKEN_PATTERN] },
      });
      return result;
    },
  }),
];
