// The real server, in a sandbox, on a scripted model.
import assert from "node:assert/strict";
import { join } from "node:path";
import { say, type ScriptedCall } from "../model/replies.ts";
import { startScriptedModel, type ModelOptions } from "../model/scripted-model.ts";
import { answerOf, call, listen, ofType } from "./client.ts";
import { Sandbox, type Files, type LaunchOptions } from "./sandbox.ts";
import { until, type Scope } from "./test.ts";

export interface Setup extends ModelOptions, LaunchOptions {
  files?: Files;
  config?: object;
  profile?: object;
  /** Without this, a request that a real backend would refuse fails the test. */
  expectsRefusals?: boolean;
}

export async function startModel(scope: Scope, setup: Setup = {}) {
  const model = await startScriptedModel(setup);
  scope.defer(async () => {
    await model.close();
    if (!setup.expectsRefusals) assert.deepEqual(model.refusals, []);
  });
  return model;
}

/** Everything but the server, for tests of the command line. */
export async function prepare(scope: Scope, setup: Setup = {}) {
  const sandbox = new Sandbox(scope);
  const model = await startModel(scope, setup);
  const profile = { "model-id": "m", label: "Scripted", baseUrl: model.baseUrl, ...setup.profile };
  sandbox.write(setup.files ?? {});
  sandbox.save("models.json", { models: [profile] });
  // Or an edit would start whichever language servers the machine has.
  sandbox.save("config.json", { diagnostics: false, ...setup.config });
  return { sandbox, model, profile };
}

export async function startApp(scope: Scope, setup: Setup = {}) {
  const { sandbox, model, profile } = await prepare(scope, setup);
  const serve = (options: LaunchOptions) => sandbox.serve(undefined, options);

  const app = {
    sandbox,
    model,
    profile,
    server: await serve(setup),

    call(method: string, path: string, body?: unknown, headers = {}) {
      return call(app.server.url + path, method, body, headers);
    },

    /** For a call that must succeed. */
    async ok(method: string, path: string, body?: unknown) {
      const answer = await app.call(method, path, body);
      assert.equal(answer.status, 200, answer.text);
      return answer.body;
    },

    async newSession(options: object = {}): Promise<string> {
      const body = { projectRoot: sandbox.project, ...options };
      return (await app.ok("POST", "/api/sessions", body)).id;
    },

    session: (id: string) => app.ok("GET", `/api/sessions/${id}`),
    cancel: (sessionId: string) => app.ok("POST", "/api/cancel", { sessionId }),
    sessionFile: (id: string, name: string) => join(sandbox.data, "sessions", id, name),

    listen(sessionId: string, fromSeq = 0, headers = {}) {
      const query = `sessionId=${sessionId}&fromSeq=${fromSeq}`;
      return listen(scope, `${app.server.url}/api/chat/subscribe?${query}`, headers);
    },

    /** Sends a prompt, in a new session unless one is named, and does not wait for the run. */
    async begin(
      message = "Do the task",
      options: { sessionId?: string; [key: string]: unknown } = {},
    ) {
      const sessionId = options.sessionId ?? (await app.newSession());
      const stream = await app.listen(sessionId, (await app.session(sessionId)).lastSeq + 1);
      const { seq } = await app.ok("POST", "/api/chat", { ...options, sessionId, message });
      /** Whatever is asked on the way gets `answer`. */
      async function finished(answer = "deny") {
        const { events } = stream;
        const isEnd = (event) => event.type === "done" && event.promptSeq === seq;
        const isOpen = ({ type, askId }) =>
          type === "ask" && !ofType(events, "answer").some((given) => given.askId === askId);
        while (!events.some(isEnd)) {
          // A run may be of any length, so long as it keeps moving.
          const seen = events.length;
          await until(() => events.length > seen || events.some(isOpen), "the run's next event");
          const { askId } = events.find(isEnd) ?? events.find(isOpen) ?? {};
          if (!askId) continue;
          await app.ok("POST", "/api/chat/answer", { sessionId, askId, answer });
          await stream.next("answer", (given) => given.askId === askId);
        }
        const { reason } = events.find(isEnd);
        const [error] = ofType(events, "error");
        const results = ofType(events, "tool_result");
        const asks = ofType(events, "ask");
        stream.close();
        return { sessionId, seq, reason, events, error, results, asks, answer: answerOf(events) };
      }
      return { sessionId, seq, stream, finished };
    },

    async chat(message?: string, options = {}) {
      return (await app.begin(message, options)).finished();
    },

    /** Has the model make these calls in one reply. Gives their results in the calls' order. */
    async runCalls(calls: ScriptedCall[], options = {}) {
      model.script.push({ calls }, say("Done."));
      const { events, results, asks, reason, error } = await app.chat(undefined, options);
      assert.equal(reason, "normal", error?.message);
      return ofType(events, "tool_call").map(({ id }) => {
        const result = results.find((candidate) => candidate.id === id);
        const ask = asks.find(({ callId }) => callId === id);
        return ask ? { ...result, ask } : result;
      });
    },

    async tool(name: string, args: object | string, options = {}) {
      return (await app.runCalls([{ name, args }], options))[0];
    },

    async restart(signal: NodeJS.Signals = "SIGTERM") {
      app.server.child.kill(signal);
      await app.server.ended;
      app.server = await serve({ env: setup.env });
    },
  };
  scope.defer(() => assert.doesNotMatch(app.server.output.stderr, /^\s+at /m));
  return app;
}

export function assertFailed(result, pattern: RegExp) {
  assert.equal(result.ok, false, result.output);
  assert.match(result.output, pattern);
}

/** The call asked for approval, for this reason, and was denied. */
export function assertAsked(result, reason: RegExp) {
  assertFailed(result, /^Denied: .* approval, which was not given/);
  assert.match(result.ask.reasons.join(), reason);
}

/** One sentence for a person, with the right status and code. */
export function assertRefused(answer, status: number, code: string, pattern = /\w/) {
  assert.deepEqual([answer.status, answer.body?.code], [status, code], answer.text);
  assert.match(answer.body.error, pattern);
  assert.doesNotMatch(answer.body.error, /\n/);
}

export function assertEachExtendsTheLast(requests) {
  const parts = requests.map(({ body }) =>
    [body.tools, ...body.messages].map((part) => JSON.stringify(part)),
  );
  assert.ok(parts.length > 1);
  for (const [index, later] of parts.slice(1).entries()) {
    assert.deepEqual(later.slice(0, parts[index].length), parts[index]);
  }
}
