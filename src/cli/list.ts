// `br0agent ls`
import type { SessionView } from "../protocol/api.ts";
import { clip, oneLine } from "../protocol/text.ts";
import type { Arguments } from "./arguments.ts";
import { openApp } from "./open-app.ts";
import { formatTable, localTime } from "./table.ts";
import { warn } from "./terminal.ts";

const MAX_TITLE_WIDTH = 50;

function sessionTable(sessions: SessionView[]): string {
  const rows = sessions.map(({ id, updatedAt, state, title, primary }, index) => {
    const shortTitle = clip(oneLine(title), MAX_TITLE_WIDTH);
    return [String(index + 1), id, localTime(updatedAt), state, shortTitle, oneLine(primary)];
  });
  return formatTable(["N", "ID", "UPDATED", "STATE", "TITLE", "FOLDER"], rows);
}

export async function listSessions(args: Arguments): Promise<number> {
  const app = await openApp(args);
  const { sessions, warning } = await app.sessions.list();
  if (warning) warn(warning);
  if (args.flags.has("--json")) process.stdout.write(`${JSON.stringify({ sessions })}\n`);
  else process.stdout.write(sessions.length > 0 ? sessionTable(sessions) : "No sessions yet.\n");
  return 0;
}
