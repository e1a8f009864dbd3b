// Whatever the user has staged or left unstaged, and whatever a turn then does, real git must find
// that work unchanged, and none of it in a commit. Each line is unique, and says who wrote it.
import assert from "node:assert/strict";
import { chmodSync, rmSync } from "node:fs";
import fc from "fast-check";
import { startRepository, usersWork } from "../harness/repository.ts";
import { POSIX_ONLY, SEED, test } from "../harness/test.ts";
import { shell } from "../model/replies.ts";

const RUNS = Number(process.env.RUNS ?? 60);
const NAMES = ["a", "b c", "d/e", "d/f", "g", "h"];
const TRACKED_COUNT = 4;

const step = fc.record({
  name: fc.constantFrom(...NAMES),
  action: fc.constantFrom(..."insert insert insert replace replace cut delete mode".split(" ")),
  at: fc.noBias(fc.nat(99)),
});
const steps = (minLength: number) => fc.array(step, { minLength, maxLength: 5 });
const story = fc.record({
  staged: steps(0),
  unstaged: steps(0),
  turn: steps(1),
  afterUndo: fc.record({ unstaged: fc.array(step, { maxLength: 1 }), turn: steps(0) }),
  hasCrlf: fc.boolean(),
});

test(
  `auto-commit leaves the user's staged and unstaged diffs as they were (seed ${SEED})`,
  async (t) => {
    const { sandbox, session, git, turn } = await startRepository(t);
    const counts = { committed: 0, shared: 0, leftOut: 0, lines: 0 };
    let ending = "\n";
    const line = (author: string) => `${author} ${counts.lines++}${ending}`;

    /** Undefined for no file. */
    function edited(text: string | undefined, { action, at }, author: string) {
      if (action === "delete") return undefined;
      if (text === undefined) return line(author);
      const lines = text.match(/.*\r?\n/g) ?? [];
      const added = action === "cut" ? [] : [line(author)];
      lines.splice(at % (lines.length + 1), action === "insert" ? 0 : 1, ...added);
      return lines.join("");
    }
    const textOf = (name: string) => (sandbox.has(name) ? sandbox.read(name) : undefined);

    function playUser(moves) {
      for (const move of moves) {
        const text = edited(textOf(move.name), move, "user");
        if (text === undefined) rmSync(sandbox.path(move.name), { force: true });
        else sandbox.write({ [move.name]: text });
        if (move.action === "mode") chmodSync(sandbox.path(move.name), 0o755);
      }
    }

    function commandFor(moves) {
      const texts = new Map(NAMES.map((name) => [name, textOf(name)]));
      const commands = moves.map((move) => {
        const text = edited(texts.get(move.name), move, "turn");
        texts.set(move.name, text);
        if (text === undefined) return `rm -f '${move.name}'`;
        const mode = move.action === "mode" ? `; chmod +x '${move.name}'` : "";
        return `printf '${text.replaceAll("\r", "\\r")}' > '${move.name}'${mode}`;
      });
      return ["mkdir -p d", ...commands].join("; ");
    }

    const unstagedIn = (name: string) =>
      git("diff", "-U0", "--", name).replace(/^(index |@@ ).*\n/gm, "") +
      git("ls-files", "--others", "--", name);

    /** The turn is undone, and another works on the same lines. */
    async function playAgain(base: string, moves, { unstaged, turn: more }) {
      const { turn: last } = (await session.turns()).at(-1);
      await session.post(`/snapshots/${last}/restore`);
      playUser(unstaged);
      const { staged } = usersWork(sandbox);
      const notice = await turn(shell(commandFor([...moves, ...more])));
      assert.deepEqual(usersWork(sandbox).staged, staged, notice);
      assert.doesNotMatch(git("log", "-p", `${base}..`), /^[-+]user/m);
    }

    async function play({ staged, unstaged, turn: moves, afterUndo, hasCrlf }) {
      ending = hasCrlf ? "\r\n" : "\n";
      git("config", "core.autocrlf", String(hasCrlf));
      for (const [index, name] of NAMES.entries()) {
        rmSync(sandbox.path(name), { force: true });
        const text = Array.from({ length: 15 }, () => line("base")).join("");
        if (index < TRACKED_COUNT) sandbox.write({ [name]: text });
      }
      git("add", "-A");
      git("commit", "-m", "Base");
      playUser(staged);
      git("add", "-A");
      playUser(unstaged);
      const [base, before, unstagedBefore] = [
        git("rev-parse", "HEAD"),
        usersWork(sandbox),
        NAMES.map(unstagedIn),
      ];
      const dirty = git("diff", "HEAD", "--name-only").split("\n");
      const [indexBefore, textsBefore] = [
        NAMES.map((name) => git("ls-files", "-s", name)),
        sandbox.tree(),
      ];

      const notice = await turn(shell(commandFor(moves)));
      const committed = git("diff", "--no-renames", "--name-only", base, "HEAD").split("\n");
      const texts = sandbox.tree();
      assert.deepEqual(usersWork(sandbox).staged, before.staged, notice);
      assert.doesNotMatch(git("diff", base, "HEAD"), /^[-+]user/m);
      for (const [index, name] of NAMES.entries()) {
        const isCommitted = committed.includes(name);
        if (isCommitted || texts[name] === textsBefore[name]) {
          assert.equal(unstagedIn(name), unstagedBefore[index], `${name}: ${notice}`);
          counts.committed += Number(isCommitted);
          counts.shared += Number(isCommitted && dirty.includes(name));
          continue;
        }
        assert.equal(git("ls-files", "-s", name), indexBefore[index]);
        const isUsers = [...staged, ...unstaged].some((move) => move.name === name);
        assert.ok(isUsers, `${name} was the turn's alone: ${notice}`);
        if (sandbox.has(name) && sandbox.read(name).includes("turn")) {
          assert.match(notice, new RegExp(`[:,] ${name}[,.]`));
        }
        counts.leftOut++;
      }
      await playAgain(base, moves, afterUndo);
    }

    await fc.assert(fc.asyncProperty(story, play), {
      seed: SEED,
      numRuns: RUNS,
      endOnFailure: true,
    });
    t.note(JSON.stringify(counts));
    assert.ok(RUNS < 50 || (counts.shared > 0 && counts.leftOut > 0));
  },
  { ...POSIX_ONLY, timeout: 120_000 + RUNS * 10_000 },
);
