import { Readable, promises as streams } from "node:stream";
import type { App } from "../../app.ts";
import { anyObject, boolean, integer, object, optional } from "../../protocol/schema.ts";
import { MAX_ARCHIVE_BYTES } from "../../sessions/export.ts";
import type { WholeSessions } from "../../whole-sessions.ts";
import { route } from "../route.ts";

/** Set up on first use, because it needs modules that are slow to load. */
async function wholeSessionsOf(app: App): Promise<WholeSessions> {
  return new (await import("../../whole-sessions.ts")).WholeSessions(app);
}

export const wholeSessionRoutes = [
  route({
    method: "DELETE",
    path: "/api/sessions",
    handle: async (_request, { app }) => ({
      ok: true,
      ...(await (await wholeSessionsOf(app)).clear()),
    }),
  }),
  route({
    method: "DELETE",
    path: "/api/sessions/<id>",
    async handle({ id }, { app }) {
      await (await wholeSessionsOf(app)).delete(id);
      return { ok: true };
    },
  }),
  route({
    method: "POST",
    path: "/api/sessions/<id>/fork",
    input: object({ atSeq: optional(integer()) }),
    handle: async ({ id, input }, { app }) => (await wholeSessionsOf(app)).fork(id, input.atSeq),
  }),
  route({
    method: "POST",
    path: "/api/sessions/<id>/prune",
    input: object({ confirm: optional(boolean()) }),
    handle: async ({ id, input }, { app }) =>
      (await wholeSessionsOf(app)).prune(id, input.confirm ?? false),
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/export",
    async handle({ id, response }, { app }) {
      const archive = await (await wholeSessionsOf(app)).export(id);
      response.writeHead(200, {
        "content-type": "application/json; charset=utf-8",
        "content-disposition": `attachment; filename="br0agent-${id}.json"`,
      });
      // A failure breaks the connection, so that half an archive is never taken for a whole one.
      await streams.pipeline(Readable.from(archive), response).catch(() => {});
    },
  }),
  route({
    method: "POST",
    path: "/api/sessions/import",
    input: anyObject,
    maxBodyBytes: MAX_ARCHIVE_BYTES,
    handle: async ({ input }, { app }) => (await wholeSessionsOf(app)).import(input),
  }),
];
