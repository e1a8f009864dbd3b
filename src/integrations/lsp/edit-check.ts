// Gives each edited file to its server, the user's check commands or a syntax check.
import type { Findings } from "../../tools/code-intelligence.ts";
import type { Edit } from "../../tools/files/project-files.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { textOf } from "./documents.ts";
import { extensionOf, languagesFor } from "./languages.ts";
import { faultOf, type Choice, type ServerPool } from "./pool.ts";
import { report, type Outcome } from "./report.ts";
import { checkWithServer, type TextChange } from "./server-check.ts";
import type { LanguageServer } from "./server.ts";
import { checkSyntax, hasSyntaxCheck } from "./syntax.ts";
import { withTimeLimit, type Times } from "./timing.ts";
import { commandsFor, runCheck } from "./user-checks.ts";

/** After so many, the edit's other files are left unchecked, to keep its result short. */
const MAX_FAILED_COMMANDS = 3;

function isCovered(file: string, context: ToolContext): boolean {
  const hasCheck =
    hasSyntaxCheck(file) ||
    languagesFor(file, context.config).length > 0 ||
    commandsFor(file, context).length > 0;
  return hasCheck && !context.files.isSecret(file);
}

/** A move comes as a deletion and then a creation, and so may two changes that are unrelated. */
function seemsMoved(from: Edit, to: Edit): boolean {
  if (!from.before || from.after || to.before || !to.after) return false;
  return extensionOf(from.file) === extensionOf(to.file) || from.before.equals(to.after);
}

function textChanges(edits: readonly Edit[]): TextChange[] {
  return edits.flatMap((edit, index) => {
    const [before, after] = [textOf(edit.before), textOf(edit.after)];
    const isText = (!edit.before || before !== undefined) && (!edit.after || after !== undefined);
    const previous = edits[index - 1];
    const isMove = previous && seemsMoved(previous, edit);
    const movedFrom = isMove ? { file: previous.file, text: textOf(previous.before) } : undefined;
    return isText && before !== after ? [{ file: edit.file, before, after, movedFrom }] : [];
  });
}

export class EditChecker {
  /** Each session hears of each fault once. */
  private readonly told = new Set<string>();

  constructor(
    private readonly pool: ServerPool,
    private readonly times: Times,
  ) {}

  async check(edits: readonly Edit[], context: ToolContext): Promise<Findings | undefined> {
    const changes = textChanges(edits.filter(({ file }) => isCovered(file, context)));
    if (changes.length === 0 || context.signal.aborted) return undefined;
    const shares = new Map<LanguageServer | undefined, TextChange[]>();
    const faults: string[] = [];
    for (const change of changes) {
      // Where the sandbox cannot be made, no server runs.
      const choice = await this.pool
        .choose(change.file, context)
        .catch((): Choice => ({ faults: [] }));
      shares.set(choice.server, [...(shares.get(choice.server) ?? []), change]);
      faults.push(...choice.faults);
    }
    const outcomes = await Promise.all(
      [...shares].map(([server, share]) =>
        server ? this.byServer(server, share, context) : this.bySyntax(share, context),
      ),
    );
    const notes = [...this.untold(faults, context), ...(await this.byCommands(changes, context))];
    return report([...outcomes, { found: [], notes }], context);
  }

  private async byServer(
    server: LanguageServer,
    changes: TextChange[],
    context: ToolContext,
  ): Promise<Outcome> {
    const outcome = await checkWithServer(server, changes, context.signal);
    if (outcome.hasFinished || outcome.found.length > 0) return outcome;
    const fault = faultOf(server);
    const { found } = await this.bySyntax(changes, context);
    return { found, notes: fault ? this.untold([fault], context) : outcome.notes };
  }

  private bySyntax(changes: TextChange[], context: ToolContext): Promise<Outcome> {
    return withTimeLimit(this.times.checkMs, context.signal, async (signal) => {
      const outcome: Outcome = { found: [], notes: [] };
      for (const change of changes) {
        outcome.found.push(...(await checkSyntax(change, { ...context, signal })));
      }
      if (signal.aborted) outcome.notes.push("The syntax check did not finish.");
      return outcome;
    });
  }

  private byCommands(changes: TextChange[], context: ToolContext): Promise<string[]> {
    return withTimeLimit(this.times.commandsMs, context.signal, async (signal) => {
      const notes: string[] = [];
      for (const { file } of changes.filter(({ after }) => after !== undefined)) {
        if (notes.length >= MAX_FAILED_COMMANDS) break;
        for (const command of commandsFor(file, context)) {
          const { note, fault } = await runCheck(command, file, { ...context, signal });
          if (note) notes.push(note);
          if (fault) notes.push(...this.untold([fault], context));
        }
      }
      return notes;
    });
  }

  private untold(faults: string[], { sessionId }: ToolContext): string[] {
    const fresh = faults.filter((fault) => !this.told.has(sessionId + fault));
    for (const fault of fresh) this.told.add(sessionId + fault);
    return fresh;
  }
}
