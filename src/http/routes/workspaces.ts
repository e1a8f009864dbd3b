import { realFolder, realPath } from "../../config/folders.ts";
import { listFolders } from "../../platform/folder-browser.ts";
import { nonBlank, object, withDefault } from "../../protocol/schema.ts";
import { changeShared } from "../../sessions/lock.ts";
import { route, type Route } from "../route.ts";

const named = object({ name: nonBlank() });
const located = object({ path: nonBlank() });

function oneAtATime(changing: Route): Route {
  return {
    ...changing,
    handle: (request, context) =>
      changeShared(context.app.settings.locations.homes.data, () =>
        changing.handle(request, context),
      ),
  };
}

const changingRoutes = [
  route({
    method: "POST",
    path: "/api/workspaces",
    input: named,
    handle: ({ input }, { app }) => app.workspaces.create(input.name),
  }),
  route({
    method: "PATCH",
    path: "/api/workspaces/<id>",
    input: named,
    handle: ({ id, input }, { app }) => app.workspaces.rename(id, input.name),
  }),
  route({
    method: "DELETE",
    path: "/api/workspaces/<id>",
    handle({ id }, { app }) {
      app.workspaces.remove(id);
      return { ok: true };
    },
  }),
  route({
    method: "POST",
    path: "/api/workspaces/<id>/folders",
    input: located,
    handle: ({ id, input }, { app: { workspaces, settings } }) =>
      workspaces.addFolder(id, realFolder(input.path, settings.locations.homes)),
  }),
  route({
    method: "DELETE",
    path: "/api/workspaces/<id>/folders",
    input: located,
    handle: ({ id, input }, { app: { workspaces, settings } }) =>
      workspaces.removeFolder(id, realPath(input.path, settings.locations.homes)),
  }),
  route({
    method: "POST",
    path: "/api/workspaces/<id>/primary",
    input: located,
    handle: ({ id, input }, { app: { workspaces, settings } }) =>
      workspaces.setPrimary(id, realFolder(input.path, settings.locations.homes)),
  }),
];

export const workspaceRoutes = [
  route({
    method: "GET",
    path: "/api/workspaces",
    handle: (_request, { app }) => ({ workspaces: app.workspaces.list() }),
  }),
  ...changingRoutes.map(oneAtATime),
  route({
    method: "GET",
    path: "/api/folders",
    input: object({ path: withDefault(nonBlank(), "~") }),
    handle: ({ input }, { app }) =>
      listFolders(realFolder(input.path, app.settings.locations.homes)),
  }),
];
