// Moving between sessions: /new, /sessions, /fork and /rename.
import { WholeSessions } from "../../../whole-sessions.ts";
import type { SessionView } from "../../../protocol/api.ts";
import { SLASH_COMMANDS } from "../../../protocol/commands.ts";
import { clip, oneLine } from "../../../protocol/text.ts";
import { formatTable, localTime } from "../../table.ts";
import { tellWhere } from "../greeting.ts";
import { pick, refuse, type Command, type Context } from "./command.ts";

const MAX_LISTED = 20;
const MAX_TITLE_WIDTH = 40;

function listSessions({ chat, terminal }: Context, all: SessionView[]): void {
  if (all.length === 0) return terminal.print("No sessions yet.");
  const rows = all
    .slice(0, MAX_LISTED)
    .map(({ id, updatedAt, state, title, primary }, index) => [
      id === chat.session?.id ? "*" : "",
      String(index + 1),
      localTime(updatedAt),
      state,
      clip(oneLine(title), MAX_TITLE_WIDTH),
      primary === chat.folder ? "." : oneLine(primary),
    ]);
  terminal.print(formatTable(["", "N", "UPDATED", "STATE", "TITLE", "FOLDER"], rows).trimEnd());
  const rest = all.length > MAX_LISTED ? ` "br0agent ls" lists all ${all.length}.` : "";
  terminal.print(`/sessions with a number or a title opens one.${rest}`, "faint");
}

export const startNew: Command = {
  ...SLASH_COMMANDS.new,
  run({ chat, terminal }) {
    chat.requireRest();
    chat.startAfresh();
    tellWhere(chat, terminal);
  },
};

export const sessions: Command = {
  summary: "List the sessions, or open one",
  argument: "number, id or title",
  async choices({ app }) {
    const list = await app.sessions.list();
    return [...new Set(list.sessions.map(({ title }) => oneLine(title)))];
  },
  async run(context, name) {
    const { app, chat, terminal } = context;
    const { sessions: all, warning } = await app.sessions.list();
    if (warning) terminal.print(warning, "warning");
    if (name === "") return listSessions(context, all);
    const byId = all.find(({ id }) => id === name);
    const { id } = byId ?? pick(name, all, ({ title }) => [title], "session");
    chat.requireRest();
    await chat.open(await app.sessions.open(id));
    tellWhere(chat, terminal);
  },
};

export const fork: Command = {
  summary: "Go on in a copy of this session",
  async run({ app, chat, terminal }) {
    chat.requireRest();
    const { id, title } = await new WholeSessions(app).fork(chat.requireSession().id);
    chat.follow(await app.sessions.open(id));
    terminal.print(`You are now in the fork, "${title}".`);
  },
};

export const rename: Command = {
  ...SLASH_COMMANDS.rename,
  async run({ app, chat, terminal }, title) {
    if (title === "") refuse("Type the new title after /rename.");
    const renamed = await app.update(chat.requireSession().id, { title });
    terminal.print(`This session is now "${renamed.title}".`);
  },
};
