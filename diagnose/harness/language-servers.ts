// Sessions whose edits are checked, by a mock language server or by real ones.
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ScriptedCall } from "../model/replies.ts";
import type { Setup } from "./app.ts";
import { programsOnly } from "./programs.ts";
import { ROOT, type Scope } from "./test.ts";
import { startSession } from "./undo.ts";

export const MOCK_SERVER = join(ROOT, "diagnose", "harness", "mock-language-server.cjs");

export const lsp = (op: string, path: string, rest = {}): ScriptedCall => ({
  name: "lsp",
  args: { op, path, ...rest },
});

/** What the checks added to the one line that an edit's result has of its own. */
export const findings = (result): string[] => result.output.split("\n").slice(1);

/** PATH holds `programs` and nothing else. */
export async function startChecked(scope: Scope, programs: string[], setup: Setup = {}) {
  const env = { PATH: programsOnly(scope, programs), ...setup.env };
  const config = { diagnostics: true, ...setup.config };
  const { app, sandbox, session } = await startSession(scope, { ...setup, env, config });
  const run = async (call: ScriptedCall, options = {}) =>
    (await app.runCalls([call], { sessionId: session.id, ...options }))[0];
  return { app, sandbox, session, run, path: env.PATH };
}

/** Each message that the mock servers of a project have had, with the id of the process. */
export function mockLog(project: string) {
  const file = join(project, "mock.log");
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

export const mockStarts = (project: string) =>
  mockLog(project).filter(({ method }) => method === "initialize");

/** The mock serves `.mock` files. Its file lists the `traits`. */
export async function startMocked(scope: Scope, traits: string[] = [], setup: Setup = {}) {
  const programs = setup.config && "shell" in setup.config ? ["bwrap"] : [];
  const started = await startChecked(scope, programs, setup);
  // Beside the project, where a sandboxed program can see it too.
  const script = join(started.sandbox.root, "mock.cjs");
  copyFileSync(MOCK_SERVER, script);
  const mock = { command: process.execPath, args: [script, ...traits], extensions: ["mock"] };
  const config = { agent: { titleTimeoutMs: 0 }, lsp: { mock }, ...setup.config };
  await started.app.ok("POST", "/api/config", { text: JSON.stringify(config) });
  return { ...started, log: () => mockLog(started.sandbox.project) };
}
