import { idsSchema } from "../../protocol/context.ts";
import { AppError } from "../../protocol/errors.ts";
import { editOperationSchema } from "../../protocol/records.ts";
import { boolean, integer, nonBlank, object, optional, string } from "../../protocol/schema.ts";
import { querySchema } from "../fields.ts";
import { route } from "../route.ts";

export const contextRoutes = [
  route({
    method: "POST",
    path: "/api/compress",
    input: object({ sessionId: nonBlank() }),
    handle: async ({ input }, { app }) => (await app.runner(input.sessionId)).compress(),
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/context",
    input: object({ q: optional(querySchema) }),
    handle: async ({ id, input }, { app }) => (await app.contextDesk(id)).report(input.q),
  }),
  route({
    method: "POST",
    path: "/api/sessions/<id>/context",
    input: object({
      op: editOperationSchema,
      ids: optional(idsSchema),
      text: optional(string()),
      seq: optional(integer()),
    }),
    handle: async ({ id, input }, { app }) => ({
      ok: true,
      ...(await (await app.contextDesk(id)).edit(input)),
    }),
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/context/items/<number>",
    handle: async ({ id, number }, { app }) => (await app.contextDesk(id)).itemText(Number(number)),
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/context/request",
    input: object({ next: optional(boolean()) }),
    handle: async ({ id, input }, { app }) =>
      (await app.contextDesk(id)).requestBody(input.next ?? false),
  }),
  route({
    method: "DELETE",
    path: "/api/sessions/<id>/context/window",
    async handle({ id }, { app }) {
      const session = await app.sessions.open(id);
      if (!session.state.learnedWindow) {
        throw new AppError("not_found", "This session has not learned a window.");
      }
      await session.write(() => session.append({ type: "window" }));
      return { ok: true };
    },
  }),
];
