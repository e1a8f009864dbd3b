// A chat whose config names the SDKs' agents, and what those note down of their side.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Setup } from "../../harness/app.ts";
import { ofType } from "../../harness/client.ts";
import { Sandbox } from "../../harness/sandbox.ts";
import { calling, lastText, spawn, startTeam, use } from "../../harness/team.ts";
import { ROOT, until, type Scope } from "../../harness/test.ts";
import { sessionOf } from "../../harness/undo.ts";
import { say, type ScriptedCall } from "../../model/replies.ts";

const FOLDER = join(ROOT, "diagnose", "peers", "agents");

function notebook(sandbox: Sandbox) {
  const file = join(sandbox.root, "notes");
  const notes = (kind: string) =>
    (existsSync(file) ? readFileSync(file, "utf8") : "")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((note) => note.kind === kind);
  return {
    file,
    notes,
    noted: (kind: string, count = 1) => until(() => notes(kind)[count - 1], `the note "${kind}"`),
    tell: (sign: "go" | "done" | "forget") => writeFileSync(`${file}.${sign}`, ""),
  };
}

export function acpAgent(scope: Scope, ...args: string[]) {
  const book = notebook(new Sandbox(scope));
  const entry = {
    command: process.execPath,
    args: [join(FOLDER, "acp-agent.mjs"), book.file, ...args],
  };
  return { ...book, entry };
}

export async function a2aAgent(scope: Scope, ...args: string[]) {
  const sandbox = new Sandbox(scope);
  const book = notebook(sandbox);
  const command = [process.execPath, join(FOLDER, "a2a-agent.mjs")];
  const { url } = await sandbox.serve([book.file, ...args], { command });
  return { ...book, entry: { url } };
}

export async function startRemotes(scope: Scope, remoteAgents: object, setup: Setup = {}) {
  const config = { remoteAgents, ...setup.config };
  const team = await startTeam(scope, { chat: [] }, { ...setup, config });
  const { app, session } = team;
  const latest = async () => (await team.agents()).at(-1);
  const remotes = {
    ...team,
    latest,
    configure: (changes: object) => {
      const text = JSON.stringify({
        diagnostics: false,
        agent: { titleTimeoutMs: 0 },
        ...config,
        ...changes,
      });
      return app.ok("POST", "/api/config", { text });
    },
    /** Has the chat make one call, and gives its result. Questions are left open. */
    async call(call: ScriptedCall, options?: object) {
      team.scripts.chat!.push(calling(call), say("Waiting."));
      const { seq, stream } = await app.begin("Do the job", { sessionId: session.id, ...options });
      await stream.next("done", ({ promptSeq }) => promptSeq === seq);
      stream.close();
      return ofType(stream.events, "tool_result")[0];
    },
    /** What the chat was last told, once all has ended. */
    async report() {
      await team.becomes("idle");
      return lastText(team.asked.chat!.at(-1)!).replace(/\n\n\[Files changed[^]*/, "");
    },
    async start(task: string, name = "other") {
      const result = await remotes.call(spawn(task, name));
      assert.ok(result.ok, result.output);
    },
    delegate: (task: string, name?: string) =>
      remotes.start(task, name).then(() => remotes.report()),
    async message(message: string) {
      await remotes.call(use("agent_message", { id: (await latest()).id, message }));
      return remotes.report();
    },
    records: async (type: string) =>
      ofType(await sessionOf(app, (await latest()).id).records(), type),
    isAtStep: (step: string) => until(async () => (await latest()).step === step, step),
    question: () => until(async () => (await app.session(session.id)).pendingAsk, "a question"),
    async answer(answer: string) {
      const ask = await remotes.question();
      await app.ok("POST", "/api/chat/answer", { sessionId: session.id, askId: ask.askId, answer });
      return ask;
    },
    /** The child fails with one error, which names it, and the chat goes on to answer. */
    async assertFails(task: string, name: string, why: RegExp) {
      assert.match(await remotes.delegate(task, name), /FAILED/);
      const errors = await remotes.records("error");
      assert.equal(errors.length, 1);
      assert.ok(
        errors[0].message.startsWith(`The remote agent ${name} failed: `),
        errors[0].message,
      );
      assert.match(errors[0].message, why);
      assert.equal((await latest()).problem, errors[0].message);
      assert.equal((await app.session(session.id)).lastReason, "normal");
    },
  };
  return remotes;
}
