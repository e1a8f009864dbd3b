import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { ofType } from "../harness/client.ts";
import { startLargeStore } from "../harness/large-store.ts";
import { LINUX_ONLY, test } from "../harness/test.ts";
import { bytesUnder, sessionOf, startSession, summary } from "../harness/undo.ts";
import { shell } from "../model/replies.ts";

const SLOW = { ...LINUX_ONLY, timeout: 600_000 };
const figure = (pid, file, name) =>
  Number(
    new RegExp(`${name}:\\s+(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/${file}`, "utf8"))![1],
  );

test(
  "2,000 sessions are listed, and a 200 MB one opened, without reading their transcripts",
  async (t) => {
    const app = await startLargeStore(t);
    const { pid } = app.server.child;
    assert.equal((await app.ok("GET", "/api/sessions")).sessions.length, 2000);
    const { records, hasMore } = await app.ok("GET", "/api/sessions/large/messages");
    assert.deepEqual([records.length, records.at(-1).type, hasMore], [200, "done", true]);
    assert.ok(figure(pid, "io", "rchar") < 30e6, "bytes read");
    assert.ok(figure(pid, "status", "VmHWM") < 150_000, "peak memory in KB");
  },
  SLOW,
);

test(
  "100,000 files, a 2 GB file and our own data: the store keeps its cap, and the user is told",
  async (t) => {
    const maxBytes = 60e6;
    const { app, sandbox } = await startSession(t, { config: { snapshot: { maxBytes } } });
    for (let folder = 0; folder < 100; folder++) {
      fs.mkdirSync(join(sandbox.home, `d${folder}`));
      for (let file = 0; file < 1000; file++) {
        fs.writeFileSync(join(sandbox.home, `d${folder}`, `f${file}`), `${folder} ${file}`);
      }
    }
    fs.writeFileSync(join(sandbox.home, "data.bin"), "");
    fs.truncateSync(join(sandbox.home, "data.bin"), 2e9);
    const session = sessionOf(app, await app.newSession({ projectRoot: sandbox.home }));
    const { events } = await session.turn("Change", [shell("echo new > d0/f0")]);
    assert.match(ofType(events, "notice")[0].text, /past the limit.*data\.bin is larger/);
    assert.deepEqual(summary((await session.turns())[0].files), ["d0/f0 modified"]);
    assert.ok(bytesUnder(join(sandbox.data, "snapshots")) < maxBytes);
    assert.equal((await session.post("/snapshots/1/restore")).complete, false);
    assert.equal(fs.readFileSync(join(sandbox.home, "d0", "f0"), "utf8"), "0 0");
  },
  SLOW,
);
