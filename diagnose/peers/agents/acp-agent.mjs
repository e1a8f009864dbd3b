// An agent on the official ACP SDK. A prompt's last line is what it does: a verb, and its words.
// Usage: node acp-agent.mjs NOTES_FILE [load | resume]
import { execFileSync, spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";

const [notesFile, memory] = process.argv.slice(2);
const note = (kind, facts = {}) =>
  appendFileSync(notesFile, `${JSON.stringify({ kind, ...facts })}\n`);
const OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"].map((kind) => {
  return { kind, optionId: `id-${kind}`, name: kind };
});
const text = (words) => ({ type: "text", text: words });
const cancelled = withResolvers();
let folder;

function withResolvers() {
  let resolve;
  const promise = new Promise((given) => (resolve = given));
  return { promise, resolve };
}

function voiceOf(client, sessionId) {
  const update = (sessionUpdate, rest) =>
    client.notify("session/update", { sessionId, update: { sessionUpdate, ...rest } });
  return {
    update,
    say: (words) => update("agent_message_chunk", { content: text(words) }),
    begin: (toolCallId, rest) => update("tool_call", { toolCallId, title: toolCallId, ...rest }),
    end: (toolCallId, words, status = "completed") =>
      update("tool_call_update", {
        toolCallId,
        status,
        content: [{ type: "content", content: text(words) }],
      }),
    async ask(toolCall, options = OPTIONS) {
      const params = { sessionId, toolCall, options };
      const { outcome } = await client.request("session/request_permission", params);
      note("outcome", outcome);
      return outcome.optionId === "id-allow_once";
    },
  };
}

async function goAhead() {
  while (!existsSync(`${notesFile}.go`)) await sleep(10);
}

const SKILLS = {
  say: (voice, words) => voice.say(words),
  async mend({ update, say, begin, end }) {
    const path = join(folder, "cart.js");
    const oldText = readFileSync(path, "utf8");
    const newText = oldText.replace("length", "reduce((a, b) => a + b)");
    const plan = (status) =>
      update("plan", { entries: [{ content: "Mend the total", priority: "high", status }] });
    await update("agent_thought_chunk", { content: text("The total counts the prices.") });
    await plan("in_progress");
    await say("I will look first.");
    await begin("read", { kind: "read", locations: [{ path }] });
    await begin("Search the docs", { kind: "search" });
    await end("Search the docs", "No index.", "failed");
    await end("read", oldText);
    await begin("edit", { kind: "edit", rawInput: {} });
    writeFileSync(path, newText);
    const content = [{ type: "diff", path, oldText, newText }];
    await update("tool_call_update", {
      toolCallId: "edit",
      status: "completed",
      rawInput: { path },
      content,
    });
    await begin("test", {
      kind: "execute",
      status: "in_progress",
      rawInput: { command: "npm test" },
    });
    await goAhead();
    writeFileSync(join(folder, "unannounced.txt"), "passed");
    await end("test", "1 passed");
    await plan("completed");
    await say("The cart ");
    await say("adds up.");
  },
  async touch({ say, begin, end, ask }, name) {
    await begin("beside");
    const asked = ask({
      toolCallId: "touch",
      title: "Touch",
      kind: "execute",
      rawInput: { command: `touch ${name}` },
    });
    await sleep(100);
    await end("beside", "Ended during the question.");
    note("asked");
    const isAllowed = await asked;
    if (isAllowed) writeFileSync(join(folder, name), "");
    await end("touch", "", isAllowed ? "completed" : "failed");
    await say(isAllowed ? "Touched." : "Left alone.");
  },
  async rewrite({ say, ask }, name) {
    const content = [
      { type: "diff", path: join(folder, name), oldText: "old\n", newText: "new\n" },
    ];
    await say(
      String(await ask({ toolCallId: "rewrite", title: "Rewrite", kind: "edit", content })),
    );
  },
  /** Asks for the call that is given as JSON. */
  async request({ say, ask }, json) {
    await say(String(await ask({ toolCallId: "step", title: "Step", ...JSON.parse(json) })));
  },
  async insist({ say, ask }) {
    const options = OPTIONS.filter(({ kind }) => kind !== "allow_once");
    await say(String(await ask({ toolCallId: "step", title: "Step" }, options)));
  },
  async repeat({ begin, end }) {
    for (const word of ["first", "second"]) {
      await begin("call_0");
      await end("call_0", word);
      await end("call_0", "an afterthought");
    }
  },
  async quote({ say, begin, end }, name) {
    const words = readFileSync(join(folder, name), "utf8");
    await begin("quote", { kind: "execute", rawInput: { command: `echo ${words}` } });
    await end("quote", `${words}\n${"line\n".repeat(100_000)}`);
    for (const piece of words.match(/.{1,5}/g)) await say(piece).then(() => sleep(10));
  },
  async hang({ say, begin }) {
    const helper = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], {
      stdio: "ignore",
    });
    setInterval(() => {}, 1000);
    await say("Begun.");
    await begin("Think for ever");
    note("helper", { pid: helper.pid });
    await new Promise(() => {});
  },
  async wait({ begin }) {
    await begin("Wait");
    return { stopReason: await cancelled.promise };
  },
  async die({ say }) {
    await say("Half an answer");
    process.stderr.write("Error: out of coffee\n", () => process.exit(3));
    await new Promise(() => {});
  },
  async flood({ say }) {
    while (true) await say("more ".repeat(2000));
  },
  async toil({ begin, end }) {
    for (let count = 0; ; count++) await begin(`${count}`).then(() => end(`${count}`, ""));
  },
  async babble() {
    process.stdout.write("garbage\n".repeat(5000));
    await new Promise(() => {});
  },
  refuse: () => ({ stopReason: "refusal" }),
  login: () => Promise.reject(RequestError.authRequired()),
  /** Runs a program, given as JSON. */
  run({ say }, json) {
    const [program, ...args] = JSON.parse(json);
    return say(execFileSync(program, args, { encoding: "utf8", input: "" }));
  },
};

function takeUp({ method, params }) {
  folder = params.cwd;
  note(method, { sessionId: params.sessionId });
  if (existsSync(`${notesFile}.forget`)) throw RequestError.resourceNotFound(params.sessionId);
  return {};
}

const { BR0AGENT_DEPTH: depth, BR0AGENT_MAX_DEPTH: maxDepth, FLAVOUR: flavour } = process.env;
note("start", { pid: process.pid, depth, maxDepth, flavour });
agent({ name: "test-agent" })
  .onRequest("initialize", () => {
    const sessionCapabilities = memory === "resume" ? { resume: {} } : {};
    return {
      protocolVersion: 1,
      agentCapabilities: { loadSession: memory === "load", sessionCapabilities },
    };
  })
  .onRequest("session/new", ({ params }) => {
    folder = params.cwd;
    return { sessionId: `session-${process.pid}` };
  })
  .onRequest("session/resume", takeUp)
  .onRequest("session/load", async (request) => {
    await voiceOf(request.client, request.params.sessionId).say("A replay.");
    return takeUp(request);
  })
  .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
    note("prompt", { sessionId, text: prompt[0].text });
    const [, verb, words] = /(\w+) ?(.*)$/.exec(prompt[0].text.split("\n").at(-1));
    return (await SKILLS[verb](voiceOf(client, sessionId), words)) ?? { stopReason: "end_turn" };
  })
  .onNotification("session/cancel", () => {
    note("cancel");
    cancelled.resolve("cancelled");
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
