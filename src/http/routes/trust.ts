import { decideTrust } from "../../agent/trust.ts";
import { realFolder } from "../../config/folders.ts";
import { anyObject, boolean, nonBlank, object, optional } from "../../protocol/schema.ts";
import { route } from "../route.ts";

export const trustRoutes = [
  route({
    method: "GET",
    path: "/api/trust",
    input: object({ folder: nonBlank() }),
    handle: ({ input }, { app: { settings } }) =>
      settings.projects.view(realFolder(input.folder, settings.locations.homes)),
  }),
  route({
    method: "POST",
    path: "/api/trust",
    input: object({ folder: nonBlank(), isTrusted: boolean(), config: optional(anyObject) }),
    async handle({ input }, { app: { settings } }) {
      const folder = realFolder(input.folder, settings.locations.homes);
      await decideTrust(settings, folder, input.isTrusted, input.config);
      return settings.projects.view(folder);
    },
  }),
];
