// A real server that is safe to fuzz: it reaches only the scripted model, and has no programs to run.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, request, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { sleep } from "../../src/platform/async.ts";
import { ERROR_STATUS } from "../../src/protocol/errors.ts";
import { startApp } from "../harness/app.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { spawn, use } from "../harness/team.ts";
import { ROOT, type Scope } from "../harness/test.ts";
import { sessionOf } from "../harness/undo.ts";
import { say, write } from "../model/replies.ts";
import { HANG_MS } from "./fuzz-inputs.ts";

export interface Attempt {
  method: string;
  path: string;
  headers?: Record<string, string>;
  body?: string | Buffer;
}

export type Fuzzed = Awaited<ReturnType<typeof startFuzzed>>;

const SETTINGS = ["config.json", "models.json"];
const PICTURE = Buffer.from("89504e470d0a1a0a0000000d49484452000000010000000108060000", "hex");

/** Each new connection costs the server a look at the system's table of sockets. */
const agent = new Agent({ keepAlive: true });

/** It fails for anything but a success or a proper refusal. */
async function attempt(port: number, { method, path, headers, body }: Attempt) {
  const sent = {
    ...(body !== undefined && {
      "content-type": "application/json",
      "content-length": Buffer.byteLength(body),
    }),
    ...headers,
  };
  const options = { host: "127.0.0.1", port, method, path, headers: sent, agent };
  const outgoing = request(options).end(body);
  outgoing.setTimeout(HANG_MS, () => outgoing.destroy(new Error("the server hangs")));
  const [response] = (await once(outgoing, "response")) as [IncomingMessage];
  outgoing.on("error", () => {});
  const { statusCode: status } = response;
  if (response.headers["content-type"]?.includes("event-stream")) {
    response.on("error", () => {}).destroy();
    return { status, text: "" };
  }
  const text = await readText(response);
  if (status === 200) return { status, text };
  assert.notEqual(status, 500, text.slice(0, 500));
  const { error, code } = JSON.parse(text);
  assert.deepEqual([typeof error, ERROR_STATUS[code]], ["string", status], text.slice(0, 500));
  return { status, text };
}

export async function startFuzzed(scope: Scope) {
  const env: Record<string, string> = { PATH: "" };
  const app = await startApp(scope, {
    env,
    otherwise: say("Done."),
    pages: { "/v1/models": { data: [{ id: "m" }] }, "/v1/catalog": {} },
    expectsRefusals: true,
  });
  scope.defer(() => agent.destroy());
  const { sandbox, model } = app;
  sandbox.save("config.json", {
    diagnostics: false,
    catalogUrl: `${model.baseUrl}/catalog`,
    local: { engines: [model.baseUrl] },
    shell: { program: sandbox.path("no-shell") },
    agent: { titleTimeoutMs: 0, retryLimit: 1 },
  });
  env.FENCE_PORT = new URL(model.baseUrl).port;
  env.NODE_OPTIONS = `--require ${JSON.stringify(join(ROOT, "diagnose/endurance/fuzz-fence.cjs"))}`;
  await app.restart();
  const saved = (name: string) => readFileSync(join(sandbox.data, name), "utf8");
  const settings = Object.fromEntries(SETTINGS.map((name) => [name, saved(name)]));

  async function isRunning() {
    const { text } = await attempt(app.server.port, { method: "GET", path: "/api/sessions" });
    return JSON.parse(text).sessions.some(({ state }) => state === "running");
  }

  /** No run may be under way when the settings change, or begin before they are put back. */
  async function settle() {
    const changed = Object.entries(settings).filter(([name, text]) => saved(name) !== text);
    writeFiles(sandbox.data, Object.fromEntries(changed));
    while (await isRunning()) await sleep(5);
  }

  async function send(sent: Attempt) {
    const { status } = await attempt(app.server.port, sent);
    assert.equal(app.server.output.stderr, "");
    if (status !== 200 || sent.method === "GET") return status;
    if (sent.path.startsWith("/api/shutdown")) {
      assert.equal((await app.server.ended).code, 0);
      await app.restart();
    }
    await settle();
    return status;
  }

  return { app, sandbox, settings, send, settle };
}

/** A session with two turns, and one of most things that a route can name. */
export async function furnish({ app, sandbox, settle }: Fuzzed) {
  sandbox.write({ "a.txt": "old\n" });
  const session = sessionOf(app, await app.newSession());
  await app.call("POST", "/api/attachment", PICTURE, {
    "content-type": "application/octet-stream",
    "x-session-id": session.id,
    "x-filename": "a.png",
  });
  const keep = (content: string) => use("artifact", { op: "save", name: "a.html", content });
  const read = use("read_file", { path: "a.txt" });
  const { seq } = await session.turn("One", [
    read,
    write("a.txt", "new\n"),
    keep("<p>1"),
    keep("<p>2"),
  ]);
  await session.turn("Two", [spawn("Look")]);
  await settle();
  app.model.script.length = 0;
  const workspace = await app.ok("POST", "/api/workspaces", { name: "Work" });
  return { session, seq, workspaceId: workspace.id as string };
}
