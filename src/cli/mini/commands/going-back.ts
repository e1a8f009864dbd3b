// /undo and /redo. Where somebody else's work is in the way, nothing is written until the user decides.
import type { Choice, GoingBack } from "../../../agent/undo/going-back.ts";
import type { FileHistory } from "../../../agent/undo/history.ts";
import { CONFLICT_REASONS, conflictsSchema, type Outcome } from "../../../protocol/changes.ts";
import { SLASH_COMMANDS } from "../../../protocol/commands.ts";
import { AppError } from "../../../protocol/errors.ts";
import { object, tryParse } from "../../../protocol/schema.ts";
import { clip, listSome, oneLine, plural, spelledOut } from "../../../protocol/text.ts";
import { readPage } from "../../../sessions/replay.ts";
import { typedForm } from "../transcript.ts";
import { ask, Cancelled, confirm, oneOf, refuse, type Command, type Context } from "./command.ts";

type Move = (back: GoingBack, choice: Choice) => Promise<Outcome>;

const MAX_LISTED = 40;
const SCOPES = ["both", "files", "chat"] as const;
const EFFECTS = { created: "brought back", modified: "restored", deleted: "removed" };
const refusalSchema = object({ conflicts: conflictsSchema });

function printList({ terminal }: Context, lines: string[]): void {
  if (lines.length > 0) terminal.print(`  ${spelledOut(listSome(lines, MAX_LISTED, "\n  "))}`);
}

async function askAbout(context: Context, conflicts: Outcome["conflicts"]): Promise<Choice> {
  const heading = `${plural(conflicts.length, "file")} may hold work that is not this session's:`;
  context.terminal.print(heading, "warning");
  printList(
    context,
    conflicts.map(({ path, reason }) => `${path}: ${CONFLICT_REASONS.get(reason) ?? reason}`),
  );
  const label = "[k]eep them as they are, [o]verwrite them, or [C]ancel: ";
  const answer = await ask(context, { label, kind: "warning" });
  if (/^k(eep)?$/i.test(answer)) return { conflicts: "keep" };
  if (/^o(verwrite)?$/i.test(answer)) return { conflicts: "overwrite" };
  throw new Cancelled();
}

async function tryThenAsk(context: Context, move: Move): Promise<Outcome & { choice: Choice }> {
  const { id } = context.chat.requireSession();
  async function attempt(choice: Choice): Promise<Outcome & { choice: Choice }> {
    return { ...(await context.app.goBack(id, (back) => move(back, choice))), choice };
  }
  try {
    return await attempt({});
  } catch (error) {
    const refusal = error instanceof AppError ? tryParse(refusalSchema, error.details) : undefined;
    if (!refusal) throw error;
    return attempt(await askAbout(context, refusal.conflicts));
  }
}

async function goBack(context: Context, verdict: string, move: Move): Promise<void> {
  const { files, conflicts, gaps, choice } = await tryThenAsk(context, move);
  const kept = choice.conflicts === "keep" ? conflicts : [];
  context.terminal.print(verdict);
  printList(context, [
    ...kept.map(({ path }) => `${path}: kept`),
    ...files.map(({ path, change }) => `${path}: ${EFFECTS[change]}`),
  ]);
  for (const { message } of gaps.slice(0, MAX_LISTED)) context.terminal.print(message, "warning");
}

async function undoFiles(context: Context, history: FileHistory): Promise<void> {
  for (const { turn } of history.list().turns.reverse()) {
    const { files, conflicts } = await history.previewRestore(String(turn));
    if (files.length + conflicts.length === 0) continue;
    const verdict = `Undid the changes of turn ${turn}; /redo takes that back.`;
    return goBack(context, verdict, (back, choice) => back.restoreTurn(String(turn), choice));
  }
  refuse("No turn has a change to a file left to undo.");
}

/** A turn that answers sub-agents goes back with the user's own prompt, which set them to work. */
async function lastPrompt({
  session,
  timeline,
}: FileHistory): Promise<{ promptSeq: number; typed: string }> {
  for (const { promptSeq } of timeline.visibleTurns().reverse()) {
    const [event] = (await readPage(session, promptSeq + 1, 1)).records;
    if (event?.type === "prompt") return { promptSeq, typed: typedForm(event) };
  }
  return refuse("There is no turn to undo.");
}

function withTypedAdvice(error: unknown): never {
  if (!(error instanceof AppError) || error.code !== "snapshot_missing") throw error;
  return refuse(error.message.replace('the scope "chat"', "/undo chat"));
}

export const undo: Command = {
  ...SLASH_COMMANDS.undo,
  argument: "both, files or chat",
  choices: () => SCOPES,
  async run(context, argument) {
    const scope = oneOf(argument || "both", SCOPES);
    const history = await context.app.fileHistory(context.chat.requireSession().id);
    if (scope === "files") return undoFiles(context, history);
    const { promptSeq, typed } = await lastPrompt(history);
    const what = `"${clip(oneLine(typed), 60)}"${scope === "chat" ? ", but not its files" : ""}`;
    const move: Move = (back, choice) => back.rewind(promptSeq, { ...choice, scope });
    await goBack(context, `Undid ${what}; /redo takes that back.`, move).catch(withTypedAdvice);
    context.terminal.remember(typed);
  },
};

export const redo: Command = {
  ...SLASH_COMMANDS.redo,
  async run(context) {
    const { timeline } = await context.app.fileHistory(context.chat.requireSession().id);
    const { record, startSeq } = timeline.findRedo() ?? refuse("There is nothing to redo.");
    const later = timeline.visibleTurns().filter((turn) => turn.startSeq > startSeq);
    if (record.type === "rewind" && later.length > 0) {
      await confirm(context, `${plural(later.length, "turn")} made since will go back. Redo?`);
    }
    await goBack(context, "Redone.", (back, choice) => back.redo(startSeq, choice));
  },
};
