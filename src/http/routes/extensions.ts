import type { ServerManager } from "../../integrations/mcp/manager.ts";
import type { PluginManager } from "../../integrations/plugins/manager.ts";
import { pluginActionSchema, serverActionSchema } from "../../protocol/extensions.ts";
import { nonBlank, object } from "../../protocol/schema.ts";
import { route, type ServerContext } from "../route.ts";
import { placeFields, seatOf, type Place } from "../seat.ts";

async function servers(place: Place, context: ServerContext): Promise<ServerManager> {
  const { ServerManager } = await import("../../integrations/mcp/manager.ts");
  return new ServerManager(await context.app.extensions(), await seatOf(place, context));
}

async function plugins({ app }: ServerContext): Promise<PluginManager> {
  const { PluginManager } = await import("../../integrations/plugins/manager.ts");
  return new PluginManager(await app.extensions());
}

export const extensionRoutes = [
  route({
    method: "GET",
    path: "/api/mcp",
    input: object(placeFields),
    handle: async ({ input }, context) => (await servers(input, context)).list(),
  }),
  route({
    method: "POST",
    path: "/api/mcp",
    input: object({ ...placeFields, action: serverActionSchema, name: nonBlank() }),
    async handle({ input }, context) {
      const manager = await servers(input, context);
      await manager.change(input.action, input.name);
      return manager.list();
    },
  }),
  route({
    method: "GET",
    path: "/api/plugins",
    handle: async (_request, context) => (await plugins(context)).list(),
  }),
  route({
    method: "POST",
    path: "/api/plugins",
    input: object({ action: pluginActionSchema, name: nonBlank() }),
    async handle({ input }, context) {
      const manager = await plugins(context);
      await manager.change(input.action, input.name.trim());
      return manager.list();
    },
  }),
  // A POST, because it starts the servers that have to be asked.
  route({
    method: "POST",
    path: "/api/commands",
    input: object(placeFields),
    handle: async ({ input }, context) => ({
      commands: await context.app.commands(await seatOf(input, context)),
    }),
  }),
];
