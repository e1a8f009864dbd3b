// /changes: what the session has done to files.
import { withoutKeys } from "../../../agent/undo/diff-view.ts";
import type { Diff, FileDiff } from "../../../protocol/changes.ts";
import { spelledOut } from "../../../protocol/text.ts";
import { showPatch } from "../calls.ts";
import type { Chat } from "../chat.ts";
import type { Command } from "./command.ts";

async function diffOf(chat: Chat, path?: string): Promise<Diff> {
  const history = await chat.app.fileHistory(chat.requireSession().id);
  const diff = await history.sessionDiff({ path, detail: path ? "patches" : "counts" });
  return withoutKeys(diff, chat.app.settings.credentials.secrets());
}

function headingOf({ path, change, added, removed, isBinary }: FileDiff): string {
  return `${spelledOut(path)}: ${change} (${isBinary ? "binary" : `+${added} -${removed}`})`;
}

export const changes: Command = {
  summary: "List the changed files, or show a diff",
  argument: "path",
  skipsQueue: true,
  choices: async (chat) => (await diffOf(chat)).files.map(({ path }) => path),
  async run({ chat, terminal }, path) {
    const { files, gaps, missingTurns } = await diffOf(chat, path || undefined);
    if (files.length === 0) terminal.print(`This session has not changed ${path || "any file"}.`);
    for (const file of files) {
      terminal.print(headingOf(file));
      showPatch(terminal, file.patch.replace(/^[^]*?^(?=@@)/m, ""));
    }
    for (const { message } of gaps) terminal.print(message, "warning");
    if (missingTurns.length > 0) {
      terminal.print(`These turns have no snapshot: ${missingTurns.join(", ")}.`, "warning");
    }
    if (files.length > 0 && path === "") terminal.print("/changes . shows every diff.", "faint");
  },
};
