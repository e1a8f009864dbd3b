// A run with every way to change a file, a sub-agent, and a prompt that waits behind it.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { ofType } from "../../harness/client.ts";
import { writeFiles } from "../../harness/sandbox.ts";
import { calling, spawn, use } from "../../harness/team.ts";
import { edit, read, shell, write } from "../../model/replies.ts";
import { assertWhole, differences, isTemporary, type Tree } from "../checks.ts";
import type { Attempt, Victim } from "./victim.ts";

const LARGE = "0123456789\n".repeat(30_000);
const BEFORE = {
  "small.txt": "old\n",
  "large.txt": `old\n${LARGE}`,
  "linked.txt": `old\n${LARGE}`,
  "patched.txt": "old\n",
  "doomed.txt": "old\n",
  "moving.txt": "moves\n",
};
const AFTER = {
  "small.txt": "newer\n",
  "large.txt": `newer\n${LARGE}`,
  "linked.txt": `newer\n${LARGE}`,
  "linked-too.txt": `newer\n${LARGE}`,
  "patched.txt": "newer\n",
  "moved.txt": "moves\n",
  "deep/down/made.txt": "made\n",
  "helpers.txt": "helped\n",
};

/** Each call, with the file that its result vouches for. */
function callsIn(folder: string) {
  const patch = [
    "*** Begin Patch",
    `*** Delete File: ${folder}/doomed.txt`,
    `*** Update File: ${folder}/patched.txt\n@@\n-old\n+newer`,
    "*** End Patch",
  ].join("\n");
  return Object.entries({
    "small.txt": write(`${folder}/small.txt`, "newer\n"),
    "deep/down/made.txt": write(`${folder}/deep/down/made.txt`, "made\n"),
    "moved.txt": shell("mv moving.txt moved.txt", { cwd: folder }),
    "large.txt": edit(`${folder}/large.txt`, "old", "newer"),
    "linked.txt": edit(`${folder}/linked.txt`, "old", "newer"),
    "patched.txt": use("apply_patch", { patch }),
  }).map(([path, call], index) => ({ path, call: { ...call, id: `${folder}_${index}` } }));
}

function scriptsFor(folder: string) {
  const changes = callsIn(folder).map(({ call }) => call);
  const tasks = use("tasklist", { clear: true, tasks: [{ id: "1", title: folder }] });
  return {
    chat: [
      calling(read(`${folder}/small.txt`), tasks, spawn("@helper Help")),
      { text: ["Now ", "the ", "changes."], paceMs: 2, calls: changes.slice(0, 3) },
      ...changes.slice(3).map((call) => calling(call)),
    ],
    helper: [calling(write(`${folder}/helpers.txt`, "helped\n"))],
  };
}

export async function prepareRun(victim: Victim, folder: string): Promise<Attempt> {
  const { app, sandbox, session } = victim;
  const root = sandbox.path(folder);
  const model = join(sandbox.root, folder);
  writeFiles(root, BEFORE);
  fs.linkSync(join(root, "linked.txt"), join(root, "linked-too.txt"));
  writeFiles(model, AFTER);
  const tree = (): Tree => sandbox.tree({ root });
  const [before, after] = [tree(), sandbox.tree({ root: model })];
  Object.assign(victim.scripts, scriptsFor(folder));

  function assertResultsHold() {
    const results = ofType(victim.heard(), "tool_result");
    const present = tree();
    for (const { path, call } of callsIn(folder)) {
      const result = results.find(({ id }) => id === call.id);
      assert.ok(!result || (result.ok && present[path] === after[path]), result?.output);
    }
  }

  async function assertCanBeUndone() {
    const prompt = ofType(await session.records(), "prompt").find(({ text }) => text === folder);
    const choice = { scope: "files", conflicts: "overwrite" };
    if (prompt) await session.post(`/prompts/${prompt.seq}/rewind`, choice);
    assert.deepEqual(differences(tree(), before), []);
  }

  return {
    async perform() {
      await victim.prompt(folder);
      await victim.prompt(`After ${folder}`, { steer: victim.random() < 0.3 });
      await victim.becomes("idle");
    },
    checkWreck() {
      // A file with two names is written in place, and is mended by the next start.
      assertWhole(tree(), before, after, (path) => isTemporary(path) || path.startsWith("linked"));
      assertResultsHold();
    },
    async check(wasFinished) {
      assertWhole(tree(), before, after);
      if (wasFinished) assert.deepEqual(differences(tree(), after), []);
      const isInterrupted = (await app.session(session.id)).lastReason === "interrupted";
      if (isInterrupted && victim.random() < 0.5) {
        await session.post("/resume");
        await victim.becomes("idle");
      }
      await victim.assertGoesOn(session.id);
      await assertCanBeUndone();
    },
  };
}
