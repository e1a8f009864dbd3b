// A session with auto-commit on, in a repository that has one commit.
import { ofType } from "./client.ts";
import type { Setup } from "./app.ts";
import { writeFiles, type Sandbox } from "./sandbox.ts";
import type { Scope } from "./test.ts";
import { startSession } from "./undo.ts";
import type { ScriptedCall } from "../model/replies.ts";

export const AUTO_COMMIT = { git: { autoCommit: true }, agent: { titleTimeoutMs: 0 } };

export const numbered = (count: number, changes: Record<number, string> = {}) =>
  Array.from({ length: count }, (_, index) => `${changes[index] ?? `line ${index}`}\n`).join("");

export const commitNotices = (events) =>
  ofType(events, "notice")
    .filter(({ code }) => code === "committed" || code === "not_committed")
    .map(({ text }) => text.replace(/ as [0-9a-f]{8}/, ""))
    .join("\n");

export function initRepository(sandbox: Sandbox, ...options: string[]) {
  writeFiles(sandbox.home, { ".gitconfig": "[user]\nname = Ada\nemail = ada@example.invalid\n" });
  sandbox.git("init", "-b", "main", ...options);
  sandbox.git("add", "-A");
  sandbox.git("commit", "--allow-empty", "-m", "First");
}

/** The user's staged and unstaged diffs, less ids and line numbers, and their untracked files. */
export function usersWork(sandbox: Sandbox) {
  const diff = (...flags: string[]) =>
    sandbox
      .git("diff", "-U0", "--no-renames", ...flags)
      .replace(/^(index |@@ ).*\n/gm, "")
      .split("\n");
  const untracked = sandbox.git("ls-files", "--others", "--exclude-standard");
  return { staged: diff("--cached"), unstaged: diff(), untracked };
}

export async function startRepository(scope: Scope, setup: Setup = {}, ...options: string[]) {
  const config = { ...AUTO_COMMIT, ...setup.config };
  const env = { GIT_CONFIG_NOSYSTEM: "1", ...setup.env };
  const started = await startSession(scope, { ...setup, config, env });
  const { sandbox, session } = started;
  initRepository(sandbox, ...options);
  return {
    ...started,
    git: (...args: string[]) => sandbox.git(...args).trimEnd(),
    /** Gives what the transcript says of the commit. */
    turn: async (...calls: ScriptedCall[]) =>
      commitNotices((await session.turn("Change it", calls)).events),
  };
}
