// Walks a session's folders, and keeps what it read among the baselines.
import { sep } from "node:path";
import { isInside, repositoryRoot, resolveLinks } from "../platform/paths.ts";
import { Baselines } from "./baselines.ts";
import { describeRepository } from "./repositories.ts";
import { scan } from "./scan.ts";
import type { SnapshotStore } from "./store.ts";
import { isSameTree, type Tree } from "./tree.ts";

export interface Survey {
  tree: Tree;
  /** A description of each git repository, by its folder. */
  heads: Record<string, string>;
  at: number;
}

export class ProjectScanner {
  readonly baselines: Baselines;
  private readonly excluded: readonly string[];
  private saved: { index: string; tree: Tree } | undefined;

  constructor(
    private readonly store: SnapshotStore,
    private readonly folders: readonly string[],
    private readonly clock: () => number,
  ) {
    this.baselines = new Baselines(store.baselinesFolder, folders);
    this.excluded = store.ownFolders.map((folder) => resolveLinks(folder));
  }

  /** A walk enters no .git, and none of our own folders that lie within the session's. */
  passesOver(path: string): boolean {
    const isWithinSession = (own: string): boolean =>
      this.folders.some((root) => root !== own && isInside(root, own));
    const isOwn = this.excluded.some((own) => isInside(own, path) && isWithinSession(own));
    return isOwn || path.split(sep).includes(".git");
  }

  /** Brings the baseline on disk up to date. Only what has changed since the last one is read. */
  async refresh(signal?: AbortSignal): Promise<Survey & { index: string }> {
    const last = this.saved ?? (await this.baselines.loadLatest());
    const survey = await this.survey(last?.tree ?? new Map<string, never>(), false, signal);
    const isUnchanged = last && (await isSameTree(last.tree, survey.tree));
    const index = isUnchanged ? last.index : await this.baselines.save(survey.tree, signal);
    this.saved = { index, tree: survey.tree };
    return { ...survey, index };
  }

  async survey(previous: Tree, holdsScope: boolean, signal?: AbortSignal): Promise<Survey> {
    const { maxFileBytes, maxFiles, maxBytes } = this.store.limits;
    const { folders: roots, excluded } = this;
    const repositories = new Set(roots.flatMap((folder) => repositoryRoot(folder) ?? []));
    const onRepository = (folder: string): void => void repositories.add(folder);
    // Half of the store, so that a baseline never crowds out the turns.
    const project = { excluded, holdsScope, onRepository, maxTotalBytes: maxBytes / 2 };
    const keep = (bytes: Buffer): object => this.baselines.add(bytes);
    const at = this.clock();
    const limits = { maxFileBytes, maxFiles };
    const tree = await scan({ roots, previous, startedAt: at, ...limits, keep, project, signal });
    const heads = [...repositories].map((folder) => [folder, describeRepository(folder)] as const);
    return { tree, heads: Object.fromEntries(heads), at };
  }
}
