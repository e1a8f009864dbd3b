// Acting on the session's run and its log: /stop, /continue, /compact and /prune.
import { WholeSessions } from "../../../whole-sessions.ts";
import { SLASH_COMMANDS } from "../../../protocol/commands.ts";
import { formatBytes, plural } from "../../../protocol/text.ts";
import { confirm, refuse, type Command } from "./command.ts";

export const stop: Command = {
  ...SLASH_COMMANDS.stop,
  skipsQueue: true,
  async run(context) {
    if (!context.chat.isBusy) refuse("Nothing is running.");
    context.terminal.takeBackQueue();
    await context.chat.stop();
  },
};

export const resume: Command = {
  ...SLASH_COMMANDS.continue,
  async run({ app, chat, signal }) {
    await app.resume(chat.requireSession().id);
    if (signal.aborted) await chat.stop();
  },
};

export const compact: Command = {
  ...SLASH_COMMANDS.compact,
  async run({ app, chat, terminal, signal }) {
    const runner = await app.runner(chat.requireSession().id);
    signal.addEventListener("abort", () => {
      runner.halt().catch((error: unknown) => chat.report(error));
    });
    const { compacted } = await runner.compress();
    if (compacted > 0) return;
    signal.throwIfAborted();
    terminal.print("Nothing was compacted: no step could be made shorter.");
  },
};

export const prune: Command = {
  summary: "Erase undone and hidden text for good",
  async run(context) {
    const { app, chat, terminal } = context;
    const wholeSessions = new WholeSessions(app);
    const { id } = chat.requireSession();
    const { records, bytes } = await wholeSessions.prune(id, false);
    if (records === 0) return terminal.print("There is nothing to prune.");
    const loss = `This empties ${plural(records, "hidden record")} (${formatBytes(bytes)}) for good.`;
    terminal.print(`${loss} What was undone can then not be redone.`, "warning");
    await confirm(context, "Prune?");
    const saved = await wholeSessions.prune(id, true);
    await chat.refresh();
    terminal.print(`Pruned ${formatBytes(saved.bytes)}.`);
  },
};
