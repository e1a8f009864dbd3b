import { REDACTION_MARK } from "../config/credentials.ts";
import { TOOL } from "../protocol/names.ts";
import { integer, object, optional, refine, string, withDefault } from "../protocol/schema.ts";
import { PERSONAL_MARK } from "./personal-data.ts";
import { TOKEN } from "./secrets.ts";
import { defineTool } from "./tool.ts";

const MAX_QUERY_LENGTH = 1000;

export const TOKEN_PATTERN = { expression: TOKEN, mark: REDACTION_MARK };

const querySchema = refine(
  string("Words or parts of words, all in one message. Plain text; case is ignored"),
  (text) => text.length <= MAX_QUERY_LENGTH,
  "is too long",
);

export const sessionSearch = defineTool({
  name: TOOL.sessionSearch,
  description:
    "Search earlier sessions in this project: prompts, answers, tool calls and results. " +
    "To read a hit and the messages around it, give its sessionId and seq.",
  effect: "read",
  input: object({
    query: optional(querySchema),
    sessionId: optional(string("Only this session")),
    seq: optional(integer({}, "The message to read")),
    offset: withDefault(integer({}, "Where to start in a long message"), 0),
  }),
  async run(input, context) {
    const { recall } = await import("../sessions/search/recall.ts");
    const { sessions, sessionId, config, maxResultBytes, signal } = context;
    const personal = config.personalData.map(({ expression }) => ({
      expression,
      mark: PERSONAL_MARK,
    }));
    const hiding = { secrets: context.secrets(), patterns: [TOKEN_PATTERN, ...personal] };
    const output = await recall(input, { sessions, sessionId, hiding, maxResultBytes, signal });
    return { ...output, details: { isSessionSearch: true } };
  },
});
