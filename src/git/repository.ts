// A repository that is fit to be committed to, with every program that its config names turned off.
// Paths in it are held one byte a character, since a name need not be UTF-8.
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { pathBytes } from "../platform/file-names.ts";
import { configFlags, git, startGit, type GitOptions, type GitProcess } from "../platform/git.ts";
import { resolveLinks, withForwardSlashes } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";

export interface Entry {
  mode: string;
  id: string;
  /** The user has told git to overlook this file's changes, or it is outside a sparse checkout. */
  isHidden?: boolean;
}

export interface Head {
  branch: string;
  /** Undefined before the branch's first commit. */
  commit?: string;
}

/** Before this, `update-ref --stdin` does not say when it holds its locks. */
const OLDEST_GIT = { major: 2, minor: 34 };
const OPERATIONS = {
  MERGE_HEAD: "A merge",
  "rebase-merge": "A rebase",
  "rebase-apply": "A rebase or git am",
  CHERRY_PICK_HEAD: "A cherry-pick",
  REVERT_HEAD: "A revert",
  sequencer: "A cherry-pick or revert",
  BISECT_LOG: "A bisection",
};
const OWN_SETTINGS = {
  "user.useConfigOnly": "true",
  "i18n.commitEncoding": "UTF-8",
  "core.splitIndex": "false",
};

/** By section of the config: what keeps one of its entries from running a program. */
const TURNED_OFF: Record<string, Record<string, string>> = {
  filter: { clean: "", process: "", required: "false" },
  hook: { enabled: "false" },
};

export function refusal(message: string): AppError {
  return new AppError("conflict", message);
}

export function fieldsOf(output: Buffer): string[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}

export function asFields(fields: readonly string[]): Buffer {
  return Buffer.from(fields.map((field) => `${field}\0`).join(""), "latin1");
}

export function foldersOf(name: string): string[] {
  return [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
}

function splitAt(row: string, separator: string): [string, string] {
  const at = row.indexOf(separator);
  return at < 0 ? [row, "true"] : [row.slice(0, at), row.slice(at + 1)];
}

/** Even writing an index runs the clean filter of a file that is as new as the index. */
function withoutPrograms(keys: Iterable<string>): Record<string, string> {
  const settings: Record<string, string> = {};
  for (const key of keys) {
    const [, section = "", name = ""] = /^(filter|hook)\.(.*)\.[^.]+$/s.exec(key) ?? [];
    if (/[^\x20-\x7e]|=/.test(name)) {
      throw refusal(`git's config has a ${section} whose name keeps it from being turned off.`);
    }
    for (const [variable, value] of Object.entries(TURNED_OFF[section] ?? {})) {
      settings[`${section}.${name}.${variable}`] = value;
    }
  }
  return settings;
}

async function requireRecentGit(root: string): Promise<void> {
  const [major = 0, minor = 0] =
    (await git(root, ["version"])).toString().match(/\d+/g)?.map(Number) ?? [];
  if ((major - OLDEST_GIT.major || minor - OLDEST_GIT.minor) >= 0) return;
  throw refusal(`It takes git ${OLDEST_GIT.major}.${OLDEST_GIT.minor} or later.`);
}

export class Repository {
  private readonly flags: string[];

  private constructor(
    readonly root: string,
    /** Each worktree has its own. */
    readonly gitFolder: string,
    readonly config: ReadonlyMap<string, string>,
  ) {
    this.flags = configFlags({ ...withoutPrograms(config.keys()), ...OWN_SETTINGS });
  }

  static async open(root: string): Promise<Repository> {
    const pathOf = async (flag: string): Promise<string> =>
      resolve((await git(root, ["rev-parse", flag])).toString().replace(/\n$/, ""));
    await requireRecentGit(root);
    if (resolveLinks(await pathOf("--show-toplevel")) !== root) {
      throw refusal("git's config puts the working tree in another folder.");
    }
    const rows = fieldsOf(await git(root, ["config", "--list", "-z"]));
    const config = new Map(rows.map((row) => splitAt(row, "\n")));
    return new Repository(root, await pathOf("--absolute-git-dir"), config);
  }

  isSet(key: string, fallback = false): boolean {
    const value = this.config.get(key);
    return value === undefined ? fallback : !/^(false|no|off|0|)$/i.test(value);
  }

  nameOf(file: string): string {
    const name = withForwardSlashes(relative(this.root, file));
    const isComposed = process.platform === "darwin" && this.isSet("core.precomposeunicode");
    return pathBytes(isComposed ? name.normalize() : name).toString("latin1");
  }

  start(args: string[]): GitProcess {
    return startGit(this.root, [...this.flags, ...args]);
  }

  run(args: string[], options?: GitOptions): Promise<Buffer> {
    return git(this.root, [...this.flags, ...args], options);
  }

  async line(args: string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).toString().trim();
  }

  requireNoOperation(): void {
    const found = Object.entries(OPERATIONS).find(([name]) =>
      existsSync(join(this.gitFolder, name)),
    );
    if (found) throw refusal(`${found[1]} is in progress.`);
  }

  async requireIdentity(): Promise<void> {
    for (const role of ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"]) {
      await this.run(["var", role]).catch(() => {
        throw refusal("git does not know who you are; set user.name and user.email.");
      });
    }
  }

  async head(): Promise<Head> {
    const options = { mayFindNothing: true };
    const ref = await this.line(["symbolic-ref", "-q", "HEAD"], options);
    if (ref === "") throw refusal("HEAD is detached; check out a branch.");
    const commit = await this.line(["rev-parse", "-q", "--verify", "HEAD"], options);
    return { branch: ref.replace(/^refs\/heads\//, ""), commit: commit || undefined };
  }

  async committed({ commit }: Head): Promise<Map<string, Entry>> {
    const rows = commit ? fieldsOf(await this.run(["ls-tree", "-r", "-z", commit])) : [];
    const entries = new Map<string, Entry>();
    for (const [facts, name] of rows.map((row) => splitAt(row, "\t"))) {
      const [mode = "", , id = ""] = facts.split(" ");
      entries.set(name, { mode, id });
    }
    return entries;
  }

  async staged(indexFile: string): Promise<Map<string, Entry>> {
    const env = { GIT_INDEX_FILE: indexFile };
    const rows = fieldsOf(await this.run(["ls-files", "-s", "-v", "-z"], { env }));
    const entries = new Map<string, Entry>();
    for (const [facts, name] of rows.map((row) => splitAt(row, "\t"))) {
      const [tag, mode = "", id = "", stage] = facts.split(" ");
      if (stage !== "0") throw refusal("The index has unresolved conflicts.");
      entries.set(name, { mode, id, isHidden: tag !== "H" });
    }
    return entries;
  }

  /** The leading "./" keeps a name such as ":(top)x" from being read as pathspec magic. */
  async ignored(names: readonly string[]): Promise<Set<string>> {
    const options = { input: asFields(names.map((name) => `./${name}`)), mayFindNothing: true };
    const found = await this.run(["check-ignore", "--no-index", "-z", "--stdin"], options);
    return new Set(fieldsOf(found).map((name) => name.slice("./".length)));
  }
}
