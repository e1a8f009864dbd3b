// The slash commands that make sense in an editor. Any other text is a prompt.
import { SLASH_COMMANDS, type SlashName } from "../../../protocol/commands.ts";
import type { AddedCommand } from "../../../protocol/extensions.ts";
import type { JsonObject } from "../../../protocol/schema.ts";
import type { Block } from "./prompt-content.ts";
import { reviewTrust } from "./trust.ts";
import type { Turn } from "./turn.ts";
import { redo, undo } from "./undo.ts";

interface Command {
  name: SlashName;
  /** Only a command with a hint takes an argument. */
  hint?: string;
  /** Gives what to tell the user. */
  run(turn: Turn, argument: string): Promise<string>;
}

const ON_CONFLICT = "keep or overwrite, for files that hold other work";

async function compact({ host, sessionId, signal }: Turn): Promise<string> {
  const { compacted } = await (await host.app.runner(sessionId)).compress();
  return compacted > 0 || signal.aborted ? "" : "There is nothing to compact yet.";
}

async function carryOn(turn: Turn): Promise<string> {
  const { state } = turn.view.session.view();
  if (state === "idle" || state === "interrupted") await turn.host.app.resume(turn.sessionId);
  await turn.attend();
  return "";
}

async function stop({ host, sessionId }: Turn): Promise<string> {
  return (await host.app.cancel(sessionId)) ? "Stopped." : "Nothing is running.";
}

async function rename({ host, sessionId }: Turn, title: string): Promise<string> {
  if (title === "") return "Type the new title after /rename.";
  await host.app.update(sessionId, { title });
  return "Renamed.";
}

const COMMANDS: Command[] = [
  { name: "undo", hint: ON_CONFLICT, run: undo },
  { name: "redo", hint: ON_CONFLICT, run: redo },
  { name: "compact", run: compact },
  { name: "continue", run: carryOn },
  { name: "stop", run: stop },
  { name: "rename", hint: SLASH_COMMANDS.rename.argument, run: rename },
  { name: "trust", run: reviewTrust },
];

export function availableCommands(added: readonly AddedCommand[]): JsonObject[] {
  const own = COMMANDS.map(({ name, hint }) => ({
    name,
    summary: SLASH_COMMANDS[name].summary,
    argument: hint,
  }));
  return [...own, ...added].map(({ name, summary, argument: hint }) => {
    return { name, description: summary, input: hint && { hint } };
  });
}

/** An editor may add blocks of its own, such as the open file, so only the first is read. */
export function commandIn([first]: readonly Block[]):
  | ((turn: Turn) => Promise<string>)
  | undefined {
  const text = first?.kind === "text" ? first.text.trimEnd() : "";
  const [, word, argument = ""] = /^\/([a-z]+)(?:\s+([^]*))?$/.exec(text) ?? [];
  const command = COMMANDS.find(({ name }) => name === word);
  if (!command || (argument !== "" && !command.hint)) return undefined;
  return (turn) => command.run(turn, argument);
}
