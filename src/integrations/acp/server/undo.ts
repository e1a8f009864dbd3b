// /undo and /redo. An editor's transcript cannot be cut, so an undo is of files alone.
import type { Choice, GoingBack } from "../../../agent/undo/going-back.ts";
import type { FileHistory } from "../../../agent/undo/history.ts";
import { conflictsSchema, type Outcome, type TurnList } from "../../../protocol/changes.ts";
import { AppError } from "../../../protocol/errors.ts";
import { field } from "../../../protocol/loose.ts";
import { oneOf, tryParse } from "../../../protocol/schema.ts";
import { listSome } from "../../../protocol/text.ts";
import type { Turn } from "./turn.ts";

type ListedTurn = TurnList["turns"][number];
type Way = (back: GoingBack, choice: Choice) => Promise<Outcome>;

const NAMED_FILES = 20;
const choiceSchema = oneOf(["keep", "overwrite"]);

const namesOf = (items: readonly { path: string }[]): string =>
  listSome(
    items.map(({ path }) => `\`${path}\``),
    NAMED_FILES,
  );

async function hasChangesLeft(listed: ListedTurn, history: FileHistory): Promise<boolean> {
  const changed = [...listed.files, ...listed.uncertain];
  const restores = history.timeline.reversals.map(({ record }) => record);
  const last = restores.findLast((one) => one.type === "restore" && one.turn === listed.turn);
  if (!last || last.redoOf !== undefined) return changed.length > 0;
  if (changed.every(({ path }) => last.paths.includes(path))) return false;
  // The page can revert single files. What an undo has left for a conflict stays left.
  const { files, conflicts } = await history.previewRestore(String(listed.turn));
  return files.length > 0 && conflicts.length === 0;
}

async function turnToUndo(history: FileHistory): Promise<string | undefined> {
  for (const listed of history.list().turns.reverse()) {
    if (await hasChangesLeft(listed, history)) return String(listed.turn);
  }
  return undefined;
}

function describeOutcome({ files, conflicts, gaps }: Outcome, choice: Choice): string {
  const kept = choice.conflicts === "keep" ? conflicts : [];
  return [
    files.length > 0 ? `Put back ${namesOf(files)}.` : "No file had to change.",
    ...(kept.length > 0 ? [`Left alone: ${namesOf(kept)}.`] : []),
    ...gaps.slice(0, NAMED_FILES).map(({ message }) => message),
  ].join("\n\n");
}

async function goBack(turn: Turn, command: string, argument: string, way: Way): Promise<string> {
  const choice = { conflicts: tryParse(choiceSchema, argument) };
  const usage = `Type "/${command} keep" to leave such files alone, or "/${command} overwrite".`;
  if (argument !== "" && !choice.conflicts) {
    throw new AppError("bad_request", `/${command} takes "keep", "overwrite" or nothing.`);
  }
  try {
    const outcome = await turn.host.app.goBack(turn.sessionId, (back) => way(back, choice));
    return describeOutcome(outcome, choice);
  } catch (error) {
    const conflicts = tryParse(conflictsSchema, field(error, "details", "conflicts"));
    if (!conflicts) throw error;
    return `Nothing was written: ${namesOf(conflicts)} may hold other work. ${usage}`;
  }
}

/** Each use goes one turn further back. */
export async function undo(turn: Turn, argument: string): Promise<string> {
  const number = await turnToUndo(await turn.host.app.fileHistory(turn.sessionId));
  if (number === undefined) return "No turn has changes left to undo.";
  return goBack(turn, "undo", argument, (back, choice) => back.restoreTurn(number, choice));
}

export async function redo(turn: Turn, argument: string): Promise<string> {
  const { timeline } = await turn.host.app.fileHistory(turn.sessionId);
  if (!timeline.findRedo()) return "There is nothing to redo.";
  return goBack(turn, "redo", argument, (back, choice) => back.redo(undefined, choice));
}
