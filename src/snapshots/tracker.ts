// Finds what one turn changes. A file tool's paths are read before and after it. For commands the
// folders are compared with a baseline, and each difference is put down to its author.
import { sep } from "node:path";
import { TimeSlices } from "../platform/async.ts";
import { readNotes, type Activity, type Note } from "./activity.ts";
import { Authorship } from "./authorship.ts";
import { ABSENT, isSame, type Change, type Gap, type PathState } from "./changes.ts";
import { Ledger } from "./ledger.ts";
import type { Manifest } from "./manifests.ts";
import { Objects } from "./objects.ts";
import { ProjectScanner, type Survey } from "./project-scanner.ts";
import { repositoryGaps } from "./repositories.ts";
import { scan } from "./scan.ts";
import type { SnapshotStore } from "./store.ts";
import { differences, gapsIn, isKnown, stateOf, updateTree } from "./tree.ts";
import type { Difference, Entry, Tree } from "./tree.ts";

const isFolder = (entry: Entry): boolean => entry.kind === "folder";

export class Tracker {
  readonly ledger: Ledger;
  private readonly objects: Objects;
  private readonly scanner: ProjectScanner;
  private baseline: Tree | undefined;

  constructor(
    private readonly store: SnapshotStore,
    private readonly activity: Activity,
    notes: readonly Note[],
  ) {
    this.ledger = new Ledger(notes);
    this.objects = new Objects(store.objectsFolder, store.limits.maxBytes);
    this.scanner = new ProjectScanner(store, this.ledger.folders, () => activity.clock());
  }

  /** How many paths a comparison has to look at. Undefined before the first command. */
  get baselineSize(): number | undefined {
    return this.baseline?.size;
  }

  /** Does the slow part of `takeBaseline` ahead of time. */
  async warmUp(signal: AbortSignal): Promise<void> {
    await this.scanner.refresh(signal);
  }

  /** Gives what the baseline does not cover. */
  async takeBaseline(signal: AbortSignal): Promise<Gap[]> {
    const { tree, index, heads, at } = await this.scanner.refresh(signal);
    this.note({ type: "baseline", index, heads, at });
    this.baseline = tree;
    const { all, ofFolders } = await gapsIn(tree);
    this.note({ type: "found", changes: [], gaps: ofFolders });
    return all;
  }

  beginCommand(): void {
    this.note({ type: "command", at: this.activity.clock() });
  }

  endCommand(hasLeftovers: boolean): void {
    this.note({ type: "command_end", at: Date.now() + 1, hasLeftovers });
    if (!hasLeftovers) return;
    const gaps = this.ledger.folders.map((path): Gap => ({ path, reason: "background_job" }));
    this.note({ type: "found", changes: [], gaps });
  }

  /** Accounts for the commands so far, and moves the baseline on to the present. */
  async compare(signal?: AbortSignal): Promise<void> {
    const { baseline } = this;
    if (!baseline) return;
    const survey = await this.scanner.survey(baseline, true, signal);
    const found = await differences(baseline, survey.tree);
    const gaps = this.ledger.mayHaveUnseenChanges ? await this.newGaps(survey, baseline) : [];
    await this.claim(found, baseline, gaps);
    const entries = Object.fromEntries(found.map(({ path, after }) => [path, after]));
    this.note({ type: "seen", entries, at: survey.at });
    this.baseline = survey.tree;
  }

  /** Stores what is at the roots now. Gives what could not be stored. */
  async beginTool(roots: string[]): Promise<Gap[]> {
    const at = this.activity.clock();
    const before = await this.read(roots, new Map(), at);
    if (this.baseline) {
      const found = await differences(this.baselineUnder(roots), this.withinBaseline(before));
      await this.claim(found, this.baseline, []);
    }
    this.note({ type: "tool", at, roots, entries: Object.fromEntries(before) });
    return (await gapsIn(before)).all;
  }

  async endTool(doubt?: Change["doubt"]): Promise<void> {
    const { openTool } = this.ledger;
    if (!openTool) return;
    const before = new Map(Object.entries(openTool.entries));
    const after = await this.read(openTool.roots, before, this.activity.clock());
    const found = await differences(before, after);
    const period = { from: openTool.at, to: Date.now() };
    const changes = found.map((difference) => ({ ...toChange(difference), doubt, period }));
    this.note({ type: "tool_end", at: Date.now() + 1, changes });
    const gaps = [...(await gapsIn(before)).ofFolders, ...(await gapsIn(after)).ofFolders];
    if (gaps.length > 0) this.note({ type: "found", changes: [], gaps });
    this.moveBaselineOn(openTool.roots, after);
  }

  /** After a crash. What changed once the dead process had last been heard from may be anyone's. */
  async resume(notes: readonly Note[], lastAliveAt: number): Promise<void> {
    const { baseline, commands } = this.ledger;
    if (baseline) {
      const tree = await this.scanner.baselines.load(baseline.index);
      if (!tree) throw new Error("the turn's baseline is missing");
      for (const note of notes) if (note.type === "seen") updateTree(tree, note.entries);
      this.baseline = tree;
    }
    if (commands.at(-1)?.to === Infinity) {
      this.note({ type: "command_end", at: lastAliveAt, hasLeftovers: true });
    }
    await this.endTool("unknown_author");
  }

  async finish(): Promise<Manifest> {
    if (this.ledger.mayHaveUnseenChanges) await this.compare();
    const { changes, gaps, hasLeftovers } = this.ledger;
    const holds = ({ reason }: Gap): boolean => hasLeftovers || reason !== "background_job";
    return { changes: changes.list(), gaps: gaps.filter(holds) };
  }

  close(): void {
    this.scanner.baselines.close();
  }

  private note(note: Note): void {
    this.activity.write(note);
    this.ledger.apply(note);
  }

  private read(roots: string[], previous: Tree, startedAt: number): Promise<Tree> {
    const { maxFileBytes, maxFiles } = this.store.limits;
    const { keep } = this.objects;
    return scan({ roots, previous, startedAt, maxFileBytes, maxFiles, keep });
  }

  private moveBaselineOn(roots: readonly string[], present: Tree): void {
    if (!this.baseline) return;
    const gone = [...this.baselineUnder(roots).keys()].map((path) => [path, ABSENT] as const);
    const entries = Object.fromEntries([...gone, ...this.withinBaseline(present)]);
    this.note({ type: "seen", entries });
    updateTree(this.baseline, entries);
  }

  private baselineUnder(roots: readonly string[]): Tree {
    const { baseline = new Map<string, Entry>() } = this;
    const present = roots.filter((root) => baseline.has(root));
    const isUnder = (path: string): boolean =>
      present.some((root) => path === root || path.startsWith(root + sep));
    const hasFolder = present.some((root) => baseline.get(root)?.kind === "folder");
    const paths = hasFolder ? [...baseline.keys()].filter(isUnder) : present;
    return new Map(paths.map((path) => [path, baseline.get(path) ?? ABSENT]));
  }

  /** A file tool also reaches places that the walk does not. */
  private withinBaseline(tree: Tree): Tree {
    const { baseline = new Map<string, Entry>() } = this;
    const walked: Tree = new Map();
    for (const [path, entry] of tree) {
      if (!isKnown(baseline, path) || this.scanner.passesOver(path)) continue;
      const old = baseline.get(path);
      const staysFolder = old && isFolder(old) && isFolder(entry);
      walked.set(path, staysFolder ? { ...entry, gap: old.gap } : entry);
    }
    return walked;
  }

  private async newGaps({ tree, heads }: Survey, baseline: Tree): Promise<Gap[]> {
    const { ofFolders } = await gapsIn(tree);
    const closed = ofFolders.filter(({ path }) => !baseline.get(path)?.gap);
    return [...closed, ...repositoryGaps(this.ledger.baseline?.heads ?? {}, heads)];
  }

  /** Records those differences that are, or may be, our commands' doing. */
  private async claim(found: Difference[], baseline: Tree, gaps: Gap[]): Promise<void> {
    const candidates = this.ledger.mayHaveUnseenChanges ? found : [];
    if (candidates.length === 0 && gaps.length === 0) return;
    const others = this.activity.others().map(({ file }) => new Ledger(readNotes(file)));
    const authorship = new Authorship(this.ledger, others, baseline);
    const slices = new TimeSlices();
    const changes: Change[] = [];
    const { pendingCommands, settledAt } = this.ledger;
    const period = { from: pendingCommands[0]?.from ?? settledAt, to: Date.now() };
    for (const difference of candidates) {
      if (slices.isOver) await slices.next();
      const author = authorship.of(difference);
      if (author === "other") continue;
      const before = this.keepForGood(difference.before);
      const after = this.keepForGood(difference.after);
      const ownDoubt = authorship.wasBroughtIn(difference) ? "only_copy" : undefined;
      const doubt = author === "unknown" ? "unknown_author" : ownDoubt;
      if (!isSame(before, after)) {
        changes.push({ path: difference.path, before, after, doubt, period });
      }
    }
    this.note({ type: "found", changes, gaps });
  }

  private keepForGood(entry: Entry): PathState {
    if (entry.pack === undefined || entry.id === undefined) return stateOf(entry);
    const bytes = this.scanner.baselines.read(entry);
    if (bytes && this.objects.put(bytes, entry.id)) return stateOf(entry);
    return { kind: "unstored", id: entry.id, gap: bytes ? "store_full" : "unreadable" };
  }
}

function toChange({ path, before, after }: Difference): Change {
  return { path, before: stateOf(before), after: stateOf(after) };
}
