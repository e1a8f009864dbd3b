// Whatever is done to a session, its next request is valid, and is the same after a restart.
import assert from "node:assert/strict";
import fc from "fast-check";
import { ofType } from "../harness/client.ts";
import { ctx, readings, startFilling } from "../harness/context.ts";
import { FOREVER, POSIX_ONLY, SEED, test, until } from "../harness/test.ts";
import { sessionOf } from "../harness/undo.ts";
import { refusalOf } from "../model/refusals.ts";
import { httpFault, say, shell, write } from "../model/replies.ts";

const RUNS = Number(process.env.RUNS ?? 12);
const pick = (items, number: number) => items[number % items.length];

type Started = Awaited<ReturnType<typeof startFilling>>;

function movesIn({ app, model }: Started, session: ReturnType<typeof sessionOf>) {
  const options = { sessionId: session.id };
  const idOf = async (number: number) =>
    pick(
      (await session.get("/context")).items.filter(({ id }) => id),
      number,
    )?.id ?? 1;
  const seqOf = async (type: string, number: number) =>
    pick(ofType(await session.records(), type), number)?.seq ?? 1;
  const edit = (op: string) => async (number: number) => {
    const id = await idOf(number);
    const ids = [number % 3 === 0 ? `${id}-${id + (number % 25)}` : id];
    return session.attempt("POST", "/context", {
      op,
      ids,
      text: number % 2 ? "A note" : undefined,
    });
  };
  async function play(replies, during = async (_run) => {}) {
    model.script.splice(0, Infinity, ...replies);
    const run = await app.begin("Go on", options);
    await during(run);
    await until(async () => (await app.session(session.id)).state !== "running");
    run.stream.close();
  }
  const cancelAt = (type: string, reply) => (number: number) =>
    play([reply], async ({ stream }) => {
      await until(() =>
        stream.events.some((event) => event.type === type || event.type === "done"),
      );
      await edit("hide")(number);
      await app.cancel(session.id);
    });
  return {
    read: (number: number) =>
      play([
        { reasoning: "Hm.", calls: readings(1 + (number % 3), 80, number) },
        { calls: readings(1, 80, number + 5) },
      ]),
    write: (number: number) =>
      play([1, 2, 3, 4].map((step) => ({ calls: [write(`${step}`, `${number} `.repeat(400))] }))),
    tidy: async (number: number) =>
      play([
        {
          calls: [
            ctx(pick(["hide", "restore", "rewrite"], number), {
              ids: [`1-${await idOf(number)}`],
              text: "Gist",
            }),
          ],
        },
      ]),
    fail: () => play([httpFault(400, "no")]),
    steer: () =>
      play([{ text: ["a", "b"], paceMs: 15, calls: readings(1) }], () =>
        app.ok("POST", "/api/chat", { ...options, message: "Mind this", steer: true }),
      ),
    command: () => app.chat("echo hi", { ...options, isCommand: true }),
    cancelReply: cancelAt("token", { text: "Half", pause: FOREVER }),
    cancelCalls: cancelAt("tool_result", {
      calls: [...readings(1), shell("sleep 60"), shell("true")],
    }),
    resume: async () => {
      await session.attempt("POST", "/resume");
      await until(async () => (await app.session(session.id)).state !== "running");
    },
    hide: edit("hide"),
    rewrite: edit("rewrite"),
    restore: edit("restore"),
    pin: edit("pin"),
    takeBack: async (number: number) =>
      session.attempt("POST", "/context", {
        op: "undo",
        seq: await seqOf(pick(["context_edit", "transcript_divider"], number), number),
      }),
    compress: () => app.call("POST", "/api/compress", options),
    rewind: async (number: number) =>
      session.attempt("POST", `/prompts/${await seqOf("prompt", number)}/rewind`, {
        scope: "chat",
      }),
    redo: () => session.attempt("POST", "/redo", {}),
  };
}

test(
  "random edits, compactions, rewinds and cancels always leave a valid request, which a restart, a fork and a prune keep",
  async (t) => {
    const started = await startFilling(t, { otherwise: say("Done.") });
    const { app, sandbox } = started;
    const names = Object.keys(movesIn(started, started.session));
    const moves = fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(999)), {
      minLength: 30,
      maxLength: 40,
    });
    const seen = new Set<string>();

    async function check(mode: string, played: [string, number][]) {
      sandbox.save("config.json", { context: { mode }, agent: { titleTimeoutMs: 0 } });
      const session = sessionOf(app, await app.newSession());
      const next = async (of = session) => (await of.get("/context/request?next=true")).body;
      const actions = movesIn(started, session);
      await actions.read(0);
      for (const [name, number] of played) {
        const answer = await actions[name](number);
        assert.ok((answer?.status ?? 200) < 500, answer?.text);
        const body = await next();
        assert.equal(refusalOf({ body, text: "" } as never, Infinity), undefined, name);
        if (answer?.status === 200) seen.add(name);
      }
      const before = await next();
      await app.restart("SIGKILL");
      assert.deepEqual(await next(), before);
      const fork = sessionOf(app, (await session.post("/fork")).id);
      await session.post("/prune", { confirm: true });
      assert.deepEqual([await next(), await next(fork)], [before, before]);
    }
    const property = fc.asyncProperty(fc.constantFrom("normal", "extreme", "cyclic"), moves, check);
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
    assert.deepEqual([...seen].sort(), [
      "compress",
      "hide",
      "pin",
      "redo",
      "restore",
      "rewind",
      "rewrite",
      "takeBack",
    ]);
  },
  { ...POSIX_ONLY, timeout: 60_000 * RUNS },
);
