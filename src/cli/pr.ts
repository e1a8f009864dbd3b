// `br0agent pr N`: checks a pull request out, and shows a session that knows what was said on it.
import type { App } from "../app.ts";
import type { Decision } from "../config/trust-file.ts";
import { checkOutPullRequest, readPullRequest, readWrittenNames } from "../git/github.ts";
import { requireRoomFor } from "../git/obstacles.ts";
import { describePullRequest } from "../git/pull-request-text.ts";
import { ancestry, isInside, repositoryRoot, resolveLinks } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";
import type { Entry } from "../protocol/records.ts";
import { clip, oneLine, spelledOut } from "../protocol/text.ts";
import { changeShared } from "../sessions/lock.ts";
import { MAX_TITLE_LENGTH } from "../sessions/state.ts";
import { describeRepository } from "../snapshots/repositories.ts";
import { redactOutput } from "../tools/redaction.ts";
import { namedFiles, UsageError, type Arguments } from "./arguments.ts";
import { serveStage } from "./serve.ts";
import { warn } from "./terminal.ts";

const MAX_TEXT_LENGTH = 24_000;
/** In a small window the text takes about an eighth, or half in a script with a token a character. */
const CHARACTERS_PER_WINDOW_TOKEN = 0.5;
const UNTRUSTED =
  "The folder is no longer trusted, since it now holds other people's code. /trust changes that.";

interface Place {
  root: string;
  folder: string;
}

function readNumber(word = ""): number {
  if (/^#?[1-9]\d{0,8}$/.test(word)) return Number(word.replace("#", ""));
  throw new UsageError(`"${word}" is not a pull request's number.`);
}

/** Of the repository's folders, those that a session has or that lead to this one. */
async function trustedFolders(app: App, { root, folder }: Place): Promise<[string, Decision][]> {
  const { sessions } = await app.sessions.list();
  const known = new Set([...ancestry(folder), ...sessions.map(({ primary }) => primary)]);
  return [...known].flatMap((path) => {
    const decision = isInside(root, path) && app.settings.projects.decisions.decisionOn(path);
    return decision && decision.isTrusted ? [[path, decision]] : [];
  });
}

async function saveDecisions({ settings }: App, decided: [string, Decision][]): Promise<void> {
  if (decided.length === 0) return;
  await changeShared(settings.locations.homes.data, () => {
    for (const [path, decision] of decided) settings.projects.decisions.save(path, decision);
  });
}

/**
 * Trust covers a config's text, and not the programs that it names, which a checkout can replace.
 * It goes first, since a running instance may use them at any time. Gives whether there was any.
 */
async function checkOutUntrusted(app: App, place: Place, number: number): Promise<boolean> {
  const { root, folder } = place;
  const trusted = await trustedFolders(app, place);
  const headOf = (): string | undefined => describeRepository(root).split("\0")[0];
  const headBefore = headOf();
  await saveDecisions(
    app,
    trusted.map(([path]) => [path, { isTrusted: false, config: {} }]),
  );
  try {
    await checkOutPullRequest(folder, number);
  } catch (error) {
    if (headOf() === headBefore) await saveDecisions(app, trusted);
    else if (trusted.length > 0) warn(UNTRUSTED);
    throw error;
  }
  return trusted.length > 0;
}

/** Gives the session's id. */
async function startSession(app: App, args: Arguments, number: number): Promise<string> {
  const { settings } = app;
  const folder = resolveLinks(process.cwd());
  const root = repositoryRoot(folder);
  if (!root) throw new AppError("not_found", `${folder} is not in a git repository.`);
  const model = args.flags.get("--model");
  const { contextLength } = model ? settings.profile(model) : settings.defaultProfile();
  const pull = await readPullRequest(folder, number);
  await requireRoomFor(root, await readWrittenNames(folder, pull));
  const wasTrusted = await checkOutUntrusted(app, { root, folder }, number);
  // Said now, since the branch stays switched even if the page cannot be served.
  warn(`Pull request #${number} is checked out.`);
  if (wasTrusted) warn(UNTRUSTED);

  const safe = (words: string): string => redactOutput(words, settings.credentials.secrets());
  const maxLength = Math.min(MAX_TEXT_LENGTH, contextLength * CHARACTERS_PER_WINDOW_TOKEN);
  const title = clip(safe(spelledOut(oneLine(`#${number} ${pull.title}`))), MAX_TITLE_LENGTH);
  const text = safe(describePullRequest(pull, maxLength));
  const news = `Pull request #${number} is checked out. Its description and comments, above, go to the model with your first prompt.`;
  const entries: Entry[] = [
    { type: "settings", title, titleSource: "user" },
    { type: "note", kind: "pull_request", text, paths: [`#${number}`] },
    { type: "notice", code: "pull_request", text: wasTrusted ? `${news} ${UNTRUSTED}` : news },
  ];
  // The folder that the command was typed in may not be on that branch.
  const session = app.createSession({ primary: root, mode: args.mode, model });
  await session.write(() => {
    session.append(...entries);
    return session.sync();
  });
  return session.id;
}

export function servePullRequest(args: Arguments): Promise<number> {
  const number = readNumber(args.operand);
  return serveStage(args, {
    files: namedFiles(args),
    environment: process.env,
    folder: repositoryRoot(process.cwd()) ?? process.cwd(),
    notices: [],
    prepare: (app) => startSession(app, args, number),
  });
}
