// Commits a turn's changes, in each repository that has some, and says what came of it.
import { dirname } from "node:path";
import { Mutex, sleep } from "../platform/async.ts";
import { displayPath, repositoryRoot } from "../platform/paths.ts";
import { toAppError } from "../protocol/errors.ts";
import { clip, listSome, oneLine, plural, spelledOut } from "../protocol/text.ts";
import { ChangeSet, isSame, reversed, type Change } from "../snapshots/changes.ts";
import type { ManifestName } from "../snapshots/manifests.ts";
import { Objects } from "../snapshots/objects.ts";
import type { SnapshotStore } from "../snapshots/store.ts";
import { Contention, Draft } from "./draft.ts";
import { refusal, Repository } from "./repository.ts";
import { findReversals, reversibleName, type Reversals } from "./reversals.ts";
import { isFile, REASONS, Selector, type Chosen, type Selection } from "./selection.ts";

export interface TurnToCommit {
  sessionId: string;
  turn: number;
  primary: string;
  /** The session's turns and restores, in order. */
  steps: ManifestName[];
  request(): Promise<string>;
}

export interface Report {
  text: string;
  /** Whether there is a commit, which lacks nothing but what git ignores. */
  isWhole?: boolean;
}

interface Job {
  changes: Change[];
  objects: Objects;
  reversals: Reversals;
  subject: string;
  body: string;
}

interface Outcome extends Selection {
  made?: { commit: string; branch: string; lacksSignature: boolean };
}

const MAX_SUBJECT_LENGTH = 72;
const NAMED_FILES = 5;
const RETRY_PAUSES_MS = [50, 250, 700];

const commits = new Mutex();

function subjectOf(request: string): string {
  const line = request.split("\n").find((one) => oneLine(one) !== "") ?? "Apply a turn's changes";
  return clip(oneLine(line), MAX_SUBJECT_LENGTH);
}

/** A turn that is taken up again adds to its manifest, a part of which may be committed already. */
function remainder(changes: readonly Change[], committed: readonly Change[]): Change[] {
  const rest = new Map(committed.map((change) => [change.path, reversed(change)]));
  for (const change of changes) {
    rest.set(change.path, { ...change, before: rest.get(change.path)?.before ?? change.before });
  }
  return [...rest.values()].filter(
    ({ before, after }) => !isSame(before, after) && (isFile(before) || isFile(after)),
  );
}

/** What lies in no repository is under undefined. */
function byRepository(changes: readonly Change[]): Map<string | undefined, Change[]> {
  const roots = new Map<string, string | undefined>();
  const groups = new Map<string | undefined, Change[]>();
  for (const change of changes) {
    const folder = dirname(change.path);
    if (!roots.has(folder)) roots.set(folder, repositoryRoot(folder));
    const group = groups.get(roots.get(folder)) ?? [];
    group.push(change);
    groups.set(roots.get(folder), group);
  }
  return groups;
}

async function attempt(repository: Repository, job: Job): Promise<Outcome> {
  repository.requireNoOperation();
  const head = await repository.head();
  const draft = new Draft(repository, head);
  try {
    const selector = new Selector(repository, await draft.begin(), job.objects, job.reversals);
    const selection = await selector.select(job.changes);
    if (selection.chosen.length === 0) return selection;
    await repository.requireIdentity();
    const commit = await draft.build(selection.chosen, `${job.subject}\n\n${job.body}\n`);
    await draft.publish(commit, `br0agent: ${job.subject}`);
    const lacksSignature = repository.isSet("commit.gpgsign");
    return { ...selection, made: { commit, branch: head.branch, lacksSignature } };
  } finally {
    await draft.discard();
  }
}

async function commitIn(root: string, job: Job): Promise<Outcome> {
  const repository = await Repository.open(root);
  for (let count = 0; ; count++) {
    try {
      return await attempt(repository, job);
    } catch (error) {
      if (!(error instanceof Contention)) throw error;
      const pauseMs = RETRY_PAUSES_MS[count];
      if (pauseMs === undefined) throw refusal(error.message);
      await sleep(pauseMs);
    }
  }
}

function named(files: readonly { path: string }[], primary: string): string {
  const names = files.map(({ path }) => oneLine(spelledOut(displayPath(primary, path))));
  return listSome(names, NAMED_FILES);
}

function describe({ made, chosen, leftOut }: Outcome, where: string, primary: string): string {
  const omissions = Object.entries(REASONS).flatMap(([key, because]) => {
    const files = leftOut.filter(({ reason }) => reason === key);
    return files.length > 0 ? [`Left out, ${because}: ${named(files, primary)}.`] : [];
  });
  if (!made) {
    const why = omissions.join(" ") || "The turn's changes make no difference to HEAD.";
    return `Nothing was committed${where}. ${why}`;
  }
  const what = `${plural(chosen.length, "file")}${where} as ${made.commit.slice(0, 8)}`;
  const signature = made.lacksSignature ? ["It is not signed."] : [];
  return [`Committed ${what} on ${made.branch}.`, ...signature, ...omissions].join(" ");
}

/** After a commit, pull or switch of the turn's own, a clash need not be with uncommitted work. */
function blamingHead(outcome: Outcome): Outcome {
  const leftOut = outcome.leftOut.map((one) =>
    one.reason === "overlap" ? { ...one, reason: "movedHead" as const } : one,
  );
  return { ...outcome, leftOut };
}

/** A build or a test run leaves ignored files as a matter of course, so they are no cause to warn. */
function reportOn(outcome: Outcome, where: string, primary: string): Report[] {
  const { made, leftOut } = outcome;
  const lacksOnlyIgnored = leftOut.every(({ reason }) => reason === "ignored");
  if (!made && leftOut.length > 0 && lacksOnlyIgnored) return [];
  return [{ text: describe(outcome, where, primary), isWhole: made && lacksOnlyIgnored }];
}

const committedName = (turn: number): string => `${turn}-committed`;

function noteCommitted(
  { manifests }: SnapshotStore,
  { sessionId, turn }: TurnToCommit,
  chosen: readonly Chosen[],
): void {
  function add(name: string, files: readonly Chosen[]): void {
    const changes = new ChangeSet(manifests.read(sessionId, name)?.changes);
    for (const { change } of files) changes.add({ ...change, period: undefined });
    manifests.write(sessionId, name, { changes: changes.list(), gaps: [] });
  }
  add(committedName(turn), chosen);
  add(
    reversibleName(turn),
    chosen.filter(({ isReversible }) => isReversible),
  );
}

/** Gives a sentence or a few for each repository, and none for a turn that changed no file. */
export async function commitTurn(store: SnapshotStore, facts: TurnToCommit): Promise<Report[]> {
  const { sessionId, turn, primary } = facts;
  const manifest = store.manifests.read(sessionId, turn);
  if (!manifest) throw refusal("The turn has no snapshot.");
  const earlier = store.manifests.read(sessionId, committedName(turn))?.changes ?? [];
  const groups = byRepository(remainder(manifest.changes, earlier));
  if (groups.size === 0) return [];
  const shared = {
    objects: new Objects(store.objectsFolder),
    reversals: findReversals(store.manifests, sessionId, facts.steps),
    subject: subjectOf(await facts.request()),
    body: `Made by br0agent in turn ${turn} of session ${sessionId}.`,
  };
  const committed: Chosen[] = [];
  const reports: Report[] = [];
  for (const [root, changes] of groups) {
    if (root === undefined) {
      const text = `Not committed, because it is in no git repository: ${named(changes, primary)}.`;
      reports.push({ text });
      continue;
    }
    const where = root === repositoryRoot(primary) ? "" : ` in ${displayPath(primary, root)}`;
    try {
      const outcome = await commits.run(() => commitIn(root, { ...shared, changes }));
      committed.push(...outcome.chosen);
      const movedHead = manifest.gaps.some((gap) => gap.reason === "git_head" && gap.path === root);
      reports.push(...reportOn(movedHead ? blamingHead(outcome) : outcome, where, primary));
    } catch (error) {
      reports.push({ text: `Nothing was committed${where}. ${toAppError(error).message}` });
    }
  }
  try {
    noteCommitted(store, facts, committed);
  } catch (error) {
    reports.push({ text: `What was committed could not be noted. ${toAppError(error).message}` });
  }
  return reports;
}
