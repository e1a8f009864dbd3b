import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertRefused, startModel } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { ctx, readings, sent, startFilling, tokensOf } from "../harness/context.ts";
import { mockServer } from "../harness/mcp.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { FOREVER, gate, test, until } from "../harness/test.ts";
import { sessionOf } from "../harness/undo.ts";
import { httpFault, say, shell, write } from "../model/replies.ts";

/** Steps whose bulk is in the call, so that masking cannot help. */
const writings = (count: number, from = 0) =>
  Array.from({ length: count }, (_, index) => write(`file-${from + index}`, "word ".repeat(200)));
const TASKS = { name: "tasklist", args: { tasks: [{ id: "1", title: "Ship the parser" }] } };
const TOO_LONG = httpFault(400, { error: { message: "Your input exceeds the context window." } });

for (const [mode, share] of [
  ["normal", 0.5],
  ["extreme", 0.25],
  ["cyclic", 0.5],
] as const) {
  test(`${mode} compacts at the threshold, down to its share of the room`, async (t) => {
    const { session, model, dividers } = await startFilling(t, {
      window: 20_000,
      context: { mode },
    });
    await session.turn("Write them", writings(60));
    const { compactAt, sources } = await session.get("/context");
    const fixed = sources[0].tokens + sources[1].tokens + sources[2].tokens;
    const target = fixed + share * (compactAt - fixed);
    const [{ tokensBefore, tokens, hidden }] = await dividers();
    assert.equal(compactAt, 17_000);
    assert.ok(tokensBefore > compactAt && tokensBefore < compactAt + 500 && hidden.length > 10);
    assert.ok(tokens <= target && tokens > target * 0.7, `${tokens} against ${target}`);
    assert.equal(model.summaryRequests.length > 0, mode !== "cyclic");
    assert.equal(sent(model.requests.at(-1)!).includes("A scripted summary"), mode !== "cyclic");
    assert.equal(ofType(await session.records(), "tool_result").length, 60);
  });
}

test("old output is masked first, in one batch, with no model call", async (t) => {
  const { session, model, last, dividers } = await startFilling(t, {
    window: 32_000,
    context: { compactAtTokens: 15_000 },
  });
  const { results } = await session.turn("Read on", readings(14, 100));
  const [divider, ...others] = await dividers();
  assert.deepEqual([others, divider.hidden, model.summaryRequests], [[], [], []]);
  assert.ok(divider.masked.length > 8 && divider.tokensBefore < 16_500);
  assert.match(
    sent(last()),
    new RegExp(`\\[#${results[0].seq} is hidden to save room; ctx can read it.\\]`),
  );
  assert.ok(sent(last()).endsWith(results.at(-1).output));
  assert.equal(last().body.messages.filter(({ role }) => role === "tool").length, 14);
});

test("the rules, the task list, pins and the user's prompts outlast summaries that omit them", async (t) => {
  const { session, model, last, dividers } = await startFilling(t, {
    files: { "AGENTS.md": "use pnpm", "pkg/AGENTS.md": "tabs in pkg", "pkg/a": "the pinned text" },
  });
  const first = await session.turn("never touch `vendor/`", [
    TASKS,
    { name: "read_file", args: { path: "pkg/a" } },
  ]);
  await session.post("/context", { op: "pin", ids: [first.results[1].seq] });
  await session.turn(`a long aside ${"blah ".repeat(900)}`);
  await session.turn("prefer small commits");
  await session.turn("now the latest request", writings(55));
  assert.ok((await dividers()).length >= 3);
  for (const words of [
    "never touch `vendor/`",
    "use pnpm",
    "tabs in pkg",
    "the pinned text",
    "1. [pending] Ship the parser",
    "prefer small commits",
    "now the latest request",
  ]) {
    assert.equal(sent(last()).split(words).length, 2, words);
  }
  assert.doesNotMatch(sent(last()), /a long aside/);
  assert.equal(sent(last()).split("A scripted summary").length, 2);

  const [one, two] = model.summaryRequests;
  assert.equal(one!.body.tools, undefined);
  assert.match(sent(one!), /Goal[^]*Decisions[^]*Files changed[^]*What failed[^]*What is open/);
  assert.match(sent(one!), /a long aside[^]*write_file.*file-0/);
  assert.match(sent(two!), /A scripted summary/);
});

const BRIEF = "Check the spelling with care. ".repeat(12).trim();

for (const [owner, typed, given] of [
  ["a plugin", "/audit", BRIEF],
  ["an MCP server", `/mock:review ${BRIEF}`, 'Review {"file":"Check"'],
]) {
  test(`the text of ${owner}'s command stays as the prompt's own words do`, async (t) => {
    const { app, sandbox, session, model, dividers } = await startFilling(t, {
      config: { plugins: ["./audit.mjs"], mcpServers: { mock: mockServer(t).entry } },
    });
    writeFiles(sandbox.data, {
      "audit.mjs": `export default { commands: [{ name: "audit", description: "", run: () => "${BRIEF}" }] };`,
    });
    const { seq, events } = await session.turn(typed, [...readings(14), ...writings(20)]);
    assert.ok((await dividers()).some(({ hidden }) => hidden.length > 0));
    assert.ok(model.requests.every((request) => sent(request).includes(`${typed}\n\n${given}`)));
    assert.equal(ofType(events, "prompt")[0].expansion, undefined);

    await session.turn("Something else", [], { editSeq: seq, scope: "chat" });
    await session.post("/prune", { confirm: true });
    assert.doesNotMatch(
      readFileSync(app.sessionFile(session.id, "messages.jsonl"), "utf8"),
      /"expansion"/,
    );
  });
}

for (const mode of ["normal", "cyclic"]) {
  test(`what plugins say at the start outlasts ${mode} compactions, as far as it fits`, async (t) => {
    const names = ["first", "second", "third"];
    const { app, sandbox, session, last, dividers } = await startFilling(t, {
      context: { mode },
      config: { plugins: names.map((name) => `./${name}.mjs`) },
    });
    for (const name of names) {
      writeFiles(sandbox.data, {
        [`${name}.mjs`]: `export default { hooks: {
          onSessionStart: () => "From ${name}. ".padEnd(2500, "and so on "),
          beforeLLMCall: ({ round }) => (round === 2 ? "In passing." : undefined),
        } };`,
      });
    }
    await session.turn("Begin", [...readings(1), ctx("hide", { ids: ["1-999"] })]);
    await app.restart();
    await session.turn("Write them", writings(1));
    await session.turn("Write more", writings(40, 1));
    assert.ok((await dividers()).length > 1);
    assert.deepEqual(sent(last()).match(/From \w+|In passing/g), ["From first", "From second"]);
  });
}

test("a long command that began the session gives way once its turn is over", async (t) => {
  const { sandbox, session, model } = await startFilling(t, {
    config: { plugins: ["./audit.mjs"] },
  });
  writeFiles(sandbox.data, {
    "audit.mjs": `export default { commands: [{ name: "audit", description: "", run: () => "Review ".repeat(2000) }] };`,
  });
  for (const message of ["/audit", "Next", "/audit"]) await session.turn(message, readings(3));
  assert.equal(sent(model.requests.at(-1)!).split("Review ").length - 1, 2000);
});

test("on an 8,192-token window the fixed text is small, and hi causes no compaction", async (t) => {
  const { session, model, dividers } = await startFilling(t);
  await session.turn("hi");
  assert.ok(tokensOf(model.requests[0]!) < 1250);
  assert.deepEqual(await dividers(), []);
  await session.turn("Read on", readings(30, 2000));
  assert.ok(model.requests.every((request) => tokensOf(request) < 8192 * 0.86));
});

test("two compactions that free nothing stop the run with a reason", async (t) => {
  const { app, session, model } = await startFilling(t, { otherwise: TOO_LONG });
  const { reason, error } = await app.chat("hi", { sessionId: session.id });
  assert.deepEqual([reason, error.code, model.requests.length], ["error", "context_overflow", 2]);
  assert.match(error.message, /two compactions have freed nothing/);
  await session.turn("It works again");
});

for (const [what, summary] of [
  ["fails", httpFault(400, "no")],
  ["is empty", say(" ")],
  ["is a refusal", say("I'm sorry, I can't help with that.")],
  ["has hardly begun", { text: "## Goal\nFix the", finishReason: "length" }],
  ["is a call", say('Sure.\n<tool_call>{"name":"ls"}</tool_call>')],
] as const) {
  test(`after a refusal, when the summary ${what}, history stays and old output is trimmed`, async (t) => {
    const { app, session, model, last, dividers } = await startFilling(t, {
      summary,
      config: { agent: { retryLimit: 1, titleTimeoutMs: 0 } },
    });
    await session.turn("Read on", [...writings(5), ...readings(6)]);
    model.script.push(TOO_LONG, say("Went on."));
    const { reason, answer } = await app.chat("And then", { sessionId: session.id });
    const [divider] = await dividers();
    assert.deepEqual(
      [reason, answer, divider.hidden, divider.masked.length],
      ["normal", "Went on.", [], 6],
    );
    assert.ok(divider.problem && divider.summary === undefined);
    assert.ok(tokensOf(model.summaryRequests[0]!) < tokensOf(model.requests.at(-2)!));
    assert.match(last().text, /file-0/);
  });
}

test("with no summary to be had a run still goes on, and keeps the summary that it has", async (t) => {
  const summaries = [say("The first summary")];
  const { session, last, dividers } = await startFilling(t, {
    summary: () => summaries.shift() ?? say("<think>only</think>"),
    config: { agent: { retryLimit: 1, titleTimeoutMs: 0 } },
  });
  await session.turn("Write them", writings(45));
  assert.match((await dividers())[1].problem, /empty reply/);
  assert.match(sent(last()), /The first summary/);
});

test("the summary comes from its own model, within that one's window, and its tokens count", async (t) => {
  const { sandbox, session, app, model, last } = await startFilling(t);
  const other = await startModel(t, {
    window: 1500,
    summary: say("From the other"),
    expectsRefusals: true,
  });
  const small = {
    "model-id": "small",
    label: "Small",
    baseUrl: other.baseUrl,
    contextLength: 4000,
  };
  sandbox.save("models.json", { summaryModelId: "small", models: [app.profile, small] });
  const { events } = await session.turn("Write them", writings(22));
  assert.deepEqual([model.summaryRequests.length, other.summaryRequests.length], [0, 2]);
  assert.match(sent(last()), /From the other/);
  const counts = [...ofType(events, "usage"), ofType(events, "transcript_divider")[0].usage];
  assert.equal(
    ofType(events, "session_usage")[0].input,
    counts.reduce((sum, { input }) => sum + input, 0),
  );
});

test("a first prompt that takes most of the window leaves smaller results, which the model still reads", async (t) => {
  const { app, model } = await startFilling(t);
  for (const kilobytes of [14, 21, 24]) {
    model.requests.length = model.summaryRequests.length = 0;
    model.script.push(...readings(20, 2000).map((call) => ({ calls: [call] })), say("Done."));
    assert.equal((await app.chat("word ".repeat(200 * kilobytes))).reason, "normal");
    assert.ok(
      model.requests
        .slice(1)
        .every((request) => /Continue with offset \d+\.\)$/.test(sent(request))),
    );
    assert.ok(
      model.summaryRequests.length <= 7,
      `${model.summaryRequests.length} summaries at ${kilobytes} KB`,
    );
  }
});

test("a step too large to keep is named in its place, and nested rules stay", async (t) => {
  const { session, last } = await startFilling(t, { files: { "pkg/AGENTS.md": "tabs in pkg" } });
  await session.turn("Write", [write("pkg/a", ""), write("pkg/big", "word ".repeat(7000))]);
  assert.match(
    sent(last()),
    /tabs in pkg[^]*changed, latest first: pkg\/big, pkg\/a\nThe last calls: .*Write pkg\/big \(done\)/,
  );
});

test("a summary that runs on is cut off, and each of its sections keeps a share", async (t) => {
  const text = ["Goal", "Decisions", "What is open"].map(
    (heading) => `## ${heading}\n${"on and ".repeat(300)}\n`,
  );
  const { session, last } = await startFilling(t, {
    summary: { text: [...text, "and on ".repeat(500)], pause: FOREVER },
  });
  await session.turn("Write them", writings(22));
  assert.match(
    sent(last()),
    /## Goal\non and[^]{100,800}## Decisions[^]{100,800}## What is open\non and/,
  );
});

test("text that cannot fit is named, and nothing is sent", async (t) => {
  const { app, sandbox, session, model } = await startFilling(t);
  await session.turn("Write them", writings(5));
  model.requests.length = 0;
  const tooLong = await app.chat(`Summarise ${"this ".repeat(9000)}`, { sessionId: session.id });
  assert.match(tooLong.error.message, /^Your message \(11,\d+ tokens\) is too long.*8,192 tokens/);
  assert.deepEqual([tooLong.error.code, model.summaryRequests], ["prompt_too_long", []]);
  sandbox.write({ "AGENTS.md": "rule ".repeat(7000) });
  const { error } = await app.chat("hi");
  assert.match(error.message, /fixed text alone.*largest parts are Project rules \(AGENTS.md\)/);
  assert.deepEqual(model.requests, []);
  await session.turn("A prompt that was never sent does not block the next");
});

test("compress works on request, tells every listener, and is refused while busy", async (t) => {
  const writing = gate();
  const { app, session, model, compress, last } = await startFilling(t, {
    window: 100_000,
    summary: { text: "Gist", pause: writing.opened },
  });
  const nothing = (await compress()).body;
  assert.deepEqual(nothing, { ok: true, compacted: 0, kept: 0, groups: 0, tokens: nothing.tokens });
  await session.turn("Write them", writings(10));

  model.script.push({ calls: [shell("sleep 60"), shell("true"), shell("true")] });
  const run = await app.begin("Wait", { sessionId: session.id });
  await run.stream.next("tool_call");
  assertRefused(await compress(), 409, "session_busy");
  await app.cancel(session.id);

  const early = await app.listen(session.id);
  const compressing = compress();
  await until(() => model.summaryRequests.length);
  const late = await app.listen(session.id);
  await late.next("compacting");
  assert.equal((await app.session(session.id)).state, "running");
  assertRefused(await compress(), 409, "session_busy");
  model.script.push(say("After."));
  const waiting = await app.begin("Sent meanwhile", { sessionId: session.id });
  writing.open();
  const { body } = await compressing;
  assert.deepEqual([body.ok, body.groups, body.compacted + body.kept], [true, 14, 14]);
  assert.ok(body.compacted >= 9);
  for (const stream of [early, late]) {
    assert.equal((await stream.next("transcript_divider")).tokens, body.tokens);
  }
  assert.equal((await waiting.finished()).answer, "After.");
  assert.match(sent(last()), /Gist[^]*Sent meanwhile$/);
  assertRefused(await app.call("POST", "/api/compress", { sessionId: "nope" }), 404, "not_found");
});

test("a compression that is stopped, killed or gets no summary changes nothing", async (t) => {
  const summaries = [
    { text: "Half", pause: FOREVER },
    { text: "Half", pause: FOREVER },
    say("<tool_call>"),
  ];
  const { app, session, model, compress, nextRequest } = await startFilling(t, {
    window: 100_000,
    summary: () => summaries.shift(),
  });
  await session.turn("Write them", writings(10));
  const before = await nextRequest();
  const stopped = compress();
  await until(() => model.summaryRequests.length === 1);
  await app.cancel(session.id);
  assert.equal((await stopped).body.compacted, 0);
  const killed = compress().catch(() => {});
  await until(() => model.summaryRequests.length === 2);
  await app.restart("SIGKILL");
  await killed;
  assertRefused(await compress(), 502, "summary_failed", /did not write a summary/);
  assert.deepEqual(await nextRequest(), before);
});

test("a compaction travels in a fork and an archive, is undone by a rewind, and can be pruned", async (t) => {
  const { app, session, last, nextRequest } = await startFilling(t);
  const first = await session.turn("Read on", readings(3));
  const second = await session.turn("Write them", [...readings(6, 50, 3), ...writings(20)]);
  const { messages } = await nextRequest();
  const messagesOf = async (id) =>
    (await sessionOf(app, id).get("/context/request?next=true")).body.messages.slice(1);
  assert.deepEqual(await messagesOf((await session.post("/fork")).id), messages.slice(1));
  const archive = await session.get("/export");
  archive.sessions[0].id = "copy";
  await app.ok("POST", "/api/sessions/import", archive);
  assert.deepEqual(await messagesOf("copy"), messages.slice(1));

  await session.post(`/prompts/${second.seq}/rewind`, { scope: "chat" });
  assert.ok(JSON.stringify(await nextRequest()).includes(JSON.stringify(first.results[0].output)));
  await session.post("/redo");
  assert.deepEqual((await nextRequest()).messages, messages);

  assert.ok((await session.post("/prune", { confirm: true })).bytes > 15_000);
  assert.doesNotMatch(
    readFileSync(app.sessionFile(session.id, "messages.jsonl"), "utf8"),
    /line-1-x/,
  );
  assert.deepEqual((await nextRequest()).messages, messages);
  assert.deepEqual(await session.prompts(), ["Read on", "Write them"]);
  await session.turn("Again", [], { editSeq: second.seq, scope: "chat" });
  assert.match(sent(last()), /This output has been pruned/);
});
