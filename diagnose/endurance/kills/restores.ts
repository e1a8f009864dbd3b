// A restore or a rewind of every kind of change. After a start it is whole, or has not begun.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../harness/sandbox.ts";
import { shell } from "../../model/replies.ts";
import { assertWhole, differences, isTemporary } from "../checks.ts";
import type { Attempt, Victim } from "./victim.ts";

const PLAIN = ["a.txt", "b.txt", "c.txt", "gone/d.txt", "gone/e.txt", "mode", "kind", "linked"];
const CHANGES = [
  "for name in *.txt large linked; do echo changed > $name; done",
  "rm -r gone kind",
  "mkdir -p kind made/deep",
  "echo made > made/deep/f.txt",
  "chmod 700 mode",
  "ln -s a.txt link",
].join(" && ");

/** A folder must go before a file can take its place, and a file with two names is written in place. */
const takesTwoSteps = (path: string) => path === "kind" || path.startsWith("linked");

export async function prepareRestore(victim: Victim, folder: string): Promise<Attempt> {
  const { sandbox, session } = victim;
  const root = sandbox.path(folder);
  const tree = () => sandbox.tree({ root });
  writeFiles(root, Object.fromEntries(PLAIN.map((name) => [name, `${folder} ${name}\n`])));
  writeFiles(root, { large: `${folder}\n`.repeat(40_000) });
  fs.linkSync(join(root, "linked"), join(root, "linked-too"));
  const old = tree();
  const { seq, results } = await session.turn(folder, [shell(CHANGES, { cwd: folder })]);
  assert.equal(results[0].details.exitCode, 0);
  const changed = tree();
  const { turn } = (await session.turns()).at(-1);
  const route = victim.random() < 0.5 ? `/snapshots/${turn}/restore` : `/prompts/${seq}/rewind`;
  return {
    perform: () => session.post(route),
    checkWreck() {
      assertWhole(tree(), old, changed, (path) => isTemporary(path) || takesTwoSteps(path));
    },
    async check(wasFinished) {
      const isRecorded = (await session.get("/snapshots")).redoSeq > seq;
      assert.ok(isRecorded || !wasFinished, "the finished restore is lost");
      assert.deepEqual(differences(tree(), isRecorded ? old : changed), []);
      if (isRecorded) await session.post("/redo");
      assert.deepEqual(differences(tree(), changed), []);
      await victim.assertGoesOn(session.id);
    },
  };
}
