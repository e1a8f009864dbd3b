// Starting sub-agents, and dealing with them.
import { USUAL_AGENT_TYPE } from "../config/agent-starters.ts";
import { MAX_TIMER_MS } from "../platform/async.ts";
import { lstatIfPresent } from "../platform/paths.ts";
import { TOOL } from "../protocol/names.ts";
import { array, boolean, integer, nonBlank, object, optional, string } from "../protocol/schema.ts";
import { withDefault } from "../protocol/schema.ts";
import type { ProjectFiles } from "./files/project-files.ts";
import { defineTool, ToolError } from "./tool.ts";

const WAIT_MS = 600_000;
/** Brackets are left out, since they are common in names such as app/[id]/page.tsx. */
const GLOB = /[*?]|\{[^{},]*,/;

/** Taken as a name, a glob would cover none of the files that were meant. */
function refuseGlobs(paths: readonly string[] = [], files: ProjectFiles): void {
  const glob = paths.find((path) => GLOB.test(path) && !lstatIfPresent(files.resolved(path)));
  if (glob === undefined) return;
  throw new ToolError(`${glob} is a pattern. Nothing was done: name each file, or their folder.`);
}

export const agentSpawn = defineTool({
  name: TOOL.agentSpawn,
  description: "Start a sub-agent in the background. It sees only the task, so make that complete.",
  effect: "session",
  input: object({
    task: nonBlank(),
    agentType: optional(string()),
    paths: optional(array(nonBlank(), "All that it may edit")),
    localMaxDepth: optional(integer()),
  }),
  subject: ({ agentType }) => ({ paths: [agentType || USUAL_AGENT_TYPE] }),
  async run(request, context) {
    refuseGlobs(request.paths, context.files);
    const { id, agentType } = await (await context.team()).spawn(request, context);
    const advice = "End your reply when you have nothing else to do; its report will come to you.";
    return { text: `Started ${agentType} ${id}. ${advice}`, details: { agentId: id } };
  },
});

export const agentStatus = defineTool({
  name: TOOL.agentStatus,
  description: "List the sub-agents and what each is doing, or with an id get one's report so far.",
  effect: "session",
  input: object({ id: optional(string()) }),
  run: async ({ id }, context) => ({ text: await (await context.team()).status(id) }),
});

export const agentMessage = defineTool({
  name: TOOL.agentMessage,
  description:
    "Send a message to a sub-agent or a sibling. One that is running reads it after its current " +
    "step. One of yours that has ended carries on from where it was.",
  effect: "session",
  input: object({ id: nonBlank(), message: nonBlank() }),
  run: async ({ id, message }, context) => ({
    text: await (await context.team()).message(id, message),
    details: { agentId: id.trim() },
  }),
});

export const agentWait = defineTool({
  name: TOOL.agentWait,
  description: "Wait until your sub-agents, or those named, have ended, and get their reports.",
  effect: "session",
  input: object({
    ids: optional(array(nonBlank())),
    timeout_ms: withDefault(integer({ max: MAX_TIMER_MS }), WAIT_MS),
  }),
  run: async ({ ids, timeout_ms }, context) => ({
    text: await (await context.team()).wait(ids, timeout_ms, context),
  }),
});

export const agentStop = defineTool({
  name: TOOL.agentStop,
  description: "Stop a sub-agent and those below it, and get its partial work.",
  effect: "session",
  input: object({ id: nonBlank() }),
  run: async ({ id }, context) => ({ text: await (await context.team()).stop(id, context) }),
});

export const reserveFiles = defineTool({
  name: TOOL.reserveFiles,
  description:
    "Keep the team's other agents from editing files or folders, until you release them or end.",
  effect: "session",
  input: object({
    paths: optional(array(nonBlank())),
    release: optional(boolean("Give these up, or with no paths all")),
  }),
  async run({ paths, release }, context) {
    const { files } = context;
    refuseGlobs(paths, files);
    const team = await context.team();
    const named = paths?.length ? paths.map((path) => files.resolved(path)) : undefined;
    const outside = named?.find((file) => !files.folderOf(file));
    if (outside) throw new ToolError(`${outside} is outside the session's folders.`);
    const held = release ? team.release(named) : team.reserve(named ?? [], context);
    return {
      text: `You hold: ${held.map((file) => files.display(file)).join(", ") || "nothing"}.`,
    };
  },
});
