import assert from "node:assert/strict";
import * as fs from "node:fs";
import { assertFailed, assertRefused } from "../harness/app.ts";
import { use } from "../harness/team.ts";
import { test } from "../harness/test.ts";
import { edit, operate, read, write } from "../model/replies.ts";
import { NEEDS_MOUNTS, startOnSmallDisk } from "./small-disk.ts";

const assertReadOnly = (answer) => assertRefused(answer, 409, "file_error", /read-only disk/);

test(
  "in a read-only project, reads work, each change says why not, and a restore can be made later",
  async (t) => {
    const { app, sandbox, session, ...disk } = await startOnSmallDisk(t, { files: { a: "old" } });
    const original = disk.tree();
    await session.turn("One", [write("a", "new"), write("b", "made")]);
    const changed = disk.tree();
    const changes = [
      write("c", "made"),
      edit("a", "new", "newer"),
      write("new/c", "made"),
      operate("mkdir", "new"),
      operate("move", "a", { to: "new/c" }),
      operate("delete", "a"),
      operate("move", "a", { to: "c" }),
      use("apply_patch", { patch: "*** Begin Patch\n*** Delete File: b\n*** End Patch" }),
    ];
    await disk.whileReadOnly(sandbox.project, async () => {
      const [reading, ...refused] = await app.runCalls([read("a"), ...changes]);
      assert.equal(reading.output, "1|new");
      for (const result of refused) {
        assertFailed(result, /read-only disk/);
        assert.doesNotMatch(result.output, /\.tmp/);
      }
      const answer = await session.attempt("POST", "/snapshots/1/restore", {});
      assertReadOnly(answer);
      assert.doesNotMatch(answer.body.error, /\.tmp|Only some/);
    });
    assert.deepEqual(disk.tree(), changed);
    await session.post("/snapshots/1/restore");
    assert.deepEqual(disk.tree(), original);
  },
  NEEDS_MOUNTS,
);

test(
  "on a read-only data folder the server starts and shows all, and refuses each change in a sentence",
  async (t) => {
    const { app, sandbox, session, ...disk } = await startOnSmallDisk(t);
    await session.turn("Findable", [write("a", "new")]);
    await app.ok("POST", "/api/workspaces", { name: "Old" });
    const archive = await session.get("/export");
    const base = `/api/sessions/${session.id}`;
    const changes: [string, string, object?][] = [
      ["POST", "/api/chat", { sessionId: session.id, message: "Two" }],
      ["POST", "/api/sessions", { projectRoot: sandbox.project }],
      [
        "POST",
        "/api/sessions/import",
        { ...archive, sessions: [{ ...archive.sessions[0], id: "b" }] },
      ],
      ["POST", "/api/config", { text: "{}" }],
      ["POST", "/api/workspaces", { name: "New" }],
      ["POST", "/api/memory", { folder: sandbox.project, text: "A fact" }],
      ["POST", `${base}/snapshots/1/restore`, {}],
      ["POST", `${base}/fork`, {}],
      ["PATCH", base, { title: "Renamed" }],
      ["DELETE", base],
    ];
    await disk.whileReadOnly(sandbox.data, async () => {
      await disk.restart();
      assert.deepEqual(await session.get("/export"), archive);
      assert.match((await session.get("/diff")).patch, /\+new/);
      assert.equal((await app.ok("GET", "/api/search?q=findable")).hits[0].sessionId, session.id);
      for (const change of changes) assertReadOnly(await app.call(...change));
    });
    assert.equal(fs.readFileSync(disk.reach(sandbox.path("a")), "utf8"), "new");
    await session.turn("Three");
    assert.deepEqual(await session.prompts(), ["Findable", "Three"]);
  },
  NEEDS_MOUNTS,
);
