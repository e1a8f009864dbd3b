// Two servers on one data folder, both at work at once.
import assert from "node:assert/strict";
import { assertRefused } from "../harness/app.ts";
import { call, ofType } from "../harness/client.ts";
import { LINUX_ONLY, test, until } from "../harness/test.ts";
import { sessionOf, startSession } from "../harness/undo.ts";
import { say, write } from "../model/replies.ts";
import { assertWellFormed } from "./checks.ts";
import { seeded } from "./seeded.ts";

const PROMPTS_EACH = 15;

/** Each prompt is a file's name, and the model writes that file. */
function writeNamedFile({ body }) {
  const { role, content } = body.messages.at(-1);
  if (role === "tool") return say("Done.");
  const name = /file-\d+-\d+/.exec(content)![0];
  return { calls: [write(name, name)] };
}

async function startTwo(t, setup = {}) {
  const started = await startSession(t, setup);
  const urls = [started.app.server.url, (await started.sandbox.serve()).url];
  return { ...started, urls };
}

async function sendUntilTaken(url: string, sessionId: string, message: string) {
  while (true) {
    const answer = await call(`${url}/api/chat`, "POST", { sessionId, message });
    if (answer.status === 200) return { sessionId, seq: answer.body.seq, message };
    assertRefused(answer, 409, "session_locked");
  }
}

test(
  "prompts sent to both, for the same sessions, each run once, and either can undo them all",
  async (t) => {
    const { app, sandbox, session, urls } = await startTwo(t, { otherwise: writeNamedFile });
    const ids = [session.id, await app.newSession()];
    async function sendAll(url: string, sender: number) {
      const random = seeded(`sender ${sender}`);
      const taken = [];
      for (let count = 0; count < PROMPTS_EACH; count++) {
        const id = ids[Math.floor(random() * ids.length)]!;
        taken.push(await sendUntilTaken(url, id, `file-${sender}-${count}`));
      }
      return taken;
    }
    const taken = (await Promise.all(urls.map(sendAll))).flat();
    for (const id of ids) await until(async () => (await app.session(id)).state === "idle");
    assert.deepEqual(
      new Set(Object.keys(sandbox.tree())),
      new Set(taken.map(({ message }) => message)),
    );

    for (const [index, id] of ids.entries()) {
      const records = await sessionOf(app, id).records();
      const own = taken
        .filter(({ sessionId }) => sessionId === id)
        .sort((first, second) => first.seq - second.seq);
      assertWellFormed(records);
      assert.deepEqual(
        ofType(records, "prompt").map(({ seq, text }) => [seq, text]),
        own.map(({ seq, message }) => [seq, message]),
      );
      assert.ok(ofType(records, "done").every(({ reason }) => reason === "normal"));
      const route = `${urls[index]}/api/sessions/${id}/prompts/${own[0].seq}/rewind`;
      await until(async () => (await call(route, "POST", {})).body.code !== "session_locked");
    }
    assert.deepEqual(sandbox.tree(), {});
  },
  LINUX_ONLY,
);

test("an archive that both import at once arrives whole", async (t) => {
  const { app, session, urls } = await startTwo(t);
  await session.turn("One");
  const exported = await session.get("/export");
  const ids = Array.from({ length: 8 }, (_, index) => `copy-${index}`);
  for (const id of ids) {
    const archive = { ...exported, sessions: [{ ...exported.sessions[0], id }] };
    const importing = urls.map((url) => call(`${url}/api/sessions/import`, "POST", archive));
    const refused = (await Promise.all(importing)).filter(({ status }) => status !== 200);
    for (const answer of refused) assertRefused(answer, 409, "session_locked");
    await sessionOf(app, id).turn("Two");
    assert.deepEqual(await sessionOf(app, id).prompts(), ["One", "Two"]);
  }
});

test("workspaces that both make at once are all kept", async (t) => {
  const { app, urls } = await startTwo(t);
  const made: string[] = [];
  async function makeMany(url: string) {
    for (let count = 0; count < 100; count++) {
      const answer = await call(`${url}/api/workspaces`, "POST", { name: "One more" });
      if (answer.status === 200) made.push(answer.body.id);
      else assertRefused(answer, 409, "session_locked");
    }
  }
  await Promise.all(urls.map(makeMany));
  const { workspaces } = await app.ok("GET", "/api/workspaces");
  assert.ok(made.length > 100);
  assert.deepEqual(workspaces.map(({ id }) => id).sort(), made.sort());
});
