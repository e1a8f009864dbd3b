// `br0agent agent list`, `hierarchy` and `kill`. They work on what any process has started.
import { describeTree } from "../agent/team/reports.ts";
import { requestStop, takeStopRequest } from "../agent/team/stop-requests.ts";
import type { App } from "../app.ts";
import { sleep } from "../platform/async.ts";
import { inTreeOrder, type AgentView } from "../protocol/agents.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import { clip, oneLine } from "../protocol/text.ts";
import { isLive, membersOf, viewOfMember } from "../sessions/members.ts";
import { openAgent } from "./agent-runs.ts";
import type { Arguments } from "./arguments.ts";
import { formatTable, localTime } from "./list.ts";
import { openApp } from "./open-app.ts";

const MAX_TASK_WIDTH = 60;
const KILL_WAIT_MS = 10_000;
const KILL_POLL_MS = 50;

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

async function askOwnerToStop(
  app: App,
  id: string,
  isAtWork: () => Promise<boolean>,
): Promise<void> {
  const endsAt = Date.now() + KILL_WAIT_MS;
  requestStop(app.sessions.folder, id);
  while ((await isAtWork()) && Date.now() < endsAt) await sleep(KILL_POLL_MS);
  takeStopRequest(app.sessions.folder, id);
  if (await isAtWork()) {
    throw new AppError("session_locked", `The process that runs ${id} does not answer.`);
  }
}

export async function killAgent(args: Arguments): Promise<number> {
  const app = await openApp(args);
  const session = await openAgent(app, args.operand ?? "");
  const { id } = session;
  const isAtWork = async (): Promise<boolean> => {
    const { agents } = (await app.sessions.open(session.state.charter?.chatId ?? id)).state;
    return agents.some((member) => member.id === id && isLive(member));
  };
  const wasAtWork = await isAtWork();
  try {
    (await app.services.teamOf(session)).sequel.doesChatAnswer = false;
    if (wasAtWork) await app.cancel(id);
    await app.whenIdle();
  } catch (error) {
    if (toAppError(error).code !== "session_locked") throw error;
    await askOwnerToStop(app, id, isAtWork);
  } finally {
    await app.close();
  }
  process.stdout.write(wasAtWork ? `Stopped ${id}.\n` : `${id} was not running.\n`);
  return 0;
}
