// An archive that brings a new session and continues one that is here. A second import finishes it.
import assert from "node:assert/strict";
import { use } from "../../harness/team.ts";
import { sessionOf } from "../../harness/undo.ts";
import type { Attempt, Victim } from "./victim.ts";

const PROMPTS = ["One", "Two", "Three"];

const saving = (content: string) => use("artifact", { op: "save", name: "report.txt", content });

/** One session, as exported after its first turn and after its last. */
async function exportTwice({ app }: Victim, name: string) {
  const source = sessionOf(app, await app.newSession());
  await source.turn("One", [saving(`${name} early`)]);
  const early = await source.get("/export");
  await source.turn("Two", [saving(`${name} late`)]);
  await source.turn("Three");
  const late = await source.get("/export");
  await app.ok("DELETE", `/api/sessions/${source.id}`);
  return { early, late };
}

function copies(archive, ids: string[]) {
  return { ...archive, sessions: ids.map((id) => ({ ...archive.sessions[0], id })) };
}

export async function prepareImport(victim: Victim, name: string): Promise<Attempt> {
  const { app } = victim;
  const [added, continued] = [`${name}-added`, `${name}-continued`];
  const { early, late } = await exportTwice(victim, name);
  const send = (archive) => app.ok("POST", "/api/sessions/import", archive);
  const perform = () => send(copies(late, [added, continued]));
  await send(copies(early, [continued]));

  async function assertComplete(id: string) {
    const session = sessionOf(app, id);
    assert.deepEqual(await session.prompts(), PROMPTS);
    assert.equal((await session.get("/artifacts/text?name=report.txt")).text, `${name} late`);
  }

  return {
    perform,
    async check(wasFinished) {
      const isAdded = (await app.call("GET", `/api/sessions/${added}`)).status !== 404;
      if (isAdded || wasFinished) await assertComplete(added);
      if (wasFinished) await assertComplete(continued);
      const kept = await sessionOf(app, continued).prompts();
      assert.deepEqual(kept, PROMPTS.slice(0, Math.max(1, kept.length)));
      const { sessions, unreadable } = await perform();
      assert.deepEqual([sessions.length, unreadable], [2, 0]);
      const ids: string[] = sessions.map(({ id }) => id);
      for (const id of ids) await assertComplete(id);
      for (const id of new Set([...ids, continued])) await victim.assertGoesOn(id);
    },
  };
}
