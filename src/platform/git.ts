// Runs git, and reads a repository's last commit. No hook, filter or fetch may run, since a
// repository's config could name any program for those. Filters are the caller's to avoid.
import { execFile, type ChildProcess } from "node:child_process";
import { AppError } from "../protocol/errors.ts";
import { findProgram } from "./paths.ts";

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const TIMEOUT_MS = 30_000;
export const NO_HOOKS = { "core.fsmonitor": "false", "core.hooksPath": "/dev/null" };
const SAFE_FLAGS = [...configFlags(NO_HOOKS), "--no-optional-locks", "--no-replace-objects"];
const REDIRECTS =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|CONFIG|\w+_PATHSPECS)$/;
/** A partial clone would fetch what it lacks. With no protocol allowed, it cannot. */
const OFFLINE = { GIT_ALLOW_PROTOCOL: "", GIT_NO_LAZY_FETCH: "1" };

export interface CommittedFile {
  /** From the folder asked about, with forward slashes. */
  path: string;
  mode: string;
  id: string;
}

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** The command exits 1 to say that it found nothing. */
  mayFindNothing?: boolean;
}

export interface GitProcess {
  child: ChildProcess;
  output: Promise<Buffer>;
}

export function configFlags(settings: Record<string, string>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ["-c", `${key}=${value}`]);
}

/** Ours, less what would point git at another repository, as it does inside a hook. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name));
  return { ...Object.fromEntries(kept), LC_ALL: "C" };
}

/** Leaves its input open. */
export function startGit(folder: string, args: string[], given: GitOptions = {}): GitProcess {
  const program = findProgram("git");
  if (!program) throw new AppError("file_error", "git is not installed.");
  const env = { ...gitEnvironment(), ...OFFLINE, ...given.env };
  const limits = { maxBuffer: MAX_OUTPUT_BYTES, timeout: TIMEOUT_MS, windowsHide: true };
  const options = { cwd: folder, env, encoding: "buffer", ...limits } as const;
  let settle: (outcome: Buffer | AppError) => void = () => {};
  const output = new Promise<Buffer>((resolve, reject) => {
    settle = (outcome) => (outcome instanceof AppError ? reject(outcome) : resolve(outcome));
  });
  const child = execFile(program, [...SAFE_FLAGS, ...args], options, (error, stdout, stderr) => {
    if (!error || (given.mayFindNothing && error.code === 1)) return settle(stdout);
    const cause = stderr.toString().split("\n")[0] || (error.killed ? "no answer" : error.message);
    settle(new AppError("file_error", `git failed in ${folder} (${cause}).`));
  });
  child.stdin?.on("error", () => {});
  return { child, output };
}

export async function git(folder: string, args: string[], given: GitOptions = {}): Promise<Buffer> {
  const { child, output } = startGit(folder, args, given);
  child.stdin?.end(given.input);
  return output;
}

function rowsOf(output: Buffer): [string[], string][] {
  const rows = output.toString().split("\0").slice(0, -1);
  return rows.map((row) => [
    row.slice(0, row.indexOf("\t")).split(" "),
    row.slice(row.indexOf("\t") + 1),
  ]);
}

/** Empty before the first commit. A submodule has the mode 160000. */
export async function committedFiles(folder: string): Promise<CommittedFile[]> {
  const output = await git(folder, ["ls-tree", "-r", "-z", "HEAD"]).catch((error: Error) => {
    if (error.message.includes("Not a valid object name")) return Buffer.alloc(0);
    throw error;
  });
  return rowsOf(output).map(([[mode = "", , id = ""], path]) => ({ path, mode, id }));
}

/** By id. What the repository lacks is left out. */
export async function committedContents(
  folder: string,
  ids: string[],
): Promise<Map<string, Buffer>> {
  const input = ids.map((id) => `${id}\n`).join("");
  const output = await git(folder, ["cat-file", "--batch"], { input });
  const contents = new Map<string, Buffer>();
  for (let offset = 0; offset < output.length;) {
    const start = output.indexOf("\n", offset) + 1 || output.length;
    const [id = "", , size] = output.toString("latin1", offset, start - 1).split(" ");
    offset = size === undefined ? start : start + Number(size) + 1;
    if (size !== undefined) contents.set(id, output.subarray(start, offset - 1));
  }
  return contents;
}
