// A long session leaves its compacted past to the log, and nobody can tell.
import assert from "node:assert/strict";
import fc from "fast-check";
import { Conversation } from "../../src/context/conversation.ts";
import { idsOf, isMarker } from "../../src/context/groups.ts";
import { call } from "../harness/client.ts";
import { ctx, readings, sent, startFilling } from "../harness/context.ts";
import { heapOf, PROBED_SERVER } from "../harness/heap.ts";
import { POSIX_ONLY, SEED, test } from "../harness/test.ts";
import { write } from "../model/replies.ts";

const OPS = ["hide", "rewrite", "restore", "pin", "unpin"];
/** Each gives about 16 KB, so these pass the megabyte after which a session sheds. */
const manyReadings = () => readings(110, 400);

const someOf = (ids: number[], number: number) =>
  ids.filter((id) => (id * 7 + number) % 11 < number % 12);

/** Each gives the entries of one step, from the conversation so far and a random number. */
const STEPS = {
  prompt: (_whole, _number, seq) => [
    { type: "prompt", text: `Prompt ${seq}` },
    { type: "run_start", promptSeq: seq, mode: "work", modelKey: "m", turn: seq },
  ],
  round: (_whole, number, round) => [
    {
      type: "tool_call",
      round,
      id: `c${round}`,
      name: "write_file",
      args: { path: `${number % 9}` },
    },
    { type: "tool_result", round, id: `c${round}`, name: "write_file", ok: true, output: "Wrote." },
    { type: "usage", round, input: 1, cachedInput: 0, output: 1 },
  ],
  compact({ view }, number, seq) {
    const groups = view.shown.filter((group) => !isMarker(group));
    const hidden = someOf(
      groups.map(({ id }) => id),
      number,
    );
    const masked = someOf(groups.flatMap(idsOf), number >> 4);
    const sizes = { tokensBefore: 1, tokens: 0 };
    return [
      {
        type: "transcript_divider",
        kind: "compaction",
        hidden,
        masked,
        summary: `${seq}`,
        ...sizes,
      },
    ];
  },
  edit({ groups }, number) {
    const ids = someOf(groups.flatMap(idsOf), number >> 4).slice(0, 4);
    return [
      {
        type: "context_edit",
        by: "user",
        op: OPS[number % 5],
        ids,
        text: number % 2 ? "Note" : "",
      },
    ];
  },
  undo: ({ edits }, number) => [
    {
      type: "context_edit",
      by: "user",
      op: "undo",
      ids: [],
      undoes: edits[number % edits.length]?.seq,
    },
  ],
  rewind: (_whole, number, seq) => [{ type: "rewind", startSeq: seq - (number % 60), paths: [] }],
};
const USUAL_STEPS = [
  ...Array(12).fill("round"),
  "prompt",
  "prompt",
  "compact",
  "compact",
  "compact",
];

test("whatever is shed, and whenever, the model is shown the same", (t) => {
  let shedGroups = 0;
  function check(steps: [string, number][]) {
    const [whole, lean] = [new Conversation(), new Conversation()];
    const records: never[] = [];
    for (const [name, number] of steps) {
      for (const entry of STEPS[name](whole, number, records.length + 1)) {
        records.push({ seq: records.length + 1, at: 0, ...entry } as never);
        for (const conversation of [whole, lean]) conversation.apply(records.at(-1)!);
      }
      if (lean.isAstray) {
        const recalled = new Conversation();
        for (const record of records) recalled.apply(record);
        lean.takePast(recalled);
      }
      const before = lean.groups.length;
      if (name === "compact") lean.shed();
      shedGroups += before - lean.groups.length;
      assert.deepEqual(lean.view.shown, whole.view.shown);
      const paths = (of: Conversation) => [
        ...new Set(
          of
            .deedsUpTo(of.groups)
            .reverse()
            .map(({ path }) => path),
        ),
      ];
      assert.deepEqual(paths(lean), paths(whole));
    }
  }
  const step = fc.tuple(fc.constantFrom(...USUAL_STEPS, ...Object.keys(STEPS)), fc.nat(9999));
  const steps = fc.array(fc.noBias(step), { minLength: 40, maxLength: 120 });
  fc.assert(fc.property(steps, check), { seed: SEED, numRuns: 300 });
  t.note(`${shedGroups} groups were shed`);
  assert.ok(shedGroups > 1000);
});

async function startLong(t, setup = {}) {
  const started = await startFilling(t, { window: 40_000, context: { mode: "cyclic" }, ...setup });
  await started.session.turn("First", [write("early.txt", "the needle")]);
  const afterFirst = await started.nextRequest();
  const { seq } = await started.session.turn("Second", manyReadings());
  return { ...started, afterFirst, seq };
}

test("what was shed is still recapped, found, listed, pruned and rewound to", async (t) => {
  const { sandbox, session, last, nextRequest, afterFirst, seq } = await startLong(t);
  const fill = () => session.turn("More", manyReadings());
  await fill();
  assert.match(sent(last()), /Files that you changed, latest first: early\.txt/);
  assert.doesNotMatch(last().text, /the needle/);

  const { results } = await session.turn("Look", [ctx("search", { query: "the needle" })]);
  assert.match(results[0].output, /early\.txt.*hidden/);

  await fill();
  const { items } = await session.get("/context?q=needle");
  assert.ok(items.some(({ label, state }) => label === "Write early.txt" && state === "hidden"));

  await fill();
  const { url } = await sandbox.serve();
  const fromTheLog = await call(`${url}/api/sessions/${session.id}/prune`, "POST", {});
  assert.deepEqual(await session.post("/prune"), fromTheLog.body);

  await fill();
  await session.post(`/prompts/${seq}/rewind`, { scope: "chat" });
  assert.deepEqual(await nextRequest(), afterFirst);
});

for (const how of ["an edited prompt", "another process"]) {
  test(`after a rewind by ${how}, the next request has the past that was shed`, async (t) => {
    const { sandbox, session, last, seq } = await startLong(t);
    if (how === "another process") {
      const { url } = await sandbox.serve();
      await call(`${url}/api/sessions/${session.id}/prompts/${seq}/rewind`, "POST", {});
    }
    await session.turn("Again", [], how === "an edited prompt" ? { editSeq: seq } : {});
    assert.match(last().text, /the needle/);
    assert.doesNotMatch(last().text, /Second|line-\d/);
  });
}

test(
  "a session in use does not hold the output that compactions have hidden",
  async (t) => {
    const { app, session } = await startLong(t, { command: PROBED_SERVER });
    const fill = async (turns: number) => {
      for (let turn = 0; turn < turns; turn++) await session.turn("More", manyReadings());
      return heapOf(app.server);
    };
    const [before, after] = [await fill(2), await fill(6)];
    t.note(`10 MB of output added ${after - before} bytes`);
    assert.ok(after - before < 4_000_000);
  },
  POSIX_ONLY,
);
