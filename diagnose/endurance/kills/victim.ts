// A server that is killed again and again, with one long session and all that it has promised.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { ofType } from "../../harness/client.ts";
import { Sandbox } from "../../harness/sandbox.ts";
import { startTeam } from "../../harness/team.ts";
import { ROOT, until, type Scope } from "../../harness/test.ts";
import { filesUnder, sessionOf } from "../../harness/undo.ts";
import { assertWellFormed, isTemporary } from "../checks.ts";

export type Victim = Awaited<ReturnType<typeof startVictim>>;

/** At a step that changes the disk, half-way through a write to the project, or by the clock. */
export type Moment = Partial<Record<"step" | "projectWrite" | "afterMs", number>>;

/** One go at an activity, with all that it needs in place. */
export interface Attempt {
  /** Resolves once the server has said that it is over. */
  perform(): Promise<unknown>;
  /** While the server is dead, before anything could be repaired. */
  checkWreck?(): void;
  check(wasFinished: boolean): Promise<void>;
}

/** A live `token` holds only the rest of its text, and so cannot be compared with the stored one. */
const COMPARED = ["prompt", "tool_call", "tool_result", "transcript_divider", "tasks", "done"];
const FUSE = join(ROOT, "diagnose", "endurance", "kills", "fuse.cjs");
const NEVER = {};

export async function startVictim(scope: Scope, random: () => number) {
  const fuseFile = new Sandbox(scope).path("fuse");
  const setFuse = (moment: Moment) => fs.writeFileSync(fuseFile, JSON.stringify(moment));
  const command = [process.execPath, "--require", FUSE, join(ROOT, "server.js")];
  const launch = { command, env: { FUSE_FILE: fuseFile } };
  const summary = { text: ["A summary."], paceMs: 2 };
  setFuse(NEVER);
  const team = await startTeam(scope, {}, { ...launch, summary });
  const { app, sandbox, session } = team;
  const acknowledged = new Map<number, string>();
  const streams = [await app.listen(session.id)];

  return {
    ...team,
    random,
    summary,

    async prompt(message: string, options = {}) {
      const body = { sessionId: session.id, message, ...options };
      const { seq } = await app.ok("POST", "/api/chat", body);
      acknowledged.set(seq, message);
    },

    heard: () => streams.at(-1)!.events,

    /** Gives how many steps and writes the server has made since the last call. */
    async lightFuse(moment: Moment = NEVER) {
      const { output, child } = app.server;
      setFuse(moment);
      output.stdout = "";
      child.kill("SIGUSR2");
      return JSON.parse(await until(() => output.stdout.endsWith("\n") && output.stdout));
    },

    /** For a request that has failed, which only the server's death may cause. */
    async assertKilledBy(error) {
      if (!["ECONNRESET", "ECONNREFUSED", "EPIPE"].includes(error.code)) throw error;
      assert.equal(await until(() => app.server.child.signalCode), "SIGKILL");
    },

    async kill() {
      app.server.child.kill("SIGKILL");
      assert.equal((await app.server.ended).stderr, "");
      await until(() => streams.at(-1)!.isClosed);
      app.model.script.length = 0;
      for (const role of Object.keys(team.scripts)) team.scripts[role] = [];
    },

    /** Whether a lock, a journal or half a file shows that the server had begun to write. */
    wasWriting: () =>
      filesUnder(sandbox.data).some((file) => isTemporary(file) || /\/lock\.|\.open$/.test(file)),

    /** Gives whether the start got as far as that step. */
    async killNextStart(step: number) {
      setFuse({ step });
      const { child, output, ended } = sandbox.launch(["--port", "0", "--no-browser"], launch);
      await until(() => child.signalCode || output.stdout || output.stderr);
      child.kill("SIGKILL");
      assert.equal((await ended).stderr, "");
      return output.stdout === "";
    },

    serve() {
      setFuse(NEVER);
      return sandbox.serve(undefined, launch);
    },

    async goOnWith(server: typeof app.server) {
      app.server = server;
      // A server that was running already looks for another's wreck when it next needs the store.
      await session.turns();
      streams.push(await app.listen(session.id, (await app.session(session.id)).lastSeq + 1));
    },

    async assertNothingLost() {
      const stored = new Map((await session.records()).map((record) => [record.seq, record]));
      for (const [seq, text] of acknowledged) {
        assert.equal(stored.get(seq)?.text, text, `the acknowledged prompt ${seq} is lost`);
      }
      for (const event of streams.flatMap(({ events }) => events)) {
        if (!COMPARED.includes(event.type)) continue;
        assert.deepEqual(stored.get(event.seq), event, `${event.type} ${event.seq} is lost`);
      }
    },

    async assertGoesOn(sessionId: string) {
      const { reason, error, answer } = await app.chat("Go on", { sessionId });
      assert.equal(reason, "normal", error?.message);
      assert.match(answer, /Done\.$/);
      await until(async () => (await app.session(sessionId)).state === "idle");
      const records = await sessionOf(app, sessionId).records();
      assertWellFormed(records);
      assert.deepEqual(ofType(records, "error"), []);
    },
  };
}
