// Asks a server about the texts before an edit and after it, and keeps the difference.
import type { Document } from "./documents.ts";
import { newProblems, type Diagnosed } from "./new-problems.ts";
import { foundIn, type Found, type Outcome } from "./report.ts";
import type { LanguageServer } from "./server.ts";
import { withTimeLimit } from "./timing.ts";

/** With no `before` the file was created, and with no `after` deleted. */
export interface TextChange {
  file: string;
  before?: string;
  after?: string;
  /** A moved file brings its old problems along. */
  movedFrom?: { file: string; text?: string };
}

type Survey = Map<string, Diagnosed>;

/** So many other open files are looked at too, each time for at most this share of a check. */
const MAX_BYSTANDERS = 8;
const BYSTANDERS_SHARE = 0.25;
const BLANK: Diagnosed = { text: "", diagnostics: [] };

/** A document for which no answer comes is left out. */
async function survey(
  server: LanguageServer,
  edited: Document[],
  bystanders: Document[],
  signal: AbortSignal,
): Promise<Survey> {
  const answers: Survey = new Map();
  const ask = (documents: Document[], limit: AbortSignal): Promise<unknown> =>
    Promise.allSettled(
      documents.map(async (document) => {
        const diagnostics = await server.diagnostics.of(document, limit);
        answers.set(document.file, { text: document.text, diagnostics });
      }),
    );
  await ask(edited, signal);
  const limitMs = server.times.checkMs * BYSTANDERS_SHARE;
  await withTimeLimit(limitMs, signal, (limit) => ask(bystanders, limit));
  return answers;
}

function showOld({ documents }: LanguageServer, changes: readonly TextChange[]): Document[] {
  return changes.flatMap(({ file, before }) =>
    before === undefined ? [] : [documents.set(file, before)],
  );
}

function showNew(server: LanguageServer, changes: readonly TextChange[]): Document[] {
  const { documents, watched } = server;
  const shown = changes.flatMap(({ file, after }) => {
    if (after !== undefined) return [documents.set(file, after)];
    documents.close(file);
    return [];
  });
  server.announce(changes.map(({ file, before }) => watched.note(file, before === undefined)));
  for (const document of shown) documents.announceSaved(document);
  return shown;
}

/** Gives what is new, and whether that covers every edited file. */
async function compare(
  server: LanguageServer,
  changes: readonly TextChange[],
  signal: AbortSignal,
): Promise<[Found[], boolean]> {
  const edited = new Set(changes.map(({ file }) => file));
  await server.prepareForCheck(edited, signal);
  const bystanders = server.documents
    .all()
    .filter((document) => !edited.has(document.file) && server.diagnostics.isAtHand(document))
    .slice(-MAX_BYSTANDERS);
  const old = await survey(server, showOld(server, changes), bystanders, signal);
  for (const { file, before, movedFrom } of changes) {
    if (before === undefined) old.set(file, old.get(movedFrom?.file ?? "") ?? BLANK);
  }
  const shown = showNew(server, changes);
  const present = await survey(server, shown, bystanders, signal);
  const found = [...shown, ...bystanders].flatMap(({ file }) => {
    const [before, after] = [old.get(file), present.get(file)];
    return before && after ? newProblems(before, after).map((one) => foundIn(file, one)) : [];
  });
  return [found, shown.every(({ file }) => old.has(file) && present.has(file))];
}

export function checkWithServer(
  server: LanguageServer,
  changes: readonly TextChange[],
  stop: AbortSignal,
): Promise<Outcome & { hasFinished: boolean }> {
  return withTimeLimit(server.patienceMs, stop, async (signal) => {
    const [found, hasFinished] = await server
      .inTurn(signal, () => compare(server, changes, signal))
      .catch((): [Found[], boolean] => [[], false]);
    // A server that refuses a file, as gopls does one behind a build tag, is not slow.
    if (!stop.aborted) server.noteCheck(hasFinished || !signal.aborted);
    const notes = hasFinished ? [] : [`The check by ${server.name} did not finish.`];
    return { found, notes, hasFinished };
  });
}
