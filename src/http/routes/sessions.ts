import { approvalLevelSchema } from "../../protocol/asks.ts";
import {
  array,
  boolean,
  integer,
  nonBlank,
  object,
  optional,
  refine,
} from "../../protocol/schema.ts";
import { string, withDefault } from "../../protocol/schema.ts";
import { thinkingLevelSchema } from "../../protocol/records.ts";
import { readPage } from "../../sessions/replay.ts";
import { choiceFields, modelOf, querySchema } from "../fields.ts";
import { route } from "../route.ts";

const DEFAULT_PAGE_SIZE = 200;
const MAX_PAGE_SIZE = 5000;

const placeFields = {
  folders: optional(refine(array(nonBlank()), (all) => all.length > 0, "must not be empty")),
  primary: optional(nonBlank()),
};

const list = route({
  method: "GET",
  path: "/api/sessions",
  handle: (_request, { app }) => app.sessions.list(),
});

const create = route({
  method: "POST",
  path: "/api/sessions",
  input: object({
    workspaceId: optional(string()),
    projectRoot: optional(nonBlank()),
    approvalLevel: optional(approvalLevelSchema),
    ...placeFields,
    ...choiceFields,
  }),
  handle({ input }, { app }) {
    const { workspaceId, folders, primary = input.projectRoot } = input;
    const place =
      workspaceId === undefined ? { folders, primary } : app.workspaces.get(workspaceId);
    const { mode, approvalLevel } = input;
    const session = app.createSession({ ...place, mode, model: modelOf(input) });
    return approvalLevel ? app.update(session.id, { approvalLevel }) : session.view();
  },
});

const read = route({
  method: "GET",
  path: "/api/sessions/<id>",
  handle: async ({ id }, { app }) => (await app.sessions.open(id)).view(),
});

const update = route({
  method: "PATCH",
  path: "/api/sessions/<id>",
  input: refine(
    object({
      title: optional(nonBlank()),
      thinking: optional(thinkingLevelSchema),
      approvalLevel: optional(approvalLevelSchema),
      pinned: optional(boolean()),
      confirmFolders: optional(boolean()),
      ...placeFields,
      ...choiceFields,
    }),
    (change) => Object.keys(change).length > 0,
    'must name a change, such as a "title"',
  ),
  handle: ({ id, input }, { app }) => app.update(id, { ...input, model: modelOf(input) }),
});

const messages = route({
  method: "GET",
  path: "/api/sessions/<id>/messages",
  input: object({
    beforeSeq: optional(integer()),
    limit: withDefault(integer({ min: 1 }), DEFAULT_PAGE_SIZE),
  }),
  async handle({ id, input: { beforeSeq = Infinity, limit } }, { app }) {
    return readPage(await app.sessions.open(id), beforeSeq, Math.min(limit, MAX_PAGE_SIZE));
  },
});

const find = route({
  method: "GET",
  path: "/api/sessions/<id>/find",
  input: object({ q: querySchema }),
  async handle({ id, input }, { app }) {
    const { findInSession } = await import("../../sessions/find.ts");
    return findInSession(await app.sessions.open(id), input.q);
  },
});

const resume = route({
  method: "POST",
  path: "/api/sessions/<id>/resume",
  handle: ({ id }, { app }) => app.resume(id),
});

export const sessionRoutes = [list, create, read, update, messages, find, resume];
