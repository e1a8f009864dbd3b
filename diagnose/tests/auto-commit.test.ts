import assert from "node:assert/strict";
import { chmodSync, utimesSync } from "node:fs";
import { commitNotices, numbered, startRepository, usersWork } from "../harness/repository.ts";
import { POSIX_ONLY, test } from "../harness/test.ts";
import { edit, shell, write } from "../model/replies.ts";

test(
  "a turn commits its own lines, and the user's staged and unstaged work stays as it was",
  async (t) => {
    const files = { "shared.txt": numbered(20), "close.txt": numbered(3), "old.txt": "old\n" };
    const { sandbox, session, git, turn } = await startRepository(t, { files });
    sandbox.write({ "shared.txt": numbered(20, { 2: "staged" }), "added.txt": "staged\n" });
    git("add", "-A");
    sandbox.write({
      "shared.txt": numbered(20, { 2: "staged", 17: "unstaged" }),
      "close.txt": numbered(3, { 0: "unstaged" }),
      "notes.txt": "untracked\n",
      ".git/info/exclude": "*.log\n",
    });
    const before = usersWork(sandbox);
    const { events } = await session.turn("\nMend line ten\nand more", [
      edit("shared.txt", "line 10\n", "turn\n"),
      write("new/file.txt", "new\n"),
      shell("mv old.txt moved.txt; echo 1 > test.log"),
    ]);
    assert.equal(
      commitNotices(events),
      "Committed 4 files on main. Left out, because git ignores it: test.log.",
    );
    assert.equal(events.findLast(({ type }) => type === "notice").code, "committed");
    assert.equal(git("diff-files", "--name-only"), "close.txt\nshared.txt");
    assert.equal(events.at(-1).type, "done");
    assert.equal(git("log", "-1", "--format=%an: %s"), "Ada: Mend line ten");
    assert.equal(
      git("show", "--format=", "--name-status"),
      "R100\told.txt\tmoved.txt\nA\tnew/file.txt\nM\tshared.txt",
    );
    assert.equal(sandbox.git("show", "HEAD:shared.txt"), numbered(20, { 10: "turn" }));
    assert.deepEqual(usersWork(sandbox), before);

    assert.equal(
      await turn(edit("close.txt", "line 1", "turn"), edit("notes.txt", "untracked", "turn")),
      "Nothing was committed. Left out, because other uncommitted changes are in the way: close.txt. " +
        "Left out, because git was not tracking it: notes.txt.",
    );
    assert.equal(await turn(write("only.log", "ignored\n")), "");
    sandbox.save("config.json", { diagnostics: false });
    assert.equal(await turn(write("off.txt", "off\n")), "");
    assert.equal(git("rev-list", "--count", "HEAD"), "2");
  },
  POSIX_ONLY,
);

test(
  "a commit runs no hook, filter, monitor or signing program",
  async (t) => {
    const files = { "a.txt": "a\n", "b.big": "b\n", "c.big": "c\n" };
    const { sandbox, git, turn } = await startRepository(t, { files });
    const program = `#!/bin/sh\necho "$0" >> "${sandbox.path("ran")}"\ncat\n`;
    const hooks = ["pre-commit", "post-commit", "reference-transaction", "post-index-change", "x"];
    for (const hook of hooks) {
      sandbox.write({ [`.git/hooks/${hook}`]: program });
      chmodSync(sandbox.path(`.git/hooks/${hook}`), 0o755);
    }
    for (const key of ["filter.big.clean", "core.fsmonitor", "gpg.program"]) {
      git("config", key, sandbox.path(".git/hooks/x"));
    }
    git("config", "commit.gpgSign", "true");
    git("config", "filter.big.required", "true");
    sandbox.write({ ".git/info/attributes": "*.big filter=big\n" });
    // An index that is older than its files has git read them again.
    utimesSync(sandbox.path(".git/index"), 1, 1);
    assert.equal(
      await turn(write("new.txt", "new\n"), edit("b.big", "b", "bb")),
      "Committed 1 file on main. It is not signed. " +
        "Left out, because git's attributes give it a filter or an encoding: b.big.",
    );
    assert.equal(sandbox.has("ran"), false);
  },
  POSIX_ONLY,
);

test("a version that was undone leaves HEAD with the next commit of its file", async (t) => {
  const { sandbox, session, git, turn } = await startRepository(t, {
    files: { "a.txt": numbered(20) },
  });
  sandbox.write({ "a.txt": numbered(20, { 2: "staged" }) });
  git("add", "-A");
  sandbox.write({ "a.txt": numbered(20, { 2: "staged", 17: "unstaged" }) });
  const before = usersWork(sandbox);
  const attempt = (word: string) => [
    edit("a.txt", "line 10\n", `${word}\n`),
    write("new.txt", `${word}\n`),
  ];
  const first = await session.turn("First try", attempt("rejected"));
  const second = await session.turn("Second try", attempt("kept"), { editSeq: first.seq });
  assert.equal(commitNotices(second.events), "Committed 2 files on main.");
  assert.equal(sandbox.git("show", "HEAD:a.txt"), numbered(20, { 10: "kept" }));
  assert.deepEqual(usersWork(sandbox), before);

  await session.post("/snapshots/2/restore");
  assert.equal(await turn(edit("a.txt", "line 6\n", "later\n")), "Committed 1 file on main.");
  assert.equal(sandbox.git("show", "HEAD:a.txt"), numbered(20, { 6: "later" }));
  assert.equal(git("status", "--porcelain"), "MM a.txt\n D new.txt");
});
