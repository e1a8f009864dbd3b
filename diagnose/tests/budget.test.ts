import assert from "node:assert/strict";
import { readOverflow } from "../../src/providers/overflow.ts";
import { assertRefused } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { ctx, readings, sent, startFilling, tokensOf, toolsOf } from "../harness/context.ts";
import { POSIX_ONLY, test } from "../harness/test.ts";
import { httpFault, read, say, shell, type Step } from "../model/replies.ts";

const codesOf = (events) => ofType(events, "notice").map(({ code }) => code);

/** Reads on for some rounds, and reports the prompt's size as `count` has it. */
function counting(rounds: number, count: (tokens: number) => number): Step {
  const calls = readings(rounds, 100);
  return (request) => ({
    text: "On.",
    calls: calls.splice(0, 1),
    usage: { prompt_tokens: count(tokensOf(request)) },
  });
}

test("the estimate follows the backend's own count", async (t) => {
  const { app, session, model } = await startFilling(t, {
    window: 30_000,
    otherwise: counting(20, (tokens) => 3 * tokens),
  });
  assert.equal((await app.chat("Read on", { sessionId: session.id })).reason, "normal");
  const largest = 3 * Math.max(...model.requests.map(tokensOf));
  assert.ok(largest > 20_000 && largest < 30_000 * 0.87, String(largest));
});

test("the reply is left room, and its limit never asks for more than the window has", async (t) => {
  const { session, model } = await startFilling(t, { profile: { maxOutput: 8192 } });
  await session.turn("Read on", readings(15));
  for (const request of model.requests) {
    const limit = JSON.parse(request.text).max_tokens;
    assert.ok(
      limit >= 1800 && limit + tokensOf(request) <= 8192,
      `${limit} after ${tokensOf(request)}`,
    );
  }
});

test(
  "results are capped by the window, and all of one stays reachable by paging",
  async (t) => {
    const { app, session, model, last } = await startFilling(t, {
      files: { wide: "漢字かな\n".repeat(3000) },
    });
    const page = (await session.turn("Read", [read("wide")])).results[0].output;
    assert.ok(Buffer.byteLength(page) < 5000);
    assert.match(page, /Continue with offset \d{3}\.\)$/);

    const [{ seq, output }] = (await session.turn("Count", [shell("seq 3000")])).results;
    const [head, offset] = /^([^]*)\n\[… [\d,]+ characters left out; ctx .*"offset":(\d+)}/
      .exec(String(last().body.messages.at(-1)!.content))!
      .slice(1);
    assert.match(sent(last()), /\n3000\n\[exit 0\]$/);
    let whole = head!;
    for (let next = offset; next;) {
      const text = (await session.turn("More", [ctx("read", { ids: [seq], offset: Number(next) })]))
        .results[0].output;
      const [, body, after] = /^([^]*?)(?:\n\(Up to .* offset (\d+)\.\))?$/.exec(text)!;
      [whole, next] = [whole + body, after];
    }
    assert.equal(whole, output);

    model.script.push({ calls: readings(12, 2000) }, say("Fits."));
    assert.equal(
      (await app.chat("All at once, with @book.txt", { sessionId: session.id })).answer,
      "Fits.",
    );
    assert.equal(sent(last()).match(/Continue with offset \d+\.\)/g)!.length >= 12, true);
  },
  POSIX_ONLY,
);

test("the real window is read from a refusal, and holds until the profile or the user says otherwise", async (t) => {
  const { app, sandbox, session, model, last } = await startFilling(t, {
    profile: { contextLength: 262_144 },
    expectsRefusals: true,
  });
  const { events } = await session.turn("Read on", readings(30));
  assert.deepEqual([model.refusals.length, codesOf(events)], [1, ["window"]]);
  assert.deepEqual([toolsOf(model.requests[0]!)!.length, toolsOf(last())!.length], [19, 8]);
  await app.restart();
  await session.turn("And on", readings(15));
  assert.equal(model.refusals.length, 1);
  const windowNow = async () => (await session.get("/context")).window;
  assert.equal(await windowNow(), 8192);
  sandbox.save("models.json", { models: [{ ...app.profile, contextLength: 50_000 }] });
  assert.equal(await windowNow(), 50_000);
  sandbox.save("models.json", { models: [app.profile] });
  await session.attempt("DELETE", "/context/window");
  assert.equal(await windowNow(), 262_144);
  assertRefused(await session.attempt("DELETE", "/context/window"), 404, "not_found");
});

test("a window that fills in mid-reply is learned too, and half an answer is not kept", async (t) => {
  const cut = {
    text: "Half",
    finishReason: "length",
    usage: { prompt_tokens: 4090, completion_tokens: 6 },
  };
  const { app, session, model } = await startFilling(t, { window: 100_000 });
  await session.turn("Read on", readings(4));
  model.script.push(cut, say("Whole."));
  assert.equal((await app.chat("Go on", { sessionId: session.id })).answer, "Whole.");
  assert.equal((await session.get("/context")).window, 4096);
});

test("a reply that fills the known window is asked for again after a compaction, and an output limit is not", async (t) => {
  const { app, session, model, dividers } = await startFilling(t);
  const cutAt =
    (total: number, output?: number): Step =>
    (request) => ({
      reasoning: "Hm, ",
      finishReason: "length",
      usage: {
        prompt_tokens: output ? total - output : tokensOf(request),
        completion_tokens: output ?? total - tokensOf(request),
      },
    });
  const endingOf = async (...steps: Step[]) => {
    model.script.splice(0, Infinity, ...steps, say("Whole."));
    const { answer, error } = await app.chat("Go on", { sessionId: session.id });
    return error?.code ?? answer;
  };
  await session.turn("Read on", readings(8));
  assert.equal(await endingOf(cutAt(7168, 1000)), "output_limit");
  assert.deepEqual([await endingOf(cutAt(8192)), (await dividers()).length], ["Whole.", 1]);
  assert.equal(await endingOf(cutAt(8192), cutAt(8192)), "output_limit");
  assert.equal((await session.get("/context")).window, 8192);
});

test("one odd refusal, or one odd count, does not stop a session for good", async (t) => {
  const { app, session, model } = await startFilling(t);
  const odd = [
    httpFault(400, { error: { message: "exceeds the context", n_prompt_tokens: 90_000 } }),
    httpFault(413, "over the limit of 1048576 bytes"),
    { text: "Hm.", usage: { prompt_tokens: 900_000 } },
  ];
  for (const step of odd) {
    model.script.splice(0, Infinity, step, step);
    await app.chat("hi", { sessionId: session.id });
    model.script.length = 0;
    await session.turn("hi");
  }
});

test("each vendor's way of naming its window is understood", () => {
  const cases: [string, number?, number?][] = [
    [
      "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
      131_072,
      537_812,
    ],
    [
      "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
      32_768,
      40_000,
    ],
    ["Your request exceeded model token limit: 262144 (requested: 291351)", 262_144],
    ["Range of input length should be [1, 30720]", 30_720],
    ["the model is loaded with context length of only 4,096 tokens", 4096],
    ["exceeds the model's maximum context length (8192)", 8192],
    [
      "maximum context length is 4097 tokens. However, your messages resulted in 4301 tokens",
      4097,
      4301,
    ],
    [
      "maximum context length is 8192 tokens. However, you requested about 33800 tokens (1800 of text input, 32000 in the output)",
      8192,
      1800,
    ],
    ["The body exceeds the limit of 10 MB"],
    ["prompt too long; exceeded max context length by 1119 tokens"],
  ];
  for (const [text, window, input] of cases) {
    assert.deepEqual(readOverflow(text), { window, input }, text);
  }
});

test("a backend that cuts the prompt in silence is reported, once", async (t) => {
  const reply = { text: "Hm.", usage: { prompt_tokens: 2050 } };
  const { app, session } = await startFilling(t, { window: 131_072, otherwise: reply });
  const { events } = await app.chat("word ".repeat(11_000), { sessionId: session.id });
  assert.match(
    ofType(events, "notice")[0].text,
    /cutting the prompt: about 15,\d+ .* read 2,050.*OLLAMA_CONTEXT_LENGTH/,
  );
  assert.deepEqual(codesOf((await app.chat("Again", { sessionId: session.id })).events), []);
  assert.ok((await session.get("/context")).tokens > 15_000);
});

test("so is a count that stops growing, but not an honest one or one that counts nothing", async (t) => {
  const cases: [(tokens: number) => number, string[]][] = [
    [(tokens) => Math.min(tokens, 4096), ["prompt_cut"]],
    [(tokens) => Math.round(tokens * 0.6), []],
    [() => 100, []],
  ];
  const { app, model } = await startFilling(t, { window: 131_072 });
  for (const [count, expected] of cases) {
    model.script.push(...Array(5).fill(counting(4, count)));
    assert.deepEqual(codesOf((await app.chat()).events), expected);
  }
});

test("a context setting out of range is refused by name", async (t) => {
  const { app } = await startFilling(t);
  for (const context of [
    { compactAt: 85 },
    { compactAt: 0 },
    { normal: { target: 1 } },
    { mode: "wild" },
  ]) {
    assertRefused(
      await app.call("POST", "/api/config", { text: JSON.stringify({ context }) }),
      400,
      "bad_config",
      /"context\./,
    );
  }
});
