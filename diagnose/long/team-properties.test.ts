// A model and a user that do anything at any time. The choices are seeded; their timing is not.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { sleep } from "../../src/platform/async.ts";
import { ofType } from "../harness/client.ts";
import { calling, lastText, spawn, use } from "../harness/team.ts";
import { gate, POSIX_ONLY, SEED, test, until } from "../harness/test.ts";
import { sessionOf, startSession } from "../harness/undo.ts";
import { httpFault, say, shell, write, type Step } from "../model/replies.ts";

const RUNS = Number(process.env.RUNS ?? 6);
const USER_MOVES = 90;
const PLACES = 10;
const FIRST_MEMBERS = ["overseer", "planner", "coder"];

function dice(seed: number) {
  const rolls = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 5000 });
  let count = 0;
  const roll = () => rolls[count++ % rolls.length]!;
  return { roll, pick: <Item>(items: Item[]) => items[roll() % items.length]! };
}

for (let run = 0; run < RUNS; run++) {
  const hasCrashes = run % 2 === 1;
  test(
    `a team ends up idle, whole and undoable${hasCrashes ? ", through crashes" : ""} (seed ${SEED + run})`,
    async (t) => {
      const { roll, pick } = dice(SEED + run);
      let ids = ["nobody"];
      const atRandom = (): Step =>
        pick([
          say("Report."),
          say("Report."),
          say("Report."),
          calling(spawn("Part", pick(["overseer", "planner", "coder", "fork"]))),
          calling(spawn("Part", "planner"), spawn("Part", "coder")),
          calling(write(`shared/${roll() % 3}`, `${roll()}`)),
          calling(shell(`echo ${roll()} > by-command-${roll() % 3}`)),
          calling(use("agent_message", { id: pick(ids), message: "Also this" })),
          calling(
            pick([
              use("agent_stop", { id: pick(ids) }),
              use("agent_wait", { timeout_ms: roll() % 200 }),
            ]),
          ),
          pick([httpFault(403, { error: { message: "Refused." } }), say("Report.")]),
        ]);
      // However the timing falls, there is a team to do things to.
      let play = (): Step => {
        play = atRandom;
        return calling(...FIRST_MEMBERS.map((type) => spawn("Part", type)));
      };
      const otherwise: Step = async (request, response) => {
        await sleep(roll() % 50);
        const step =
          lastText(request) === "Fill up" ? calling(...Array(PLACES).fill(spawn("Hold"))) : play();
        return typeof step === "function" ? step(request, response) : step;
      };
      const config = { permissions: { run_command: "ask" } };
      const { app, session, sandbox } = await startSession(t, {
        otherwise,
        config,
        files: { "shared/0": "old" },
      });
      const before = sandbox.tree();
      const agents = async () => (await session.get("/agents")).agents;
      const statuses: Promise<number | undefined>[] = [];
      const post = (path: string, body: object) =>
        void statuses.push(
          app.call("POST", path, body).then(
            ({ status }) => status,
            () => undefined,
          ),
        );
      async function answerOne() {
        const { askId } = (await app.session(session.id)).pendingAsk ?? {};
        if (askId) {
          post("/api/chat/answer", {
            sessionId: session.id,
            askId,
            answer: pick(["allow", "allow", "deny"]),
          });
        }
      }
      const tell = (sessionId) =>
        post("/api/chat", { sessionId, message: "More", steer: roll() % 2 === 0 });
      const seldom = [
        () => post("/api/cancel", { sessionId: session.id }),
        () => post(`/api/sessions/${pick(ids)}/resume`, {}),
        () => (hasCrashes ? app.restart(pick(["SIGKILL", "SIGTERM"])) : undefined),
      ];
      const moves = [
        ...Array(5).fill(answerOne),
        () => tell(session.id),
        () => tell(session.id),
        () => tell(pick(ids)),
        () => post("/api/cancel", { sessionId: pick(ids) }),
        () => pick(seldom)(),
      ];

      const { seq } = await app.ok("POST", "/api/chat", { sessionId: session.id, message: "Go" });
      await until(async () => (await agents()).length >= FIRST_MEMBERS.length);
      for (let move = 0; move < USER_MOVES; move++) {
        await sleep(roll() % 50);
        ids = ["nobody", ...(await agents()).map(({ id }) => id)];
        await pick(moves)();
      }
      play = () => say("Report.");
      await Promise.all(statuses);
      await until(async () => {
        await answerOne();
        return ["idle", "interrupted"].includes((await app.session(session.id)).state);
      });

      assert.ok(!(await Promise.all(statuses)).includes(500));
      for (const id of [session.id, ...(await agents()).map((agent) => agent.id)]) {
        const records = await sessionOf(app, id).records();
        const begun = ofType(records, "run_start").map(({ promptSeq }) => promptSeq);
        const ended = ofType(records, "done").filter(({ promptSeq }) => begun.includes(promptSeq));
        assert.equal(ended.length, begun.length);
        assert.deepEqual(
          ofType(records, "error").filter(({ code }) => code === "internal"),
          [],
        );
        await until(
          () =>
            !readdirSync(join(sandbox.data, "sessions", id)).some((name) =>
              name.startsWith("lock"),
            ),
        );
      }
      await session.post(`/prompts/${seq}/rewind`, { conflicts: "overwrite" });
      assert.deepEqual(sandbox.tree(), before);

      const filled = gate();
      play = () => (request) =>
        lastText(request) === "Hold" ? filled.opened.then(() => say("Held.")) : say("Full.");
      const { results } = await app.chat("Fill up");
      filled.open();
      assert.equal(results.filter(({ ok }) => ok).length, PLACES);
    },
    POSIX_ONLY,
  );
}
