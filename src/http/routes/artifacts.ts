import { tidyStore } from "../../agent/run.ts";
import type { App } from "../../app.ts";
import type { Shelf } from "../../artifacts/shelf.ts";
import type { Views } from "../../artifacts/views.ts";
import { integer, nonBlank, object, optional } from "../../protocol/schema.ts";
import { route } from "../route.ts";
import { sendBytes } from "../send.ts";

const PATH = "/api/sessions/<id>/artifacts";
const placeFields = { name: nonBlank(), version: optional(integer()) };
const place = object(placeFields);

async function open(app: App, sessionId: string): Promise<{ shelf: Shelf; views: Views }> {
  const { Shelf } = await import("../../artifacts/shelf.ts");
  const { Views } = await import("../../artifacts/views.ts");
  const shelf = await Shelf.of(app, sessionId);
  return { shelf, views: new Views(shelf, app.settings.credentials.secrets()) };
}

export const artifactRoutes = [
  route({
    method: "GET",
    path: PATH,
    handle: async ({ id }, { app }) => ({ versions: (await open(app, id)).shelf.list() }),
  }),
  route({
    method: "DELETE",
    path: PATH,
    input: place,
    async handle({ id, input }, { app }) {
      const { shelf } = await open(app, id);
      const deleted = await shelf.delete(input.name, input.version);
      await tidyStore(app.snapshots, "now");
      return { deleted };
    },
  }),
  route({
    method: "GET",
    path: `${PATH}/text`,
    input: place,
    async handle({ id, input }, { app }) {
      const { shelf, views } = await open(app, id);
      return views.text(shelf.find(input.name, input.version));
    },
  }),
  route({
    method: "GET",
    path: `${PATH}/diff`,
    input: object({ ...placeFields, from: integer() }),
    async handle({ id, input: { name, version, from } }, { app }) {
      const { shelf, views } = await open(app, id);
      return views.diff(shelf.find(name, from), shelf.find(name, version));
    },
  }),
  ...(["download", "page"] as const).map((view) =>
    route({
      method: "GET",
      path: `${PATH}/${view}`,
      input: place,
      async handle({ id, input, response }, { app }) {
        const { shelf, views } = await open(app, id);
        const { headers, body } = views[view](shelf.find(input.name, input.version));
        sendBytes(response, headers, body);
      },
    }),
  ),
];
