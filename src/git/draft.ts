// A commit that is built aside, on copies, and then takes effect in one step or not at all.
import * as fs from "node:fs";
import { join } from "node:path";
import { randomName } from "../platform/atomic-file.ts";
import type { Version } from "../platform/git-patch.ts";
import { statIfPresent, unlessMissing } from "../platform/paths.ts";
import { isAlive, ownIdentity } from "../platform/process-identity.ts";
import { systemCode } from "../protocol/errors.ts";
import { asFields, type Head, type Repository } from "./repository.ts";
import type { Chosen, Trees } from "./selection.ts";

const FOLDER_PREFIX = "br0agent-draft";

/** Another program is at work in the repository, so a fresh draft may do better. */
export class Contention extends Error {}

function removeLeftovers(gitFolder: string): void {
  for (const name of fs.readdirSync(gitFolder)) {
    const [prefix, owner = ""] = name.split(".");
    if (prefix !== FOLDER_PREFIX || isAlive(owner)) continue;
    fs.rmSync(join(gitFolder, name), { recursive: true, force: true });
  }
}

export class Draft {
  private readonly folder: string;
  private readonly realIndex: string;
  private readonly nextIndex: string;
  private indexAtStart: Buffer | undefined;

  constructor(
    private readonly repository: Repository,
    private readonly head: Head,
  ) {
    const { gitFolder } = repository;
    this.folder = join(gitFolder, [FOLDER_PREFIX, ownIdentity(), randomName()].join("."));
    this.realIndex = join(gitFolder, "index");
    this.nextIndex = join(this.folder, "index");
  }

  async begin(): Promise<Trees> {
    const { repository } = this;
    removeLeftovers(repository.gitFolder);
    fs.mkdirSync(this.folder);
    const seconds = Math.floor((statIfPresent(this.realIndex)?.mtimeMs ?? 0) / 1000);
    this.indexAtStart = this.readIndex();
    if (this.indexAtStart) {
      await fs.promises.writeFile(this.nextIndex, this.indexAtStart);
      // git mistrusts entries that are as new as their index. A later time would hide their changes.
      fs.utimesSync(this.nextIndex, seconds, seconds);
    }
    const committed = await repository.committed(this.head);
    return { committed, staged: await repository.staged(this.nextIndex) };
  }

  /** Gives the commit's id. Nothing points to it yet. */
  async build(chosen: readonly Chosen[], message: string): Promise<string> {
    const { repository, head } = this;
    const ids = await this.store(chosen.flatMap(({ committed, staged }) => [committed, staged]));
    const noId = "0".repeat((head.commit ?? [...ids.values()][0] ?? "").length);
    const update = (indexFile: string, side: "committed" | "staged"): Promise<Buffer> => {
      const rows = chosen.map(({ name, [side]: version }) =>
        version ? `${version.mode} ${ids.get(version)}\t${name}` : `0 ${noId}\t${name}`,
      );
      // Sorting puts the deletions first.
      const options = { input: asFields(rows.sort()), env: { GIT_INDEX_FILE: indexFile } };
      return repository.run(["update-index", "-z", "--index-info"], options);
    };
    const env = { GIT_INDEX_FILE: join(this.folder, "commit-index") };
    await repository.run(["read-tree", "--no-recurse-submodules", head.commit ?? "--empty"], {
      env,
    });
    await update(env.GIT_INDEX_FILE, "committed");
    await update(this.nextIndex, "staged");
    await this.refreshIndex();
    const tree = await repository.line(["write-tree", "--missing-ok"], { env });
    const parent = head.commit ? ["-p", head.commit] : [];
    return repository.line(["commit-tree", "--no-gpg-sign", ...parent, tree], { input: message });
  }

  /**
   * git first locks the branch, and moves it on our word. Should we die before that word it gives
   * up, and after it it finishes alone. So only a few system calls lie between the two changes.
   */
  async publish(commit: string, reflogMessage: string): Promise<void> {
    const old = this.head.commit ?? "0".repeat(commit.length);
    const { child, output } = this.repository.start(["update-ref", "-m", reflogMessage, "--stdin"]);
    const { stdin, stdout } = child;
    const prepared = new Promise<void>((resolve, reject) => {
      let said = "";
      stdout?.on("data", (piece) => {
        said += String(piece);
        if (said.includes("prepare: ok")) resolve();
      });
      output.then(
        () => reject(new Contention("git did not lock the branch.")),
        (error: Error) => reject(new Contention(error.message)),
      );
    });
    try {
      stdin?.write(`start\nupdate HEAD ${commit} ${old}\nprepare\n`);
      await prepared;
      this.replaceIndex(() => stdin?.write("commit\n"));
    } finally {
      stdin?.end();
      await output.catch(() => {});
    }
    await output;
  }

  discard(): Promise<void> {
    return fs.promises.rm(this.folder, { recursive: true, force: true }).catch(() => {});
  }

  /** A new entry has no file times, so `git diff-index` and `git apply --index` would see a change. */
  private async refreshIndex(): Promise<void> {
    const args = ["update-index", "-q", "--ignore-submodules", "--refresh"];
    // The next `git status` does the same, so a failure is no reason to give the commit up.
    await this.repository.run(args, { env: { GIT_INDEX_FILE: this.nextIndex } }).catch(() => {});
  }

  private readIndex(): Buffer | undefined {
    return unlessMissing(() => fs.readFileSync(this.realIndex));
  }

  private replaceIndex(moveBranch: () => void): void {
    const lock = `${this.realIndex}.lock`;
    try {
      fs.writeFileSync(lock, "", { flag: "wx" });
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw error;
      throw new Contention(`Another git process holds ${lock}; if none is running, remove it.`);
    }
    try {
      this.repository.requireNoOperation();
      const [now, then] = [this.readIndex(), this.indexAtStart];
      const isUnchanged = now && then ? now.equals(then) : now === then;
      if (!isUnchanged) throw new Contention("Another program keeps changing git's index.");
      fs.renameSync(this.nextIndex, this.realIndex);
      moveBranch();
    } finally {
      fs.rmSync(lock, { force: true });
    }
  }

  private async store(all: readonly (Version | undefined)[]): Promise<Map<Version, string>> {
    const versions = [...new Set(all)].filter((version) => version !== undefined);
    let input = "";
    for (const [index, { bytes }] of versions.entries()) {
      const file = join(this.folder, String(index));
      await fs.promises.writeFile(file, bytes, { mode: 0o600 });
      input += `"${file.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`;
    }
    const args = ["hash-object", "-w", "--no-filters", "--stdin-paths"];
    const ids = (await this.repository.line(args, { input })).split("\n");
    return new Map(versions.map((version, index) => [version, ids[index] ?? ""]));
  }
}
