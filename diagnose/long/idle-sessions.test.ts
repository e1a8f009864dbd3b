import assert from "node:assert/strict";
import { assertEachExtendsTheLast, startApp } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { heapOf, PROBED_SERVER } from "../harness/heap.ts";
import { isRunning } from "../harness/sandbox.ts";
import { POSIX_ONLY, test, until } from "../harness/test.ts";
import { say } from "../model/replies.ts";

const SESSIONS = 10;
const ANSWER_BYTES = 2_000_000;

test(
  "idle sessions leave memory and go on afterwards, while a job or a subscriber keeps its own",
  async (t) => {
    const profile = { contextLength: 10_000_000 };
    const env = { HURRY_IDLE: "1" };
    const app = await startApp(t, { command: PROBED_SERVER, env, profile });
    const withJob = await app.newSession();
    await app.tool("bg_start", { command: "echo $$ > pid; sleep 600" }, { sessionId: withJob });
    const withEndedJob = await app.newSession();
    await app.tool("bg_start", { command: "echo over; exit 3" }, { sessionId: withEndedJob });
    const watched = await app.newSession();
    const stream = await app.listen(watched);
    const before = await heapOf(app.server);

    app.model.script.push(...Array(SESSIONS).fill(say("x".repeat(ANSWER_BYTES))));
    let last;
    for (let count = 0; count < SESSIONS; count++) last = await app.chat();
    await until(async () => {
      // As an open page does.
      await app.ok("GET", "/api/sessions");
      return (await heapOf(app.server)) < before + ANSWER_BYTES;
    });

    app.model.script.push(say("Still here."), say("And here."));
    assert.equal((await app.chat("More", { sessionId: last.sessionId })).answer, "Still here.");
    assertEachExtendsTheLast(app.model.requests.slice(-2));
    await app.chat("Hello", { sessionId: watched });
    await until(() => ofType(stream.events, "done").length === 1);
    const status = await app.tool("bg_status", {}, { sessionId: withJob });
    assert.match(status.output, /running/);
    const ended = await app.tool("bg_status", {}, { sessionId: withEndedJob });
    assert.match(ended.output, /echo over/);
    assert.ok(isRunning(await app.sandbox.pidIn("pid")));
  },
  POSIX_ONLY,
);
