// `br0agent mini` in a real terminal, a tmux of the test's own, or behind pipes.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../src/platform/paths.ts";
import { prepare, type Setup } from "./app.ts";
import { isRunning, type Sandbox } from "./sandbox.ts";
import { needs, POSIX_ONLY, ROOT, test, until, type Scope } from "./test.ts";

export interface TerminalOptions {
  args?: string[];
  /** A command that starts the program. */
  prefix?: string[];
  env?: Record<string, string>;
  columns?: number;
  rows?: number;
}

const NEEDS_TMUX = POSIX_ONLY.skip ? POSIX_ONLY : needs(findProgram("tmux"), "tmux");
const MINI = [process.execPath, join(ROOT, "server.js"), "mini"];
/** The shell outlives the program, so that the screen and the terminal's modes can be read. */
const WRAPPER = `trap : INT; sh -c 'echo $$ > "$0"; exec "$@"' "$0" "$@"
code=$?; stty -a > "$0.modes"; echo "exit $code"; exec cat`;

let terminalCount = 0;

export function terminalTest(name: string, body: (scope: Scope) => unknown) {
  test(name, body, NEEDS_TMUX);
}

const matches = (text: string, wanted: string | RegExp) =>
  typeof wanted === "string" ? text.includes(wanted) : wanted.test(text);

export function openTerminal(sandbox: Sandbox, options: TerminalOptions = {}) {
  const { args = [], prefix = [], columns = 100, rows = 30 } = options;
  const base = join(sandbox.root, `terminal${++terminalCount}`);
  const env = { ...sandbox.env, LANG: "C.UTF-8", ...options.env };
  const tmux = (...words: string[]) =>
    execFileSync("tmux", ["-u", "-S", `${base}.socket`, "-f", "/dev/null", ...words], {
      env,
      cwd: sandbox.project,
      encoding: "utf8",
    });
  const size = ["-x", String(columns), "-y", String(rows)];
  const command = ["sh", "-c", WRAPPER, base, ...prefix, ...MINI, ...args];
  tmux("new-session", "-d", ...size, ...command, ";", "pipe-pane", `cat > '${base}.bytes'`);
  const pid = () => (existsSync(base) ? Number(readFileSync(base, "utf8")) : 0);
  sandbox.scope.defer(async () => {
    tmux("kill-server");
    await until(() => !pid() || !isRunning(pid()), "mini to end with its terminal");
  });

  async function waitFor(isThere: () => boolean, what: unknown) {
    await until(isThere).catch(() => {
      throw new Error(`The screen never showed ${String(what)}:\n${terminal.text()}`);
    });
    return terminal.text();
  }

  const terminal = {
    tmux,
    pid,
    /** The scrollback and the screen, with wrapped lines joined. */
    text: () => tmux("capture-pane", "-p", "-J", "-S", "-").replace(/ +$/gm, "").trimEnd(),
    lastLine: () => terminal.text().split("\n").at(-1)!,
    /** All that the program has written, escapes included. */
    bytes: () => readFileSync(`${base}.bytes`, "utf8"),
    modes: () => readFileSync(`${base}.modes`, "utf8"),
    cursorColumn: () => Number(tmux("display-message", "-p", "#{cursor_x}")),
    type: (text: string) => tmux("send-keys", "-l", "--", text),
    press: (...keys: string[]) => tmux("send-keys", ...keys),
    enter: (text: string) => terminal.type(`${text}\r`),
    paste(text: string) {
      writeFileSync(`${base}.paste`, text);
      tmux("load-buffer", `${base}.paste`, ";", "paste-buffer", "-p");
    },
    shows: (wanted: string | RegExp) => waitFor(() => matches(terminal.text(), wanted), wanted),
    endsWith: (end: string) => waitFor(() => terminal.text().endsWith(end), end),

    /** Waits for the text, and then for an empty prompt with nothing going on. */
    async rests(wanted: string | RegExp = "") {
      const isResting = (text: string) =>
        matches(text, wanted) && /\n\w*>$/.test(text) && !/\[Ctrl\+C stops\]|Queued:/.test(text);
      return waitFor(() => isResting(terminal.text()), `${String(wanted)} and a prompt`);
    },

    async run(line: string, outcome: string | RegExp) {
      terminal.enter(line);
      return terminal.rests(outcome);
    },

    async answer(labelEnd: string, reply: string) {
      const text = await terminal.endsWith(labelEnd);
      terminal.enter(reply);
      await waitFor(() => terminal.text() !== text, "the answer being taken");
    },
  };
  return terminal;
}

/** Set-up may look for engines and a catalog only where the test says. */
export async function prepareMini(scope: Scope, setup: Setup = {}) {
  const prepared = await prepare(scope, setup);
  const { sandbox, model } = prepared;
  const configure = (config: object = {}) =>
    sandbox.save("config.json", {
      diagnostics: false,
      agent: { titleTimeoutMs: 0 },
      local: { engines: [] },
      catalogUrl: `${model.baseUrl}/catalog`,
      ...setup.config,
      ...config,
    });
  configure();
  /** The last message of each request. */
  const heard = () => model.requests.map(({ body }) => String(body.messages.at(-1)!.content));
  function logs() {
    const folder = join(sandbox.data, "sessions");
    const ids = existsSync(folder) ? readdirSync(folder) : [];
    return ids.map((id) => readFileSync(join(folder, id, "messages.jsonl"), "utf8"));
  }
  return { ...prepared, configure, heard, logs };
}

export async function startMini(scope: Scope, setup: Setup & TerminalOptions = {}) {
  const prepared = await prepareMini(scope, setup);
  const terminal = openTerminal(prepared.sandbox, setup);
  await terminal.rests();
  return { ...prepared, terminal };
}

/** Its input stays open, as when another program drives it. */
export function openPipes(sandbox: Sandbox) {
  const child = spawn(MINI[0]!, MINI.slice(1), { cwd: sandbox.project, env: sandbox.env });
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  const ended = once(child, "close").then(([code]) => code as number);
  sandbox.scope.defer(() => child.kill("SIGTERM") && ended);
  return { child, ended, shows: (text: string) => until(() => output.includes(text), text) };
}
