// An editor that drives the real `br0agent acp`. Every line that it gets must fit the protocol.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { withinTime } from "../../src/platform/async.ts";
import { assertFrameFits } from "./acp-schema.ts";
import { prepare, type Setup } from "./app.ts";
import type { Sandbox } from "./sandbox.ts";
import { ROOT, until, type Scope } from "./test.ts";

export interface EditorOptions {
  args?: string[];
  capabilities?: object;
}

export const text = (words: string) => ({ type: "text", text: words });
export const ofKind = (updates, kind: string) =>
  updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
export const said = (updates, kind = "agent_message_chunk") =>
  ofKind(updates, kind)
    .map(({ content }) => content.text)
    .join("");

/** Each row as it stands after all of its updates. */
export function rowsOf(updates) {
  const rows = new Map();
  for (const update of updates.filter(({ toolCallId }) => toolCallId)) {
    rows.set(update.toolCallId, { ...rows.get(update.toolCallId), ...update });
  }
  return [...rows.values()];
}

function launch(sandbox: Sandbox, args: string[]) {
  const options = { cwd: sandbox.home, env: sandbox.env };
  const child = spawn(process.execPath, [join(ROOT, "server.js"), ...args], options);
  const output = { lines: [] as string[], stderr: "" };
  createInterface({ input: child.stdout }).on("line", (line) => output.lines.push(line));
  child.stderr.setEncoding("utf8").on("data", (piece) => (output.stderr += piece));
  child.stdin.on("error", () => {});
  const ended = once(child, "close").then(([code]) => code);
  sandbox.scope.defer(async () => {
    child.stdin.end();
    const hasEnded = await withinTime(ended, 10_000);
    child.kill("SIGKILL");
    assert.ok(hasEnded, "br0agent outlived its editor");
    assert.doesNotMatch(output.stderr, /^\s+at |Warning/m);
  });
  return { child, output, ended };
}

export async function connect(sandbox: Sandbox, options: EditorOptions = {}) {
  const methods = new Map<number, string>();
  const taken = new Set<number>();
  const parsed: ReturnType<typeof JSON.parse>[] = [];
  sandbox.scope.defer(() => {
    for (const frame of frames()) assertFrameFits(frame, methods.get(frame.id));
  });
  const { child, output, ended } = launch(sandbox, options.args ?? ["acp"]);
  const write = (frame: object) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
  function frames() {
    for (const line of output.lines.slice(parsed.length)) parsed.push(JSON.parse(line));
    return parsed;
  }
  const updatesIn = (some) =>
    some.filter(({ method }) => method === "session/update").map(({ params }) => params.update);

  const editor = {
    child,
    output,
    ended,
    write,
    frames,
    updates: () => updatesIn(frames()),
    sees: (pattern: RegExp) => until(() => pattern.test(said(editor.updates())), String(pattern)),

    /** Does not wait for the answer. */
    send(method: string, params?: unknown) {
      const id = methods.size + 1;
      methods.set(id, method);
      write({ id, method, params });
      return id;
    },

    /** Gives the answer, and the updates that came before it. */
    async call(method: string, params?: unknown) {
      const start = frames().length;
      const id = editor.send(method, params);
      const answer = await until(
        () => frames().find((one) => one.id === id && !one.method),
        method,
      );
      const updates = updatesIn(parsed.slice(start, parsed.indexOf(answer)));
      return { result: answer.result, error: answer.error, updates, answer: said(updates) };
    },

    async ok(method: string, params?: unknown) {
      const { result, error } = await editor.call(method, params);
      assert.equal(error, undefined);
      return result;
    },

    /** The agent's next request, and ways to answer it. */
    async asked(method = "session/request_permission") {
      const isNew = (frame) => frame.method === method && !taken.has(frame.id);
      const { id, params } = await until(() => frames().find(isNew), method);
      taken.add(id);
      const reply = (result: unknown) => write({ id, result });
      function pick(name: string) {
        const { optionId } = params.options.find((option) => option.name.startsWith(name));
        reply({ outcome: { outcome: "selected", optionId } });
      }
      return { ...params, id, reply, pick };
    },

    async open(method = "session/new", params: Record<string, unknown> = {}) {
      const start = frames().length;
      const opened = await editor.call(method, { cwd: sandbox.project, mcpServers: [], ...params });
      assert.equal(opened.error, undefined);
      await until(() => ofKind(updatesIn(frames().slice(start)), "available_commands_update")[0]);
      const sessionId = opened.result.sessionId ?? params.sessionId;
      return {
        ...opened,
        sessionId,
        prompt: (...blocks: (string | object)[]) => {
          const prompt = blocks.map((block) => (typeof block === "string" ? text(block) : block));
          return editor.call("session/prompt", { sessionId, prompt });
        },
        begin: (words: string) =>
          editor.send("session/prompt", { sessionId, prompt: [text(words)] }),
        choose: (configId: string, value: string) =>
          editor.call("session/set_config_option", { sessionId, configId, value }),
        cancel: () => write({ method: "session/cancel", params: { sessionId } }),
      };
    },
  };
  const introduction = await editor.ok("initialize", {
    protocolVersion: 1,
    clientCapabilities: options.capabilities ?? {},
    clientInfo: { name: "testbed", version: "1" },
  });
  return { ...editor, introduction };
}

export async function startEditor(scope: Scope, setup: Setup & EditorOptions = {}) {
  const prepared = await prepare(scope, setup);
  const editor = await connect(prepared.sandbox, setup);
  return { ...prepared, editor, thread: await editor.open() };
}
