// Mock MCP servers for a config, and what each has been sent.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isRunning } from "./sandbox.ts";
import { ROOT, type Scope } from "./test.ts";

export function mockServer(scope: Scope, temperament = "plain", settings: object = {}) {
  const folder = fs.mkdtempSync(join(tmpdir(), "br0agent-mcp-"));
  const log = join(folder, "log");
  fs.writeFileSync(log, "");
  scope.defer(() => fs.rmSync(folder, { recursive: true, force: true }));
  const entries = () =>
    fs
      .readFileSync(log, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const pids = (): number[] => entries().flatMap(({ pid }) => pid ?? []);
  const args = [join(ROOT, "diagnose/harness/mock-mcp-server.cjs"), log, temperament];
  return {
    entry: { command: process.execPath, args, ...settings },
    pids,
    running: () => pids().filter(isRunning),
    received: (method: string) => entries().filter((entry) => entry.method === method),
  };
}

export const noticesOf = ({ events }): string[] =>
  events.flatMap(({ type, code, text }) => (type === "notice" && code === "extension" ? text : []));

/** Starts a run with one call, and answers its questions in order. */
export async function answering(app, call: object, answers: string[], options = {}) {
  app.model.script.push({ calls: [call] }, { text: "Done." });
  const run = await app.begin("Go", options);
  const answered = new Set();
  for (const answer of answers) {
    const { askId } = await run.stream.next("ask", (ask) => !answered.has(ask.askId));
    answered.add(askId);
    await app.ok("POST", "/api/chat/answer", { sessionId: run.sessionId, askId, answer });
    await run.stream.next("answer", (given) => given.askId === askId);
  }
  return run.finished();
}
