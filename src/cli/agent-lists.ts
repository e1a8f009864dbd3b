// `br0agent agent list` and `hierarchy`. They show what any process has started.
import { describeTree } from "../agent/team/reports.ts";
import type { App } from "../app.ts";
import { inTreeOrder, type AgentView } from "../protocol/agents.ts";
import { clip, oneLine } from "../protocol/text.ts";
import { membersOf, viewOfMember } from "../sessions/members.ts";
import type { Arguments } from "./arguments.ts";
import { openApp } from "./open-app.ts";
import { formatTable, localTime } from "./table.ts";

const MAX_TASK_WIDTH = 60;

interface Tree {
  id: string;
  title: string;
  agents: AgentView[];
}

async function treeOf(app: App, id: string): Promise<Tree> {
  const { title, charter } = (await app.sessions.open(id)).state;
  const all = membersOf((await app.sessions.open(charter?.chatId ?? id)).state).map(viewOfMember);
  return { id, title, agents: [...all.filter((one) => one.id === id), ...inTreeOrder(all, id)] };
}

async function allTrees(app: App): Promise<Tree[]> {
  const { sessions } = await app.sessions.list();
  const chats = sessions.filter(({ agentCount }) => agentCount > 0);
  return Promise.all(chats.map(({ id }) => treeOf(app, id)));
}

function print({ flags }: Arguments, json: object, text: string): number {
  process.stdout.write(
    flags.has("--json") ? `${JSON.stringify(json)}\n` : text || "No sub-agents yet.\n",
  );
  return 0;
}

export async function listAgents(args: Arguments): Promise<number> {
  const agents = (await allTrees(await openApp(args))).flatMap((tree) => tree.agents);
  const rows = agents.map(({ id, agentType, state, startedAt, parentId, task }) => {
    return [
      id,
      agentType,
      state,
      localTime(startedAt),
      parentId,
      clip(oneLine(task), MAX_TASK_WIDTH),
    ];
  });
  const header = ["ID", "TYPE", "STATE", "STARTED", "PARENT", "TASK"];
  return print(args, { agents }, rows.length > 0 ? formatTable(header, rows) : "");
}

export async function showHierarchy(args: Arguments): Promise<number> {
  const app = await openApp(args);
  const chats = args.operand ? [await treeOf(app, args.operand)] : await allTrees(app);
  const blocks = chats.map(({ id, title, agents }) => {
    const tree = describeTree(agents) || "(no sub-agents)";
    return agents[0]?.id === id
      ? `${tree}\n`
      : `${id} ${oneLine(title)}\n${tree.replace(/^/gm, "  ")}\n`;
  });
  return print(args, { chats }, blocks.join(""));
}
