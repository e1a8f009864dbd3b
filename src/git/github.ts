// Reads and checks out a pull request through gh, which has the user's login.
import { execFile } from "node:child_process";
import { gitEnvironment, NO_HOOKS } from "../platform/git.ts";
import { findProgram } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";
import { array, integer, object, optional, string, withDefault } from "../protocol/schema.ts";
import { tryParse, tryParseJson, type Infer } from "../protocol/schema.ts";
import { clip, oneLine, parseUrl } from "../protocol/text.ts";

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const TIMEOUT_MS = 10 * 60_000;
const MAX_CAUSE_LENGTH = 400;
const EXIT_NEEDS_LOGIN = 4;
export const MAX_LINE_COMMENTS = 100;

const text = withDefault(string(), "");
/** A deleted account is null. */
const author = optional(object({ login: text }));

const viewFields = {
  title: string(),
  url: string(),
  state: text,
  body: text,
  author,
  baseRefName: text,
  headRefName: text,
  comments: withDefault(array(object({ author, body: text, createdAt: text })), []),
  reviews: withDefault(array(object({ author, body: text, state: text, submittedAt: text })), []),
};
const viewSchema = object(viewFields);
const lineCommentsSchema = array(
  object({ user: author, body: text, path: text, line: optional(integer()), created_at: text }),
);

export type PullRequest = Infer<typeof viewSchema> & {
  number: number;
  /** The newest. Undefined when they could not be read. */
  lineComments?: Infer<typeof lineCommentsSchema>;
};

/** The URL names the repository that gh has chosen. */
type Address = Pick<PullRequest, "number" | "url">;

function explain(said: string, exitCode: unknown, number: number): string {
  if (/would be overwritten|would be removed/.test(said)) {
    const files = said.match(/^\t.*/gm)?.map(oneLine).join(", ") ?? "";
    return `Local changes are in the way (${clip(files, MAX_CAUSE_LENGTH)}); commit or stash them first.`;
  }
  if (/no git remotes|none of the git remotes/.test(said)) {
    return 'This repository has no remote on a GitHub host that gh knows; see "git remote -v".';
  }
  if (exitCode === EXIT_NEEDS_LOGIN || /HTTP 401|gh auth login/.test(said)) {
    return 'gh is not logged in; run "gh auth login".';
  }
  if (said.includes("Could not resolve to a PullRequest")) {
    return `This repository has no pull request ${number}.`;
  }
  return `gh failed: ${clip(oneLine(said), MAX_CAUSE_LENGTH)}`;
}

/** With `core.hooksPath` inside the project, a checkout would run the pull request's own hooks. */
function environment(): NodeJS.ProcessEnv {
  const env = gitEnvironment();
  let count = Number(env.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of Object.entries(NO_HOOKS)) {
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  const plain = { NO_COLOR: "1", CLICOLOR_FORCE: "0", GH_FORCE_TTY: "" };
  const quiet = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1" };
  return { ...env, ...plain, ...quiet, GIT_CONFIG_COUNT: String(count) };
}

async function gh(folder: string, number: number, args: string[]): Promise<string> {
  const program = findProgram("gh");
  if (!program) {
    throw new AppError("not_found", "gh, GitHub's command line, is not on PATH; install it.");
  }
  const limits = { maxBuffer: MAX_OUTPUT_BYTES, timeout: TIMEOUT_MS, windowsHide: true };
  const options = { cwd: folder, env: environment(), ...limits };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      reject(new AppError("backend_failed", explain(stderr || error.message, error.code, number)));
    });
    child.stdin?.on("error", () => {}).end();
  });
}

/** For what `gh pr view` leaves out or cuts short. Empty when it cannot be read. */
async function readPart(
  folder: string,
  pull: Address,
  part: string,
  ...flags: string[]
): Promise<string> {
  const url = parseUrl(pull.url);
  const repository = /^\/([\w.-]+\/[\w.-]+)\/pull\//.exec(url?.pathname ?? "")?.[1];
  if (!url || !repository) return "";
  const path = `repos/${repository}/pulls/${pull.number}/${part}`;
  return gh(folder, pull.number, ["api", `--hostname=${url.host}`, ...flags, path]).catch(() => "");
}

async function readLineComments(
  folder: string,
  pull: Address,
): Promise<PullRequest["lineComments"]> {
  const query = `per_page=${MAX_LINE_COMMENTS}&sort=created&direction=desc`;
  const answer = await readPart(folder, pull, `comments?${query}`);
  return tryParse(lineCommentsSchema, tryParseJson(answer));
}

/** The files that it adds or changes, from the repository's root. */
export async function readWrittenNames(folder: string, pull: Address): Promise<string[]> {
  const filter = '.[] | select(.status != "removed") | .filename';
  const answer = await readPart(folder, pull, "files?per_page=100", "--paginate", "--jq", filter);
  return answer.split("\n").filter((name) => name !== "");
}

export async function readPullRequest(folder: string, number: number): Promise<PullRequest> {
  const args = ["pr", "view", String(number), "--json", Object.keys(viewFields).join()];
  const view = tryParse(viewSchema, tryParseJson(await gh(folder, number, args)));
  if (!view) throw new AppError("backend_failed", "gh's answer is not a pull request; upgrade gh.");
  const pull = { ...view, number };
  return { ...pull, lineComments: await readLineComments(folder, pull) };
}

export async function checkOutPullRequest(folder: string, number: number): Promise<void> {
  await gh(folder, number, ["pr", "checkout", String(number)]);
}
