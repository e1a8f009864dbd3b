// `br0agent -p`: one run in the current folder, with no server and no port.
import type { App } from "../app.ts";
import { resolveLinks } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";
import type { StoredEvent } from "../protocol/events.ts";
import type { StopReason } from "../protocol/records.ts";
import { FIELD_OF_ERROR } from "../protocol/setup.ts";
import { isLive, membersOf } from "../sessions/members.ts";
import { readPage } from "../sessions/replay.ts";
import type { Session } from "../sessions/session.ts";
import { UsageError, type Arguments } from "./arguments.ts";
import { openApp } from "./open-app.ts";
import { readPipedInput } from "./piped-input.ts";
import { answerPrinter, jsonPrinter } from "./printers.ts";
import { onStopSignal, SETUP_ADVICE, warn } from "./terminal.ts";

const RECENT_RECORDS = 50;
const EXIT_CODES: Partial<Record<StopReason, number>> = { normal: 0, cancelled: 130 };

export async function sessionToContinue(app: App, choice: string): Promise<Session> {
  const isRow = /^\d{1,7}$/.test(choice);
  if (choice !== "" && !isRow) return app.sessions.open(choice);
  const { sessions } = await app.sessions.list();
  const here = resolveLinks(process.cwd());
  const found = isRow
    ? sessions[Number(choice) - 1]
    : sessions.find(({ primary }) => primary === here);
  if (found) return app.sessions.open(found.id);
  const problem = isRow ? `has no row ${choice}` : "has no session in this folder to continue";
  throw new AppError("not_found", `"br0agent ls" ${problem}.`);
}

/** Opening a session may have repaired it, before anybody could listen. */
async function noticesOnOpening(session: Session): Promise<StoredEvent[]> {
  const { records } = await readPage(session, Infinity, RECENT_RECORDS);
  return records.filter(({ type, at }) => type === "notice" && at >= performance.timeOrigin);
}

async function readMessage(typed: string): Promise<string> {
  const parts = [typed, await readPipedInput()].filter((part) => part.trim() !== "");
  if (parts.length === 0) {
    throw new UsageError("-p needs a prompt, typed straight after it or piped in.");
  }
  return parts.join("\n\n");
}

export async function runPrompt(args: Arguments): Promise<number> {
  const { flags, mode } = args;
  const app = await openApp(args);
  for (const warning of app.settings.warnings()) warn(warning);
  const message = await readMessage(flags.get("-p") ?? "");
  const choices = { mode, model: flags.get("--model") };
  const continued = flags.get("-c");
  const session =
    continued === undefined
      ? app.createSession({ ...choices, primary: process.cwd() })
      : await sessionToContinue(app, continued);

  let reason: StopReason = "error";
  const awaitsAgents = (): boolean =>
    membersOf(session.state).some((one) => one.parentId === session.id && !one.isReported);
  const print = flags.has("--json") ? jsonPrinter(session.id) : answerPrinter(awaitsAgents);
  if (continued !== undefined) for (const notice of await noticesOnOpening(session)) print(notice);
  const usesShipped = (): boolean => app.settings.isShipped(session.state.modelKey);
  session.feed.listen(print);
  session.feed.listen((event) => {
    if (event.type === "error" && FIELD_OF_ERROR[event.code] && usesShipped()) warn(SETUP_ADVICE);
    if (event.type === "done") reason = event.reason;
  });
  function stop(): void {
    if (session.state.agents.some(isLive)) reason = "cancelled";
    void app.close();
  }
  onStopSignal(stop);
  process.stdout.once("error", stop);
  try {
    await app.chat({ ...choices, sessionId: session.id, message });
    await app.whenIdle();
  } finally {
    await app.close();
  }
  return EXIT_CODES[reason] ?? 1;
}
