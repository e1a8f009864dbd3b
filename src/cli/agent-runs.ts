// `br0agent agent spawn` and `resume`: one sub-agent in the foreground, until it has ended.
import { readFileSync } from "node:fs";
import { USUAL_AGENT_TYPE } from "../config/agent-starters.ts";
import { closingWords } from "../agent/team/reports.ts";
import type { Team } from "../agent/team/team.ts";
import type { App } from "../app.ts";
import { readableText } from "../platform/text-encoding.ts";
import { AppError } from "../protocol/errors.ts";
import { clip, oneLine } from "../protocol/text.ts";
import type { Session } from "../sessions/session.ts";
import { UsageError, type Arguments } from "./arguments.ts";
import { openApp } from "./open-app.ts";
import { readPipedInput } from "./piped-input.ts";
import { EXIT_CANCELLED, forTerminal, onStopSignal, warn } from "./terminal.ts";

interface Started {
  id: string;
  /** Where its log has the prompt that set it to work. */
  sinceSeq: number;
}

const MAX_TITLE_LENGTH = 60;
const EXIT_CODES: Record<string, number> = { finished: 0, stopped: EXIT_CANCELLED };

async function readPrompt({ flags }: Arguments): Promise<string> {
  const [typed, file] = [flags.get("--prompt"), flags.get("--prompt-file")];
  if ((typed === undefined) === (file === undefined)) {
    throw new UsageError("Give either --prompt or --prompt-file.");
  }
  const text =
    file === "-" ? await readPipedInput() : (typed ?? readableText(readFileSync(file ?? "")));
  if (text.trim() === "") throw new UsageError("The prompt is empty.");
  return text;
}

function countOf(
  { flags }: Arguments,
  flag: Parameters<typeof flags.get>[0],
  least = 1,
): number | undefined {
  const text = flags.get(flag);
  if (text === undefined) return undefined;
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new UsageError(`${flag} takes a whole number, ${least} or more.`);
}

export async function openAgent(app: App, id: string): Promise<Session> {
  const session = await app.sessions.open(id);
  if (session.state.charter) return session;
  throw new AppError("not_found", `${id} is a chat. "br0agent agent list" has the sub-agents.`);
}

async function printOutcome(
  team: Team,
  { id, sinceSeq }: Started,
  isJson: boolean,
): Promise<number> {
  const member = team.roster.require(id);
  const report = closingWords(await team.roster.groupsOf({ ...member, sinceSeq })).join("\n\n");
  const [view] = await team.roster.views([member]);
  const text = isJson ? JSON.stringify({ ...view, report }) : report;
  if (text !== "") process.stdout.write(`${process.stdout.isTTY ? forTerminal(text) : text}\n`);
  if (member.state !== "finished") {
    warn(`${member.agentType} ${id}: ${view?.state}. ${member.problem ?? ""}`);
  }
  return EXIT_CODES[member.state] ?? 1;
}

async function runToEnd(
  app: App,
  chat: Session,
  args: Arguments,
  start: (team: Team) => Promise<Started>,
): Promise<number> {
  const team = await app.services.teamOf(chat);
  team.sequel.doesChatAnswer = false;
  onStopSignal(() => void app.close());
  try {
    const started = await start(team);
    await app.whenIdle();
    return await printOutcome(team, started, args.flags.has("--json"));
  } finally {
    await app.close();
  }
}

export async function spawnAgent(args: Arguments): Promise<number> {
  const { flags } = args;
  const limits = {
    maxRounds: countOf(args, "--max-iterations"),
    maxContextTokens: countOf(args, "--max-context-tokens"),
  };
  const overrides = {
    limits,
    model: flags.get("--model"),
    autoTurns: countOf(args, "--max-auto-turns", 0),
  };
  const task = await readPrompt(args);
  const app = await openApp(args);
  await app.loadPlugins();
  const chat = app.createSession({
    primary: process.cwd(),
    mode: args.mode,
    model: overrides.model,
  });
  const agentType = flags.get("--role") ?? USUAL_AGENT_TYPE;
  await app.update(chat.id, { title: `${agentType}: ${clip(oneLine(task), MAX_TITLE_LENGTH)}` });
  return runToEnd(app, chat, args, async (team) => {
    const { id } = await team
      .spawn({ task, agentType, overrides, parent: chat.state, mode: chat.state.mode })
      .catch((error: unknown) => app.remove(chat).then(() => Promise.reject(error)));
    warn(`Started ${agentType} ${id}.`);
    return { id, sinceSeq: 0 };
  });
}

export async function resumeAgent(args: Arguments): Promise<number> {
  const message = await readPrompt(args);
  const app = await openApp(args);
  const session = await openAgent(app, args.operand ?? "");
  return runToEnd(app, session, args, async () => {
    const { sessionId: id, seq } = await app.chat({ sessionId: session.id, message });
    return { id, sinceSeq: seq };
  });
}
