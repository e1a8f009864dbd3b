// What every way of installing must be able to do.
import assert from "node:assert/strict";
import { sleep } from "../../src/platform/async.ts";
import { say, shell, write } from "../model/replies.ts";
import type { ScriptedModel } from "../model/scripted-model.ts";
import { answerOf, call, listen, ofType } from "./client.ts";
import { freePort, type LaunchOptions, type Sandbox } from "./sandbox.ts";

/** It has no deadline but the test's own, since the command may have to install itself first. */
export async function whenServing(url: string, { child, output }) {
  while (!(await call(`${url}/api/health`, "GET").catch(() => undefined))) {
    assert.equal(child.exitCode, null, output.stderr);
    await sleep(200);
  }
}

export async function assertServesPage(url: string) {
  const page = await call(`${url}/`, "GET");
  const files = [...page.text.matchAll(/(?:src|href)="\/?([^"#:]+)"/g)].map(([, file]) => file);
  assert.ok(files.some((file) => file!.endsWith("app.js")));
  for (const file of files) assert.equal((await call(`${url}/${file}`, "GET")).status, 200, file);
}

/** The task writes a file, runs a command, and searches, which takes a worker. */
export async function assertFinishesTask(url, sandbox: Sandbox, model: ScriptedModel, folder) {
  const search = { name: "grep", args: { pattern: "needle" } };
  model.script.push({ calls: [write("a.txt", "needle"), shell("echo 6&& echo 7"), search] });
  model.script.push(say("Done."));
  const session = await call(`${url}/api/sessions`, "POST", { projectRoot: folder });
  const sessionId = session.body.id;
  const stream = await listen(sandbox.scope, `${url}/api/chat/subscribe?sessionId=${sessionId}`);
  await call(`${url}/api/chat`, "POST", { sessionId, message: "Write, run and search" });
  await stream.next("done");
  const [, ran, found] = ofType(stream.events, "tool_result");
  assert.match(ran.output, /6\s+7/);
  assert.match(found.output, /a\.txt/);
  assert.deepEqual([answerOf(stream.events), sandbox.read("a.txt")], ["Done.", "needle"]);
  assert.ok((await call(`${url}/api/search?q=needle`, "GET")).body.hits.length > 0);
}

export async function assertServesAndWorks(sandbox: Sandbox, model, options: LaunchOptions) {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const server = sandbox.launch(["--port", port, "--no-browser"], options);
  await whenServing(url, server);
  await assertServesPage(url);
  await assertFinishesTask(url, sandbox, model, sandbox.project);
  assert.equal((await sandbox.run(["stop", "--port", port], options)).code, 0);
  assert.equal((await server.ended).code, 0);
  await assert.rejects(call(`${url}/api/health`, "GET"), { code: "ECONNREFUSED" });
}
