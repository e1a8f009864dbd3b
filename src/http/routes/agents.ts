import type { App } from "../../app.ts";
import type { AgentType, AgentTypes } from "../../config/agent-types.ts";
import type { Settings } from "../../config/settings.ts";
import type { DefinitionList, RunList, TeamView } from "../../protocol/agents.ts";
import { MCP_PREFIX } from "../../protocol/extensions.ts";
import { boolean, object, optional, string } from "../../protocol/schema.ts";
import { inView } from "../../sessions/members.ts";
import { isInTeam } from "../../sessions/state.ts";
import { findTool, isDisabled } from "../../tools/registry.ts";
import { goingBackFields } from "../fields.ts";
import { route } from "../route.ts";

const LISTED_CHATS = 30;

function fileOf(
  { name, source, definition }: AgentType,
  types: AgentTypes,
): { path: string; text: string } {
  if (source === "file") return { path: types.pathOf(name), text: types.textOf(name) };
  return { path: "", text: source === "plugin" ? `${JSON.stringify(definition, null, 2)}\n` : "" };
}

function listDefinitions(settings: Settings): DefinitionList {
  const { agentTypes } = settings;
  const config = settings.config();
  const isKnown = (tool: string): boolean =>
    findTool(tool) !== undefined || tool.startsWith(MCP_PREFIX) || agentTypes.lentTools.has(tool);
  const definitions = agentTypes.list(config.remoteAgents).map((type) => {
    const { name, source, definition, warning } = type;
    const { description = "", inheritContext } = definition ?? {};
    const tools = inheritContext ? undefined : definition?.tools;
    const unavailableTools =
      tools?.filter((tool) => !isKnown(tool) || isDisabled(tool, config)) ?? [];
    return {
      name,
      source,
      ...fileOf(type, agentTypes),
      description,
      tools,
      unavailableTools,
      warning,
    };
  });
  return { definitions, missingStarters: agentTypes.missingStarters() };
}

async function teamOf(app: App, id: string): Promise<TeamView> {
  const session = await app.sessions.open(id);
  const { boardNotes, rewinds } = session.state;
  const notes = inView(boardNotes, rewinds).map(({ by, text }) => ({ by, text }));
  if (!isInTeam(session.state)) return { agents: [], notes };
  const { roster } = await app.services.teamOf(session);
  return { agents: await roster.views(roster.below(id)), notes };
}

async function listRuns(app: App): Promise<RunList> {
  const { sessions } = await app.sessions.list();
  const latest = sessions.filter(({ agentCount }) => agentCount > 0).slice(0, LISTED_CHATS);
  const chats = latest.map(async ({ id, title }) => ({
    id,
    title,
    agents: (await teamOf(app, id)).agents,
  }));
  return { chats: await Promise.all(chats) };
}

export const agentRoutes = [
  route({
    method: "GET",
    path: "/api/sessions/<id>/agents",
    handle: ({ id }, { app }) => teamOf(app, id),
  }),
  route({
    method: "POST",
    path: "/api/sessions/<id>/regenerate",
    input: object(goingBackFields),
    handle: ({ id, input }, { app }) => app.regenerate(id, input),
  }),
  route({ method: "GET", path: "/api/agents/runs", handle: (_request, { app }) => listRuns(app) }),
  route({
    method: "GET",
    path: "/api/agents",
    async handle(_request, { app }) {
      await app.loadPlugins();
      return listDefinitions(app.settings);
    },
  }),
  route({
    method: "POST",
    path: "/api/agents",
    input: object({ name: string(), text: string(), isNew: optional(boolean()) }),
    handle({ input }, { app: { settings } }) {
      settings.agentTypes.save(input.name, input.text, input.isNew ?? false);
      return listDefinitions(settings);
    },
  }),
  route({
    method: "POST",
    path: "/api/agents/restore",
    handle(_request, { app: { settings } }) {
      settings.agentTypes.restoreStarters();
      return listDefinitions(settings);
    },
  }),
  route({
    method: "DELETE",
    path: "/api/agents",
    input: object({ name: string() }),
    handle({ input }, { app: { settings } }) {
      settings.agentTypes.remove(input.name);
      return listDefinitions(settings);
    },
  }),
];
