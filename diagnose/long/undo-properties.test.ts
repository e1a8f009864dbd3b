// Seeded property tests of undo and of diffs. SEED=<number> tries other cases.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { diffLines, hunksOf, revertHunk } from "../../src/platform/diff.ts";
import { Sandbox } from "../harness/sandbox.ts";
import { LINUX_ONLY, SEED, test } from "../harness/test.ts";
import { FILLER, sessionOf, startSession, untouchedMark } from "../harness/undo.ts";
import { edit, operate, shell, write } from "../model/replies.ts";

const path = fc.constantFrom("a", "b", "d", "d/a", "d/e", "d/e/b", "é x", "-n", 'q"\\', "x.log");
const text = fc
  .array(fc.constantFrom("1\n", "2\n", "3\r\n", "é", "\n", "1\n2\n3\n4\n5\n6\n7\n8\n"), {
    maxLength: 8,
  })
  .map((parts) => parts.join(""));
const COMMANDS = [
  "echo more >> A",
  "rm -rf A",
  "mkdir -p A",
  "mv -T A B",
  "cp -a A B",
  "test -e A && rm -rf B && mv -T A B",
  "ln -sfn ../target A",
  "chmod 755 A",
  "chmod 700 A",
  "rm -rf A; mkdir -p A/sub",
  String.raw`printf '\0\377' > A`,
  ": > A",
  String.raw`printf 'caf\351\n' > A$'\377\n'`,
];
const command = fc
  .tuple(fc.constantFrom(...COMMANDS), path, path)
  .map(([line, first, second]) =>
    shell(line.replace(/\b[AB]\b/g, (name) => `'./${name === "A" ? first : second}'`)),
  );
const call = fc.oneof(
  { weight: 5, arbitrary: command },
  { weight: 2, arbitrary: fc.tuple(path, text).map(([name, content]) => write(name, content)) },
  { weight: 1, arbitrary: path.map((name) => edit(name, "4\n", "four\n")) },
  {
    weight: 2,
    arbitrary: fc
      .tuple(fc.constantFrom("mkdir", "delete", "move"), path, path)
      .map(([op, name, to]) => operate(op, name, { to, recursive: true })),
  },
);
const turns = fc.array(fc.array(call, { minLength: 2, maxLength: 6 }), {
  minLength: 2,
  maxLength: 4,
});
const START = {
  a: "1\n2\n3\n4\n",
  "d/a": "1\r\n2\r\n4\n",
  "d/e/b": "",
  "x.log": "log",
  // Ignored files are covered. An ignored folder would be a gap.
  ".gitignore": "*.log\n!*.log/\n",
};

function reset(sandbox: Sandbox) {
  for (const name of fs.readdirSync(sandbox.project, "buffer")) {
    const isKept = [".git", "filler"].includes(name.toString());
    if (!isKept) {
      fs.rmSync(Buffer.concat([Buffer.from(`${sandbox.project}/`), name]), { recursive: true });
    }
  }
  fs.rmSync(join(sandbox.root, "target"), { recursive: true, force: true });
  sandbox.write(START);
}

const PLACES = {
  "a plain folder": { files: {}, git: [] },
  "a large folder": { files: FILLER, git: [] },
  "a git repository": { files: {}, git: ["init -q", "add .", "commit -qm one"] },
  "a git repository with autocrlf": {
    files: {},
    git: ["init -q", "config core.autocrlf true", "add .", "commit -qm one"],
  },
};

for (const [place, { files, git }] of Object.entries(PLACES)) {
  test(
    `in ${place}, each rewind and each redo gives back the earlier tree`,
    async (t) => {
      const { app, sandbox } = await startSession(t, { files: { ...files, ...START } });
      for (const args of git) sandbox.git(...args.split(" "));
      const gitMark = () => git.length > 0 && untouchedMark(sandbox.path(".git"));
      const markBefore = gitMark();
      const property = fc.asyncProperty(turns, async (script) => {
        reset(sandbox);
        const session = sessionOf(app, await app.newSession());
        const steps: { seq: number; before: object; after: object }[] = [];
        for (const calls of script) {
          const before = sandbox.tree();
          const { seq } = await session.turn("Change", calls);
          steps.push({ seq, before, after: sandbox.tree() });
        }
        // Where times cannot tell whose a change is, undo asks; what it must never do is miss one.
        const choice = files === FILLER ? { conflicts: "overwrite" } : {};
        for (const { seq, before } of [...steps].reverse()) {
          const { complete, conflicts } = await session.post(`/prompts/${seq}/rewind`, choice);
          const needless = conflicts.filter(({ reason }) => reason !== "unknown_author");
          assert.deepEqual([complete, needless], [true, []]);
          assert.deepEqual(sandbox.tree(), before);
        }
        for (const { after } of steps) {
          await session.post("/redo");
          assert.deepEqual(sandbox.tree(), after);
        }
        await session.post(`/prompts/${steps[0]!.seq}/rewind`, choice);
        assert.deepEqual(sandbox.tree(), steps[0]!.before);
      });
      await fc.assert(property, {
        seed: SEED,
        numRuns: Number(process.env.RUNS ?? 12),
        endOnFailure: true,
      });
      assert.deepEqual(gitMark(), markBefore);
    },
    LINUX_ONLY,
  );
}

/** Git knows files and links, and of a mode only whether the owner may run it. */
function asGitSeesIt(tree: Record<string, string>) {
  const entries = Object.entries(tree).filter(([, state]) => state.includes(" "));
  return Object.fromEntries(
    entries.map(([name, state]) => [name, state.replace(/^(\d)\d\d /, "$1 ")]),
  );
}

test(
  "the diff of each turn, and of the session, applies with git apply",
  async (t) => {
    const { app, sandbox } = await startSession(t);
    const copy = new Sandbox(t);
    function assertApplies(patch: string, expected) {
      fs.writeFileSync(join(copy.root, "patch"), patch);
      if (patch !== "") copy.git("apply", "../patch");
      assert.deepEqual(asGitSeesIt(copy.tree()), asGitSeesIt(expected));
    }
    const property = fc.asyncProperty(turns, async (script) => {
      for (const folder of [sandbox, copy]) reset(folder);
      const session = sessionOf(app, await app.newSession());
      for (const [index, calls] of script.entries()) {
        await session.turn("Change", calls);
        assertApplies((await session.get(`/snapshots/${index + 1}/diff`)).patch, sandbox.tree());
      }
      reset(copy);
      assertApplies((await session.get("/diff")).patch, sandbox.tree());
    });
    await fc.assert(property, {
      seed: SEED,
      numRuns: Number(process.env.RUNS ?? 25),
      endOnFailure: true,
    });
  },
  LINUX_ONLY,
);

function longestCommonLength(first: string[], second: string[]) {
  let row = Array(second.length + 1).fill(0);
  for (const line of first) {
    const next = [0];
    second.forEach((other, index) =>
      next.push(line === other ? row[index] + 1 : Math.max(row[index + 1], next[index]!)),
    );
    row = next;
  }
  return row.at(-1);
}

test("a diff is as short as any, and reverting its hunks gives the old text", () => {
  const lines = fc.array(fc.constantFrom(..."abcde".split("")), { maxLength: 40, size: "max" });
  const property = fc.property(lines, lines, (before, after) => {
    const removed = diffLines(before, after).reduce(
      (sum, { oldStart, oldEnd }) => sum + oldEnd - oldStart,
      0,
    );
    assert.equal(before.length - removed, longestCommonLength(before, after));
    const edits = hunksOf(before, after).flatMap((hunk) => hunk.edits);
    const whole = { oldStart: 0, oldEnd: before.length, newStart: 0, newEnd: after.length, edits };
    assert.deepEqual(revertHunk(whole, before, after, after), before);
  });
  fc.assert(property, { seed: SEED, numRuns: 1000 });
});
